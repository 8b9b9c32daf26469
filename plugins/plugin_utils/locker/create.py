"""Makes a plan exact, keeping the pins of an earlier lock that still fit.

Throughout, `old` is that earlier lock, and `moving` names the packages and components that an update sets free.
"""

import fnmatch
from dataclasses import replace
from functools import cache, partial

from ...module_utils.common.components import INSTALL_ORDER, TOOLS
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock, LockedFile, LockedProject, Repair, RequestData, Stack
from ...module_utils.common.text import Setting, text
from ..base.packaging_compat import Requirement
from ..base.progress import TimeIsUpError
from ..base.versions import parsed, parts, shortened
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.request import Request
from ..explain import render
from ..resolver.model import NOTHING_DISCOVERED, Discovered, Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.apt import AptRepository
from ..sources.clients import Sources
from ..sources.local_archive import supplied_file
from ..sources.pypi import ConflictError, Target, glibc_floor, names_in
from ..sources.resolution import Graph, Pins
from ..sources.wheel_index import OutsideWheels
from ..wheels.custom import inspected_wheel
from .conda_packages import conda_packages, installer_version
from .conda_prefix import conda_prefix, refuse_unknown_names
from .conflicts import explain_conflict, explain_search, explain_time_limit, most_telling
from .native_needs import native_needs
from .other_sections import section_nodes, with_other_sections
from .own_projects import within_own_projects
from .python_packages import PackageLocker, installer_files
from .repairs import repaired
from .rocm import rocm_files
from .search import Search, without_bounds
from .user_packages import UserPackages, gather


def kept_stack(old: Lock | None, request: Request, moving: tuple[str, ...]) -> Stack | None:
    """Return what the resolver should keep of an earlier lock's stack."""
    if old is None:
        return None
    has_become_latest = request.tensorflow == "latest" and "tensorflow" in old.request
    if has_become_latest or set(moving) & set(PACKAGES):
        release = ""
    elif old.request.get("wheel") == request.to_data().get("wheel"):
        release = old.stack.tensorflow
    else:
        release = shortened(old.stack.tensorflow, 2)  # Makers differ in their patches.
    components = {name: version for name, version in old.stack.components.items() if name not in moving}
    return replace(old.stack, tensorflow=release, components=components)


