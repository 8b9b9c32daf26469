"""A benchmark's ratios as a chart: in text for the summary, and as SVG for a file."""

from html import escape

from ..workflow.benchmark import Comparison

COLUMNS = 40
LEFT, BARS, ROW, TOP = 130, 420, 36, 56


def _title(benchmark: Comparison) -> str:
    return (
        f"Speed on the {benchmark['on']} beside {benchmark['beside']}: median and range of {benchmark['rounds']} rounds"
    )


def _figures(each: dict[str, float]) -> str:
    return f"{each['ratio']:.2f}x ({each['lowest']:.2f} to {each['highest']:.2f})"


def _longest(benchmark: Comparison) -> float:
    return float(max(1.25, *(each["highest"] for each in benchmark["workloads"].values())))


def text(benchmark: Comparison) -> list[str]:
    scale, lines = COLUMNS / _longest(benchmark), []
    for name, each in benchmark["workloads"].items():
        drawn = ("#" * round(each["ratio"] * scale)).ljust(round(each["highest"] * scale), "-").ljust(COLUMNS)
        lines.append(f"{name:<15} {drawn[: round(scale)]}|{drawn[round(scale) :]} {_figures(each)}")
    return [f"{_title(benchmark)}. The | marks 1x.", *lines]


def svg(benchmark: Comparison) -> str:
    scale, bottom = BARS / _longest(benchmark), TOP + ROW * len(benchmark["workloads"])
    shapes = [f'<text x="16" y="28" font-weight="bold">{escape(_title(benchmark))}</text>']
    for number, (name, each) in enumerate(benchmark["workloads"].items()):
        middle, colour = TOP + ROW * number + ROW // 2, "#2a7ab0" if each["ratio"] >= 1 else "#c8702a"
        low, high = (LEFT + round(each[end] * scale) for end in ("lowest", "highest"))
        shapes += [
            f'<text x="{LEFT - 10}" y="{middle + 5}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{middle - 11}" width="{round(each["ratio"] * scale)}" height="22" fill="{colour}"/>',
            f'<path d="M{low} {middle - 5}v10m0 -5H{high}m0 -5v10" stroke="#222" fill="none"/>',
            f'<text x="{LEFT + BARS + 12}" y="{middle + 5}">{_figures(each)}</text>',
        ]
    shapes += [
        f'<path d="M{LEFT + round(scale)} {TOP - 4}V{bottom + 4}" stroke="#222" stroke-dasharray="4 3"/>',
        f'<text x="{LEFT + round(scale)}" y="{bottom + 20}" text-anchor="middle">official</text>',
    ]
    size = f'width="{LEFT + BARS + 170}" height="{bottom + 34}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14" fill="#222">\n'
        f'<rect {size} fill="#fff"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )
