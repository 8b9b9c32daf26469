"""`latest` and Python `auto` mean the newest with which the user's packages resolve. This steps back until they do."""

import itertools
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import Stack
from ...module_utils.common.text import Command, Setting, Text, text
from ..base.packaging_compat import Requirement
from ..base.progress import TimeIsUpError
from ..base.versions import normalized_range, parsed, shortened, violates, within
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.tensorflow_lines import as_range
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.pypi import ConflictError, is_in_the_way, names_in
from ..sources.resolution import Pins
from .scout import Scout
from .trials import Outdated, Trials
from .user_packages import UserPackages

#: Once a release has resolved with outdated packages, this many others that resolve are looked at for better versions.
MOST_OLDER_PLANS = 3
#: This matches what uv says of a name that the index does not have.
NOT_ON_THE_INDEX = re.compile(r"([\w.-]+) was not found in the")


@dataclass(frozen=True)
class Solution:
    """A plan with which the user's packages resolve."""

    plan: Plan
    pins: Pins
    outdated: dict[str, Outdated]
    #: The bounds that have given way to the user's packages, each with its reason.
    yielded: dict[str, str]
    #: The bounds without which uv would take outdated versions.
    floors: tuple[str, ...] = ()
    #: What the lock is to say about it. Only `Search.best` fills this in.
    warnings: tuple[Problem, ...] = ()


class FailedPlan(NamedTuple):
    """A plan with which the user's packages do not resolve."""

    plan: Plan
    conflict: ConflictError


