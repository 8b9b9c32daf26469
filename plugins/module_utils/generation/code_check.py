"""The verdict of the check `code`. Its script only reports which names do not resolve."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable, Dict

from ..common.checks import Check
from ..common.code import CodeNeeds, CodeVerdict
from ..common.formatting import first_few
from ..common.suites import CODE

#: The error of each name that does not resolve. roles/verify/files/check_code.py describes its keys.
Unresolved = Dict[str, Dict[str, Any]]
NAMES_SHOWN = 6


def unresolved_in(checks: list[Check]) -> Unresolved | None:
    """Return what the script has reported among these results, or None if it has not run to its end."""
    found = [check for check in checks if check.name == CODE and check.status == "passed"]
    return dict(found[0].answer["unresolved"]) if found else None


def with_verdict(
    checks: list[Check], needs: CodeNeeds, unresolved_before: Callable[[tuple[str, ...]], Unresolved | None]
) -> list[Check]:
    """Return the results with the verdict in place of the script's report.

    `unresolved_before` tries names in the live generation, and returns None if there is none to compare with.
    """
    unresolved = unresolved_in(checks)
    if unresolved is None:
        return checks
    before = unresolved_before(tuple(unresolved)) if unresolved else None
    lost = [] if before is None else [name for name in unresolved if name not in before]
    verdict = _verdict(CodeVerdict(needs, unresolved), unresolved, lost)
    return [verdict if check.name == CODE else check for check in checks]


def _verdict(verdict: CodeVerdict, unresolved: Unresolved, lost: list[str]) -> Check:
    check = Check(CODE, "passed", verdict.summary, files=verdict.files)
    failing = {name: unresolved[name] for name in lost or verdict.fatal}
    if not failing and verdict.has_a_whole_file:
        return replace(check, unresolved={name: unresolved[name] for name in verdict.broken})
    if not failing:
        return replace(check, status="skipped", unresolved=unresolved)
    names = first_few(list(dict.fromkeys(error["missing"] for error in failing.values())), NAMES_SHOWN)
    why = "this works only in the live generation" if lost else "this stops each file that uses TensorFlow"
    detail = f"{why}: {names}. {verdict.summary}"
    return replace(check, status="failed", detail=detail, unresolved=failing)
