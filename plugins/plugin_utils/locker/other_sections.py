"""The groups and extras that this run does not install. A lock holds them too, so that all hosts get one version.

Nobody has asked for them yet, so they never stop a lock. One that is left out is locked once it is chosen.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import COMPILERS, Lock
from ...module_utils.common.sections import EXTRA, GROUP, kind_of, name_of
from ...module_utils.common.text import Command, text
from ..base.progress import TimeIsUpError
from ..catalog.loader import Catalog
from ..config.request import Request
from ..config.sections import Section
from ..resolver.companions import TENSORBOARD
from ..sources.pypi import ConflictError, names_in
from ..sources.resolution import Graph
from .search import Solution
from .trials import Trials
from .user_packages import UserPackages, gpu_wheels

#: With these codes a source has failed, which says nothing about a section.
OUT_OF_REACH = ("registry-unreachable", "certificate-untrusted")


def with_other_sections(
    user: UserPackages, solution: Solution, held_before: Collection[str], trials: Trials, catalog: Catalog
) -> tuple[UserPackages, Solution]:
    """Add each group that resolves with the plan, and then each extra that does so without moving any version."""
    request = user.request
    for kind in (GROUP, EXTRA):
        keys = [
            key
            for key, section in request.sections.items()
            if kind_of(key) == kind and key not in request.included
            if not section.fault and (key in held_before or _is_plain(key, section, catalog))
        ]
        try:
            together = _added(user, solution, keys, kind, trials) if len(keys) > 1 else None
            for key in () if together else keys:
                user, solution = _added(user, solution, [key], kind, trials) or (user, solution)
            user, solution = together or (user, solution)
        except TimeIsUpError:
            break
    return replace(user, warnings=(*user.warnings, *_left_out(user.request))), solution


def _left_out(request: Request) -> list[Problem]:
    """Return the warning about the groups that a lock lacks. An install of one with `frozen` would fail."""
    names = [name_of(key) for key in request.sections if kind_of(key) == GROUP and key not in request.included]
    if not names:
        return []
    message = (
        f"These groups cannot just be added to the other packages, so the lock leaves them out: {', '.join(names)}."
    )
    fix = text("To lock one, or to see what is in its way, run ", Command("lock", {"install_groups": names[:1]}), ".")
    return [Problem("group-left-out", message, fix)]


def _is_plain(key: str, section: Section, catalog: Catalog) -> bool:
    """Return whether a section can be added to a finished plan. A companion or Horovod would change the plan."""
    shaping = {*catalog.companions.names, "horovod"} - {TENSORBOARD}
    needs_fetching = kind_of(key) == EXTRA and (section.git or section.own)
    return names_in(section.packages).isdisjoint(shaping) and not needs_fetching


def _added(
    user: UserPackages, solution: Solution, keys: list[str], kind: str, trials: Trials
) -> tuple[UserPackages, Solution] | None:
    """Return the packages and the solution with these sections, or None if they do not resolve."""
    plan = solution.plan
    python = plan.stack.python
    pins = {name: version for name, version in solution.pins.items() if version}
    fixed = (
        gpu_wheels(plan) | pins
        if kind == EXTRA
        else gpu_wheels(plan) | {name: pins[name] for name in pins.keys() & plan.leeway}
    )
    try:
        wider = replace(user.with_sections(keys, python), preferred=user.preferred | pins)
        held = replace(wider, constraints=(*wider.constraints, *(f"{name}=={pin}" for name, pin in fixed.items())))
        outcome = trials.together(held, plan)
        if isinstance(outcome, ConflictError):
            return None
        wider.refuse_strangers([name for name in outcome if outcome[name]], wider.want(plan), wider.target(python))
    except TfrigError as error:
        if error.problem.code in OUT_OF_REACH:
            raise
        return None
    found = {name: version for name, version in outcome.items() if version}
    return replace(wider, preferred=wider.preferred | found), replace(solution, pins=outcome)


def section_nodes(lock: Lock, packages: dict[str, set[str]], named_conda: list[str], has_own_compiler: bool) -> Graph:
    """Return a lock's `sections`. `packages` has the Python packages of each, and under "" those of none.

    `has_own_compiler` says that the plan has GCC, whether or not a source package needs it.
    """

    def nodes_of(names: set[str]) -> set[str]:
        nodes = [*names, *named_conda]
        for node in nodes:
            nodes += [need for need in lock.dependencies.get(node, ()) if ":" in need and need not in nodes]
        builds_here = any(lock.builds[name].against for name in names & lock.builds.keys())
        has_compiler = any(file.node == COMPILERS for file in lock.files)
        if has_compiler and (has_own_compiler or builds_here):
            nodes.append(COMPILERS)
        return set(nodes)

    main = nodes_of(packages[""])
    return {key: sorted(nodes_of(names) - main) for key, names in packages.items() if key}
