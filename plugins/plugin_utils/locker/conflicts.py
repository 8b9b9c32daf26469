"""Puts a conflict among packages into the user's own lines, with fixes that have been seen to resolve."""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Set, Text, join, text
from ..base.packaging_compat import Requirement, SpecifierSet
from ..base.versions import parts, shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..explain import render
from ..project.model import USUAL_INDEX
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.pypi import ConflictError
from ..sources.resolution import Pins
from .search import Search
from .trials import Outcome
from .user_packages import UserPackages

#: These four bound the time that a refusal takes.
MOST_PLANS = 30
MOST_CHANGES = 20
MOST_TRIED_ALONE = 6
MOST_YEARS = 4
#: A message quotes at most this many of the user's lines.
MOST_QUOTED = 8
#: Matches what uv says where another Python would do better.
ABOUT_THE_PYTHON = re.compile(r"no usable wheels|no wheels with|Python version|Python>")
#: Matches the name of a package in uv's account of a conflict.
PACKAGE_NAME = re.compile(
    r"(?<![\w.<>=-])([a-z0-9][a-z0-9-]*)(?=(?:\[[\w,-]+\])?(?:[<>=!~]| was not found| ha(?:s|ve) no))"
)

#: The replacement for each line of the user's that is changed. None removes the line.
LineChanges = dict[str, str | None]


def explain_search(search: Search, hardware: Hardware, catalog: Catalog) -> TfrigError:
    """Return the error for a search in which no plan has resolved."""
    user = search.user
    plan, conflict = _most_telling(search)
    python = plan.stack.python
    context = f"With TensorFlow {plan.stack.tensorflow} on Python {python}"
    other_lines: Text = ""
    alone = search.without_tensorflow[python]
    if isinstance(alone, ConflictError) and not ABOUT_THE_PYTHON.search(alone.account):
        context = f"On Python {python}, with any TensorFlow"
        conflict = alone

        def with_any_tensorflow(changed: UserPackages) -> Outcome:
            outcome = search.trials.alone(changed, python)
            if isinstance(outcome, ConflictError):
                return outcome
            first_plan = search.conflicts[0].plan
            solution = Search(changed, hardware, catalog).best(first_plan)
            return solution.pins if solution else search.trials.together(changed, plan)

        other_lines = _other_lines(user, conflict, with_any_tensorflow)
    if not other_lines:
        other_lines = _other_lines(user, conflict, lambda changed: search.trials.together(changed, plan))
    fixes = [_later_date(search, plan), other_lines, _other_settings(search, plan, hardware, catalog)]
    fix = render.sentence(join(", or ", filter(None, fixes))) if any(fixes) else conflict.problem.fix
    if user.request.as_of:
        context += f", as of {user.request.as_of}"
    message = text(f"{context}, the Python packages do not resolve. ", conflict.explanation)
    return _with_origins(message, fix, conflict, user, python)


def explain_conflict(conflict: ConflictError, user: UserPackages, python: str) -> TfrigError:
    """Return the error for one conflict, with the user's lines and the indexes that it concerns."""
    return _with_origins(conflict.problem.message, conflict.problem.fix, conflict, user, python)


def _most_telling(search: Search) -> tuple[Plan, ConflictError]:
    """Return the plan and the conflict that are least about one Python, of all that have failed."""
    misfits = {python: search.trials.misfits(search.user, python) for python in search.without_tensorflow}

    def rank(failure: tuple[Plan, ConflictError]) -> tuple[bool, bool, int]:
        plan, conflict = failure
        alone = search.without_tensorflow[plan.stack.python]
        first = alone if isinstance(alone, ConflictError) else conflict
        return first is alone, bool(ABOUT_THE_PYTHON.search(first.account)), misfits[plan.stack.python]

    return min(search.conflicts, key=rank)


def _with_origins(message: Text, fix: Text, conflict: ConflictError, user: UserPackages, python: str) -> TfrigError:
    about_indexes, other_index = _about_indexes(conflict, user, python)
    return TfrigError(
        "packages-conflict", text(message, _about_lines(conflict, user), about_indexes), text(fix, other_index)
    )


def _about_lines(conflict: ConflictError, user: UserPackages) -> Text:
    """Return a sentence that quotes the user's lines in a conflict, each with its place."""
    lines = [text(f"{line} (", user.request.places[line], ")") for line in _lines_named_in(conflict, user)]
    if not lines:
        return ""
    more = f" and {len(lines) - MOST_QUOTED} more" if len(lines) > MOST_QUOTED else ""
    return text(" Your lines: ", join(", ", lines[:MOST_QUOTED]), more, ".")


def _about_indexes(conflict: ConflictError, user: UserPackages, python: str) -> tuple[str, Text]:
    """Return sentences on which index serves the packages in a conflict, and on how to choose another."""
    indexes = user.indexes
    sentences = ""
    fix: Text = ""
    names = list(dict.fromkeys(PACKAGE_NAME.findall(conflict.account)))
    for name in names[:MOST_TRIED_ALONE]:
        index = indexes.serving(name, python)
        is_pinned = name in indexes.pins(python)
        if index is None or (index == USUAL_INDEX and (is_pinned or indexes.order[-1:] == [USUAL_INDEX])):
            continue
        why = "to which it is pinned" if is_pinned else "the first that has that name"
        sentences += f" {name} comes only from {indexes.described(index)}, {why}."
        if not fix:
            other = "URL" if index == USUAL_INDEX else "default"
            fix = text(f" If you trust another index for {name}, ", Set("package_indexes", {name: other}), ".")
    return sentences, fix


