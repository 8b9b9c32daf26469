"""Puts a conflict among packages into the user's own lines, with fixes that have been seen to resolve."""

import itertools
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.text import Set, Setting, Text, join, text
from ..base.packaging_compat import Requirement
from ..base.progress import TimeIsUpError
from ..base.threads import map_side_by_side
from ..base.versions import parts, shortened, within
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..explain import render
from ..project.model import USUAL_INDEX
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.clients import Sources
from ..sources.pypi import ConflictError, names_in
from .line_fixes import lines_named_in, other_lines
from .search import FailedPlan, Search
from .trials import Outcome
from .user_packages import UserPackages

#: These bound the time that a refusal takes. Fewer plans are tried where another fix is known already.
MOST_PLANS = 30
MOST_PLANS_BESIDE_A_FIX = 4
MOST_YEARS = 4
#: A message says of at most this many packages which index serves them.
MOST_INDEXES = 6
#: A message quotes at most this many of the user's lines.
MOST_QUOTED = 8
#: Matches what uv says where another Python would do better.
ABOUT_THE_PYTHON = re.compile(r"no usable wheels|no wheels with|Python version|Python>")
#: Matches the name of a package in uv's account of a conflict.
PACKAGE_NAME = re.compile(
    r"(?<![\w.<>=-])([a-z0-9][a-z0-9-]*)(?=(?:\[[\w,-]+\])?(?:[<>=!~]| was not found| ha(?:s|ve) no))"
)


def explain_search(search: Search, hardware: Hardware, catalog: Catalog) -> TfrigError:
    """Return the error for a search in which no plan has resolved. It has the fixes that are found in time."""
    user = search.user
    trials = search.trials = search.trials.for_advice()
    plan, conflict = most_telling(search)
    python = plan.stack.python
    context = f"With TensorFlow {plan.stack.tensorflow} on Python {python}"
    fixes: list[Text] = []
    with suppress(TimeIsUpError):
        may_be_among_them = "tensorflow" not in conflict.account or _allows_several_series(user.request, catalog)
        alone = trials.alone(user, python) if may_be_among_them else None
        suits_the_lines = not trials.misfits(user, python)
        if isinstance(alone, ConflictError) and (suits_the_lines or not ABOUT_THE_PYTHON.search(alone.account)):
            context = f"On Python {python}, with any TensorFlow"
            conflict = alone
        fixes.append(_later_date(search, plan))
        searches = [partial(_lines_to_change, search, plan, conflict, conflict is alone, hardware, catalog)]
        may_another_stack_help = conflict is not alone or ABOUT_THE_PYTHON.search(conflict.account)
        if may_another_stack_help:
            searches.append(partial(_other_settings, search, plan, MOST_PLANS_BESIDE_A_FIX, hardware, catalog))
        fixes += map_side_by_side(lambda find: find(), searches)
        if may_another_stack_help and not any(fixes):
            fixes.append(_other_settings(search, plan, MOST_PLANS, hardware, catalog))
    fix = render.sentence(join(", or ", filter(None, fixes))) if any(fixes) else conflict.problem.fix
    if user.request.as_of:
        context += f", as of {user.request.as_of}"
    message = text(f"{context}, the Python packages do not resolve. ", conflict.explanation)
    return _with_origins(message, fix, conflict, user, python)


def _allows_several_series(request: Request, catalog: Catalog) -> bool:
    return len({shortened(release, 2) for release in catalog.releases if within(release, request.releases)}) > 1