class Locker:
    """Makes locks for one class of hardware. With `refresh`, no cached page of an index is trusted."""

    def __init__(self, hardware: Hardware, catalog: Catalog, sources: Sources) -> None:
        self._hardware = hardware
        self._catalog = catalog
        self._sources = sources
        self._repository = cache(lambda name: AptRepository(catalog.repositories[name], sources))

    def lock(
        self,
        plan: Plan,
        request: Request,
        old: Lock | None,
        moving: tuple[str, ...],
        refresh: bool,
        with_tensorflow: bool = True,
        discovered: Discovered = NOTHING_DISCOVERED,
    ) -> Lock:
        """Return the lock of this very plan."""
        kept = _kept(old, moving)
        user = gather(request, plan.stack.python, self._hardware, self._sources, kept, _versions(kept), refresh)
        return self._lock(plan, replace(user, discovered=discovered), old, moving, with_tensorflow=with_tensorflow)

    def lock_best(
        self,
        plan: Plan,
        request: Request,
        old: Lock | None,
        sibling: Lock | None,
        moving: tuple[str, ...],
        refresh: bool,
        discovered: Discovered,
        repairs: tuple[Repair, ...] = (),
    ) -> Lock:
        """Return the lock of this plan, or of the next with which the user's packages resolve.

        `sibling` is a lock of another class of hardware, whose Python packages are preferred. With `repairs`, a
        conflict is raised without the search for advice: it is none of the user's.
        """
        asked = request.to_data()
        if repairs:
            request = repaired(request, repairs)
            plan = self._planned(request, plan, discovered)
        kept = _kept(old, moving)
        shared = [file for file in _kept(sibling, moving) if file.component == "tf_wheel"]
        user = gather(
            request=request,
            python=plan.stack.python,
            hardware=self._hardware,
            sources=self._sources,
            kept=kept + [file for file in shared if file.origin],
            preferred=_versions(shared + kept),
            refresh=refresh,
        )
        user = replace(user, discovered=discovered)
        answers = self._sources.answers
        answers.prepare(partial(self._conda, plan, kept))
        answers.prepare(partial(self._installer, user))
        try:
            refuse_unknown_names(user)
            with self._sources.progress.limited_to(self._sources.lock_timeout):
                plan, user, tried = self._search(plan, user, old, explains=not repairs)
            self._sources.progress.step = f"looking up the files of TensorFlow {plan.stack.tensorflow}"
            return replace(self._lock(plan, user, old, moving, tried=tried, asked=asked), repairs=repairs)
        except ConflictError as conflict:
            raise explain_conflict(conflict, user, plan.stack.python) from None
        finally:
            answers.wait()

    def _planned(self, request: Request, before: Plan, discovered: Discovered) -> Plan:
        """Return the plan of a changed request, which keeps what it can of the plan before."""
        outcome = resolve(request, self._hardware, self._catalog, before.stack, discovered)
        if isinstance(outcome, Refusal):
            raise TfrigError.of(render.refusal(outcome.cause, request, self._hardware, self._catalog, discovered))
        return outcome

    def _search(
        self, plan: Plan, user: UserPackages, old: Lock | None, explains: bool
    ) -> tuple[Plan, UserPackages, Pins | None]:
        """Return the best plan, the user's packages with the bounds that it needs, and how they resolve with it."""
        request = user.request
        if not (request.has_packages or request.as_of or request.sections):
            return plan, user, None
        plan, user = within_own_projects(plan, user, self._hardware, self._catalog)
        search = Search(user, self._hardware, self._catalog)
        try:
            best = search.best(plan)
            if not best:
                return self._with_a_compiler(search, explains)
        except TimeIsUpError:
            raise explain_time_limit(search, self._sources) from None
        user = search.user
        user = replace(user, warnings=user.warnings + best.warnings, constraints=user.constraints + best.floors)
        user, best = with_other_sections(user, best, old.sections if old else (), search.trials, self._catalog)
        return best.plan, user, best.pins

    def _with_a_compiler(self, search: Search, explains: bool) -> tuple[Plan, UserPackages, None]:
        """Return a failed plan that resolves once source packages may be compiled, or explain the failure."""
        user = search.user
        plan, conflict = most_telling(search)
        if conflict.uncompiled and (explains or not names_in(user.constraints) & set(conflict.uncompiled)):
            self._sources.progress.step = f"trying {', '.join(conflict.uncompiled)} from source"
            if not isinstance(search.trials.with_a_compiler(user, plan), ConflictError):
                return plan, user, None
        raise explain_search(search, self._hardware, self._catalog) if explains else conflict

    def _lock(
        self,
        plan: Plan,
        user: UserPackages,
        old: Lock | None,
        moving: tuple[str, ...],
        with_tensorflow: bool = True,
        tried: Pins | None = None,
        asked: RequestData | None = None,
    ) -> Lock:
        """Find every file of a plan.

        `tried` is how the search has just resolved the user's packages with it, and `asked` is the request before that.
        """
        request = user.request
        kept = _kept(old, moving)
        target = Target(plan.stack.python, self._hardware.arch, self._hardware.glibc_level)
        outside = OutsideWheels(target, self._sources, kept)
        if plan.wheel.place:
            plan, user = self._with_wheel_file(plan, user, outside.tensorflow(plan.wheel))
        conda = self._conda(plan, kept)
        staying = replace(old, files=tuple(kept)) if old else None
        packages = PackageLocker(user, self._hardware, self._catalog, staying, conda)
        builds_before = plan.builds
        locked = packages.lock(plan, with_tensorflow, tried if plan.wheel.is_official else None)
        plan = locked.plan
        if plan.builds != builds_before:  # The packages have moved NVIDIA's libraries, or need a compiler.
            solved = {file.component for file in conda}
            conda = self._conda(plan, conda + [file for file in kept if file.component not in solved])
        files = [*locked.files, *conda, *self._installer(user)]
        prefix = conda_prefix(user, native_needs(locked.files, request, self._catalog, self._sources), files)
        files += prefix.files
        for build in plan.builds:
            if build.source == "rocm":
                rocm, host_packages = self._rocm(build, None if "rocm" in moving else old, outside)
                files += rocm
                plan = replace(plan, needs=replace(plan.needs, packages=host_packages))
            else:
                files += self._library_files(build, request, kept, packages)
        files.sort(key=lambda file: (INSTALL_ORDER.index(file.component), file.name, file.version))
        warnings = [render.warning(cause, self._catalog) for cause in plan.warnings]
        warnings += [*outside.warnings, *user.warnings, *prefix.warnings, *_prerelease_warnings(files, user)]
        lock = Lock(
            request=request.to_data() if asked is None else asked,
            stack=plan.stack,
            needs=replace(plan.needs, glibc=max([plan.needs.glibc, *map(glibc_floor, files)], key=parts)),
            runtime=replace(plan.runtime, programs=prefix.programs, supplied=prefix.supplied),
            warnings=tuple(warnings),
            files=tuple(files),
            optimizations=plan.optimizations,
            patches=plan.patches,
            builds=locked.builds,
            projects=_projects(user, plan.stack.python),
            indexes=request.indexes_digest,
            dependencies=_merged(locked.dependencies, prefix.dependencies),
        )
        if locked.in_sections:
            has_own_compiler = any(build.component == "compiler" for build in builds_before)
            lock = replace(lock, sections=section_nodes(lock, locked.in_sections, prefix.named, has_own_compiler))
        _check_wheel_hash(lock.wheel, request)
        return lock

    def _with_wheel_file(self, plan: Plan, user: UserPackages, file: LockedFile) -> tuple[Plan, UserPackages]:
        """Return the plan with the file of a wheel that is not on PyPI.

        A community's description of its wheel gives way to the wheel itself, so the plan is then made again.
        """
        request = user.request
        _check_wheel_hash(file, request)
        if not plan.wheel.origin:
            return replace(plan, wheel=replace(plan.wheel, file=file)), user
        self._sources.fetch([file])
        wheel = inspected_wheel(plan.wheel, file, self._catalog, self._sources)
        discovered = user.discovered.with_inspected(wheel, request)
        outcome = self._planned(request, plan, discovered)
        # What the search has decided about bounds still holds.
        outcome = without_bounds(outcome, set(outcome.yielding) - set(plan.yielding))
        return replace(outcome, companion_bounds=plan.companion_bounds), replace(user, discovered=discovered)

    def _conda(self, plan: Plan, kept: list[LockedFile]) -> list[LockedFile]:
        return conda_packages(plan, kept, self._hardware, self._catalog, self._sources)

    def _installer(self, user: UserPackages) -> list[LockedFile]:
        version = installer_version("uv", list(user.kept), self._catalog)
        target = Target(self._catalog.pythons[0], self._hardware.arch, self._hardware.glibc_level)
        return installer_files(version, user.kept, target, self._sources)

    def _library_files(
        self, build: Build, request: Request, kept: list[LockedFile], packages: PackageLocker
    ) -> list[LockedFile]:
        """Return the files of a build. Those of PyPI and conda-forge are found with the rest of their kind."""
        if build.source == "apt":
            return [self._apt(build, name, kept) for name in build.packages]
        if build.source == "wheel":
            return [file for name, pin in build.packages.items() for file in packages.library_wheel(name, pin)]
        if build.source == "file":
            return [supplied_file(build, request.files[build.component], self._sources.cache)]
        return []

    def _rocm(self, build: Build, old: Lock | None, wheels: OutsideWheels) -> tuple[list[LockedFile], list[str]]:
        """Return the files of ROCm, and the packages that they need of the host."""
        if old and old.stack.components.get("rocm") == build.version:
            debs = [file for file in old.files if file.component == "rocm" and file.file.endswith(".deb")]
            if debs:
                return debs, old.needs.packages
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
    """Return the user's directories, in the order of their names. Of several lines for one name, the first counts."""
    by_name = user.local_for(python)
    directories = (by_name[name][0].built for name in sorted(by_name))
    return tuple(built.locked for built in directories if built)


