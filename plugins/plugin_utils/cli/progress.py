"""The live bar, on a terminal."""

from collections.abc import Callable

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ...module_utils.common.formatting import human_size

BAR_WIDTH = 24


class Bar:
    """`downloads` gives the bytes that are here, and those that are wanted. Without any, the bar pulses."""

    def __init__(self, downloads: Callable[[], tuple[int, int]]) -> None:
        self._downloads, self._spinner, self._text = downloads, Spinner("dots"), ""
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._line,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def show(self, text: str) -> None:
        self._text = text.partition("; fetched")[0]
        self._live.start(refresh=True)

    def hide(self) -> None:
        self._live.stop()

    def _line(self) -> RenderableType:
        received, total = self._downloads()
        is_fetching, line = received < total, Table.grid(padding=(0, 1))
        for no_wrap in (True, True, True, False):
            line.add_column(no_wrap=no_wrap)
        line.add_row(
            self._spinner,
            ProgressBar(total, received, BAR_WIDTH) if is_fetching else ProgressBar(None, width=BAR_WIDTH),
            f"{human_size(received)} of {human_size(total)}" if is_fetching else "",
            Text(self._text, no_wrap=True, overflow="ellipsis"),
        )
        return line