class Search:
    """Looks for the plan that suits the user's packages, and keeps what has failed on the way."""

    def __init__(self, user: UserPackages, hardware: Hardware, catalog: Catalog) -> None:
        self.user = user
        self.trials = Trials(user, hardware, catalog)
        self._hardware = hardware
        self._catalog = catalog
        #: The plans that have failed, in order.
        self.conflicts: list[FailedPlan] = []
        #: Why the first plan does not resolve with the tested versions of the companions.
        self._conflict_with_tested: ConflictError | None = None
        #: The releases of TensorFlow on which some package has insisted.
        self._demanded: set[str] = set()

    def best(self, first: Plan) -> Solution | None:
        """Return the solution that is nearest to the plan `first`, or None if no plan of the request resolves."""
        found = self._with_tested_companions(first) or self.solve(first)
        while not found and self._leave_out_other_systems():
            found = self.solve(first)
        found = found or self._instead_of(first)
        if not found:
            return None
        chosen = found
        with suppress(TimeIsUpError):  # An outdated package is better than no lock.
            chosen = self._without_outdated(first, found) or found
        warnings = self._held_back(first, found, chosen) + self._package_warnings(first, chosen)
        return replace(chosen, warnings=tuple(warnings))

    def plans(self, request: Request, first: Plan, scout: Scout | None = None) -> Iterator[Plan]:
        """Yield `first`, then its release with other Pythons, then each series that the request allows, newest first.

        What is yielded depends on what has failed so far, and on what the scout has found.
        """
        yield first
        seen = {(first.stack.tensorflow, first.stack.python)}
        pythons = self._catalog.pythons if request.python == "auto" else [""]
        for release in self._releases(request, first, scout):
            components = first.stack.components if release == first.stack.tensorflow else {}
            for python in pythons:
                if scout and scout.is_too_new(release):
                    break
                kept = Stack(tensorflow=release, package="", python=python, accelerator="", components=components)
                plan = self._plan(request, kept)
                if plan is None or (plan.stack.tensorflow, plan.stack.python) in seen:
                    continue
                seen.add((plan.stack.tensorflow, plan.stack.python))
                if not scout or (scout.is_possible(plan.stack.python) and not scout.is_too_new(release)):
                    yield plan

    def _plan(self, request: Request, kept: Stack) -> Plan | None:
        """Return the plan for the release of `kept`, or None if the host or the request rules that out."""
        narrowed = replace(request, tensorflow=normalized_range(f"{request.releases},{as_range(kept.tensorflow)}"))
        plan = resolve(narrowed, self._hardware, self._catalog, kept, self.user.discovered)
        return plan if isinstance(plan, Plan) else None

    def solve(self, plan: Plan, floors: tuple[str, ...] = ()) -> Solution | None:
        """Resolve with one plan, and drop those of its soft bounds that stand in the way. Return None if that fails.

        `floors` are further bounds of tfrig's own. A failure with those is not recorded: it is not the user's conflict.
        """
        user = self._held_to(floors)
        yielded: dict[str, str] = {}
        outcome = self.trials.together(user, plan)
        while isinstance(outcome, ConflictError):
            blamed = _soft_bounds_in(outcome, plan)
            if not blamed:
                self._demanded |= demanded_releases(outcome)
                if not floors and all(plan.stack != failed.plan.stack for failed in self.conflicts):
                    self.conflicts.append(FailedPlan(plan, outcome))
                return None
            yielded |= blamed
            plan = without_bounds(plan, blamed)
            outcome = self.trials.together(user, plan)
        floors, pins = self._floors_that_fit(plan, outcome, floors)
        overruled = {bound: reason for bound, reason in yielded.items() if violates(pins, bound)}
        return self._refined(Solution(plan=plan, pins=pins, outdated={}, yielded=overruled, floors=floors))

    def _leave_out_other_systems(self) -> bool:
        """Leave out the named packages of the first conflict that are for other systems. Return whether any are."""
        plan, conflict = self.conflicts[0]
        words = set(re.findall(r"[a-z0-9][a-z0-9-]*", conflict.account))
        named = sorted(names_in(self.user.requirements) & words)
        others = [name for name in named if self.user.indexes.releases(name, plan.stack.python).is_for_other_systems]
        if not others:
            return False
        message = f"These packages are left out, since they are only for Windows or macOS: {', '.join(others)}."
        warning = Problem("requirements-note", message, "Nothing needs to be done, unless your code needs them.")
        requirements = tuple(line for line in self.user.requirements if Requirement(line).name not in others)
        self.user = replace(self.user, requirements=requirements, warnings=(*self.user.warnings, warning))
        self.conflicts.clear()
        return True

    def _instead_of(self, first: Plan) -> Solution | None:
        """Return the solution of the best plan after the first. An older release is better than a years-old package."""
        conflict = self.conflicts[0].conflict
        always_named = names_in(line for line in self.user.requirements if ";" not in line)
        if not always_named.isdisjoint(NOT_ON_THE_INDEX.findall(conflict.account)):
            return None  # No other release or Python would find it.
        recent = self.trials.recent_floors(self.user, first, conflict)
        for floors in dict.fromkeys([recent, ()]):
            if found := next(self._solutions(first, floors), None):
                return found
        return self._on_the_likeliest_python(first)

    def _solutions(self, first: Plan, floors: tuple[str, ...]) -> Iterator[Solution]:
        """Yield the solution of each plan after `first` that resolves with these floors."""
        request = self.user.request
        scout = Scout(self._held_to(floors), request, self.trials, self._catalog)
        for plan in itertools.islice(self.plans(request, first, scout), 1, None):
            if solution := self.solve(plan, floors):
                yield solution

    def _on_the_likeliest_python(self, first: Plan) -> Solution | None:
        """Try the newest plan for the Python on which the user's lines were written. Its conflict tells most."""
        misfits = cache(lambda python: self.trials.misfits(self.user, python))
        fewest = min(map(misfits, self._catalog.pythons))
        best = first
        for plan in self.plans(self.user.request, first):
            if misfits(plan.stack.python) < misfits(best.stack.python):
                best = plan
            if misfits(best.stack.python) == fewest:
                break
        return self.solve(best)

    def _releases(self, request: Request, first: Plan, scout: Scout | None) -> Iterator[str]:
        """Yield the series to try. An older patch is tried only once a package has asked for that very one."""
        allowed = [release for release in self._catalog.releases if within(release, request.releases)]
        if not allowed or request.wheel == "build":
            return
        all_series = [shortened(release, 2) for release in allowed]
        for candidate in dict.fromkeys([first.stack.tensorflow, *all_series]):
            yield candidate
            for patch in allowed:
                is_demanded = patch in self._demanded or (scout and patch == scout.newest)
                if is_demanded and shortened(patch, 2) == shortened(candidate, 2):
                    yield patch

    def _without_outdated(self, first: Plan, found: Solution) -> Solution | None:
        """Return the solution of an older release in which the outdated packages of `found` have better versions."""
        outdated = self._not_locked_before(found.outdated)
        if not outdated:
            return None
        solutions = self._solutions(first, self.trials.floors(found.plan, outdated))
        return next((each for each in itertools.islice(solutions, MOST_OLDER_PLANS) if not each.outdated), None)

    def _not_locked_before(self, outdated: dict[str, Outdated]) -> dict[str, Outdated]:
        return {name: package for name, package in outdated.items() if name not in self.user.preferred}

    def _companion_floors(self, plan: Plan) -> tuple[str, ...]:
        """Return the bounds that ask for the tested version of each companion that no earlier lock has."""
        return tuple(floor for floor in plan.companion_floors if Requirement(floor).name not in self.user.preferred)

    def _held_to(self, floors: tuple[str, ...]) -> UserPackages:
        return replace(self.user, constraints=(*self.user.constraints, *floors))

    def _floors_that_fit(self, plan: Plan, pins: Pins, given: tuple[str, ...]) -> tuple[tuple[str, ...], Pins]:
        """Return the `given` floors with as many of the companions' as resolve together, and the pins that they give.

        Where two companions exclude each other, uv may take any of the others back by years.
        """
        floors = self._companion_floors(plan)
        kept = (*given, *(floor for floor in floors if not violates(pins, floor)))
        unmet = [floor for floor in floors if floor not in kept]
        for floor in unmet:
            outcome = self.trials.together(self._held_to((*kept, floor)), plan)
            if not isinstance(outcome, ConflictError):
                kept = (*kept, floor)
                pins = outcome
        return kept, pins

    def _with_tested_companions(self, first: Plan) -> Solution | None:
        """Try each Python of the first plan's series with no companion older than its tested version."""
        floors = self._companion_floors(first)
        if not floors:
            return None
        for plan in self.plans(self.user.request, first):
            if shortened(plan.stack.tensorflow, 2) != shortened(first.stack.tensorflow, 2):
                break
            outcome = self.trials.together(self._held_to(floors), plan)
            if not isinstance(outcome, ConflictError):
                return self._refined(Solution(plan=plan, pins=outcome, outdated={}, yielded={}, floors=floors))
            self._conflict_with_tested = self._conflict_with_tested or outcome
            self._demanded |= demanded_releases(outcome)
        return None

    def _refined(self, solution: Solution) -> Solution:
        """Bound the companions that other packages have brought, and keep out outdated versions, if that resolves."""
        user = self._held_to(solution.floors)
        bounds = self._bounds_of_brought(solution.plan, solution.pins)
        violated = {bound: reason for bound, reason in bounds.items() if violates(solution.pins, bound)}
        if len(violated) > 1 and not solution.yielded:  # Mostly they all fit, and one run of uv shows it.
            solution = self._bounded(solution, user, violated) or solution
        for bound, reason in bounds.items():
            if violates(solution.pins, bound) and bound not in solution.yielded:
                given_way = replace(solution, yielded=solution.yielded | {bound: reason})
                solution = self._bounded(solution, user, {bound: reason}) or given_way
        self.trials.look_ahead(solution.plan, solution.pins)
        for floor in self.trials.behind_for_want_of_wheels(user, solution.plan, solution.pins):
            outcome = self.trials.together(self._held_to((*solution.floors, floor)), solution.plan)
            if not isinstance(outcome, ConflictError) and not _takes_any_back(outcome, solution.pins, user):
                solution = replace(solution, pins=outcome, floors=(*solution.floors, floor))
        outdated = self.trials.outdated(user, solution.plan, solution.pins)
        if more_floors := self.trials.floors(solution.plan, self._not_locked_before(outdated)):
            floors = solution.floors + more_floors
            outcome = self.trials.together(self._held_to(floors), solution.plan)
            if not isinstance(outcome, ConflictError):
                return replace(solution, pins=outcome, floors=floors)
        return replace(solution, outdated=outdated)

    def _bounded(self, solution: Solution, user: UserPackages, bounds: dict[str, str]) -> Solution | None:
        """Return the solution under further bounds on companions, or None if those do not resolve."""
        plan = replace(solution.plan, companion_bounds=solution.plan.companion_bounds | bounds)
        outcome = self.trials.together(user, plan)
        return None if isinstance(outcome, ConflictError) else replace(solution, plan=plan, pins=outcome)

    def _bounds_of_brought(self, plan: Plan, pins: Pins) -> dict[str, str]:
        """Return the catalog's bounds, with their reasons, for the companions that are among the pins."""
        companions = self._catalog.companions
        release = plan.stack.tensorflow
        brought = [name for name in companions.names if name in pins and name not in companions.tensorflows_own]
        bounds: dict[str, str] = {}
        for name in brought:
            bounds |= companions.bounds_of(name, release)
        in_doubt = [name for name in brought if companions.is_in_doubt(name, release)]
        bounds |= self.trials.bounds_by_date([name for name in in_doubt if name not in self.user.preferred], plan)
        for name, leader in companions.never_newer.items():
            if pins.get(leader):
                bounds[f"{name}<={pins[leader]}"] = f"{leader} refuses a newer one"
        return bounds

    def _held_back(self, first: Plan, found: Solution, chosen: Solution) -> list[Problem]:
        """Return the warning that says why the chosen stack is not the first plan's, if it is not."""
        wanted = first.stack
        stack = chosen.plan.stack
        if stack == wanted:
            return []
        conflicts = [conflict for plan, conflict in self.conflicts if plan.stack.tensorflow == wanted.tensorflow]
        conflict = min(conflicts, key=lambda error: bool(error.uncompiled), default=self._conflict_with_tested)
        if conflict and chosen.floors:  # Without the years-old versions, the account is much shorter.
            with suppress(TimeIsUpError):
                shorter = self.trials.for_advice().together(self._held_to(chosen.floors), first)
                conflict = shorter if isinstance(shorter, ConflictError) else conflict
        versions = ", ".join(f"{name} would be {package.version}" for name, package in found.outdated.items())
        why: Text = conflict.explanation if conflict else f"There, {versions}."
        message = text(
            f"Your packages hold this at TensorFlow {stack.tensorflow} on Python {stack.python}, ",
            f"and not {wanted.tensorflow} on {wanted.python}. ",
            why,
        )
        # A lock stores these words, and so they name the way of each adapter.
        fix = text("Once that has changed, renew the lock with ", Command("update"), " or ", Setting("update"), ".")
        if stack.tensorflow == wanted.tensorflow:
            return [Problem("python-held-back", message, fix)]
        return [Problem("latest-held-back", message, fix)]

    def _package_warnings(self, first: Plan, chosen: Solution) -> list[Problem]:
        """Return the warnings about bounds that have given way, and about packages that are older than expected."""
        warnings = []
        for bound, reason in chosen.yielded.items():
            message = f"Your packages need more than {bound}, which tfrig would hold: {reason}."
            if bound in first.yielding:
                warnings.append(Problem("bound-yielded", message, "Nothing needs to be done."))
            else:
                warnings.append(Problem("companion-pinned", message, f"If a check fails, allow {bound}."))
        for floor in self._companion_floors(chosen.plan):
            if violates(chosen.pins, floor):
                name, __, tested = floor.partition(">=")
                version = chosen.pins[name]
                message = f"{name} is {version}, since your other packages exclude {tested}, the one that was run."
                fix = f"Ask for {floor} to see which, and give that one an environment of its own."
                warnings.append(Problem("package-outdated", message, fix))
        release = chosen.plan.stack.tensorflow
        for name, (version, newest) in chosen.outdated.items():
            message = f"{name} is {version}, which was not made for TensorFlow {release}. Its newest is {newest}."
            fix = f"Ask for {name}>={newest} to see what holds it back, or for {name}=={version} to accept it."
            warnings.append(Problem("package-outdated", message, fix))
        return warnings


