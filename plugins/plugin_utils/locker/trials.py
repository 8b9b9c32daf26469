"""Asks uv whether the user's packages resolve with a plan, and whether what it takes is what they would expect."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

from ..base.packaging_compat import Requirement, Tag, parse_wheel_filename
from ..base.versions import parsed, parts, shortened
from ..catalog.companions import LAG
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.requirements import is_open
from ..project.model import USUAL_INDEX
from ..resolver.model import Plan
from ..sources.pypi import ConflictError, PypiWant, Target, published
from .user_packages import UserPackages, gpu_bounds

Pins = dict[str, str]
#: A release that is this much older than the TensorFlow was not made for it.
OUTDATED = timedelta(days=730)


class Trials:
    """Source counts only for packages of pure Python: an older Python with a wheel is better than a compiler."""

    def __init__(self, user: UserPackages, hardware: Hardware, catalog: Catalog) -> None:
        self._hardware, self._catalog, self._sources = hardware, catalog, user.indexes.sources
        self._indexes = user.indexes
        self._wheels = cache(self._published_wheels)

    def alone(self, user: UserPackages, python: str) -> Pins | ConflictError:
        return self._try(user, user.alone(python), python)

    def together(self, user: UserPackages, plan: Plan) -> Pins | ConflictError:
        """Another maker's wheel would have to be fetched, so the official one of its release answers for it."""
        stack = plan.stack
        official = self._catalog.wheels.get((stack.tensorflow, self._hardware.arch, "cpu"))
        if not plan.wheel.is_official and official and stack.python in official.pythons:
            want = user.want(replace(plan, stack=replace(stack, package=official.package)))
        elif not plan.wheel.is_official:
            want = user.want(plan)
            want = replace(want, provided=dict.fromkeys(PACKAGES, stack.tensorflow))
        else:
            want = user.want(plan)
        return self._try(user, replace(want, bounds=want.bounds | gpu_bounds(plan)), stack.python)

    def outdated(self, user: UserPackages, plan: Plan, pins: Pins) -> dict[str, tuple[str, str]]:
        """Of those that the user has named with no upper bound: a name -> its version here, and the newest one."""
        lines = list(map(Requirement, (*user.requirements, *user.constraints)))
        bounded = {line.name for line in lines if not is_open(line)}
        names = {line.name for line in lines[: len(user.requirements)] if pins.get(line.name)} - bounded
        names -= {Requirement(bound).name for bound in plan.companion_bounds}
        target = self._target(plan.stack.python)
        found = published(sorted(names), target, self._sources, *user.alone(target.series).uv_options) if names else []
        newest = {x["name"]: x["version"] for x in found if parsed(x["version"]) > parsed(pins[x["name"]])}
        limit = self._limit(plan)
        return {
            x["name"]: (x["version"], newest[x["name"]])
            for x in (published((f"{name}=={pins[name]}" for name in newest), target, self._sources) if newest else [])
            if parsed(x["version"]).is_prerelease
            or any(
                file.get("upload-time") and file["upload-time"].date() < limit
                for file in x.get("wheels") or [x["sdist"]]
            )
        }

    def floors(self, plan: Plan, outdated: dict[str, tuple[str, str]]) -> tuple[str, ...]:
        """Bounds that keep out all which is as old. uv prefers an old wheel to a new version that needs source."""
        found = []
        for name, (version, newest) in outdated.items():
            try:
                (old,) = published(
                    [name], self._target(plan.stack.python), self._sources, f"--exclude-newer={self._limit(plan)}"
                )
            except ConflictError:
                old = {"version": version}
            last = max(old["version"], version, key=parsed)
            found.append(f"{name}>{last}" if parsed(last) < parsed(newest) else f"{name}>={newest}")
        return tuple(found)

    def of_its_time(self, names: list[str], plan: Plan) -> dict[str, str]:
        """Bounds on companions that have not been run with this TensorFlow, with their reasons."""
        release, found = plan.stack.tensorflow, []
        day = min(date.fromisoformat(self._catalog.date_of(f"{shortened(release, 2)}.0")), date.today()) + LAG
        for name in names:
            with suppress(ConflictError):  # It is younger, or the mirror has no dates.
                found += published([name], self._target(plan.stack.python), self._sources, f"--exclude-newer={day}")
        ends = {x["name"]: "{}.{}".format(parts(x["version"])[0], (*parts(x["version"]), 0)[1] + 1) for x in found}
        return {f"{name}<{end}": f"later ones came after TensorFlow {release}" for name, end in ends.items()}

    def misfits(self, user: UserPackages, python: str) -> int:
        """How many of the user's lines allow no wheel for this Python. It is least for the one they were written on."""
        tags = set(self._target(python).tags())
        lines = (line for line in map(Requirement, user.requirements) if not is_open(line))
        return sum(
            not any(line.specifier.contains(version) and tags & own for version, own in self._wheels(line.name))
            for line in lines
        )

    def _limit(self, plan: Plan) -> date:
        return min(date.fromisoformat(self._catalog.date_of(plan.stack.tensorflow)), date.today()) - OUTDATED

    def _target(self, python: str) -> Target:
        return Target(f"{python}.99", self._hardware.arch, shortened(self._hardware.glibc or "2.17", 2))

    def _try(self, user: UserPackages, want: PypiWant, python: str) -> Pins | ConflictError:
        try:
            return user.resolve(replace(want, may_build=self._needs_no_compiler), self._target(python))
        except ConflictError as conflict:
            return conflict

    def _needs_no_compiler(self, name: str) -> bool:
        if name in self._catalog.read("compiling")["optional_extensions"]:
            return True
        return all(tag.platform == "any" for __, tags in self._wheels(name) for tag in tags)

    def _published_wheels(self, name: str) -> list[tuple[str, frozenset[Tag]]]:
        """The version and the tags of each."""
        index = self._indexes.serving(name, self._catalog.pythons[0]) or USUAL_INDEX
        links = self._indexes.offers(index, name)
        found = []
        for link in links:
            with suppress(ValueError):
                version, tags = parse_wheel_filename(link.file)[1::2]
                found.append((str(version), tags))
        return found
