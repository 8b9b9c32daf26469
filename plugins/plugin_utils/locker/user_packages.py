"""The user's packages, fetched and read as far as uv needs in order to resolve them with any plan."""

import re
from dataclasses import dataclass, replace

from ...module_utils.common.errors import Problem, TfrigError, first_few
from ...module_utils.common.lock import LockedFile
from ..base.packaging_compat import Requirement
from ..catalog.wheel import PACKAGES
from ..config.hardware import Hardware
from ..config.request import Request
from ..config.requirements import GitLine, OwnLine, holds
from ..explain import render
from ..resolver.model import Plan
from ..sources.clients import Sources
from ..sources.conda import python_packages_among
from ..sources.git import git_package
from ..sources.own_packages import OwnIndexes, cache_own, own_package
from ..sources.pypi import PypiWant

CUDA_MAJORS = (11, 12, 13)
#: Their builds for different CUDAs have files of the same names.
ONE_PER_PROCESS = ("cudnn", "nccl")
#: Ours to choose, whatever `tfrig_as_of` is.
UNDATED = (*PACKAGES, "mpi4py", "horovod")


@dataclass(frozen=True)
class UserPackages:
    request: Request
    indexes: OwnIndexes
    requirements: tuple[str, ...]
    constraints: tuple[str, ...]
    #: Those that are on no index: a name -> its line for uv, and their files.
    local: dict[str, str]
    files: tuple[LockedFile, ...]
    warnings: tuple[Problem, ...]
    #: Versions that stay unless something forces them to move.
    preferred: dict[str, str]
    refresh: bool

    def want(self, plan: Plan) -> PypiWant:
        """Everything but NVIDIA's wheels."""
        stack = plan.stack
        return replace(
            self.alone,
            requirements=[f"{stack.package}=={stack.tensorflow}", *plan.requirements, *self.requirements],
            bounds={**plan.bounds, **plan.companion_bounds, **_no_second_copies(plan)},
            provided={name: stack.tensorflow for name in PACKAGES if name != stack.package},
            undated=(*UNDATED, *wheels_of(plan)),
            excluded=(),
        )

    @property
    def alone(self) -> PypiWant:
        """With no TensorFlow."""
        more = {"prereleases": self.request.prereleases, "as_of": self.request.as_of, "excluded": PACKAGES}
        want = PypiWant(list(self.requirements), {}, self.preferred, {}, self.refresh)
        return replace(want, local=self.local, constraints=self.constraints, **more)  # type: ignore[arg-type]

    def hashes(self, python: str, arch: str) -> dict[str, tuple[str, ...]]:
        lines = {Requirement(line): hashes for line, hashes in self.request.hashes.items()}
        return {line.name: hashes for line, hashes in lines.items() if holds(line, python, arch)}


def gather(
    request: Request,
    python: str,
    hardware: Hardware,
    sources: Sources,
    kept: list[LockedFile],
    preferred: dict[str, str],
    refresh: bool,
) -> UserPackages:
    indexes, local, files = OwnIndexes(request, sources), {}, []
    lines: list[GitLine | OwnLine] = [*request.git, *request.own]
    for line in lines:
        if isinstance(line, GitLine):
            package = git_package(line, kept, python, indexes.sources)
            file, wheel = package.file, package.wheel
        else:
            file = own_package(line, kept, indexes.sources)
            if not sources.holds(file):
                cache_own(file, request, sources)
            wheel = sources.scratch / file.basename
            wheel.unlink(missing_ok=True)
            wheel.symlink_to(sources.cache.path(file))
        if file.name in PACKAGES:
            fix = "Remove that line, and choose a release with tfrig_tensorflow, or a wheel with tfrig_wheel."
            raise TfrigError("bad-value", f"{line.origin} is TensorFlow itself.", fix)
        local[file.name] = f"{file.name}{line.extras} @ {wheel.as_uri()}" + (f" ; {line.marker}" if line.marker else "")
        files.append(file)
    from_conda, warnings = _from_conda(request.conda, hardware, sources)
    directories = [line.origin for line in request.own if line.is_directory]
    for file in (file for file in files if file.origin in directories):
        message = f"{file.name} is a copy of {file.origin} as it was when it was locked."
        fix = f"After an edit, run with tfrig_update: [{file.name}]. To work on it, use pip install -e in a tfrig-venv."
        warnings.append(Problem("project-copied", message, fix))
    return UserPackages(
        *(request, indexes, (*request.packages, *from_conda), request.constraints, local, tuple(files)),
        *(tuple(warnings), preferred, refresh),
    )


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
