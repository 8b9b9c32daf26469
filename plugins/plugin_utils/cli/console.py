"""Where the command's words go. Results are for standard output, and all else is for standard error."""

import json
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ...module_utils.common.text import Text
from ..report.host import Report
from .options import Options
from .record import CommandRecord
from .words import CommandWords

if TYPE_CHECKING:
    from .progress import Bar


class Console:
    """Prints messages in the command's words, as far as --quiet, --verbose and --json allow."""

    def __init__(self, command: CommandRecord, options: Options) -> None:
        self.words = CommandWords(command)
        self._command = command
        self._options = options
        self._bar: Bar | None = None
        #: Returns how many bytes of the downloads have come, and how many there are in all. The bar shows that.
        self.downloaded: Callable[[], tuple[int, int]] = lambda: (0, 0)

    def result(self, message: Text, colour: str | None = None) -> None:
        """Print what the user has asked for. It gives way on standard output to a report or to the user's program."""
        if not self._options.quiet:
            self._print(message, colour, to_stderr=self._options.as_json or self._command.starts_program)

    def note(self, message: Text, colour: str | None = None) -> None:
        """Print a remark or a warning."""
        if not self._options.quiet:
            self._print(message, colour, to_stderr=True)

    def error(self, message: Text) -> None:
        """Print a problem, even with --quiet."""
        self._print(message, "red", to_stderr=True)

    def report(self, report: Report) -> None:
        """Print the report, if --json asks for it."""
        if self._options.as_json:
            self.pause()
            click.echo(json.dumps(report, indent=2))

    def progress(self, step: Text, transfers: str = "") -> None:
        """Show the step that begins: in the bar on a terminal, and else as a line. The bar counts the bytes itself."""
        if self._command.is_quick and not self._options.verbose:
            return
        worded = self.words.render(step)
        is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        if is_terminal and not (self._options.quiet or self._options.verbose):
            self._show_bar(worded)
            return
        line = worded[0].upper() + worded[1:]
        self.note(f"{line}; {transfers}" if transfers else line)

    def confirm(self, question: Text) -> bool:
        """Return whether the user agrees, by --yes or at a terminal."""
        return self._options.yes or self.ask(question)

    def ask(self, question: Text) -> bool:
        """Return whether the user agrees at a terminal. Without one, nobody does."""
        self.pause()
        return sys.stdin.isatty() and click.confirm(self.words.render(question), err=True)

    def pause(self) -> None:
        """Take the bar away until the next step."""
        if self._bar:
            self._bar.hide()

    def _show_bar(self, step: str) -> None:
        if self._bar is None:
            from .progress import Bar  # noqa: PLC0415  It takes as long to import as a plan takes.

            self._bar = Bar(lambda: self.downloaded())  # noqa: PLW0108  It is set later.
        self._bar.show(step)

    def _print(self, message: Text, colour: str | None, to_stderr: bool) -> None:
        """Print a message. Only its first line has the colour."""
        self.pause()
        first, newline, rest = self.words.render(message).partition("\n")
        if colour and not os.environ.get("NO_COLOR"):
            first = click.style(first, fg=colour)
        click.echo(first + newline + rest, err=to_stderr)
