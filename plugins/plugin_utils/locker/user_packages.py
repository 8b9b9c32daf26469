"""The user's packages, fetched and read as far as uv needs in order to resolve them with any plan."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import LockedFile, LockedProject
from ..base.packaging_compat import Requirement
from ..catalog.loader import shipped_catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import GitLine, OwnLine, holds, marker_holds
from ..explain import render
from ..resolver.model import Plan
from ..sources.clients import Sources
from ..sources.conda import python_packages_among
from ..sources.directories import built_project
from ..sources.git import git_package
from ..sources.indexes import OwnIndexes
from ..sources.own_packages import cache_own, own_wheel
from ..sources.pypi import PypiWant, Target, resolve_packages

CUDA_MAJORS = (11, 12, 13)
#: Their builds for different CUDAs have files of the same names.
ONE_PER_PROCESS = ("cudnn", "nccl")
#: Ours to choose, whatever `tfrig_as_of` is.
UNDATED = (*PACKAGES, "mpi4py", "horovod")


@dataclass(frozen=True)
class LocalPackage:
    """A package that is on no index."""

    line: GitLine | OwnLine
    file: LockedFile
    #: The wheel from which uv learns what it needs.
    wheel: Path
    project: LockedProject | None = None


@dataclass(frozen=True)
class UserPackages:
    request: Request
    indexes: OwnIndexes
    requirements: tuple[str, ...]
    constraints: tuple[str, ...]
    local: tuple[LocalPackage, ...]
    arch: str
    warnings: tuple[Problem, ...]
    #: Versions that stay unless something forces them to move.
    preferred: dict[str, str]
    refresh: bool

    def want(self, plan: Plan) -> PypiWant:
        """Everything but NVIDIA's wheels."""
        stack = plan.stack
        return replace(
            self.alone(stack.python),
            requirements=[f"{stack.package}=={stack.tensorflow}", *plan.requirements, *self.requirements],
            bounds={**plan.bounds, **plan.companion_bounds, **_no_second_copies(plan)},
            provided={name: stack.tensorflow for name in PACKAGES if name != stack.package},
            undated=(*UNDATED, *wheels_of(plan)),
            excluded=(),
        )

    def alone(self, python: str) -> PypiWant:
        """With no TensorFlow."""
        local = {}
        for name, packages in self.local_for(python).items():
            extras = sorted({extra for each in packages for extra in re.findall(r"[\w.-]+", each.line.extras)})
            local[name] = f"{name}[{','.join(extras)}] @ {packages[0].wheel.as_uri()}"
        return PypiWant(
            requirements=list(self.requirements),
            bounds={},
            preferred=self.preferred,
            provided={},
            refresh=self.refresh,
            local=local,
            constraints=self.constraints,
            excluded=PACKAGES,
            prereleases=self.request.prereleases,
            as_of=self.request.as_of,
        )

    def local_for(self, python: str) -> dict[str, list[LocalPackage]]:
        """Return by name the local packages whose markers hold for this Python series."""
        found: dict[str, list[LocalPackage]] = {}
        for package in self.local:
            if marker_holds(package.line.marker, python, self.arch):
                found.setdefault(package.file.name, []).append(package)
        return found

    def resolve(self, want: PypiWant, target: Target) -> dict[str, str]:
        """Resolve, and never run the setup.py of a package that the user's files do not allow."""

        def may_build(name: str) -> bool:
            self.refuse_strangers([name], want, target)
            return want.may_build(name)

        return resolve_packages(replace(want, may_build=may_build), target, self.indexes.sources)

    def refuse_strangers(self, names: Iterable[str], want: PypiWant, target: Target) -> None:
        """Where the user's files exclude the usual index, it serves only what TensorFlow itself needs."""
        strangers = {name for name in names if self.indexes.serving(name, target.series) is None}
        if not strangers:
            return
        stack = replace(
            want,
            requirements=[line for line in want.requirements if line not in self.requirements],
            local={name: line for name, line in want.local.items() if name in PACKAGES},
            may_build=lambda _name: True,
        )
        if missing := sorted(strangers - resolve_packages(stack, target, self.indexes.sources).keys()):
            places = " or ".join(map(self.indexes.described, self.indexes.order)) or "no index"
            message = f"Your packages may come only from {places}, where these are missing: {first_few(missing, 8)}."
            setting = f"tfrig_package_indexes: {{{missing[0]}: default}}"
            fix = f"Put them there. If you trust the package of that name on the usual index, set {setting}."
            raise TfrigError("package-not-on-index", message, fix)


