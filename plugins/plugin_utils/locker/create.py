"""Makes a plan exact, keeping the pins of an earlier lock that still fit."""

import fnmatch
from dataclasses import replace
from functools import cache

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import ORDER, TOOLS, Lock, LockedFile, LockedProject, Stack
from ...module_utils.store.entries import PREFIXES
from ..base.packaging_compat import Requirement
from ..base.versions import parsed, parts, shortened
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.request import Request
from ..explain import render
from ..resolver.model import Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.apt import AptRepository
from ..sources.clients import Sources
from ..sources.conda import CondaWant, conda_files
from ..sources.local_archive import supplied_file
from ..sources.pypi import ConflictError, Target, glibc_floor
from ..sources.wheel_index import OutsideWheels
from ..wheels.custom import inspected_wheel
from .conflicts import explained, with_lines
from .python_packages import PackageLocker
from .rocm import rocm_files
from .search import Search, without
from .user_packages import UserPackages, gather


def kept_stack(old: Lock | None, request: Request, moving: tuple[str, ...]) -> Stack | None:
    """What of `old` the resolver should keep. `moving` names what `tfrig_update` sets free."""
    if old is None:
        return None
    now_latest = request.tensorflow == "latest" and "tensorflow" in old.request
    same_wheel = old.request.get("wheel") == request.to_data().get("wheel")  # Makers differ in their patches.
    release = old.stack.tensorflow if same_wheel else shortened(old.stack.tensorflow, 2)
    return replace(
        old.stack,
        tensorflow="" if now_latest or set(moving) & set(PACKAGES) else release,
        components={name: version for name, version in old.stack.components.items() if name not in moving},
    )


class Locker:
    def __init__(self, hardware: Hardware, catalog: Catalog, sources: Sources) -> None:
        self._hardware, self._catalog, self._sources = hardware, catalog, sources
        self._repository = cache(lambda name: AptRepository(catalog.repositories[name], sources))

    def lock(
        self,
        plan: Plan,
        request: Request,
        old: Lock | None,
        moving: tuple[str, ...],
        refresh: bool,
        with_tensorflow: bool = True,
    ) -> Lock:
        """This very plan."""
        kept = _kept(old, moving)
        user = gather(request, plan.stack.python, self._hardware, self._sources, kept, _versions(kept), refresh)
        return self._lock(plan, user, old, moving, with_tensorflow)

    def lock_best(
        self,
        plan: Plan,
        request: Request,
        old: Lock | None,
        sibling: Lock | None,
        moving: tuple[str, ...],
        refresh: bool,
    ) -> Lock:
        """This plan, or the next with which the user's packages resolve. `sibling` is a lock of another class."""
        kept = _kept(old, moving)
        shared = [file for file in _kept(sibling, moving) if file.component == "tf_wheel"]
        origins = kept + [file for file in shared if file.origin]
        user = gather(
            request, plan.stack.python, self._hardware, self._sources, origins, _versions(shared + kept), refresh
        )
        search = Search(user, self._hardware, self._catalog)
        best = search.best(plan) if request.has_packages or request.as_of else None
        if best:
            user = replace(user, warnings=(*user.warnings, *best[1]), constraints=(*user.constraints, *best[0].floors))
        elif search.conflicts and not search.conflicts[0][1].lacks_wheels:
            raise explained(search, self._hardware, self._catalog)
        try:  # Where nothing has resolved with wheels, source may.
            return self._lock(best[0].plan if best else plan, user, old, moving, True, best[0].pins if best else None)
        except ConflictError as conflict:
            is_known = search.conflicts and not best
            if is_known:
                raise explained(search, self._hardware, self._catalog) from None
            raise with_lines(conflict, user, plan.stack.python) from None

    def _lock(
        self,
        plan: Plan,
        user: UserPackages,
        old: Lock | None,
        moving: tuple[str, ...],
        with_tensorflow: bool,
        tried: dict[str, str] | None = None,
    ) -> Lock:
        kept, request, solved = _kept(old, moving), user.request, plan
        outside = OutsideWheels(
            Target(plan.stack.python, self._hardware.arch, self._hardware.glibc_level), self._sources, kept
        )
        if plan.wheel.place:
            plan, request = self._with_the_file(plan, request, outside.tensorflow(plan.wheel))
            plan = without(plan, set(plan.yielding) - set(solved.yielding))
            plan = replace(plan, companion_bounds=solved.companion_bounds)
        conda = self._conda(plan, kept)
        staying = replace(old, files=tuple(kept)) if old else None
        packages = PackageLocker(replace(user, request=request), self._hardware, self._catalog, staying, conda)
        builds = plan.builds
        plan, files, source_builds = packages.lock(plan, with_tensorflow, tried if plan.wheel.is_official else None)
        others = [file for file in kept if file.component not in {each.component for each in conda}]
        files += conda if plan.builds == builds else self._conda(plan, conda + others)
        files += packages.installer(self._installer("uv", kept))
        for build in plan.builds:
            if build.source == "apt":
                files += [self._apt(build, name, kept) for name in build.packages]
            elif build.source == "rocm":
                rocm, of_the_host = self._rocm(build, old if old and "rocm" not in moving else None, outside)
                files, plan = files + rocm, replace(plan, needs=replace(plan.needs, packages=of_the_host))
            elif build.source == "wheel":
                files += [file for pin in build.packages.items() for file in packages.library_wheel(*pin)]
            elif build.source == "file":
                files.append(supplied_file(build, request.files[build.component], self._sources.cache))
        files.sort(key=lambda file: (ORDER.index(file.component), file.name, file.version))
        glibc = max([plan.needs.glibc, *(glibc_floor(file) for file in files)], key=parts)
        warnings = (*(render.warning(reason, self._catalog) for reason in plan.warnings), *outside.warnings)
        warnings += (*user.warnings, *_prereleases(files, user))
        needs = replace(plan.needs, glibc=glibc)
        lock = Lock(
            request.to_data(),
            plan.stack,
            needs,
            plan.runtime,
            warnings,
            tuple(files),
            plan.optimizations,
            source_builds,
            projects=_projects(user, plan.stack.python),
            indexes=request.indexes_digest,
        )
        _check_hash(lock.wheel, request)
        return lock

    def _with_the_file(self, plan: Plan, request: Request, file: LockedFile) -> tuple[Plan, Request]:
        """A community's description of its wheel gives way to the wheel."""
        _check_hash(file, request)
        if not plan.wheel.origin:
            return replace(plan, wheel=replace(plan.wheel, file=file)), request
        self._sources.fetch([file])
        request = request.with_inspected(inspected_wheel(plan.wheel, file, self._catalog, self._sources))
        outcome = resolve(request, self._hardware, self._catalog, plan.stack)
        if isinstance(outcome, Refusal):
            raise TfrigError.of(render.refusal(outcome.cause, request, self._hardware, self._catalog))
        return outcome, request

    def _installer(self, name: str, kept: list[LockedFile]) -> str:
        locked = (file.version for file in kept if (file.component, file.name) == ("installer", name))
        return str(next(locked, self._catalog.read("platform")["installers"][name]["version"]))

    def _conda(self, plan: Plan, kept: list[LockedFile]) -> list[LockedFile]:
        kept = [file for file in kept if file.source == "conda"]
        singles = [("installer", "micromamba", self._installer("micromamba", kept))]
        prefixes = {"python": {"python": plan.stack.python}}
        for build in (build for build in plan.builds if build.source == "conda"):
            if build.role in PREFIXES:
                prefixes.setdefault(build.role, {}).update(build.packages)
            else:
                singles += [(build.role, *pin) for pin in build.packages.items()]
        files, wants = [], []
        for role, pins in prefixes.items():
            specs = tuple(f"{name} {version}.*" for name, version in pins.items())
            bound_to_python = [build.replaces for build in plan.builds if build.role == role and build.replaces]
            if _has(kept, role, pins) and not (bound_to_python and not _has(kept, "python", prefixes["python"])):
                files += [file for file in kept if file.component == role]
                continue
            wants.append(CondaWant(role, specs, solve=True))
            python = f"python {plan.stack.python}.*"
            wants += [CondaWant(role, (*specs, python, name), solve=True, only=name) for name in bound_to_python]
        for role, name, pin in singles:
            same = [file for file in kept if (file.component, file.name, file.version) == (role, name, pin.split()[0])]
            files += same
            wants += [] if same else [CondaWant(role, (f"{name} =={pin}",))]
        return files + conda_files(wants, self._hardware, self._sources)

    def _rocm(self, build: Build, old: Lock | None, wheels: OutsideWheels) -> tuple[list[LockedFile], list[str]]:
        is_same = old and old.stack.components.get("rocm") == build.version
        kept = [x for x in old.files if x.component == "rocm" and x.file.endswith(".deb")] if old and is_same else []
        if old and kept:
            return kept, old.needs.packages
        return rocm_files(build, self._hardware.os, self._catalog, self._sources, wheels)

    def _apt(self, build: Build, name: str, kept: list[LockedFile]) -> LockedFile:
        pattern, repository = build.packages[name].split()
        source = self._catalog.repositories[repository].source
        for file in kept:
            same_package = (file.source, file.component, file.name) == (source, build.role, name)
            if same_package and fnmatch.fnmatchcase(file.version, pattern):
                return file
        return self._repository(repository).find(name, pattern, build.role)


