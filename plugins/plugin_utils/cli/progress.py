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
    """Shows the current step, and how far the downloads are. While there are none, the bar pulses.

    `downloads` returns how many bytes are here, and how many are wanted.
    """

    def __init__(self, downloads: Callable[[], tuple[int, int]]) -> None:
        self._downloads = downloads
        self._spinner = Spinner("dots")
        self._step = ""
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._line,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def show(self, step: str) -> None:
        """Show the bar, with this step beside it."""
        self._step = step
        self._live.start(refresh=True)

    def hide(self) -> None:
        """Erase the bar, so that a line can be printed in its place."""
        self._live.stop()

    def _line(self) -> RenderableType:
        received, total = self._downloads()
        is_fetching = received < total
        line = Table.grid(padding=(0, 1))
        # Of the spinner, the bar, the sizes and the step, only the last gives way on a narrow terminal.
        for no_wrap in (True, True, True, False):
            line.add_column(no_wrap=no_wrap)
        line.add_row(
            self._spinner,
            ProgressBar(total, received, BAR_WIDTH) if is_fetching else ProgressBar(None, width=BAR_WIDTH),
            f"{human_size(received)} of {human_size(total)}" if is_fetching else "",
            Text(self._step, no_wrap=True, overflow="ellipsis"),
        )
        return line
