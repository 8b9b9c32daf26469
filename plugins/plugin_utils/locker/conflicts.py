"""Puts a conflict among packages into the user's own lines, with fixes that have been seen to resolve."""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from ..base.packaging_compat import Requirement
from ..base.versions import parts, shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..explain import render
from ..project.model import USUAL_INDEX
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.pypi import ConflictError
from .search import Search
from .trials import Pins
from .user_packages import UserPackages

#: Bounds on the time that a refusal takes.
MOST_PLANS, MOST_CHANGES, MOST_TRIED_ALONE, MOST_YEARS = 30, 20, 6, 4
#: What uv says where another Python would do better.
ABOUT_THE_PYTHON = re.compile(r"no usable wheels|no wheels with|Python version|Python>")


#: How uv names a package in its account of a conflict.
PACKAGE_NAME = re.compile(
    r"(?<![\w.<>=-])([a-z0-9][a-z0-9-]*)(?=(?:\[[\w,-]+\])?(?:[<>=!~]| was not found| ha(?:s|ve) no))"
)


def explained(search: Search, hardware: Hardware, catalog: Catalog) -> TfrigError:
    """Of all that failed, the conflict that is least about one Python says most."""
    misfits = {python: search.trials.misfits(search.user, python) for python in search.alone}
    plan, conflict = min(search.conflicts, key=lambda each: _distance(search, misfits, *each))
    alone, python = search.alone[plan.stack.python], plan.stack.python
    place, lines = f"With TensorFlow {plan.stack.tensorflow} on Python {python}", None
    if isinstance(alone, ConflictError) and not ABOUT_THE_PYTHON.search(alone.account):
        place, conflict = f"On Python {python}, with any TensorFlow", alone

        def with_any_tensorflow(user: UserPackages) -> Pins | ConflictError:
            if isinstance(outcome := search.trials.alone(user, python), ConflictError):
                return outcome
            found = Search(user, hardware, catalog).best(search.conflicts[0][0])
            return found[0].pins if found else search.trials.together(user, plan)

        lines = _other_lines(search.user, conflict, with_any_tensorflow)
    lines = lines or _other_lines(search.user, conflict, lambda user: search.trials.together(user, plan))
    fixes = (_later_date(search, plan), lines, _other_settings(search, plan, hardware, catalog))
    fix = ", or ".join(filter(None, fixes)) or conflict.problem.fix.rstrip(".")
    place += f", as of {search.user.request.as_of}" if search.user.request.as_of else ""
    indexes, other_index = _about_indexes(conflict, search.user, python)
    message = f"{place}, t{conflict.problem.message[1:]}{_about_lines(conflict, search.user)}{indexes}"
    return TfrigError("packages-conflict", message, f"{fix[0].upper()}{fix[1:]}.{other_index}")


def with_lines(conflict: ConflictError, user: UserPackages, python: str) -> TfrigError:
    indexes, other_index = _about_indexes(conflict, user, python)
    problem = conflict.problem
    return TfrigError(problem.code, problem.message + _about_lines(conflict, user) + indexes, problem.fix + other_index)


def _about_lines(conflict: ConflictError, user: UserPackages) -> str:
    lines = [f"{line} ({user.request.places[line]})" for line in _named_in(conflict, user)]
    return f" Your lines: {first_few(lines, 8)}." if lines else ""


def _about_indexes(conflict: ConflictError, user: UserPackages, python: str) -> tuple[str, str]:
    """Return sentences on which index serves the packages in a conflict, and on how to choose another."""
    indexes, told, fix = user.indexes, "", ""
    for name in list(dict.fromkeys(PACKAGE_NAME.findall(conflict.account)))[:MOST_TRIED_ALONE]:
        index = indexes.serving(name, python)
        is_pinned = name in indexes.pins(python)
        if index is None or (index == USUAL_INDEX and (is_pinned or indexes.order[-1:] == [USUAL_INDEX])):
            continue
        why = "to which it is pinned" if is_pinned else "the first that has that name"
        told += f" {name} comes only from {indexes.described(index)}, {why}."
        other = "URL" if index == USUAL_INDEX else "default"
        fix = fix or f" If you trust another index for {name}, set tfrig_package_indexes: {{{name}: {other}}}."
    return told, fix


