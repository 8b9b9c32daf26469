"""Reads failed checks as faults: what has failed, with which error, and in whose code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...module_utils.common.checks import Check
from ...module_utils.common.code import THEN, dotted
from ...module_utils.common.suites import CODE, MODEL_PREFIX
from ..explain.python_errors import missing_names


@dataclass(frozen=True)
class Fault:
    """One thing that does not work in a generation."""

    check: str
    #: What does not work, as the rest of a sentence that starts with "since". A lock stores it, so it quotes no error.
    reason: str
    error: str
    #: The top-level modules in the traceback, the innermost first.
    frames: tuple[str, ...]
    #: The user's package whose check has failed, if it is one.
    package: str = ""
    #: The dotted name of the user's code that does not resolve, or the modules that end the process together.
    name: str = ""
    order: tuple[str, ...] = ()

    @property
    def missing(self) -> list[str]:
        """The dotted names that are not there."""
        return missing_names(self.error) if self.error else [self.name]

    @property
    def signature(self) -> tuple[str, str]:
        """What is the same when a later generation has this very fault."""
        return self.name or self.check, re.sub(r"/\S+|0x\w+|\d+", "", self.error)


def faults_of(checks: Iterable[Check], companions: list[str]) -> Iterator[Fault]:
    """Yield the faults that other versions might mend. A check that has timed out, or has no traceback, has none."""
    for check in checks:
        if check.name == CODE:
            yield from _of_the_code(check)
        elif check.status != "failed" or check.fault:
            continue
        elif check.package:
            yield Fault(
                check.name, f"{check.package} does not import otherwise", check.detail, check.frames, check.package
            )
        elif check.frames:
            what = "does not load" if check.name.startswith(MODEL_PREFIX) else "fails"
            package = check.name if check.name in companions else ""
            subject = check.name if package or what != "fails" else f"the check {check.name}"
            yield Fault(check.name, f"{subject} {what} otherwise", check.detail, check.frames, package)


def _of_the_code(check: Check) -> Iterator[Fault]:
    for name, failure in check.unresolved.items():
        if THEN in name:
            order = tuple(name.split(THEN))
            yield Fault(
                CODE, f"{' and '.join(order)} crash together otherwise", failure["error"], (), name=name, order=order
            )
        else:
            yield Fault(
                CODE, f"your code uses {dotted(name)}", failure["error"], tuple(failure["frames"]), name=dotted(name)
            )
