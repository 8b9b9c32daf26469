"""Compares what each saved model predicts in a new generation with what it predicts in the live one."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Callable, Dict

from ..common.checks import OTHER_PREDICTIONS, Check
from ..common.suites import MODEL_PREFIX

#: An output's `shape`, and its first `values`.
Output = Dict[str, Any]
#: Runs the checks of these models in the live generation. Each name comes with the size for its inputs, or with 0.
RunInLive = Callable[[Dict[str, int]], "list[Check]"]


def with_comparisons(checks: list[Check], run_in_live: RunInLive | None, tolerance: float) -> list[Check]:
    """Return the results, with a verdict for each model that has loaded. Without a live generation that is enough."""
    loaded = {check.name: check for check in checks if check.name.startswith(MODEL_PREFIX) and check.answer}
    sizes = {name: check.answer.get("size", 0) for name, check in loaded.items()}
    before = {check.name: check.answer for check in run_in_live(sizes)} if run_in_live and sizes else {}
    return [
        _judged(check, before.get(check.name, {}), tolerance) if check.name in loaded else check for check in checks
    ]


def _judged(check: Check, before: dict[str, Any], tolerance: float) -> Check:
    """Return a model's result, given the answer that its check has had in the live generation."""
    after = check.answer

    def passed(remark: str = "") -> Check:
        return replace(check, detail=f"it loads{remark}", answer={})

    def failed(detail: str) -> Check:
        return Check(check.name, "failed", detail, fault=OTHER_PREDICTIONS)

    if "outputs" not in before:
        return passed(f", but takes no made-up input to compare: {after['error']}" if "error" in after else "")
    if "outputs" not in after:
        return failed(
            f"it predicts in the live generation, and no longer does: {after.get('error', 'it has no inputs')}"
        )
    old_shapes = [output["shape"] for output in before["outputs"]]
    new_shapes = [output["shape"] for output in after["outputs"]]
    if old_shapes != new_shapes:
        return failed(f"its outputs have the shapes {new_shapes}, and in the live generation {old_shapes}")
    if before["is_random"]:
        return passed(". Its outputs are random, and have the same shapes as in the live generation")
    difference = max(map(relative_difference, before["outputs"], after["outputs"]), default=0)
    if difference > tolerance:
        return failed(f"it predicts otherwise than in the live generation, by {difference:.2g} of its largest output")
    return passed(f", and predicts as in the live generation, within {difference:.1g}")


def relative_difference(before: Output, after: Output) -> float:
    """Return the largest difference between two outputs, as a share of the largest value of the first."""
    differing = [(old, new) for old, new in zip(before["values"], after["values"]) if not _is_same(old, new)]
    if not differing:
        return 0
    largest = max((abs(value) for value in before["values"] if _is_finite(value)), default=0)
    if not (largest and all(_is_finite(old) and _is_finite(new) for old, new in differing)):
        return math.inf
    return float(max(abs(old - new) for old, new in differing) / largest)


def _is_same(old: object, new: object) -> bool:
    return old == new or all(isinstance(value, float) and math.isnan(value) for value in (old, new))


def _is_finite(value: object) -> bool:
    return isinstance(value, (int, float)) and math.isfinite(value)