def _distance(search: Search, misfits: dict[str, int], plan: Plan, conflict: ConflictError) -> tuple[bool, bool, int]:
    alone = search.alone[plan.stack.python]
    first = alone if isinstance(alone, ConflictError) else conflict
    return first is alone, bool(ABOUT_THE_PYTHON.search(first.account)), misfits[plan.stack.python]


def _later_date(search: Search, plan: Plan) -> str | None:
    """The index may have lost a package's early releases."""
    request = search.user.request
    for year in range(int(request.as_of[:4]), int(request.as_of[:4]) + MOST_YEARS) if request.as_of else ():
        later = replace(search.user, request=replace(request, as_of=f"{year}-12-31"))
        if not isinstance(search.trials.together(later, plan), ConflictError):
            return f"set tfrig_as_of: {later.request.as_of}"
    return None


def _named_in(conflict: ConflictError, user: UserPackages) -> list[str]:
    words = set(re.findall(r"[a-z0-9][a-z0-9-]*", conflict.account))
    return [
        line
        for line in (*user.requirements, *user.constraints)
        if line in user.request.places and Requirement(line).name in words
    ]


def _other_settings(search: Search, plan: Plan, hardware: Hardware, catalog: Catalog) -> str | None:
    request = search.user.request
    wide = replace(request, tensorflow="latest", conditions=(), python="auto", pythons="")
    if wide == request or request.inspected or not isinstance(first := resolve(wide, hardware, catalog), Plan):
        return None
    order = list(dict.fromkeys(parts(release)[:2] for release in catalog.releases))
    own = order.index(parts(plan.stack.tensorflow)[:2])
    plans = sorted(search.plans(wide, first), key=lambda x: abs(order.index(parts(x.stack.tensorflow)[:2]) - own))
    untried = (x for x in plans if all(x.stack != tried.stack for tried, __ in search.conflicts))
    for found in filter(None, map(search.solve, itertools.islice(untried, MOST_PLANS))):
        stack, changes = found.plan.stack, {}
        if parts(stack.tensorflow)[:2] != order[own] or stack.tensorflow != plan.stack.tensorflow:
            changes["tensorflow"] = shortened(stack.tensorflow, 2)
        if request.python != stack.python and (request.python != "auto" or request.pythons or request.conditions):
            changes["python"] = stack.python
        return " and ".join(render.setting(name, value, request) for name, value in changes.items())
    return None


def _other_lines(
    user: UserPackages, conflict: ConflictError, trial: Callable[[UserPackages], Pins | ConflictError]
) -> str | None:
    """One line is loosened if that is enough. Otherwise more and more are, and one with no bound is removed."""
    changes: dict[str, str | None] = {}

    def attempt(more: dict[str, str | None]) -> dict[str, str] | ConflictError:
        def changed(lines: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(filter(None, ((changes | more).get(line, line) for line in lines)))

        return trial(replace(user, requirements=changed(user.requirements), constraints=changed(user.constraints)))

    while len(changes) < MOST_CHANGES:
        named = [line for line in _named_in(conflict, user) if changes.get(line, line)]
        loose = {line: _loosened(line) for line in named if line not in changes and Requirement(line).specifier}
        ideas: list[dict[str, str | None]] = [{line: other} for line, other in (loose or dict.fromkeys(named)).items()]
        outcomes = []
        for idea in ideas[:MOST_TRIED_ALONE]:
            if not isinstance(outcome := attempt(idea), ConflictError):
                return _phrase(changes | idea, outcome, user)
            outcomes.append(outcome)
        if not outcomes:
            break
        changes, conflict = changes | ideas[0], outcomes[0]
    return None


def _loosened(line: str) -> str:
    requirement = Requirement(line)
    requirement.specifier = type(requirement.specifier)()
    return str(requirement)


def _phrase(changes: dict[str, str | None], pins: dict[str, str], user: UserPackages) -> str:
    phrases = []
    for line, other in changes.items():
        name, place = Requirement(line).name, user.request.places[line]
        if other and pins.get(name):
            phrases += (
                [] if Requirement(line).specifier.contains(pins[name]) else [f"write {name}=={pins[name]} at {place}"]
            )
        else:
            phrases.append(f"remove {name} from {place}")
    return " and ".join(phrases)
