"""Asks the index about a draft: what its packages hold, since when they exist, and whether they resolve together."""

from __future__ import annotations

import tarfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.lock import Stack
from ...module_utils.common.text import Set, parts_of
from ...module_utils.net.client import Client
from ..base.packaging_compat import Requirement
from ..base.progress import TimeIsUpError
from ..base.threads import map_side_by_side
from ..catalog.loader import Catalog
from ..config.environments import in_project
from ..config.hardware import Hardware
from ..config.request import Request, parse_request
from ..locker.conflicts import most_telling
from ..locker.line_fixes import other_lines
from ..locker.own_projects import within_own_projects
from ..locker.search import Search
from ..locker.user_packages import gather
from ..resolver.model import Plan
from ..resolver.resolve import resolve
from ..sources.clients import Sources
from ..sources.contents import modules_at
from ..sources.indexes import OwnIndexes
from ..sources.pypi import ConflictError
from ..sources.releases import Releases
from ..sources.resolution import Pins
from .draft import Draft

#: Any Python will do to list a package's files.
ANY_PYTHON = "3.12"


@dataclass(frozen=True)
class Tried:
    """How a draft has resolved. It has a `stack` if it has, and else a conflict in `search`, or another `problem`."""

    stack: Stack | None = None
    pins: Pins | None = None
    search: Search | None = None
    problem: Problem | None = None

    @property
    def account(self) -> str:
        """What uv has said of the conflict, or else the words of the problem."""
        if self.search and self.search.conflicts:
            return most_telling(self.search).conflict.account
        return str(self.problem.message) if self.problem else ""

    def overrides(self) -> list[str]:
        """Return the overrides with which the conflict goes away, or none if it takes more than overrides."""
        search = self.search
        if not (search and search.conflicts):
            return []
        plan, conflict = most_telling(search)
        instructions = other_lines(search.user, conflict, lambda user: search.trials.together(user, plan))
        found = parts_of(instructions)
        is_only_overrides = len(found) == 1 and isinstance(found[0], Set) and found[0].key == "overrides"
        return [line for part in found if isinstance(part, Set) for line in part.value] if is_only_overrides else []


@dataclass(frozen=True)
class Trial:
    """Tries drafts of the project at `root`. What the user has `given` wins over a draft.

    Without `sources` it only plans, and knows nothing of any package.
    """

    root: Path
    given: dict[str, Any]
    hardware: Hardware
    catalog: Catalog
    sources: Sources | None

    def request(self, draft: Draft) -> Request:
        """Return the request that a draft makes."""
        settings = draft.settings
        for key, value in self.given.items():
            is_list = isinstance(value, list) and isinstance(settings.get(key), list)
            settings[key] = [*settings[key], *value] if is_list else value
        return parse_request(in_project(settings, self.root), self.catalog)

    def plan(self, request: Request) -> Plan | None:
        """Return the plan of a request for this host, or None if the host cannot have it."""
        outcome = resolve(request, self.hardware, self.catalog)
        return outcome if isinstance(outcome, Plan) else None

    def resolve(self, draft: Draft, seconds: int = 0) -> Tried:
        """Resolve a draft as a lock would, or within `seconds`. A package that is only source counts as resolved."""
        try:
            request = self.request(draft)
            plan = self.plan(request)
            if plan is None or self.sources is None:
                return Tried(plan.stack, {}) if plan else Tried()
            with self.sources.progress.limited_to(seconds or self.sources.lock_timeout):
                return self._search(request, plan, self.sources)
        except TimeIsUpError:
            return Tried()
        except TfrigError as error:
            if error.problem.code == "registry-unreachable":
                raise
            return Tried(problem=error.problem)

    def _search(self, request: Request, plan: Plan, sources: Sources) -> Tried:
        user = gather(request, plan.stack.python, self.hardware, sources, [], {}, refresh=False)
        plan, user = within_own_projects(plan, user, self.hardware, self.catalog)
        search = Search(user, self.hardware, self.catalog)
        if best := search.best(plan):
            return Tried(best.plan.stack, best.pins)
        plan, conflict = most_telling(search)
        pins = search.trials.with_a_compiler(search.user, plan) if conflict.uncompiled else conflict
        return Tried(search=search) if isinstance(pins, ConflictError) else Tried(plan.stack, pins)

    def index_of(self, draft: Draft) -> PackageIndex:
        """Return the packages of the indexes that a draft's dependency file allows, of any date."""
        request = replace(self.request(draft), as_of="")
        return PackageIndex(OwnIndexes(request, self.sources, self.hardware.arch) if self.sources else None)


class PackageIndex:
    """What the indexes say of packages. With none, no package is known."""

    def __init__(self, indexes: OwnIndexes | None) -> None:
        self._indexes = indexes

    def releases(self, name: str) -> Releases:
        return self._indexes.releases(name, ANY_PYTHON) if self._indexes else Releases(())

    def modules_of(self, name: str, day: str = "") -> list[str]:
        """Return the modules in the newest file that a package had on a day, or none if that cannot be read."""
        releases = self.releases(name)
        newest = next((release for release in releases.all if release.day <= day), None) if day else None
        newest = newest or releases.newest
        offer = newest.readable if newest else None
        try:
            return modules_at(offer, self._client) if offer else []
        except (TfrigError, OSError, EOFError, zipfile.BadZipFile, tarfile.TarError):
            return []

    def first_days(self, lines: Iterable[Requirement]) -> dict[str, str]:
        """Return the day from which each line can be met. One of which the index does not tell is left out."""

        def first_day(line: Requirement) -> tuple[str, str]:
            allowed = (each for each in self.releases(line.name).all if line.specifier.contains(each.version))
            return str(line), min((each.day for each in allowed), default="")

        return {line: day for line, day in map_side_by_side(first_day, list(lines)) if day}

    @cached_property
    def _client(self) -> Client:
        return Client(not_none(self._indexes).sources.network(["pypi"]), "pypi")
