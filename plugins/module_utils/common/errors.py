"""The one error type of tfrig, and the problems that it carries into reports."""

from __future__ import annotations

import os
import traceback
from typing import TypeVar

from .data import Data
from .text import PerAdapter, Text, Words, text, without_secrets

T = TypeVar("T")


class Problem(Data):
    """What stands in the way (`message`) and what to do about it (`fix`). Warnings have the same shape.

    Every message passes through here, and loses its secrets. Code decides by `code`, and never by the words.
    """

    code: str
    message: Text
    fix: Text

    def __post_init__(self) -> None:
        vars(self).update(message=without_secrets(self.message), fix=without_secrets(self.fix))

    @property
    def with_fix(self) -> Text:
        """The message and then the fix, on one line."""
        return text(self.message, " ", self.fix)

    def worded(self, words: Words) -> dict[str, str]:
        """Return the problem as a report or a stored file holds it."""
        return {"code": self.code, "message": words.render(self.message), "fix": words.render(self.fix)}


class TfrigError(Exception):
    """A fault that the user can act on. It is shown without a traceback."""

    def __init__(self, code: str, message: Text, fix: Text) -> None:
        self.problem = Problem(code, message, fix)
        super().__init__(Words().render(self.problem.with_fix))

    @classmethod
    def of(cls, problem: Problem) -> TfrigError:
        """Return an error that carries this problem."""
        return cls(problem.code, problem.message, problem.fix)


def not_none(value: T | None) -> T:
    """Return a value that an earlier step has made sure of. If it is None, tfrig itself has a fault."""
    if value is None:
        raise AssertionError
    return value


def newer_format(what: str, found: object, newest_known: int) -> TfrigError:
    """Return the error for stored data that a later release of tfrig has written."""
    message = f"{what} has format {found}, and this tfrig reads formats up to {newest_known}."
    return TfrigError("format-newer", message, PerAdapter("Upgrade the tfrig.stack collection.", "Upgrade tfrig."))


def crash(where: str, error: Exception) -> Problem:
    """Return the problem that reports an exception which nothing has expected."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__}: {error} ({os.path.basename(place.filename)} line {place.lineno})"
    fix = "If that does not point to a fault of the machine, please report this message."
    return Problem("host-failed", f"tfrig crashed {where}: {cause}", fix)
