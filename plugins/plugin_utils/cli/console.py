"""Where the command's words go. Results are for standard output, and all else for standard error."""

import json
import os
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import Cache
from . import advice
from .options import Options

if TYPE_CHECKING:
    from .progress import Bar


class Console:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._cache: Cache | None = None
        self._files: set[LockedFile] = set()

    def watch(self, cache: Cache, files: set[LockedFile]) -> None:
        """The bar shows how much of them has come."""
        self._cache, self._files = cache, files

    def result(self, text: str, colour: str | None = None) -> None:
        if not self._options.quiet:
            self._print(text, colour, to_stderr=self._options.as_json or self._options.command == "run")

    def note(self, text: str, colour: str | None = None) -> None:
        if not self._options.quiet:
            self._print(text, colour, to_stderr=True)

    def error(self, text: str) -> None:
        self._print(text, "red", to_stderr=True)

    def report(self, report: dict[str, Any]) -> None:
        if self._options.as_json:
            self.pause()
            click.echo(json.dumps(advice.in_report(report, self._options.command), indent=2))

    def progress(self, text: str) -> None:
        if self._options.command in ("plan", "status") and not self._options.verbose:
            return  # They end before it could be read.
        is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        if is_live and not (self._options.quiet or self._options.verbose):
            self._bar.show(advice.translated(text, self._options.command))
        else:
            self.note(text[0].upper() + text[1:])

    def confirm(self, question: str) -> bool:
        self.pause()
        return self._options.yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    def pause(self) -> None:
        """The next step brings the bar back."""
        if "_bar" in vars(self):
            self._bar.hide()

    @cached_property
    def _bar(self) -> "Bar":
        from .progress import Bar  # noqa: PLC0415  It takes as long to import as a plan takes.

        return Bar(self._downloaded)

    def _downloaded(self) -> tuple[int, int]:
        return sum(map(self._cache.received, self._files)) if self._cache else 0, sum(x.size for x in self._files)

    def _print(self, text: str, colour: str | None, to_stderr: bool) -> None:
        self.pause()
        first, newline, rest = advice.translated(text, self._options.command).partition("\n")
        first = click.style(first, fg=colour) if colour and not os.environ.get("NO_COLOR") else first
        click.echo(first + newline + rest, err=to_stderr)
