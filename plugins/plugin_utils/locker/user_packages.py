"""The user's packages, fetched and read as far as uv needs in order to resolve them with any plan."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ...module_utils.common.components import TITLES
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.sections import EXTRA, section
from ...module_utils.common.text import PerAdapter, Set, Setting, Text, text
from ..base.packaging_compat import Requirement, canonicalize_name
from ..base.threads import map_side_by_side
from ..base.versions import parts, shortened
from ..catalog.loader import shipped_catalog
from ..catalog.wheel import PACKAGES
from ..config.hardware import GLIBC_LEVELS, Hardware
from ..config.request import Request
from ..config.requirements import GitLine, OwnLine, marker_applies, requirement_applies
from ..config.sections import no_such_section
from ..project.model import USUAL_INDEX
from ..resolver.model import NOTHING_DISCOVERED, Discovered, Plan
from ..sources.clients import Sources
from ..sources.directories import BuiltProject, built_project
from ..sources.git import git_package
from ..sources.indexes import UNDATED, OwnIndexes
from ..sources.own_packages import cache_own, own_wheel
from ..sources.pypi import ConflictError, Target
from ..sources.resolution import Pins, PypiWant, metadata_only_wheel, resolve_packages
from .conda_lines import CondaLines, sort_conda_lines

CUDA_MAJORS = (11, 12, 13)
#: The builds of these components for different CUDAs have files of the same names.
ONE_PER_PROCESS = ("cudnn", "nccl")


@dataclass(frozen=True)
class LocalPackage:
    """A package that is on no index."""

    line: GitLine | OwnLine
    file: LockedFile
    #: The wheel from which uv learns what it needs.
    wheel: Path
    #: What its build has told, if it is a directory.
    built: BuiltProject | None = None

    @property
    def extras(self) -> set[str]:
        """The extras that its line asks for."""
        return {canonicalize_name(extra) for extra in re.findall(r"[\w.-]+", self.line.extras)}


class Resolved(NamedTuple):
    """The pins that uv has found, with the input and the target that gave them."""

    want: PypiWant
    target: Target
    pins: Pins


@dataclass(frozen=True)
class UserPackages:
    """The packages of one request. The search and the advice on conflicts try copies with other lines."""

    request: Request
    indexes: OwnIndexes
    requirements: tuple[str, ...]
    constraints: tuple[str, ...]
    local: tuple[LocalPackage, ...]
    overrides: tuple[str, ...]
    excluded: tuple[str, ...]
    #: The lines of a conda file, sorted by where their packages come from.
    conda: CondaLines
    hardware: Hardware
    #: The files of an earlier lock that stay.
    kept: tuple[LockedFile, ...]
    warnings: tuple[Problem, ...]
    #: Versions that stay unless something forces them to move.
    preferred: Pins
    refresh: bool
    #: What is known of the request's files and wheel, for each plan that is made of it again.
    discovered: Discovered = NOTHING_DISCOVERED

    def want(self, plan: Plan) -> PypiWant:
        """Return uv's input for these packages and a plan's TensorFlow, without NVIDIA's wheels."""
        stack = plan.stack
        bounds = {**plan.bounds, **plan.companion_bounds, **_no_second_copies(plan)}
        replaced = self._replaced(stack.python)
        alone = self.alone(stack.python)
        of_tensorflow = [f"{name}=={stack.tensorflow}" for name in PACKAGES if not replaced.isdisjoint(PACKAGES)]
        return replace(
            alone,
            requirements=[f"{stack.package}=={stack.tensorflow}", *plan.requirements, *self.requirements],
            bounds={bound: reason for bound, reason in bounds.items() if Requirement(bound).name not in replaced},
            overrides=(*alone.overrides, *of_tensorflow),
            provided={name: stack.tensorflow for name in PACKAGES if name != stack.package},
            undated=(*UNDATED, *gpu_wheels(plan)),
            excluded=self.excluded,
        )

    def alone(self, python: str) -> PypiWant:
        """Return uv's input for these packages with no TensorFlow."""
        local = {}
        for name, packages in self.local_for(python).items():
            extras = sorted({extra for package in packages for extra in package.extras})
            local[name] = f"{name}[{','.join(extras)}] @ {packages[0].wheel.as_uri()}"
        return PypiWant(
            requirements=list(self.requirements),
            preferred=self.preferred,
            refresh=self.refresh,
            local=local,
            constraints=self.constraints,
            overrides=tuple(
                self._with_extras(line) for line in self.overrides if Requirement(line).name not in PACKAGES
            ),
            excluded=(*PACKAGES, *self.excluded),
            prereleases=self.request.prereleases,
            as_of=self.request.as_of,
        )

    def _replaced(self, python: str) -> set[str]:
        """Return the packages to which an override gives bounds of its own. Those of the catalog then give way."""
        lines = map(Requirement, self.overrides)
        return {line.name for line in lines if line.specifier and requirement_applies(line, python, self.arch)}

    def _with_extras(self, override: str) -> str:
        """Return an override with the extras that the user's lines ask for, which uv would replace too."""
        changed = Requirement(override)
        for line in map(Requirement, self.requirements):
            if line.name == changed.name:
                changed.extras |= line.extras
        return str(changed)

    @property
    def arch(self) -> str:
        return self.hardware.arch

    def target(self, python: str) -> Target:
        """Return the target for every host of the class, with the earlier lock's patch of Python or else the last."""
        kept = (file.version for file in self.kept if (file.component, file.name) == ("python", "python"))
        patch = next((version for version in kept if shortened(version, 2) == python), f"{python}.99")
        return Target(patch, self.arch, self.hardware.glibc_level)

    def with_sections(self, keys: Iterable[str], python: str) -> UserPackages:
        """Return these packages with the lines of further groups and extras."""
        request = self.request.including(keys)
        known = {package.line for package in self.local}
        lines: list[GitLine | OwnLine] = [*request.git, *request.own]
        new = [line for line in lines if line not in known]
        added = [line for line in request.packages if line not in self.request.packages]
        return replace(
            self,
            request=request,
            requirements=(*self.requirements, *added),
            constraints=tuple(dict.fromkeys([*self.constraints, *request.constraints])),
            local=self.local + _local_packages(new, request, python, self.kept, self.indexes, self.arch),
        )

    def only_sections(self, keys: Iterable[str]) -> UserPackages:
        """Return these packages without the lines of any other group or extra."""
        request = self.request.only(keys)
        dropped = set(self.request.packages) - set(request.packages)
        return replace(
            self,
            request=request,
            requirements=tuple(line for line in self.requirements if line not in dropped),
            local=tuple(package for package in self.local if package.line in (*request.git, *request.own)),
        )

    def local_for(self, python: str) -> dict[str, list[LocalPackage]]:
        """Return by name the local packages whose markers hold for this Python series."""
        found: dict[str, list[LocalPackage]] = {}
        for package in self.local:
            if marker_applies(package.line.marker, python, self.arch):
                found.setdefault(package.file.name, []).append(package)
        return found

    def resolve_without_compiler(self, want: PypiWant, python: str) -> Resolved:
        """Resolve with wheels that suit the whole class, or else this host, and with source that is pure Python."""
        want = replace(want, may_build=lambda name: self.needs_no_compiler(name, python))
        target = self.target(python)
        try:
            return Resolved(want, target, self.resolve(want, target))
        except ConflictError as conflict:
            own = replace(target, glibc=shortened(self.hardware.glibc or "0", 2))
            if parts(own.glibc) <= parts(GLIBC_LEVELS[-1]) or not self._has_wheels_only_for(own, conflict):
                raise
        return Resolved(want, own, self.resolve(want, own))

    def _has_wheels_only_for(self, own: Target, conflict: ConflictError) -> bool:
        """Return whether the conflict may be for want of wheels that only a newer glibc than the class's can have."""
        usual = self.target(own.series)
        releases = (each for name in conflict.uncompiled for each in self.indexes.releases(name, own.series).all)
        has_some = any(release.has_wheel_for(own) and not release.has_wheel_for(usual) for release in releases)
        return has_some or "platform tag" in conflict.account

    def needs_no_compiler(self, name: str, python: str) -> bool:
        """Return whether a package's source most likely builds without a compiler."""
        return name in shipped_catalog().compiling.optional_extensions or self.indexes.releases(name, python).is_pure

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
        if USUAL_INDEX in self.indexes.order:
            return
        serving = map_side_by_side(lambda name: (name, self.indexes.serving(name, target.series)), names)
        strangers = {name for name, index in serving if index is None}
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
    elsewhere = {line for lines in request.sections.values() for line in (*lines.packages, *lines.constraints)}
    elsewhere -= {*request.packages, *request.constraints}  # These are of sections that are not included.
    for line, hashes in request.hashes.items():
        requirement = Requirement(line)
        if line not in elsewhere and requirement_applies(requirement, python, arch):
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
    conda = sort_conda_lines(request, hardware, sources)
    return UserPackages(
        request=request,
        indexes=indexes,
        requirements=(*request.packages, *conda.from_pypi),
        constraints=request.constraints,
        local=_local_packages([*request.git, *request.own], request, python, kept, indexes, hardware.arch),
        overrides=request.overrides,
        excluded=request.exclude,
        conda=conda,
        hardware=hardware,
        kept=tuple(kept),
        warnings=conda.warnings,
        preferred=preferred,
        refresh=refresh,
    )


