"""Changes to the user's packages with which a conflict has been seen to go away, as overrides and exclusions."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from ...module_utils.common.text import Set, Text, join, text
from ..base.packaging_compat import Requirement, SpecifierSet
from ..base.phrases import AMONG_PACKAGES
from ..base.threads import map_side_by_side
from ..catalog.wheel import PACKAGES
from ..explain import render
from ..sources.pypi import ConflictError, demands_on, names_in
from ..sources.resolution import Pins
from .trials import Outcome
from .user_packages import UserPackages

#: These two bound the time that a refusal takes.
MOST_CHANGES = 20
MOST_TRIED_ALONE = 6
#: The replacement for each line of the user's that is changed. None removes the line.
LineChanges = dict[str, str | None]
Trial = Callable[[UserPackages], Outcome]


def lines_named_in(conflict: ConflictError, user: UserPackages) -> list[str]:
    """Return the lines of the user's whose packages uv's account names."""
    words = _words_of(conflict)
    lines = dict.fromkeys((*user.requirements, *user.constraints, *user.overrides))
    return [line for line in lines if line in user.request.places and Requirement(line).name in words]


def other_lines(user: UserPackages, conflict: ConflictError, trial: Trial) -> Text:
    """Return the instruction to change the user's packages so that `trial` resolves them.

    One line is loosened if that is enough, and otherwise more and more are. Where no bound of the user's is left in the
    way, a bound of another package is overridden, or else a package is left out.
    """
    changes: LineChanges = {}
    while len(changes) < MOST_CHANGES:
        steps = _next_changes(conflict, user, changes)[:MOST_TRIED_ALONE]
        can_be_loosened = any(replacement for step in steps for replacement in step.values())
        if not can_be_loosened and (instructions := _overriding_others(conflict, user, changes, trial)):
            return instructions
        if not steps:
            break
        outcomes = map_side_by_side(trial, [_with_changes(user, changes | step) for step in steps])
        for step, outcome in zip(steps, outcomes, strict=True):
            if not isinstance(outcome, ConflictError):
                return _instructions(changes | step, outcome, user)
        changes |= steps[0]
        conflict = next(outcome for outcome in outcomes if isinstance(outcome, ConflictError))
    return ""


def _words_of(conflict: ConflictError) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[a-z0-9][a-z0-9-]*", conflict.account)))


def _next_changes(conflict: ConflictError, user: UserPackages, changes: LineChanges) -> list[LineChanges]:
    """Return the single changes to try next: each bound in the conflict dropped, or else each line removed."""
    remaining = [line for line in lines_named_in(conflict, user) if changes.get(line, line)]
    bounded = [line for line in remaining if line not in changes and Requirement(line).specifier]
    if bounded:
        return [{line: _without_bounds(line)} for line in bounded]
    return [{line: None} for line in remaining]


def _overriding_others(conflict: ConflictError, user: UserPackages, changes: LineChanges, trial: Trial) -> Text:
    """Return the instruction to settle a package on which others disagree, by giving it the bounds of one of them."""
    disputed = {name: demands_on(name, conflict.account) for name in _words_of(conflict) if name not in PACKAGES}
    overrides = [
        f"{name}{bounds}" for name, demands in disputed.items() if len(demands) > 1 for bounds in demands if bounds
    ]
    changed = _with_changes(user, changes)
    for override in overrides[:MOST_TRIED_ALONE]:
        name = Requirement(override).name
        others = [line for line in changed.overrides if Requirement(line).name != name]
        # With no bounds of its own the override leaves the catalog's alone, and the constraint chooses the version.
        outcome = trial(replace(changed, overrides=(*others, name), constraints=(*changed.constraints, override)))
        if not isinstance(outcome, ConflictError) and outcome.get(name):
            return _instructions(changes, outcome, user, {name: outcome[name]})
    return ""


def _with_changes(user: UserPackages, changes: LineChanges) -> UserPackages:
    def changed(lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, (changes.get(line, line) for line in lines)))

    overrides = tuple(line for line in user.overrides if line not in changes)
    return replace(
        user, requirements=changed(user.requirements), constraints=changed(user.constraints), overrides=overrides
    )


def _without_bounds(line: str) -> str:
    requirement = Requirement(line)
    requirement.specifier = SpecifierSet()
    return str(requirement)


def _instructions(changes: LineChanges, pins: Pins, user: UserPackages, settled: Pins | None = None) -> Text:
    """Return the settings that make these changes, so that no dependency file need be edited.

    A line among the setting `packages` is changed where it stands. One that its pin meets after all is left alone.
    """
    overrides = dict(settled or {})
    excluded = []
    instructions = []
    for line, replacement in changes.items():
        requirement = Requirement(line)
        name = requirement.name
        place = user.request.places[line]
        if replacement and pins.get(name):
            if requirement.specifier.contains(pins[name]):
                continue
            if place == AMONG_PACKAGES:
                instructions.append(render.write_line(f"{name}=={pins[name]}"))
            else:
                overrides[name] = pins[name]
        elif place == AMONG_PACKAGES or name in pins:
            instructions.append(text(f"remove {name} from ", place))
        else:
            excluded.append(name)
    if overrides:
        kept = [line for line in user.overrides if names_in([line]).isdisjoint(overrides)]
        instructions.append(Set("overrides", [*kept, *(f"{name}=={version}" for name, version in overrides.items())]))
    if excluded:
        instructions.append(Set("exclude", [*user.excluded, *dict.fromkeys(excluded)]))
    return join(" and ", instructions)