def hashes_by_name(request: Request, files: Iterable[LockedFile], python: str, arch: str) -> dict[str, set[str]]:
    """Return for each package the hashes of which its file must have one, where the user has given any."""
    found: dict[str, set[str]] = {}
    for text, hashes in request.hashes.items():
        if holds(line := Requirement(text), python, arch):
            found.setdefault(line.name, set()).update(hashes)
    of_wheels = {line.origin: line.hashes for line in request.own if line.hashes and not line.is_directory}
    return found | {file.name: set(of_wheels[file.origin]) for file in files if file.origin in of_wheels}


def gather(
    request: Request,
    python: str,
    hardware: Hardware,
    sources: Sources,
    kept: list[LockedFile],
    preferred: dict[str, str],
    refresh: bool,
) -> UserPackages:
    indexes = OwnIndexes(request, sources, hardware.arch)
    pythons = shipped_catalog().pythons
    lines: list[GitLine | OwnLine] = [*request.git, *request.own]
    local = tuple(
        _local_package(line, request, python, kept, indexes.sources)
        for line in lines
        if any(marker_holds(line.marker, each, hardware.arch) for each in pythons)
    )
    for package in local:
        if package.file.name in PACKAGES:
            fix = "Remove that line, and choose a release with tfrig_tensorflow, or a wheel with tfrig_wheel."
            raise TfrigError("bad-value", f"{package.line.origin} is TensorFlow itself.", fix)
    from_conda, warnings = _from_conda(request.conda, hardware, sources)
    return UserPackages(
        request=request,
        indexes=indexes,
        requirements=(*request.packages, *from_conda),
        constraints=request.constraints,
        local=local,
        arch=hardware.arch,
        warnings=tuple(warnings),
        preferred=preferred,
        refresh=refresh,
    )


def _local_package(
    line: GitLine | OwnLine, request: Request, python: str, kept: list[LockedFile], sources: Sources
) -> LocalPackage:
    if isinstance(line, GitLine):
        package = git_package(line, kept, python, sources)
        return LocalPackage(line, package.file, package.wheel)
    built = built_project(line, sources, python) if line.is_directory else None
    file = built.file if built else own_wheel(line, kept, sources)
    if not sources.is_cached(file):
        cache_own(file, request, sources)
    wheel = Path(tempfile.mkdtemp(dir=sources.scratch), file.basename)
    wheel.symlink_to(sources.cache.path(file))
    return LocalPackage(line, file, wheel, built.locked if built else None)


def _from_conda(lines: tuple[str, ...], hardware: Hardware, sources: Sources) -> tuple[list[str], list[Problem]]:
    """PyPI may have a stranger's package by the name of a program or a library, so those are never looked up there."""
    names = {line: Requirement(line).name for line in lines}
    spellings = {spelling: name for name in names.values() for spelling in (name, name.replace("-", "_"))}
    answers = python_packages_among(list(spellings), hardware, sources) if names else {}
    found = {spellings[spelling]: is_python for spelling, is_python in answers.items()}
    notes = {
        False: ("are no Python packages", "If your code runs one, install it on the host."),
        None: ("are not on conda-forge for Linux", "If PyPI has one, name it below pip:."),
    }
    warnings = [
        Problem(
            "requirements-note", f"These conda packages are left out, since they {why}: {first_few(left, 20)}.", fix
        )
        for answer, (why, fix) in notes.items()
        if (left := sorted({name for name in names.values() if found.get(name) is answer}))
    ]
    return [line for line, name in names.items() if found.get(name)], warnings


def wheels_of(plan: Plan) -> dict[str, str]:
    return {name: pin for build in plan.builds if build.source == "pypi" for name, pin in build.packages.items()}


def gpu_bounds(plan: Plan) -> dict[str, str]:
    reason = f"TensorFlow {plan.stack.tensorflow}, these GPUs and tfrig_versions allow no other"
    return {f"{name}{versions}": reason for name, versions in plan.leeway.items()}


def _no_second_copies(plan: Plan) -> dict[str, str]:
    """Bounds that no version meets, on wheels that would put a second cuDNN or NCCL beside ours."""
    bounds = {}
    for build in (build for build in plan.builds if build.component in ONE_PER_PROCESS):
        others = {f"nvidia-{build.component}-cu{major}" for major in CUDA_MAJORS} - build.packages.keys()
        cuda = re.sub(r"\..*", "", plan.stack.components["cuda"])
        reason = f"it has {render.NAMES[build.component]} {build.version} for CUDA {cuda}, and a process loads only one"
        bounds.update({f"{other}<0": reason for other in sorted(others)})
    return bounds