def _local_packages(
    lines: Iterable[GitLine | OwnLine],
    request: Request,
    python: str,
    kept: Iterable[LockedFile],
    indexes: OwnIndexes,
    arch: str,
) -> tuple[LocalPackage, ...]:
    """Fetch or build the packages of those lines that apply to some Python. One that is excluded is left out."""
    pythons = shipped_catalog().pythons
    local = [
        _local_package(line, request, python, list(kept), indexes.sources)
        for line in lines
        if any(marker_applies(line.marker, series, arch) for series in pythons)
    ]
    for package in local:
        if package.file.name in PACKAGES:
            release = PerAdapter(text(" with ", Setting("tensorflow")), " of TensorFlow")
            fix = text("Remove that line, and choose a release", release, ", or a wheel with ", Setting("wheel"), ".")
            raise TfrigError("bad-value", f"{package.line.origin} is TensorFlow itself.", fix)
        if package.built and (unknown := package.extras - set(package.built.extras)):
            known = [section(EXTRA, name) for name in package.built.extras]
            raise no_such_section(EXTRA, min(unknown), known, package.file.name)
    return tuple(package for package in local if package.file.name not in request.exclude)


def _local_package(
    line: GitLine | OwnLine, request: Request, python: str, kept: list[LockedFile], sources: Sources
) -> LocalPackage:
    sources.progress.step = f"reading {line.origin}"
    if isinstance(line, GitLine):
        package = git_package(line, kept, python, sources)
        return LocalPackage(line, package.file, package.wheel)
    if line.is_directory:
        built = built_project(line, sources, python)
        wheel = metadata_only_wheel(sources.scratch, built.file.name, built.file.version, built.requires)
        return LocalPackage(line, built.file, wheel, built)
    file = own_wheel(line, kept, sources)
    if not sources.is_cached(file):
        cache_own(file, request, sources)
    wheel = Path(tempfile.mkdtemp(dir=sources.scratch), file.basename)
    wheel.symlink_to(sources.cache.path(file))
    return LocalPackage(line, file, wheel)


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
