"""`latest` and Python `auto` mean the newest with which the user's packages resolve. This steps back until they do."""

import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import Stack
from ..base.packaging_compat import Requirement
from ..base.versions import shortened, violates, within
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.pypi import ConflictError
from .trials import Pins, Trials
from .user_packages import UserPackages

#: How many older releases are tried in the hope of a better version, once one has resolved.
PATIENCE = 8


@dataclass(frozen=True)
class Solution:
    plan: Plan
    pins: Pins
    outdated: dict[str, tuple[str, str]]
    #: The bounds that have given way -> their reasons.
    yielded: dict[str, str]
    #: The bounds without which uv would take outdated versions.
    floors: tuple[str, ...] = ()


class Search:
    def __init__(self, user: UserPackages, hardware: Hardware, catalog: Catalog) -> None:
        self.user, self.trials = user, Trials(user, hardware, catalog)
        self._hardware, self._catalog = hardware, catalog
        #: What has failed, in order.
        self.conflicts: list[tuple[Plan, ConflictError]] = []
        #: By Python: how the user's packages fare with no TensorFlow, once a plan has failed there.
        self.alone: dict[str, Pins | ConflictError] = {}
        #: Why the first plan does not resolve with the companions that were run.
        self._unrun: ConflictError | None = None
        self._demanded: set[str] = set()

    def best(self, first: Plan) -> tuple[Solution, list[Problem]] | None:
        plans = self.plans(self.user.request, first)
        if not (found := self._as_run(first) or next(filter(None, map(self.solve, plans)), None)):
            return None
        doubts = {name: each for name, each in found.outdated.items() if name not in self.user.preferred}
        groups = itertools.groupby(plans, lambda plan: plan.stack.tensorflow)
        releases = (next(group) for release, group in groups if release != found.plan.stack.tensorflow)
        others = filter(None, map(self.solve, itertools.islice(releases, PATIENCE if doubts else 0)))
        better = (x for x in others if not x.outdated and all(x.pins.get(name) != doubts[name][0] for name in doubts))
        chosen = next(better, found)
        return chosen, self._warnings(first, found, chosen)

    def plans(self, request: Request, first: Plan) -> Iterator[Plan]:
        """Its release with other Pythons, and then each series that the request allows, newest first."""
        yield first
        seen, catalog = {(first.stack.tensorflow, first.stack.python)}, self._catalog
        releases, pythons = self._releases(request, first), catalog.pythons if request.python == "auto" else [""]
        for release, python in ((release, python) for release in releases for python in pythons):
            if isinstance(self.alone.get(python or request.python), ConflictError):
                continue
            components = first.stack.components if release == first.stack.tensorflow else {}
            plan = resolve(request, self._hardware, catalog, Stack(release, "", python, "", components))
            is_of_it = isinstance(plan, Plan) and f"{plan.stack.tensorflow}.".startswith(f"{release}.")
            if isinstance(plan, Plan) and is_of_it and (plan.stack.tensorflow, plan.stack.python) not in seen:
                seen.add((plan.stack.tensorflow, plan.stack.python))
                yield plan

    def _releases(self, request: Request, first: Plan) -> Iterator[str]:
        """An older patch is tried only once a package has asked for that very one."""
        allowed = [x for x in self._catalog.releases if within(x, request.releases) and request.wheel != "build"]
        for release in dict.fromkeys([first.stack.tensorflow, *(shortened(x, 2) for x in allowed)] if allowed else []):
            yield release
            yield from (x for x in allowed if x in self._demanded and shortened(x, 2) == shortened(release, 2))

    def solve(self, plan: Plan) -> Solution | None:
        python = plan.stack.python
        yielded: dict[str, str] = {}
        if isinstance(self.alone.get(python), ConflictError):
            return None
        while isinstance(outcome := self.trials.together(self.user, plan), ConflictError):
            soft = {bound: plan.bounds[bound] for bound in plan.yielding} | plan.companion_bounds
            if not (blamed := {bound: why for bound, why in soft.items() if _blames(outcome, bound)}):
                self.conflicts.append((plan, outcome))
                self._demanded |= demanded_releases(outcome)
                self.alone[python] = self.alone.get(python) or self.trials.alone(self.user, python)
                return None
            yielded, plan = yielded | blamed, without(plan, blamed)
        floors, outcome = self._floors_that_fit(plan, outcome)
        yielded = {bound: why for bound, why in yielded.items() if violates(outcome, bound)}
        return self._finished(floors, plan, outcome, yielded)

    def _floors(self, plan: Plan) -> tuple[str, ...]:
        """They ask for the very versions of the companions that were run. A lock's own versions stay."""
        return tuple(x for x in plan.companion_floors if Requirement(x).name not in self.user.preferred)

    def _held_to(self, floors: tuple[str, ...]) -> UserPackages:
        return replace(self.user, constraints=(*self.user.constraints, *floors))

    def _floors_that_fit(self, plan: Plan, outcome: Pins) -> tuple[tuple[str, ...], Pins]:
        """Where two companions exclude each other, uv may take any of the others back by years."""
        kept = tuple(floor for floor in self._floors(plan) if not violates(outcome, floor))
        for floor in [floor for floor in self._floors(plan) if floor not in kept]:
            if not isinstance(other := self.trials.together(self._held_to((*kept, floor)), plan), ConflictError):
                kept, outcome = (*kept, floor), other
        return kept, outcome

    def _as_run(self, first: Plan) -> Solution | None:
        """With all of those floors, on any Python."""
        floors, series = self._floors(first), shortened(first.stack.tensorflow, 2)
        plans = self.plans(self.user.request, first) if floors else iter(())
        for plan in itertools.takewhile(lambda plan: shortened(plan.stack.tensorflow, 2) == series, plans):
            if not isinstance(outcome := self.trials.together(self._held_to(floors), plan), ConflictError):
                return self._finished(floors, plan, outcome, {})
            self._unrun = self._unrun or outcome
            self._demanded |= demanded_releases(outcome)
        return None

    def _finished(self, held_to: tuple[str, ...], plan: Plan, outcome: Pins, yielded: dict[str, str]) -> Solution:
        """Holds the companions that other packages have brought, and keeps out what is outdated."""
        table, user, release = self._catalog.companions, self._held_to(held_to), plan.stack.tensorflow
        brought = [name for name in table.names if name in outcome and name not in table.tensorflows_own]
        bounds = {x: why for name in brought for x, why in table.bounds_of(name, release).items()}
        doubts = [name for name in brought if table.is_in_doubt(name, release) and name not in user.preferred]
        bounds |= self.trials.of_its_time([] if user.request.as_of else doubts, plan)
        for name, leader in table.never_newer.items():
            bounds |= {f"{name}<={outcome[leader]}": f"{leader} refuses a newer one"} if outcome.get(leader) else {}
        for bound in (x for x in bounds if violates(outcome, x) and x not in yielded):
            held = replace(plan, companion_bounds={**plan.companion_bounds, bound: bounds[bound]})
            if isinstance(other := self.trials.together(user, held), ConflictError):
                yielded = {**yielded, bound: bounds[bound]}
            else:
                plan, outcome = held, other
        outdated = self.trials.outdated(user, plan, outcome)
        if floors := self.trials.floors(plan, {x: y for x, y in outdated.items() if x not in user.preferred}):
            newer = self.trials.together(self._held_to((*held_to, *floors)), plan)
            if not isinstance(newer, ConflictError):
                return Solution(plan, newer, {}, yielded, (*held_to, *floors))
        return Solution(plan, outcome, outdated, yielded, held_to)

    def _warnings(self, first: Plan, found: Solution, chosen: Solution) -> list[Problem]:
        was, now, warnings = first.stack, chosen.plan.stack, []
        if was != now:
            old = ", ".join(f"{name} would be {versions[0]}" for name, versions in found.outdated.items())
            same = (error for plan, error in self.conflicts if plan.stack.tensorflow == was.tensorflow)
            conflict = min(same, key=lambda error: error.lacks_wheels, default=self._unrun)
            why = conflict.problem.message.partition(". ")[2] if conflict else f"There, {old}."
            message = f"Your packages hold this at TensorFlow {now.tensorflow} on Python {now.python}"
            message += f", and not {was.tensorflow} on {was.python}. {why}"
            code = "python-held-back" if was.tensorflow == now.tensorflow else "latest-held-back"
            warnings.append(Problem(code, message, "Once that has changed, run with tfrig_update: true."))
        for bound, reason in chosen.yielded.items():
            message = f"Your packages need more than {bound}, which tfrig would hold: {reason}."
            if bound in first.yielding:
                warnings.append(Problem("bound-yielded", message, "Nothing needs to be done."))
            else:
                warnings.append(Problem("companion-pinned", message, f"If a check fails, allow {bound}."))
        for floor in (floor for floor in self._floors(chosen.plan) if violates(chosen.pins, floor)):
            name, __, run = floor.partition(">=")
            message = f"{name} is {chosen.pins[name]}, since your other packages exclude {run}, the one that was run."
            fix = f"Ask for {floor} to see which, and give that one an environment of its own."
            warnings.append(Problem("package-outdated", message, fix))
        for name, (version, newest) in chosen.outdated.items():
            message = (
                f"{name} is {version}, which was not made for TensorFlow {now.tensorflow}. Its newest is {newest}."
            )
            fix = f"Ask for {name}>={newest} to see what holds it back, or for {name}=={version} to accept it."
            warnings.append(Problem("package-outdated", message, fix))
        return warnings


def without(plan: Plan, bounds: Collection[str]) -> Plan:
    return replace(
        plan,
        bounds={bound: why for bound, why in plan.bounds.items() if bound not in bounds},
        yielding=tuple(bound for bound in plan.yielding if bound not in bounds),
        companion_bounds={bound: why for bound, why in plan.companion_bounds.items() if bound not in bounds},
    )


def demanded_releases(conflict: ConflictError) -> set[str]:
    return set(re.findall(r"(?<![\w-])tensorflow(?:-cpu|-gpu)?==(\d+\.\d+\.\d+)", conflict.account))


def _blames(conflict: ConflictError, bound: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(Requirement(bound).name)}(?![\w-])", conflict.account))
