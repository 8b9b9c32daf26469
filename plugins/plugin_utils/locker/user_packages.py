"""The user's packages, fetched and read as far as uv needs in order to resolve them with any plan."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.common.components import TITLES
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import LockedFile, LockedProject
from ...module_utils.common.text import PerAdapter, Set, Setting, Text, text
from ..base.packaging_compat import Requirement
from ..catalog.loader import shipped_catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import GitLine, OwnLine, marker_applies, requirement_applies
from ..resolver.model import NOTHING_DISCOVERED, Discovered, Plan
from ..sources.clients import Sources
from ..sources.conda import python_packages_among
from ..sources.directories import built_project
from ..sources.git import git_package
from ..sources.indexes import OwnIndexes
from ..sources.own_packages import cache_own, own_wheel
from ..sources.pypi import Target
from ..sources.resolution import Pins, PypiWant, resolve_packages

CUDA_MAJORS = (11, 12, 13)
#: The builds of these components for different CUDAs have files of the same names.
ONE_PER_PROCESS = ("cudnn", "nccl")
#: tfrig chooses the versions of these packages, whatever date the request has.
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
    """The packages of one request. The search and the advice on conflicts try copies with other lines."""

    request: Request
    indexes: OwnIndexes
    requirements: tuple[str, ...]
    constraints: tuple[str, ...]
    local: tuple[LocalPackage, ...]
    arch: str
    warnings: tuple[Problem, ...]
    #: Versions that stay unless something forces them to move.
    preferred: Pins
    refresh: bool
    #: What is known of the request's files and wheel, for each plan that is made of it again.
    discovered: Discovered = NOTHING_DISCOVERED

    def want(self, plan: Plan) -> PypiWant:
        """Return uv's input for these packages and a plan's TensorFlow, without NVIDIA's wheels."""
        stack = plan.stack
        return replace(
            self.alone(stack.python),
            requirements=[f"{stack.package}=={stack.tensorflow}", *plan.requirements, *self.requirements],
            bounds={**plan.bounds, **plan.companion_bounds, **_no_second_copies(plan)},
            provided={name: stack.tensorflow for name in PACKAGES if name != stack.package},
            undated=(*UNDATED, *gpu_wheels(plan)),
            excluded=(),
        )

    def alone(self, python: str) -> PypiWant:
        """Return uv's input for these packages with no TensorFlow."""
        local = {}
        for name, packages in self.local_for(python).items():
            extras = sorted({extra for package in packages for extra in re.findall(r"[\w.-]+", package.line.extras)})
            local[name] = f"{name}[{','.join(extras)}] @ {packages[0].wheel.as_uri()}"
        return PypiWant(
            requirements=list(self.requirements),
            preferred=self.preferred,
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
            if marker_applies(package.line.marker, python, self.arch):
                found.setdefault(package.file.name, []).append(package)
        return found

    def resolve(self, want: PypiWant, target: Target) -> Pins:
        """Resolve, and never run the setup.py of a package that the user's files do not allow."""

        def may_build(name: str) -> bool:
            self.refuse_strangers([name], want, target)
            return want.may_build(name)

        return resolve_packages(replace(want, may_build=may_build), target, self.indexes.sources)

    def refuse_strangers(self, names: Iterable[str], want: PypiWant, target: Target) -> None:
        """Refuse the packages that only the usual index has, if the user's files exclude it.

        What TensorFlow itself needs may always come from there.
        """
        strangers = {name for name in names if self.indexes.serving(name, target.series) is None}
        if not strangers:
            return
        stack = replace(
            want.allowing_source(),
            requirements=[line for line in want.requirements if line not in self.requirements],
            local={name: line for name, line in want.local.items() if name in PACKAGES},
        )
        missing = sorted(strangers - resolve_packages(stack, target, self.indexes.sources).keys())
        if missing:
            places = " or ".join(map(self.indexes.described, self.indexes.order)) or "no index"
            message = f"Your packages may come only from {places}, where these are missing: {first_few(missing, 8)}."
            trust = Set("package_indexes", {missing[0]: "default"})
            fix = text("Put them there. If you trust the package of that name on the usual index, ", trust, ".")
            raise TfrigError("package-not-on-index", message, fix)


def hashes_by_name(request: Request, files: Iterable[LockedFile], python: str, arch: str) -> dict[str, set[str]]:
    """Return for each package the hashes of which its file must have one, where the user has given any."""
    found: dict[str, set[str]] = {}
    for line, hashes in request.hashes.items():
        requirement = Requirement(line)
        if requirement_applies(requirement, python, arch):
            found.setdefault(requirement.name, set()).update(hashes)
    of_wheels = {line.origin: line.hashes for line in request.own if line.hashes and not line.is_directory}
    return found | {file.name: set(of_wheels[file.origin]) for file in files if file.origin in of_wheels}


def gather(
    request: Request,
    python: str,
    hardware: Hardware,
    sources: Sources,
    kept: list[LockedFile],
    preferred: Pins,
    refresh: bool,
) -> UserPackages:
    """Fetch or build the request's packages that are on no index, and return all of its packages.

    `python` is the series for which they are built. A commit or a URL stays as the files in `kept` have it.
    """
    indexes = OwnIndexes(request, sources, hardware.arch)
    pythons = shipped_catalog().pythons
    lines: list[GitLine | OwnLine] = [*request.git, *request.own]
    local = tuple(
        _local_package(line, request, python, kept, indexes.sources)
        for line in lines
        if any(marker_applies(line.marker, series, hardware.arch) for series in pythons)
    )
    for package in local:
        if package.file.name in PACKAGES:
            release = PerAdapter(text(" with ", Setting("tensorflow")), " of TensorFlow")
            fix = text("Remove that line, and choose a release", release, ", or a wheel with ", Setting("wheel"), ".")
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
    """Return the lines of a conda file that name Python packages, and warnings about the others.

    PyPI may have a stranger's package by the name of a program or a library, so those are never looked up there.
    """
    if not lines:
        return [], []
    names = {line: Requirement(line).name for line in lines}
    spellings = {spelling: name for name in names.values() for spelling in (name, name.replace("-", "_"))}
    answers = python_packages_among(list(spellings), hardware, sources)
    is_python = {spellings[spelling]: answer for spelling, answer in answers.items()}
    warnings = []
    if others := {name for name, answer in is_python.items() if not answer}:
        warnings.append(_left_out(others, "are no Python packages", "If your code runs one, install it on the host."))
    if unknown := set(names.values()) - is_python.keys():
        warnings.append(_left_out(unknown, "are not on conda-forge for Linux", "If PyPI has one, name it below pip:."))
    return [line for line, name in names.items() if is_python.get(name)], warnings


def _left_out(names: set[str], why: str, fix: str) -> Problem:
    message = f"These conda packages are left out, since they {why}: {first_few(sorted(names), 20)}."
    return Problem("requirements-note", message, fix)


def gpu_wheels(plan: Plan) -> Pins:
    """Return the version of each of NVIDIA's wheels that a plan has."""
    return {name: pin for build in plan.builds if build.source == "pypi" for name, pin in build.packages.items()}


def gpu_bounds(plan: Plan) -> dict[str, Text]:
    """Return the bounds, with their reason, within which the user's packages may move NVIDIA's wheels."""
    reason = text(f"TensorFlow {plan.stack.tensorflow}, these GPUs and ", Setting("versions"), " allow no other")
    return {f"{name}{versions}": reason for name, versions in plan.leeway.items()}


def _no_second_copies(plan: Plan) -> dict[str, str]:
    """Return bounds that no version meets, on the wheels that would put a second cuDNN or NCCL beside the plan's."""
    bounds = {}
    for build in plan.builds:
        if build.component not in ONE_PER_PROCESS:
            continue
        others = {f"nvidia-{build.component}-cu{major}" for major in CUDA_MAJORS} - build.packages.keys()
        cuda = plan.stack.components["cuda"].partition(".")[0]
        reason = f"it has {TITLES[build.component]} {build.version} for CUDA {cuda}, and a process loads only one"
        bounds.update({f"{other}<0": reason for other in sorted(others)})
    return bounds