def _lines_named_in(conflict: ConflictError, user: UserPackages) -> list[str]:
    """Return the lines of the user's whose packages uv's account names."""
    words = set(re.findall(r"[a-z0-9][a-z0-9-]*", conflict.account))
    return [
        line
        for line in (*user.requirements, *user.constraints)
        if line in user.request.places and Requirement(line).name in words
    ]


def _later_date(search: Search, plan: Plan) -> Text:
    """Return the instruction to take the first end of a year that resolves. An index may lose early releases."""
    request = search.user.request
    if not request.as_of:
        return ""
    first_year = int(request.as_of[:4])
    for year in range(first_year, first_year + MOST_YEARS):
        day = f"{year}-12-31"
        later = replace(search.user, request=replace(request, as_of=day))
        if not isinstance(search.trials.together(later, plan), ConflictError):
            return Set("as_of", day)
    return ""


def _other_settings(search: Search, plan: Plan, hardware: Hardware, catalog: Catalog) -> Text:
    """Return the instruction to take the nearest TensorFlow and a Python with which the user's lines resolve."""
    request = search.user.request
    discovered = search.user.discovered
    widest = replace(request, tensorflow="latest", conditions=(), python="auto", pythons="")
    if widest == request or discovered.inspected:
        return ""
    first = resolve(widest, hardware, catalog, discovered=discovered)
    if not isinstance(first, Plan):
        return ""
    all_series = list(dict.fromkeys(parts(release)[:2] for release in catalog.releases))

    def position(candidate: Plan) -> int:
        return all_series.index(parts(candidate.stack.tensorflow)[:2])

    def is_untried(candidate: Plan) -> bool:
        return all(candidate.stack != failure.plan.stack for failure in search.conflicts)

    candidates = sorted(search.plans(widest, first), key=lambda candidate: abs(position(candidate) - position(plan)))
    for candidate in itertools.islice(filter(is_untried, candidates), MOST_PLANS):
        if solution := search.solve(candidate):
            return _settings_for(solution.plan, plan, request)
    return ""


def _settings_for(wanted: Plan, failed: Plan, request: Request) -> Text:
    """Return the instructions that lead from a plan that has failed to one that resolves."""
    stack = wanted.stack
    instructions = []
    if stack.tensorflow != failed.stack.tensorflow:
        instructions.append(render.setting("tensorflow", shortened(stack.tensorflow, 2), request))
    is_python_free = request.python == "auto" and not request.pythons and not request.conditions
    if request.python != stack.python and not is_python_free:
        instructions.append(render.setting("python", stack.python, request))
    return join(" and ", instructions)


def _other_lines(user: UserPackages, conflict: ConflictError, trial: Callable[[UserPackages], Outcome]) -> Text:
    """Return the instruction to change the user's lines so that `trial` resolves them.

    One line is loosened if that is enough. Otherwise more and more are, and a line with no bound is removed.
    """
    changes: LineChanges = {}
    while len(changes) < MOST_CHANGES:
        steps = _next_changes(conflict, user, changes)[:MOST_TRIED_ALONE]
        if not steps:
            break
        conflicts = []
        for step in steps:
            outcome = trial(_with_changes(user, changes | step))
            if not isinstance(outcome, ConflictError):
                return _instructions(changes | step, outcome, user)
            conflicts.append(outcome)
        changes |= steps[0]
        conflict = conflicts[0]
    return ""


def _next_changes(conflict: ConflictError, user: UserPackages, changes: LineChanges) -> list[LineChanges]:
    """Return the single changes to try next: each bound in the conflict dropped, or else each line removed."""
    remaining = [line for line in dict.fromkeys(_lines_named_in(conflict, user)) if changes.get(line, line)]
    bounded = [line for line in remaining if line not in changes and Requirement(line).specifier]
    if bounded:
        return [{line: _without_bounds(line)} for line in bounded]
    return [{line: None} for line in remaining]


def _with_changes(user: UserPackages, changes: LineChanges) -> UserPackages:
    def changed(lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, (changes.get(line, line) for line in lines)))

    return replace(user, requirements=changed(user.requirements), constraints=changed(user.constraints))


def _without_bounds(line: str) -> str:
    requirement = Requirement(line)
    requirement.specifier = SpecifierSet()
    return str(requirement)


def _instructions(changes: LineChanges, pins: Pins, user: UserPackages) -> Text:
    """Return what the user must write or remove. A loosened line that its pin meets after all is left alone."""
    instructions = []
    for line, replacement in changes.items():
        requirement = Requirement(line)
        name = requirement.name
        place = user.request.places[line]
        if not (replacement and pins.get(name)):
            instructions.append(text(f"remove {name} from ", place))
        elif not requirement.specifier.contains(pins[name]):
            instructions.append(render.write_line(f"{name}=={pins[name]}", place))
    return join(" and ", instructions)
