"""The Python packages of a lock: TensorFlow, NVIDIA's wheels and the user's own, resolved together."""

import re
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import TOOLS, LockedFile
from ..base.packaging_compat import Requirement, parse_wheel_filename
from ..base.versions import parts, shortened
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES, Wheel
from ..config.hardware import GLIBC_LEVELS, Hardware
from ..config.request import Request
from ..explain import render
from ..resolver.model import Plan, Refusal
from ..resolver.resolve import resolve
from ..sources.clients import Sources
from ..sources.fetch import fill_cache
from ..sources.git import GitPackage, git_package
from ..sources.pypi import PypiWant, Target, metadata_only_wheel, pypi_files, read_toml, resolve_packages
from ..sources.wheel_index import requirements_of

CUDA_MAJORS = (11, 12, 13)
#: Their builds for different CUDAs have files of the same names.
ONE_PER_PROCESS = ("cudnn", "nccl")
#: For a package that names none. Older setuptools asks for wheel only once the build has begun.
USUAL_TOOLS = ["setuptools", "wheel"]
PYPROJECT = re.compile(r"[^/]+/pyproject\.toml")


class PackageLocker:
    """`kept` holds the files of an earlier lock, and `conda` those that this one has from conda-forge."""

    def __init__(
        self,
        request: Request,
        hardware: Hardware,
        catalog: Catalog,
        sources: Sources,
        kept: list[LockedFile],
        conda: list[LockedFile],
    ) -> None:
        self._request, self._hardware, self._catalog, self._sources = request, hardware, catalog, sources
        self._kept = [file for file in kept if file.is_python]
        self._conda = {file.name: file.version for file in conda}
        self._shared = Target(self._conda["python"], hardware.arch, hardware.glibc_level)

    def lock(self, plan: Plan, refresh: bool, with_tensorflow: bool) -> tuple[Plan, list[LockedFile]]:
        """The plan too, since the user's packages may have moved NVIDIA's libraries."""
        git = {each.file.name: each for each in (git_package(x, self._kept, self._sources) for x in self._request.git)}
        want = self._want(plan, git, refresh)
        read_here = [package.file for package in git.values()]
        if not with_tensorflow:
            want = replace(want, requirements=list(plan.requirements))
        elif not plan.wheel.is_official:
            file = self._unofficial_wheel(plan.wheel)
            read_here.append(file)
            needs = requirements_of(file, self._sources)
            placeholder = metadata_only_wheel(self._sources.scratch, file.name, plan.stack.tensorflow, needs)
            want = replace(want, local={**want.local, file.name: f"{file.name} @ {placeholder.as_uri()}"})
        if plan.leeway and (self._request.packages or git):
            plan, want = self._reconcile_gpu_wheels(plan, want)
        wheels = _wheels_of(plan)
        want = replace(want, requirements=[*want.requirements, *(f"{name}=={pin}" for name, pin in wheels.items())])
        want, target, resolved = self._first_that_resolves(want)
        for rule in plan.conditional:
            other = Requirement(rule.beside or "")
            if resolved.get(other.name) and other.specifier.contains(resolved[other.name]):
                want = replace(want, bounds={**want.bounds, **dict.fromkeys(rule.bounds, rule.reason)})
                resolved = resolve_packages(want, target, self._sources)
        roles = {name: build.role for build in plan.builds if build.source == "pypi" for name in build.packages}
        files = pypi_files({name: pin for name, pin in resolved.items() if pin}, roles, target, self._sources)
        files += [file for file in read_here if file.name in resolved]
        preferred = {file.name: file.version for file in self._kept if file.component == "build_tool"}
        files += build_tools([file for file in files if file.is_source], preferred, target, self._sources)
        plan = replace(plan, runtime=replace(plan.runtime, bounds=sorted(want.bounds)))
        return plan, [self._as_locked_before(file, target) for file in files]

    def installer(self, version: str) -> list[LockedFile]:
        """Only the program is taken from uv's wheel, so the environment's Python has no say."""
        target = replace(self._shared, python=self._catalog.pythons[0])
        files = pypi_files({"uv": version}, {"uv": "installer"}, target, self._sources)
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

    def _want(self, plan: Plan, git: dict[str, GitPackage], refresh: bool) -> PypiWant:
        """Everything but NVIDIA's wheels."""
        stack = plan.stack
        for name in sorted(git.keys() & set(PACKAGES)):
            message = f"{git[name].line.origin} is TensorFlow itself."
            raise TfrigError("bad-value", message, "Remove that line, and choose a release with tfrig_tensorflow.")
        provided = {name: stack.tensorflow for name in PACKAGES if name != stack.package}
        provided.update({build.replaces: self._conda[build.replaces] for build in plan.builds if build.replaces})
        return PypiWant(
            requirements=[f"{stack.package}=={stack.tensorflow}", *plan.requirements, *self._request.packages],
            bounds={**plan.bounds, **_no_second_copies(plan)},
            preferred={file.name: file.version for file in self._kept if file.component not in TOOLS},
            provided=provided,
            refresh=refresh,
            local={name: _local_requirement(package) for name, package in git.items()},
        )

    def _reconcile_gpu_wheels(self, plan: Plan, want: PypiWant) -> tuple[Plan, PypiWant]:
        """PyTorch and JAX ask for NVIDIA's wheels too. Take their versions, where TensorFlow and the GPUs can."""
        reason = f"TensorFlow {plan.stack.tensorflow}, these GPUs and tfrig_versions allow no other"
        bounds = want.bounds | {f"{name}{versions}": reason for name, versions in plan.leeway.items()}
        request = replace(self._request, tensorflow=plan.stack.tensorflow)
        for __ in range(len(plan.leeway)):  # A move to another toolkit can bring the next disagreement.
            ours = _wheels_of(plan)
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

    def _first_that_resolves(self, want: PypiWant) -> tuple[PypiWant, Target, dict[str, str]]:
        """Wheels that suit the whole class; else wheels for this host's newer glibc; else source where it must be."""
        shared, glibc = self._shared, shortened(self._hardware.glibc or "0", 2)
        for target in [shared, replace(shared, glibc=glibc)] if parts(glibc) > parts(GLIBC_LEVELS[-1]) else []:
            try:
                return want, target, resolve_packages(want, target, self._sources)
            except TfrigError as error:
                if error.problem.code != "packages-conflict":
                    raise
        want = replace(want, from_source=True)
        return want, shared, resolve_packages(want, shared, self._sources)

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


