"""The one error type of tfrig, and the problems that it carries into reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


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
