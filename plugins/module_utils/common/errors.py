"""The one error type of tfrig, the problems that it carries into reports, and helpers for their text."""

from __future__ import annotations

import os
import re
import traceback
from typing import Sequence, TypeVar

from .data import Data

T = TypeVar("T")
#: What may be a secret -> what takes its place. Each part is bounded, so that the time is linear.
SECRETS = {
    r"(?<=:/)(/?)[^/\s]{0,500}@": r"\1",  # A path that was made of a URL has one slash.
    r"(?<=://)[^/\s:@]{0,200}:(?!\d+(/|\b[^@]*$))[^\s@]{1,500}@": "",  # A password with a slash.
    r"(?<![^\s'\"=\[{,])[\w.%-]{1,200}:(?!/)[^\s@'\"]{1,500}@(?=[\w\[])": "",  # With no scheme.
    r"(://[^/\s]{1,300})/t/[^/\s]+/": r"\1/t/***/",  # A conda token.
    r"(https?:/[^\s?]{1,2000})\?[^\s'\"`]*[^\s'\"`.,:)]": r"\1",  # A signed URL.
    r"(?i)((?:password|passwd|secret|token)['\"]?(?:\s?=\s?|['\"]: ?))('[^']*'|\"[^\"]*\"|[^\s,}]+)": r"\1...",
}
LONGEST_QUOTE = 120
_hidden: set[str] = set()


class Problem(Data):
    """What stands in the way (`message`) and what to do about it (`fix`). Warnings have the same shape.

    Every message passes through here, and loses its secrets.
    """

    code: str
    message: str
    fix: str

    def __post_init__(self) -> None:
        vars(self).update(message=redact(self.message), fix=redact(self.fix))


class TfrigError(Exception):
    """A fault that the user can act on. It is shown without a traceback."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        self.problem = Problem(code, message, fix)
        super().__init__(f"{self.problem.message} {self.problem.fix}")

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
    return Problem("host-failed", f"tfrig crashed {where}: {cause}", fix)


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


def start_of(text: str) -> str:
    """Enough of a user's own text to know it by. A cut could hide what marks a secret, so those go first."""
    shown = redact(text[: 40 * LONGEST_QUOTE])
    return shown if len(shown) <= LONGEST_QUOTE else f"{shown[:LONGEST_QUOTE]}..."


def hide(secret: str) -> str:
    """For one that no pattern would find."""
    _hidden.update([secret] if len(secret) >= 4 else [])
    return secret


def redact(text: str) -> str:
    for secret in _hidden:
        text = text.replace(secret, "...")
    for pattern, replacement in SECRETS.items():
        text = re.sub(pattern, replacement, text)
    return text
