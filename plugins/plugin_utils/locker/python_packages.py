"""The Python packages of a lock: TensorFlow, NVIDIA's wheels and the user's own, resolved together."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ...module_utils.common.components import TOOLS
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.lock import FROM_AN_INDEX, Lock, LockedFile, SourceBuild
from ...module_utils.common.text import Set, Setting, text
from ..base.packaging_compat import Requirement, parse_wheel_filename
from ..base.threads import map_side_by_side
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES, Wheel
from ..config.hardware import Hardware
from ..explain import render
from ..project.model import USUAL_INDEX
from ..resolver.compilers import with_compiler
from ..resolver.model import Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.clients import Sources, UvIndexes
from ..sources.fetch import fill_cache
from ..sources.own_packages import has_one_of
from ..sources.pypi import ConflictError, Target, names_in, pypi_files
from ..sources.resolution import (
    Graph,
    Pins,
    PypiWant,
    dependency_graph,
    metadata_only_wheel,
    resolve_from_cache,
    resolve_packages,
)
from ..sources.wheel_index import requirements_of
from .source_packages import source_builds
from .user_packages import Resolved, UserPackages, gpu_bounds, gpu_wheels, hashes_by_name


@dataclass(frozen=True)
class LockedPackages:
    """The Python packages of a lock."""

    #: The plan as the packages leave it. They may move NVIDIA's libraries, or need a compiler.
    plan: Plan
    files: list[LockedFile]
    builds: dict[str, SourceBuild]
    dependencies: Graph
    #: The names of the packages with each group or extra, and under "" of those with none.
    in_sections: dict[str, set[str]]


class PackageLocker:
    """Locks the Python packages of one plan.

    `old` has what stays of an earlier lock, and `conda` the files that the new one has from conda-forge.
    """

    def __init__(
        self, user: UserPackages, hardware: Hardware, catalog: Catalog, old: Lock | None, conda: list[LockedFile]
    ) -> None:
        self._user = user
        self._request = user.request
        self._sources = user.indexes.sources
        self._hardware = hardware
        self._catalog = catalog
        self._old = old
        #: The earlier lock's files of each Python package.
        self._kept: dict[str, list[LockedFile]] = {}
        for file in old.files if old else ():
            if file.is_python:
                self._kept.setdefault(file.name, []).append(file)
        self._conda_versions = {file.name: file.version for file in conda}

    def lock(self, plan: Plan, with_tensorflow: bool, tried: Pins | None = None) -> LockedPackages:
        """Lock the packages. `tried` is how they have just resolved with this plan, less its NVIDIA wheels."""
        want, local_files = self._input_for(plan, with_tensorflow)
        may_need_gpu_wheels = not tried or not tried.keys().isdisjoint(plan.leeway)
        if plan.leeway and self._request.has_packages and may_need_gpu_wheels:
            plan, want = self._reconcile_gpu_wheels(plan, want)
        resolution = self._resolve(plan, want, tried)
        python = plan.stack.python
        target = resolution.target
        from_indexes = {name: version for name, version in resolution.pins.items() if version}
        self._user.refuse_strangers(from_indexes, resolution.want, target)
        hashes = hashes_by_name(self._request, local_files, python, target.arch)
        roles = {name: build.role for build in plan.builds if build.source == "pypi" for name in build.packages}
        files = pypi_files(
            from_indexes, roles, target, self._sources, partial(self._user.indexes.adopt, python), hashes
        )
        files += [file for file in local_files if file.name in resolution.pins]
        built = source_builds(plan, files, self._old, target, self._user, self._catalog)
        files += built.tools
        if built.need_compiler:
            plan = with_compiler(plan, self._hardware, self._catalog)
        files = [file if file.name in hashes else self._as_locked_before(file, target) for file in files]
        for file in files:
            if file.component not in TOOLS:
                self._check_hashes(file, hashes.get(file.name), python)
                self._check_index_kept(file, python)
        return LockedPackages(
            plan=self._as_resolved(plan, resolution),
            files=files,
            builds=built.builds,
            dependencies=self._dependencies(resolution, plan, files),
            in_sections=self._in_sections(resolution, plan),
        )

    def library_wheel(self, name: str, version: str) -> list[LockedFile]:
        """Return a wheel of which only some libraries are used. Those are the same in its build for any Python."""
        python = self._catalog.wheels[version, self._hardware.arch, name].pythons[-1]
        return pypi_files({name: version}, {name: "linked"}, self._user.target(python), self._sources)

    def _input_for(self, plan: Plan, with_tensorflow: bool) -> tuple[PypiWant, list[LockedFile]]:
        """Return uv's input, less NVIDIA's wheels, and the files of the packages that uv is not to look up."""
        want = self._user.want(plan)
        local_files = [packages[0].file for packages in self._user.local_for(plan.stack.python).values()]
        from_conda = {build.replaces: self._conda_versions[build.replaces] for build in plan.builds if build.replaces}
        want = replace(want, provided=want.provided | from_conda)
        if not with_tensorflow:
            want = replace(want, requirements=list(plan.requirements))
        elif not plan.wheel.is_official:
            file = self._unofficial_wheel(plan.wheel, self._user.target(plan.stack.python))
            local_files.append(file)
            needs = requirements_of(file, self._sources)
            placeholder = metadata_only_wheel(self._sources.scratch, file.name, plan.stack.tensorflow, needs)
            want = replace(want, local=want.local | {file.name: f"{file.name} @ {placeholder.as_uri()}"})
        return want, local_files

    def _unofficial_wheel(self, wheel: Wheel, target: Target) -> LockedFile:
        if wheel.file:
            fill_cache([wheel.file], self._request, self._sources)
            return wheel.file
        (file,) = pypi_files({wheel.package: wheel.version}, {}, target, self._sources)
        return self._as_locked_before(file, target)

    def _reconcile_gpu_wheels(self, plan: Plan, want: PypiWant) -> tuple[Plan, PypiWant]:
        """Move the plan to the versions of NVIDIA's wheels that PyTorch or JAX ask for, where it can take them."""
        bounds = want.bounds | gpu_bounds(plan)
        request = replace(self._request, tensorflow=plan.stack.tensorflow)
        discovered = self._user.discovered
        for __ in range(len(plan.leeway)):  # A move to another toolkit can bring the next disagreement.
            ours = gpu_wheels(plan)
            theirs = self._first_that_resolves(
                replace(want, bounds=bounds, preferred=want.preferred | ours), plan.stack.python
            ).pins
            want = replace(want, preferred={name: version for name, version in theirs.items() if version})
            moved = {name: theirs[name] for name in ours if theirs.get(name) and theirs[name] != ours[name]}
            if not moved:
                break
            discovered = replace(discovered, forced=discovered.forced | moved)
            outcome = resolve(request, self._hardware, self._catalog, plan.stack, discovered)
            if isinstance(outcome, Refusal):
                versions = ", ".join(f"{name} {version}" for name, version in moved.items())
                message = text(f"Your packages need {versions}. ", render.message(outcome.cause, self._catalog))
                raise TfrigError("packages-conflict", message, "Choose other versions of them, or of TensorFlow.")
            plan = outcome
        return plan, want

    def _resolve(self, plan: Plan, want: PypiWant, tried: Pins | None) -> Resolved:
        """Resolve with NVIDIA's wheels, and again for each rule of the catalog that the result brings into force."""
        wheels = gpu_wheels(plan)
        want = replace(want, requirements=want.requirements + [f"{name}=={pin}" for name, pin in wheels.items()])
        # With no wheels to add, uv has been asked this very question.
        expected = tried | wheels if tried and wheels else None
        want, target, pins = self._first_that_resolves(want, plan.stack.python, expected)
        for rule in plan.conditional:
            beside = Requirement(rule.beside or "")
            if pins.get(beside.name) and beside.specifier.contains(pins[beside.name]):
                bounds = [bound for bound in rule.bounds if Requirement(bound).name not in names_in(want.overrides)]
                want = replace(want, bounds=want.bounds | dict.fromkeys(bounds, rule.reason), offline=False)
                pins = self._user.resolve(want, target)
        return Resolved(want, target, pins)

    def _first_that_resolves(self, want: PypiWant, python: str, expected: Pins | None = None) -> Resolved:
        """Resolve without a compiler if that can be done, and else with any source package that is needed."""
        target = self._user.target(python)
        if expected and (pins := resolve_from_cache(want, target, self._sources, expected)):
            return Resolved(want.from_cache(), target, pins)
        try:
            return self._user.resolve_without_compiler(want, python)
        except ConflictError as conflict:
            if not conflict.uncompiled:
                raise
        want = want.allowing_source()
        return Resolved(want, target, self._user.resolve(want, target))

    def _dependencies(self, resolution: Resolved, plan: Plan, files: list[LockedFile]) -> Graph:
        """Return what each of the lock's Python packages needs, by the names that they have in the lock."""
        graph = dependency_graph(resolution.want, resolution.target, self._sources)
        locked = {file.node for file in files}
        real_names = dict.fromkeys(PACKAGES, plan.stack.package) | self._catalog.package_names.renamed
        real_names = {name: real for name, real in real_names.items() if name not in locked}
        needs = {name: {real_names.get(other, other) for other in others} for name, others in graph.items()}
        return {name: sorted((others & locked) - {name}) for name, others in sorted(needs.items()) if name in locked}

    def _in_sections(self, resolution: Resolved, plan: Plan) -> dict[str, set[str]]:
        """Return the packages that each section needs with the main dependencies, in the versions of the whole.

        The graph does not tell, since a section may ask for an extra of a package that the others have without it.
        """
        keys = self._request.included
        want, target, pins = resolution
        held = tuple(f"{name}=={version}" for name, version in pins.items() if version)

        def packages_of(key: str) -> set[str]:
            part = self._user.only_sections([key] if key else [])
            if (part.requirements, part.local) == (self._user.requirements, self._user.local):
                return set(pins)
            dropped = set(self._user.requirements) - set(part.requirements)
            own = part.alone(target.series).local
            narrowed = replace(
                want,
                requirements=[line for line in want.requirements if line not in dropped or line in plan.requirements],
                local={name: line for name, line in want.local.items() if name in PACKAGES} | own,
                overrides=(
                    *part.want(plan).overrides,
                    *(line for name, line in want.local.items() if name not in own and name not in PACKAGES),
                ),
                constraints=(*want.constraints, *held),
            )
            with suppress(TfrigError):
                return set(resolve_packages(narrowed.from_cache(), target, self._sources))
            return set(resolve_packages(replace(narrowed, offline=False), target, self._sources))

        return dict(zip(("", *keys), map_side_by_side(packages_of, ("", *keys)), strict=True)) if keys else {}

    def _as_resolved(self, plan: Plan, resolution: Resolved) -> Plan:
        """Return the plan with Horovod's version, the bounds that have held, and no check of an absent companion."""
        pins = resolution.pins
        if "horovod" in plan.stack.components:
            components = plan.stack.components | {"horovod": pins.get("horovod") or "own"}
            plan = replace(plan, stack=replace(plan.stack, components=components))
        checks = [name for name in plan.runtime.checks if name in pins or name not in self._catalog.companions.names]
        bounds = sorted(resolution.want.bounds.keys() - plan.companion_bounds.keys())
        return replace(plan, runtime=replace(plan.runtime, bounds=bounds, checks=checks))

    def _as_locked_before(self, file: LockedFile, target: Target) -> LockedFile:
        """Return the earlier lock's file of this version, if it fits. A hash stays, whatever the index says today."""
        if not file_source(file.source).is_python_index:
            return file
        for old in self._kept.get(file.name, ()):
            is_same_release = (old.source, old.version) == (file.source, file.version)
            if is_same_release and old.is_source == file.is_source and (old.is_source or _fits(old, target)):
                return replace(old, component=file.component)
        return file

    def _check_hashes(self, file: LockedFile, hashes: set[str] | None, python: str) -> None:
        if hashes and not has_one_of(hashes, file, self._request, self._sources):
            message = f"{file.basename} has sha256 {file.sha256}, and none of the hashes that you give for {file.name}."
            fix = text(
                "Add it if you trust it, or change ",
                Setting("python"),
                f" to that of your hashes. It is {python} here.",
            )
            raise TfrigError("hash-mismatch", message, fix)

    def _check_index_kept(self, file: LockedFile, python: str) -> None:
        """Refuse a stranger's package in place of a private one of that name that has gone from the user's index.

        That index may also be one that only another machine's pip or uv is told of.
        """
        was_private = any(old.origin == FROM_AN_INDEX for old in self._kept.get(file.name, ()))
        has_same_indexes = self._old and self._old.indexes == self._request.indexes_digest
        if was_private and has_same_indexes and self._user.indexes.serving(file.name, python) == USUAL_INDEX:
            message = f"{file.name} was locked from one of your indexes, and now only the usual index has that name."
            fix = text(
                "Put it back, or name that index in the settings of pip or uv. If you trust that package, ",
                Set("package_indexes", {file.name: "default"}),
                ".",
            )
            raise TfrigError("package-not-on-index", message, fix)


def installer_files(version: str, kept: Iterable[LockedFile], target: Target, sources: Sources) -> list[LockedFile]:
    """Return uv's wheel. Only the program is taken from it, so the environment's Python has no say."""
    same = [file for file in kept if (file.component, file.name, file.version) == ("installer", "uv", version)]
    if same and _fits(same[0], target):
        return same
    return pypi_files({"uv": version}, {"uv": "installer"}, target, sources.with_indexes(UvIndexes()))


def _fits(wheel: LockedFile, target: Target) -> bool:
    return not parse_wheel_filename(wheel.file)[3].isdisjoint(target.tags())