def without_bounds(plan: Plan, bounds: Collection[str]) -> Plan:
    """Return the plan with these bounds taken out."""
    return replace(
        plan,
        bounds={bound: reason for bound, reason in plan.bounds.items() if bound not in bounds},
        yielding=tuple(bound for bound in plan.yielding if bound not in bounds),
        companion_bounds={bound: reason for bound, reason in plan.companion_bounds.items() if bound not in bounds},
    )


def demanded_releases(conflict: ConflictError) -> set[str]:
    """Return the exact releases of TensorFlow that uv's account of a conflict names."""
    return set(re.findall(r"(?<![\w-])tensorflow(?:-cpu|-gpu)?==(\d+\.\d+\.\d+)", conflict.account))


def _takes_any_back(pins: Pins, before: Pins, user: UserPackages) -> bool:
    """Return whether one of the user's packages has an older version than it had before."""
    named = [name for name in names_in(user.requirements) if pins.get(name) and before.get(name)]
    return any(parsed(pins[name]) < parsed(before[name]) for name in named)


def _soft_bounds_in(conflict: ConflictError, plan: Plan) -> dict[str, str]:
    """Return the plan's bounds that may give way and that stand in the way, with their reasons."""
    soft = {bound: plan.bounds[bound] for bound in plan.yielding} | plan.companion_bounds
    return {bound: reason for bound, reason in soft.items() if is_in_the_way(bound, conflict.account)}
