"""Asks uv whether the user's packages resolve with a plan, and whether what it takes is what they would expect."""

from __future__ import annotations

import copy
import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from ..base.packaging_compat import Requirement, SpecifierSet
from ..base.threads import map_side_by_side
from ..base.versions import next_series, parsed, shortened
from ..catalog.companions import LAG
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.requirements import has_no_upper_bound, requirement_applies
from ..resolver.model import Plan
from ..sources.pypi import ConflictError, PylockTable, Target, names_in, published, published_lately, published_pins
from ..sources.releases import Release
from ..sources.resolution import Pins, PypiWant, wheels_lacking
from .user_packages import UserPackages, gpu_bounds

Outcome = Pins | ConflictError
#: A release that is this much older than the TensorFlow was not made for it.
OUTDATED_AFTER = timedelta(days=730)
#: These two bound the time that is spent on one request.
MOST_BEHIND = 5
MOST_LOOKED_UP = 16


class Outdated(NamedTuple):
    """The version that a package has got although it was not made for the plan's TensorFlow, and its newest one."""

    version: str
    newest: str


class Trials:
    """Runs resolutions that lock nothing.

    Source counts only for packages of pure Python: an older Python with a wheel is better than a compiler.
    """

    def __init__(self, user: UserPackages, hardware: Hardware, catalog: Catalog) -> None:
        self._hardware = hardware
        self._catalog = catalog
        self._indexes = user.indexes
        self._sources = user.indexes.sources
        self._target = user.target
        self._is_for_advice = False

    def for_advice(self) -> Trials:
        """Return much quicker trials, which believe the conflicts in uv's cache. At worst they miss a fix."""
        other = copy.copy(self)
        other._is_for_advice = True
        return other

    def alone(self, user: UserPackages, python: str) -> Outcome:
        """Resolve the user's packages with no TensorFlow."""
        self._sources.progress.step = f"trying your packages alone on Python {python}"
        return self._try(user, user.alone(python), python)

    def with_any_tensorflow(self, user: UserPackages, python: str, releases: str) -> Outcome:
        """Resolve the user's packages with the newest TensorFlow in a range that they allow.

        The catalog's bounds do not count, nor do the source packages that some releases need. So no newer release
        resolves, but that one may not either.
        """
        self._sources.progress.step = f"looking for a TensorFlow that your packages allow on Python {python}"
        want = user.alone(python)
        unseen = (*self._catalog.compiling.tensorflows_source_packages, *user.excluded)
        want = replace(
            want,
            requirements=[f"tensorflow{releases}", *want.requirements],
            preferred={name: version for name, version in want.preferred.items() if name not in PACKAGES},
            excluded=unseen,
            undated=PACKAGES,
        )
        return self._try(user, want, python)

    def together(self, user: UserPackages, plan: Plan) -> Outcome:
        """Resolve the user's packages with a plan's TensorFlow.

        Another maker's wheel would have to be fetched, so the official one of its release answers for it.
        """
        stack = plan.stack
        self._sources.progress.step = f"trying TensorFlow {stack.tensorflow} on Python {stack.python}"
        return self._try(user, self._want(user, plan), stack.python)

    def with_a_compiler(self, user: UserPackages, plan: Plan) -> Outcome:
        """Resolve as `together` does, with any source package that is needed."""
        try:
            return user.resolve(self._want(user, plan).allowing_source(), self._target(plan.stack.python))
        except ConflictError as conflict:
            return conflict

    def _want(self, user: UserPackages, plan: Plan) -> PypiWant:
        stack = plan.stack
        official = self._catalog.wheels.get((stack.tensorflow, self._hardware.arch, "cpu"))
        if plan.wheel.is_official:
            want = user.want(plan)
        elif official and stack.python in official.pythons:
            want = user.want(replace(plan, stack=replace(stack, package=official.package)))
        else:
            want = replace(user.want(plan), provided=dict.fromkeys(PACKAGES, stack.tensorflow))
        return replace(want, bounds=want.bounds | gpu_bounds(plan))

    def look_ahead(self, plan: Plan, pins: Pins) -> None:
        """Start to look up the files of these pins, which `outdated` and the lock will ask for."""
        self._sources.answers.prepare(lambda: self._files(pins, plan.stack.python))

    def _files(self, pins: Pins, python: str) -> list[PylockTable]:
        """Return the files of the pins. Some may have wheels only for this host's glibc, and not for its class's."""
        with suppress(ConflictError):
            return published_pins(pins, self._target(python), self._sources)
        return published_pins(pins, self._own_target(python), self._sources)

    def behind_for_want_of_wheels(self, user: UserPackages, plan: Plan, pins: Pins) -> list[str]:
        """Return a floor above the version of each named package that a source package may have held back.

        Where a new version needs a package that has no wheel, uv takes an old version that does not.
        """
        names = [name for name in _left_to_tfrig(user, plan, pins) if name not in user.preferred]
        target = self._target(plan.stack.python)
        behind = list(self._newer(user, names, pins, target))[:MOST_LOOKED_UP]
        want = self._want(user, plan)
        compiled = self._catalog.native.self_contained - set(self._catalog.compiling.optional_extensions)

        def floor_of(name: str) -> str:
            floor = f"{name}>{pins[name]}"
            lacking = wheels_lacking(replace(want, constraints=(*want.constraints, floor)), target, self._sources)
            return floor if lacking - {name, *compiled} else ""

        return list(filter(None, map_side_by_side(floor_of, behind)))[:MOST_BEHIND]

    def outdated(self, user: UserPackages, plan: Plan, pins: Pins) -> dict[str, Outdated]:
        """Return the packages that the user has named with no upper bound, and that have got an outdated version."""
        names = _left_to_tfrig(user, plan, pins)
        if not names:
            return {}
        target = self._target(plan.stack.python)
        cutoff = self._cutoff(plan)
        old = [
            package["name"]
            for package in self._files(pins, target.series)
            if package["name"] in names
            and (parsed(package["version"]).is_prerelease or _is_uploaded_before(package, cutoff))
        ]
        return {name: Outdated(pins[name], newest) for name, newest in self._newer(user, old, pins, target).items()}

    def _newer(self, user: UserPackages, names: list[str], pins: Pins, target: Target) -> Pins:
        """Return the newest version of each of these packages whose pin is another."""
        if not names:
            return {}
        options = replace(user.alone(target.series), refresh=False).uv_options
        packages = published_lately(sorted(names), self._own_target(target.series), self._sources, *options)
        newest = {package["name"]: package["version"] for package in packages}
        return {name: version for name, version in newest.items() if parsed(version) > parsed(pins[name])}

    def recent_floors(self, user: UserPackages, plan: Plan, conflict: ConflictError) -> tuple[str, ...]:
        """Return bounds that keep out the years-old versions of each named package in a conflict."""
        words = set(re.findall(r"[a-z0-9][a-z0-9-]*", conflict.account))
        free = _left_to_tfrig(user, plan, dict.fromkeys(words, "any"))
        floors = []
        for name in sorted(free - user.preferred.keys()):
            oldest = self._indexes.releases(name, plan.stack.python).oldest_recent(OUTDATED_AFTER)
            if oldest:
                floors.append(f"{name}>={oldest}")
        return tuple(floors)

    def floors(self, plan: Plan, outdated: dict[str, Outdated]) -> tuple[str, ...]:
        """Return bounds that keep out every outdated version. uv prefers an old wheel to a newer source package."""
        floors = []
        for name, (version, newest) in outdated.items():
            last_outdated = version
            with suppress(ConflictError):
                (package,) = self._published_before(name, plan, self._cutoff(plan))
                last_outdated = max(package["version"], version, key=parsed)
            floors.append(f"{name}>{last_outdated}" if parsed(last_outdated) < parsed(newest) else f"{name}>={newest}")
        return tuple(floors)

    def bounds_by_date(self, names: list[str], plan: Plan) -> dict[str, str]:
        """Return bounds, with their reasons, that hold companions at the series of this TensorFlow's time."""
        release = plan.stack.tensorflow
        day = min(date.fromisoformat(self._catalog.date_of_series(release)), date.today()) + LAG
        packages = []
        for name in names:
            with suppress(ConflictError):  # It is younger, or the mirror has no dates.
                packages += self._published_before(name, plan, day)
        reason = f"later ones came after TensorFlow {release}"
        return {f"{package['name']}<{next_series(package['version'])}": reason for package in packages}

    def misfits(self, user: UserPackages, python: str) -> int:
        """Count the user's lines that allow no wheel for this Python. The one they were written on has the fewest."""
        target = self._own_target(python)
        usable = self._usable_versions(user, python).values()
        return sum(not any(release.has_wheel_for(target) for release in releases) for releases in usable)

    def is_ruled_out(self, user: UserPackages, python: str) -> bool:
        """Return whether the index shows that one of the user's lines cannot be met on this Python with no compiler."""
        target = self._own_target(python)
        for name, releases in self._usable_versions(user, python).items():
            has_wheel = any(release.has_wheel_for(target) for release in releases)
            if not has_wheel and not (releases and user.needs_no_compiler(name, python)):
                return True
        return False

    def _usable_versions(self, user: UserPackages, python: str) -> dict[str, list[Release]]:
        """Return the versions that the user's bounds leave of each named package that has any.

        The compiled ones come first, since they tell most about the Python.
        """
        named = names_in(user.requirements) - {*user.excluded, *user.local_for(python), *PACKAGES}
        bounds: dict[str, SpecifierSet] = {}
        for line in map(Requirement, (*user.requirements, *user.constraints)):
            if line.name in named and line.specifier and requirement_applies(line, python, self._hardware.arch):
                bounds[line.name] = bounds.get(line.name, SpecifierSet()) & line.specifier
        names = sorted(bounds, key=lambda name: name not in self._catalog.native.self_contained)[:MOST_LOOKED_UP]
        pages = map_side_by_side(lambda name: self._indexes.releases(name, python), names)
        target = self._own_target(python)
        return {name: page.usable(bounds[name], target) for name, page in zip(names, pages, strict=True)}

    def _own_target(self, python: str) -> Target:
        """Return the target with this host's own glibc, which may be newer than that of its class."""
        return replace(self._target(python), glibc=shortened(self._hardware.glibc or self._hardware.glibc_level, 2))

    def _published_before(self, name: str, plan: Plan, day: date) -> list[PylockTable]:
        return published([name], self._target(plan.stack.python), self._sources, f"--exclude-newer={day}")

    def _cutoff(self, plan: Plan) -> date:
        """Return the day before which a package counts as outdated for a plan's TensorFlow."""
        return self._date_of(plan.stack.tensorflow) - OUTDATED_AFTER

    def _date_of(self, release: str) -> date:
        return min(date.fromisoformat(self._catalog.date_of(release)), date.today())

    def _try(self, user: UserPackages, want: PypiWant, python: str) -> Outcome:
        try:
            return user.resolve_without_compiler(replace(want, believes_cache=self._is_for_advice), python).pins
        except ConflictError as conflict:
            return conflict


def _left_to_tfrig(user: UserPackages, plan: Plan, pins: Pins) -> set[str]:
    """Return the packages among the pins that the user has named, and that nobody has given an upper bound."""
    requirements = list(map(Requirement, user.requirements))
    others = list(map(Requirement, (*user.constraints, *user.overrides)))
    names = {line.name for line in requirements if pins.get(line.name)}
    names -= {line.name for line in requirements + others if not has_no_upper_bound(line)}
    return names - names_in(plan.companion_bounds)


def _is_uploaded_before(package: PylockTable, day: date) -> bool:
    files = package.get("wheels") or [package["sdist"]]
    return any(file.get("upload-time") and file["upload-time"].date() < day for file in files)