def _merged(*graphs: Graph) -> Graph:
    """Return the dependencies of several graphs in one, in order. A package that needs nothing has no entry."""
    nodes = sorted({node for graph in graphs for node in graph if graph[node]})
    return {node: sorted({need for graph in graphs for need in graph.get(node, ())}) for node in nodes}


def _kept(lock: Lock | None, moving: tuple[str, ...]) -> list[LockedFile]:
    return [file for file in lock.files if file.name not in moving] if lock else []


def _versions(files: list[LockedFile]) -> Pins:
    return {file.name: file.version for file in files if file.is_python and file.component not in TOOLS}


def _prerelease_warnings(files: list[LockedFile], user: UserPackages) -> list[Problem]:
    """Return the warning about pre-releases that the user has not asked for, if there are any."""
    lines = map(Requirement, (*user.requirements, *user.constraints, *user.overrides))
    asked_for = {line.name for line in lines if line.specifier.prereleases}
    packages = [file for file in files if file_source(file.source).is_python_index and file.component == "tf_wheel"]
    unasked = [
        f"{file.name} {file.version}"
        for file in packages
        if file.name not in asked_for and parsed(file.version).is_prerelease
    ]
    if not unasked or user.request.prereleases:
        return []
    message = f"These are pre-releases, since no release fits: {first_few(unasked, 8)}."
    return [Problem("package-prerelease", message, "Pin each to accept it.")]


def _check_wheel_hash(file: LockedFile, request: Request) -> None:
    if request.wheel_sha256 not in ("", file.sha256):
        message = f"{file.basename} has sha256 {file.sha256}, and not {request.wheel_sha256}."
        raise TfrigError("hash-mismatch", message, text("Correct ", Setting("wheel_sha256"), ", or distrust the file."))
