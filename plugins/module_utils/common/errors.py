"""The one error type of tfrig, and the problems that it carries into reports."""

from __future__ import annotations

import os
import traceback
from dataclasses import dataclass
from typing import TypeVar

from .data import Data
from .text import redact

T = TypeVar("T")


@dataclass(frozen=True)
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
    return TfrigError(
        "format-newer",
        f"{what} has format {found}, and this tfrig reads formats up to {known}.",
        "Upgrade the tfrig.stack collection.",
    )


def crash(where: str, error: Exception) -> Problem:
    """For an exception that nothing has expected."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__}: {error} ({os.path.basename(place.filename)} line {place.lineno})"
    fix = "If that does not point to a fault of the machine, please report this message."
    return Problem("host-failed", f"tfrig crashed {where}: {redact(cause)}", fix)