def _wheels_of(plan: Plan) -> dict[str, str]:
    return {name: pin for build in plan.builds if build.source == "pypi" for name, pin in build.packages.items()}


def _local_requirement(package: GitPackage) -> str:
    line = package.line
    return f"{package.file.name}{line.extras} @ {package.wheel.as_uri()}" + (f" ; {line.marker}" if line.marker else "")


def _no_second_copies(plan: Plan) -> dict[str, str]:
    """Bounds that no version meets, on wheels that would put a second cuDNN or NCCL beside ours."""
    bounds = {}
    for build in (build for build in plan.builds if build.component in ONE_PER_PROCESS):
        others = {f"nvidia-{build.component}-cu{major}" for major in CUDA_MAJORS} - build.packages.keys()
        cuda = re.sub(r"\..*", "", plan.stack.components["cuda"])
        reason = f"it has {render.NAMES[build.component]} {build.version} for CUDA {cuda}, and a process loads only one"
        bounds.update({f"{other}<0": reason for other in sorted(others)})
    return bounds


def build_tools(
    packages: list[LockedFile], preferred: dict[str, str], target: Target, sources: Sources
) -> list[LockedFile]:
    """One set of wheels for all of `packages`."""
    if not packages:
        return []
    sources.fetch(packages)
    requirements = {line for file in packages for line in _declared(sources.cache.path(file))}
    pins = resolve_packages(PypiWant([*USUAL_TOOLS, *sorted(requirements)], {}, preferred, {}), target, sources)
    return pypi_files(pins, dict.fromkeys(pins, "build_tool"), target, sources)


def _declared(archive: Path) -> list[str]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as package:
            found = [package.read(name) for name in package.namelist() if PYPROJECT.fullmatch(name)]
    else:
        with tarfile.open(archive) as tar:
            streams = (tar.extractfile(member) for member in tar if PYPROJECT.fullmatch(member.name))
            found = [stream.read() for stream in streams if stream]
    return [line for text in found for line in read_toml(text.decode()).get("build-system", {}).get("requires", [])]
