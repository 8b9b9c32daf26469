"""The Python packages of a lock: TensorFlow, NVIDIA's wheels and the user's own, resolved together."""

from dataclasses import replace
from functools import partial

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import FROM_AN_INDEX, TOOLS, Lock, LockedFile, SourceBuild
from ..base.packaging_compat import Requirement, parse_wheel_filename
from ..base.versions import parts, shortened
from ..catalog.loader import Catalog
from ..catalog.wheel import Wheel
from ..config.hardware import GLIBC_LEVELS, Hardware
from ..explain import render
from ..project.model import USUAL_INDEX
from ..resolver.compilers import with_compiler
from ..resolver.model import Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.clients import UvIndexes
from ..sources.fetch import fill_cache
from ..sources.own_packages import has_one_of
from ..sources.pypi import ConflictError, PypiWant, Target, confirmed, metadata_only_wheel, pypi_files
from ..sources.wheel_index import requirements_of
from .source_packages import source_builds
from .user_packages import UserPackages, gpu_bounds, hashes_by_name, wheels_of


class PackageLocker:
    """`old` has what stays of an earlier lock, and `conda` the files that this one has from conda-forge."""

    def __init__(
        self, user: UserPackages, hardware: Hardware, catalog: Catalog, old: Lock | None, conda: list[LockedFile]
    ) -> None:
        self._user, self._request, self._sources = user, user.request, user.indexes.sources
        self._hardware, self._catalog = hardware, catalog
        self._old, self._kept = old, [file for file in old.files if file.is_python] if old else []
        self._conda = {file.name: file.version for file in conda}
        self._shared = Target(self._conda["python"], hardware.arch, hardware.glibc_level)

    def lock(
        self, plan: Plan, with_tensorflow: bool, tried: dict[str, str] | None = None
    ) -> tuple[Plan, list[LockedFile], dict[str, SourceBuild]]:
        """The plan too, since the user's packages may have moved NVIDIA's libraries, or need a compiler.

        `tried` is how they have just resolved with this plan, less its NVIDIA wheels.
        """
        want = self._user.want(plan)
        read_here = [packages[0].file for packages in self._user.local_for(plan.stack.python).values()]
        replaced = {build.replaces: self._conda[build.replaces] for build in plan.builds if build.replaces}
        want = replace(want, provided=want.provided | replaced)
        if not with_tensorflow:
            want = replace(want, requirements=list(plan.requirements))
        elif not plan.wheel.is_official:
            file = self._unofficial_wheel(plan.wheel)
            read_here.append(file)
            needs = requirements_of(file, self._sources)
            placeholder = metadata_only_wheel(self._sources.scratch, file.name, plan.stack.tensorflow, needs)
            want = replace(want, local={**want.local, file.name: f"{file.name} @ {placeholder.as_uri()}"})
        if plan.leeway and self._request.has_packages and not (tried and tried.keys().isdisjoint(plan.leeway)):
            plan, want = self._reconcile_gpu_wheels(plan, want)
        wheels = wheels_of(plan)
        want = replace(want, requirements=[*want.requirements, *(f"{name}=={pin}" for name, pin in wheels.items())])
        want, target, resolved = self._first_that_resolves(want, tried and tried | wheels)
        for rule in plan.conditional:
            other = Requirement(rule.beside or "")
            if resolved.get(other.name) and other.specifier.contains(resolved[other.name]):
                want = replace(want, bounds={**want.bounds, **dict.fromkeys(rule.bounds, rule.reason)})
                resolved = self._user.resolve(want, target)
        roles = {name: build.role for build in plan.builds if build.source == "pypi" for name in build.packages}
        pins = {name: pin for name, pin in resolved.items() if pin}
        self._user.refuse_strangers(pins, want, target)
        hashes = hashes_by_name(self._request, read_here, plan.stack.python, target.arch)
        adopt = partial(self._user.indexes.adopt, plan.stack.python)
        files = pypi_files(pins, roles, target, self._sources, adopt, hashes)
        files += [file for file in read_here if file.name in resolved]
        built = source_builds(plan, files, self._old, target, self._user.indexes, self._catalog)
        files += built.tools
        plan = with_compiler(plan, self._hardware, self._catalog) if built.need_compiler else plan
        if "horovod" in plan.stack.components:
            components = {**plan.stack.components, "horovod": pins.get("horovod", "own")}
            plan = replace(plan, stack=replace(plan.stack, components=components))
        checks = [
            name for name in plan.runtime.checks if name in resolved or name not in self._catalog.companions.names
        ]
        bounds = sorted(want.bounds.keys() - plan.companion_bounds.keys())
        plan = replace(plan, runtime=replace(plan.runtime, bounds=bounds, checks=checks))
        files = [file if file.name in hashes else self._as_locked_before(file, target) for file in files]
        for file in (file for file in files if file.component not in TOOLS):
            self._check_hashes(file, hashes.get(file.name), plan.stack.python)
            self._check_index_kept(file, plan.stack.python)
        return plan, files, built.builds

    def _check_hashes(self, file: LockedFile, hashes: set[str] | None, python: str) -> None:
        if hashes and not has_one_of(hashes, file, self._request, self._sources):
            message = f"{file.basename} has sha256 {file.sha256}, and none of the hashes that you give for {file.name}."
            fix = f"Add it if you trust it, or set tfrig_python to that of your hashes. It is {python} here."
            raise TfrigError("hash-mismatch", message, fix)

    def _check_index_kept(self, file: LockedFile, python: str) -> None:
        """A private package that has gone from the user's index must not give way to a stranger's of that name."""
        was_private = any(old.name == file.name and old.origin == FROM_AN_INDEX for old in self._kept)
        has_same_indexes = self._old and self._old.indexes == self._request.indexes_digest != ""
        if was_private and has_same_indexes and self._user.indexes.serving(file.name, python) == USUAL_INDEX:
            message = f"{file.name} was locked from one of your indexes, and now only the usual index has that name."
            fix = f"Put it back. If you trust that package, set tfrig_package_indexes: {{{file.name}: default}}."
            raise TfrigError("package-not-on-index", message, fix)

    def installer(self, version: str) -> list[LockedFile]:
        """Only the program is taken from uv's wheel, so the environment's Python has no say."""
        target = replace(self._shared, python=self._catalog.pythons[0])
        kept = [
            file for file in self._kept if (file.component, file.name, file.version) == ("installer", "uv", version)
        ]
        if kept and not parse_wheel_filename(kept[0].file)[3].isdisjoint(target.tags()):
            return kept
        files = pypi_files({"uv": version}, {"uv": "installer"}, target, self._sources.with_indexes(UvIndexes()))
        return [self._as_locked_before(file, target) for file in files]

    def library_wheel(self, name: str, version: str) -> list[LockedFile]:
        """A wheel of which only some libraries are used. Those are the same for each Python that it was built for."""
        python = self._catalog.wheels[version, self._hardware.arch, name].pythons[-1]
        return pypi_files({name: version}, {name: "linked"}, replace(self._shared, python=python), self._sources)

    def _unofficial_wheel(self, wheel: Wheel) -> LockedFile:
        if wheel.file:
            fill_cache([wheel.file], self._request, self._sources)
            return wheel.file
        (file,) = pypi_files({wheel.package: wheel.version}, {}, self._shared, self._sources)
        return self._as_locked_before(file, self._shared)

    def _reconcile_gpu_wheels(self, plan: Plan, want: PypiWant) -> tuple[Plan, PypiWant]:
        """PyTorch and JAX ask for NVIDIA's wheels too. Take their versions, where TensorFlow and the GPUs can."""
        bounds = want.bounds | gpu_bounds(plan)
        request = replace(self._request, tensorflow=plan.stack.tensorflow)
        for __ in range(len(plan.leeway)):  # A move to another toolkit can bring the next disagreement.
            ours = wheels_of(plan)
            theirs = self._first_that_resolves(replace(want, bounds=bounds, preferred=want.preferred | ours))[2]
            want = replace(want, preferred={name: version for name, version in theirs.items() if version})
            moved = {name: theirs[name] for name in ours if theirs.get(name) not in (None, "", ours[name])}
            if not moved:
                break
            request = replace(request, forced=request.forced | moved)
            outcome = resolve(request, self._hardware, self._catalog, plan.stack)
            if isinstance(outcome, Refusal):
                needed = ", ".join(f"{name} {version}" for name, version in moved.items())
                message = f"Your packages need {needed}. {render.message(outcome.cause, self._catalog)}"
                raise TfrigError("packages-conflict", message, "Choose other versions of them, or of TensorFlow.")
            plan = outcome
        return plan, want

    def _first_that_resolves(
        self, want: PypiWant, expected: dict[str, str] | None = None
    ) -> tuple[PypiWant, Target, dict[str, str]]:
        """Wheels that suit the whole class; else wheels for this host's newer glibc; else source where it must be."""
        shared, glibc = self._shared, shortened(self._hardware.glibc or "0", 2)
        if expected and (pins := confirmed(want, shared, self._sources, expected)):
            return want, shared, pins
        for target in [shared, replace(shared, glibc=glibc)] if parts(glibc) > parts(GLIBC_LEVELS[-1]) else []:
            try:
                return want, target, self._user.resolve(want, target)
            except ConflictError:
                continue
        want = replace(want, may_build=lambda _name: True)
        return want, shared, self._user.resolve(want, shared)

    def _as_locked_before(self, file: LockedFile, target: Target) -> LockedFile:
        """A pin is a file: where the version stays, so does the hash, whatever the index says today."""
        for old in self._kept if file.source == "pypi" else ():
            same = (old.source, old.name, old.version, old.is_source) == (
                "pypi",
                file.name,
                file.version,
                file.is_source,
            )
            if same and (old.is_source or not parse_wheel_filename(old.file)[3].isdisjoint(target.tags())):
                return replace(old, component=file.component)
        return file
