"""The one error type of tfrig, and the problems that it carries into reports."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """What stands in the way (`message`) and what to do about it (`fix`). Warnings have the same shape."""

    code: str
    message: str
    fix: str


class TfrigError(Exception):
    """A fault that the user can act on. It is shown without a traceback."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(f"{message} {fix}")
        self.problem = Problem(code, message, fix)


def human_size(size: float) -> str:
    """Bytes as people say them: `635 MB`, `3.2 GB`."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def last_lines(output: str, count: int = 6) -> str:
    """The end of a program's output on one line, for quoting in a message."""
    return " | ".join([line.strip() for line in output.splitlines() if line.strip()][-count:])
