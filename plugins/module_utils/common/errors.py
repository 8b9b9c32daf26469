"""The one error type of tfrig, the problems that it carries into reports, and helpers for their text."""

from __future__ import annotations

import os
import re
import traceback
from typing import Sequence, TypeVar

from .data import Data

T = TypeVar("T")


class Problem(Data):
    """What stands in the way (`message`) and what to do about it (`fix`). Warnings have the same shape."""

    code: str
    message: str
    fix: str


class TfrigError(Exception):
    """A fault that the user can act on. It is shown without a traceback."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(f"{message} {fix}")
        self.problem = Problem(code, message, fix)

    @classmethod
    def of(cls, problem: Problem) -> TfrigError:
        return cls(problem.code, problem.message, problem.fix)


def known(value: T | None) -> T:
    """What an earlier step has made sure of. Its absence is a fault of tfrig's own."""
    if value is None:
        raise AssertionError
    return value


def newer_format(what: str, found: object, known: int) -> TfrigError:
    message = f"{what} has format {found}, and this tfrig reads formats up to {known}."
    return TfrigError("format-newer", message, "Upgrade the tfrig.stack collection.")


def crash(where: str, error: Exception) -> Problem:
    """For an exception that nothing has expected."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__}: {error} ({os.path.basename(place.filename)} line {place.lineno})"
    fix = "If that does not point to a fault of the machine, please report this message."
    return Problem("host-failed", f"tfrig crashed {where}: {redact(cause)}", fix)


def first_few(items: Sequence[str], shown: int, total: int = 0) -> str:
    """`a, b and 7 more`. `total` is for a list that has been cut already."""
    rest = (total or len(items)) - shown
    return ", ".join(items[:shown]) + (f" and {rest} more" if rest > 0 else "")


def human_size(size: float) -> str:
    """Bytes as people say them: `635 MB`, `3.2 GB`."""
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def last_lines(output: str, count: int = 6) -> str:
    """The end of a program's output on one line, for quoting in a message."""
    return " | ".join([line.strip() for line in output.splitlines() if line.strip()][-count:])


def redact(text: str) -> str:
    """`text` without the user names, passwords and conda tokens of its URLs."""
    return re.sub(r"(://[^/\s]+)/t/[^/\s]+/", r"\1/t/***/", re.sub(r"://[^/\s]*@", "://", text))