def _projects(user: UserPackages, python: str) -> tuple[LockedProject, ...]:
    first_lines = (packages[0] for __, packages in sorted(user.local_for(python).items()))
    return tuple(package.project for package in first_lines if package.project)


def _kept(lock: Lock | None, moving: tuple[str, ...]) -> list[LockedFile]:
    return [file for file in lock.files if file.name not in moving] if lock else []


def _versions(files: list[LockedFile]) -> dict[str, str]:
    return {file.name: file.version for file in files if file.is_python and file.component not in TOOLS}


def _prereleases(files: list[LockedFile], user: UserPackages) -> list[Problem]:
    asked = {x.name for x in map(Requirement, (*user.requirements, *user.constraints)) if x.specifier.prereleases}
    found = [
        f"{file.name} {file.version}"
        for file in files
        if (file.source, file.component) == ("pypi", "tf_wheel") and file.name not in asked
        if parsed(file.version).is_prerelease and not user.request.prereleases
    ]
    message = f"These are pre-releases, since no release fits: {first_few(found, 8)}."
    return [Problem("package-prerelease", message, "Pin each to accept it.")] if found else []


def _check_hash(file: LockedFile, request: Request) -> None:
    if request.wheel_sha256 not in ("", file.sha256):
        message = f"{file.basename} has sha256 {file.sha256}, and not {request.wheel_sha256}."
        raise TfrigError("hash-mismatch", message, "Correct tfrig_wheel_sha256, or distrust the file.")


def _has(files: list[LockedFile], role: str, pins: dict[str, str]) -> bool:
    """Whether the role has each of these packages, in a version of its series."""
    versions = {file.name: file.version for file in files if file.component == role}
    return all(f"{versions.get(name)}.".startswith(f"{pin}.") for name, pin in pins.items())
