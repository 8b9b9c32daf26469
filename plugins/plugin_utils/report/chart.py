"""Draws a benchmark's ratios as a chart: in text for the summary, and as SVG for a file."""

from html import escape

from ..workflow.benchmark import Comparison

#: The width of a bar in text, in characters.
COLUMNS = 40
#: The measures of the SVG, in pixels.
LEFT_MARGIN = 130
TOP_MARGIN = 56
BARS_WIDTH = 420
ROW_HEIGHT = 36
FASTER_COLOUR = "#2a7ab0"
SLOWER_COLOUR = "#c8702a"


def text(benchmark: Comparison) -> list[str]:
    """Return the lines of the chart: its title, and a bar for each workload."""
    scale = COLUMNS / _axis_end(benchmark)
    mark = round(scale)
    lines = [f"{_title(benchmark)}. The | marks 1x."]
    for name, figures in benchmark["workloads"].items():
        median = "#" * round(figures["ratio"] * scale)
        drawn = median.ljust(round(figures["highest"] * scale), "-").ljust(COLUMNS)
        lines.append(f"{name:<15} {drawn[:mark]}|{drawn[mark:]} {_label(figures)}")
    return lines


def svg(benchmark: Comparison) -> str:
    """Return the chart as an SVG document."""
    scale = BARS_WIDTH / _axis_end(benchmark)
    bottom = TOP_MARGIN + ROW_HEIGHT * len(benchmark["workloads"])
    mark = LEFT_MARGIN + round(scale)
    size = f'width="{LEFT_MARGIN + BARS_WIDTH + 170}" height="{bottom + 34}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14" fill="#222">',
        f'<rect {size} fill="#fff"/>',
        f'<text x="16" y="28" font-weight="bold">{escape(_title(benchmark))}</text>',
    ]
    for row, (name, figures) in enumerate(benchmark["workloads"].items()):
        lines += _svg_row(row, name, figures, scale)
    lines += [
        f'<path d="M{mark} {TOP_MARGIN - 4}V{bottom + 4}" stroke="#222" stroke-dasharray="4 3"/>',
        f'<text x="{mark}" y="{bottom + 20}" text-anchor="middle">official</text>',
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


def _svg_row(row: int, name: str, figures: dict[str, float], scale: float) -> list[str]:
    """Return the shapes of one workload: its name, its bar, the range of its rounds, and its figures."""
    middle = TOP_MARGIN + ROW_HEIGHT * row + ROW_HEIGHT // 2
    colour = FASTER_COLOUR if figures["ratio"] >= 1 else SLOWER_COLOUR
    width = round(figures["ratio"] * scale)
    low = LEFT_MARGIN + round(figures["lowest"] * scale)
    high = LEFT_MARGIN + round(figures["highest"] * scale)
    return [
        f'<text x="{LEFT_MARGIN - 10}" y="{middle + 5}" text-anchor="end">{escape(name)}</text>',
        f'<rect x="{LEFT_MARGIN}" y="{middle - 11}" width="{width}" height="22" fill="{colour}"/>',
        f'<path d="M{low} {middle - 5}v10m0 -5H{high}m0 -5v10" stroke="#222" fill="none"/>',
        f'<text x="{LEFT_MARGIN + BARS_WIDTH + 12}" y="{middle + 5}">{_label(figures)}</text>',
    ]


def _title(benchmark: Comparison) -> str:
    sides = f"Speed on the {benchmark['on']} beside {benchmark['beside']}"
    return f"{sides}: median and range of {benchmark['rounds']} rounds"


def _label(figures: dict[str, float]) -> str:
    return f"{figures['ratio']:.2f}x ({figures['lowest']:.2f} to {figures['highest']:.2f})"


def _axis_end(benchmark: Comparison) -> float:
    """Return the ratio at the right edge. There is always some room beyond 1x."""
    highest = max(figures["highest"] for figures in benchmark["workloads"].values())
    return float(max(1.25, highest))