def _lines_to_change(
    search: Search, plan: Plan, conflict: ConflictError, is_among_them: bool, hardware: Hardware, catalog: Catalog
) -> Text:
    """Return the instruction to change the user's packages. `is_among_them` says that TensorFlow has no part in it.

    Such a change may then call for another TensorFlow, if the request allows one.
    """
    user = search.user
    trials = search.trials

    def with_any_tensorflow(changed: UserPackages) -> Outcome:
        outcome = trials.alone(changed, plan.stack.python)
        if isinstance(outcome, ConflictError):
            return outcome
        solution = Search(changed, hardware, catalog).best(plan)
        return solution.pins if solution else trials.together(changed, plan)

    may_move = is_among_them and _allows_several_series(user.request, catalog)
    found = other_lines(user, conflict, with_any_tensorflow) if may_move else ""
    return found or other_lines(user, conflict, lambda changed: trials.together(changed, plan))


def explain_time_limit(search: Search, sources: Sources) -> TfrigError:
    """Return the error for a search that has run out of time, with what it has learned."""
    message: Text = f"No versions that fit together were found in {sources.lock_timeout} s."
    message = text(message, f" The search was {sources.progress.step}.")
    if search.conflicts:
        tried = [f"{each.plan.stack.tensorflow} on Python {each.plan.stack.python}" for each in search.conflicts]
        conflict = search.conflicts[0].conflict
        message = text(message, f" These do not resolve: TensorFlow {first_few(tried, MOST_QUOTED)}. With the first: ")
        message = text(message, conflict.explanation, _about_lines(conflict, search.user))
    narrow = text("Narrow the search with ", Setting("tensorflow"), ", ", Setting("python"), " or ", Setting("as_of"))
    return TfrigError(
        "search-timeout", message, text(narrow, ", or ", Set("lock_timeout", 4 * sources.lock_timeout), ".")
    )


def explain_conflict(conflict: ConflictError, user: UserPackages, python: str) -> TfrigError:
    """Return the error for one conflict, with the user's lines and the indexes that it concerns."""
    return _with_origins(conflict.problem.message, conflict.problem.fix, conflict, user, python)


def most_telling(search: Search) -> FailedPlan:
    """Return the plan and the conflict that are least about one Python, of all that have failed."""

    def rank(failure: FailedPlan) -> tuple[int, bool]:
        misfits = search.trials.misfits(search.user, failure.plan.stack.python)
        return misfits, bool(ABOUT_THE_PYTHON.search(failure.conflict.account))

    return min(search.conflicts, key=rank)


def _with_origins(message: Text, fix: Text, conflict: ConflictError, user: UserPackages, python: str) -> TfrigError:
    about_indexes, other_index = _about_indexes(conflict, user, python)
    return TfrigError(
        "packages-conflict", text(message, _about_lines(conflict, user), about_indexes), text(fix, other_index)
    )


def _about_lines(conflict: ConflictError, user: UserPackages) -> Text:
    """Return a sentence that quotes the user's lines in a conflict, each with its place."""
    lines = [text(f"{line} (", user.request.places[line], ")") for line in lines_named_in(conflict, user)]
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
    for name in names[:MOST_INDEXES]:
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


def _other_settings(search: Search, plan: Plan, most: int, hardware: Hardware, catalog: Catalog) -> Text:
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
    is_ruled_out = cache(lambda python: search.trials.is_ruled_out(search.user, python))
    untried = (each for each in filter(is_untried, candidates) if not _excludes_a_line(each, search.user))
    possible = (each for each in untried if not is_ruled_out(each.stack.python))
    for candidate in itertools.islice(possible, most):
        if solution := search.solve(candidate):
            return _settings_for(solution.plan, plan, request)
    return ""


def _excludes_a_line(plan: Plan, user: UserPackages) -> bool:
    """Return whether one of the catalog's firm bounds for a plan leaves no version to a line of the user's."""
    lines = {line.name: line.specifier for line in map(Requirement, user.requirements) if not line.marker}
    bounds = (Requirement(bound) for bound in plan.bounds if bound not in plan.yielding)
    in_force = (bound for bound in bounds if bound.name in lines and bound.name not in names_in(user.overrides))
    return any((bound.specifier & lines[bound.name]).is_unsatisfiable() for bound in in_force)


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
