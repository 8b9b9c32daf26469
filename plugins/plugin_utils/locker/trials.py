"""Asks uv whether the user's packages resolve with a plan, and whether what it takes is what they would expect."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from ..base.packaging_compat import Requirement, Tag, parse_wheel_filename
from ..base.versions import parsed, parts, shortened
from ..catalog.companions import LAG
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.requirements import has_no_upper_bound
from ..project.model import USUAL_INDEX
from ..resolver.model import Plan
from ..sources.pypi import ConflictError, PylockTable, Target, published
from ..sources.resolution import Pins, PypiWant
from .user_packages import UserPackages, gpu_bounds

Outcome = Pins | ConflictError
#: A release that is this much older than the TensorFlow was not made for it.
OUTDATED_AFTER = timedelta(days=730)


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
        self._wheels = cache(self._published_wheels)

    def alone(self, user: UserPackages, python: str) -> Outcome:
        """Resolve the user's packages with no TensorFlow."""
        return self._try(user, user.alone(python), python)

    def together(self, user: UserPackages, plan: Plan) -> Outcome:
        """Resolve the user's packages with a plan's TensorFlow.

        Another maker's wheel would have to be fetched, so the official one of its release answers for it.
        """
        stack = plan.stack
        official = self._catalog.wheels.get((stack.tensorflow, self._hardware.arch, "cpu"))
        if plan.wheel.is_official:
            want = user.want(plan)
        elif official and stack.python in official.pythons:
            want = user.want(replace(plan, stack=replace(stack, package=official.package)))
        else:
            want = replace(user.want(plan), provided=dict.fromkeys(PACKAGES, stack.tensorflow))
        return self._try(user, replace(want, bounds=want.bounds | gpu_bounds(plan)), stack.python)

    def outdated(self, user: UserPackages, plan: Plan, pins: Pins) -> dict[str, Outdated]:
        """Return the packages that the user has named with no upper bound, and that have got an outdated version."""
        requirements = list(map(Requirement, user.requirements))
        constraints = list(map(Requirement, user.constraints))
        names = {line.name for line in requirements if pins.get(line.name)}
        names -= {line.name for line in requirements + constraints if not has_no_upper_bound(line)}
        names -= {Requirement(bound).name for bound in plan.companion_bounds}
        if not names:
            return {}
        target = self._target(plan.stack.python)
        newer = {
            package["name"]: package["version"]
            for package in published(sorted(names), target, self._sources, *user.alone(target.series).uv_options)
            if parsed(package["version"]) > parsed(pins[package["name"]])
        }
        if not newer:
            return {}
        cutoff = self._cutoff(plan)
        return {
            package["name"]: Outdated(package["version"], newer[package["name"]])
            for package in published((f"{name}=={pins[name]}" for name in newer), target, self._sources)
            if parsed(package["version"]).is_prerelease or _is_uploaded_before(package, cutoff)
        }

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
        day = self._date_of(f"{shortened(release, 2)}.0") + LAG
        packages = []
        for name in names:
            with suppress(ConflictError):  # It is younger, or the mirror has no dates.
                packages += self._published_before(name, plan, day)
        reason = f"later ones came after TensorFlow {release}"
        return {f"{package['name']}<{_next_series(package['version'])}": reason for package in packages}

    def misfits(self, user: UserPackages, python: str) -> int:
        """Count the user's lines that allow no wheel for this Python. The one they were written on has the fewest."""
        tags = set(self._target(python).tags())

        def has_wheel(line: Requirement) -> bool:
            return any(line.specifier.contains(version) and tags & own for version, own in self._wheels(line.name))

        bounded = [line for line in map(Requirement, user.requirements) if not has_no_upper_bound(line)]
        return sum(not has_wheel(line) for line in bounded)

    def _published_before(self, name: str, plan: Plan, day: date) -> list[PylockTable]:
        return published([name], self._target(plan.stack.python), self._sources, f"--exclude-newer={day}")

    def _cutoff(self, plan: Plan) -> date:
        """Return the day before which a package counts as outdated for a plan's TensorFlow."""
        return self._date_of(plan.stack.tensorflow) - OUTDATED_AFTER

    def _date_of(self, release: str) -> date:
        return min(date.fromisoformat(self._catalog.date_of(release)), date.today())

    def _target(self, python: str) -> Target:
        return Target(f"{python}.99", self._hardware.arch, shortened(self._hardware.glibc or "2.17", 2))

    def _try(self, user: UserPackages, want: PypiWant, python: str) -> Outcome:
        try:
            return user.resolve(replace(want, may_build=self._needs_no_compiler), self._target(python))
        except ConflictError as conflict:
            return conflict

    def _needs_no_compiler(self, name: str) -> bool:
        if name in self._catalog.compiling.optional_extensions:
            return True
        return all(tag.platform == "any" for __, tags in self._wheels(name) for tag in tags)

    def _published_wheels(self, name: str) -> list[tuple[str, frozenset[Tag]]]:
        """Return the version and the tags of each wheel of a package."""
        index = self._indexes.serving(name, self._catalog.pythons[0]) or USUAL_INDEX
        wheels = []
        for offer in self._indexes.offers(index, name):
            with suppress(ValueError):
                _name, version, _build, tags = parse_wheel_filename(offer.file)
                wheels.append((str(version), tags))
        return wheels


def _is_uploaded_before(package: PylockTable, day: date) -> bool:
    files = package.get("wheels") or [package["sdist"]]
    return any(file.get("upload-time") and file["upload-time"].date() < day for file in files)


def _next_series(version: str) -> str:
    major, minor = (*parts(version), 0)[:2]
    return f"{major}.{minor + 1}"
