"""Makes a plan exact, keeping the pins of an earlier lock that still fit."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from ..module_utils.locked_file import LockedFile
from ..module_utils.problems import TfrigError
from . import wording
from .build_tools import build_tools
from .catalog import PACKAGES, Catalog
from .conda_files import CondaWant, conda_files
from .hardware import GLIBC_LEVELS, Hardware
from .lock import TOOLS, Lock
from .plan import Plan, Stack
from .pypi_files import PypiWant, Target, glibc_floor, pypi_files, resolve_packages
from .request import Request
from .sources import Sources
from .versions import parts, shortened

#: Components that have no role of their own.
ROLES = {"ptxas": "cuda", "nvshmem": "cuda"}
CUDA_MAJORS = (11, 12, 13)
ORDER = (*TOOLS, "python", "cuda", "cudnn", "nccl", "tf_wheel")


def kept_stack(old: Lock | None, request: Request, moving: tuple[str, ...]) -> Stack | None:
    """What of `old` the resolver should keep. `moving` names what `tfrig_update` sets free."""
    if old is None:
        return None
    now_latest = request.tensorflow == "latest" and "tensorflow" in old.request
    return replace(
        old.stack,
        tensorflow="" if now_latest or set(moving) & set(PACKAGES) else old.stack.tensorflow,
        components={name: version for name, version in old.stack.components.items() if name not in moving},
    )


class Locker:
    def __init__(self, hardware: Hardware, catalog: Catalog, sources: Sources) -> None:
        self._hardware, self._catalog, self._sources = hardware, catalog, sources

    def lock(self, plan: Plan, request: Request, old: Lock | None, moving: tuple[str, ...], refresh: bool) -> Lock:
        kept = [file for file in old.files if file.name not in moving] if old else []
        files = self._conda(plan, kept)
        python = next(file.version for file in files if file.name == "python")
        files += self._pypi(plan, request, python, kept, refresh)
        files.sort(key=lambda file: (ORDER.index(file.component), file.name))
        glibc = max([plan.needs.glibc, *(glibc_floor(file) for file in files)], key=parts)
        warnings = tuple(wording.warning(reason, self._catalog) for reason in plan.warnings)
        needs = replace(plan.needs, glibc=glibc)
        return Lock(request.to_data(), plan.stack, needs, plan.runtime, warnings, tuple(files))

    def _installer(self, name: str, kept: list[LockedFile]) -> str:
        locked = (file.version for file in kept if (file.component, file.name) == ("installer", name))
        return str(next(locked, self._catalog.read("platform")["installers"][name]["version"]))

    def _conda(self, plan: Plan, kept: list[LockedFile]) -> list[LockedFile]:
        kept = [file for file in kept if file.source == "conda"]
        files, wants = [], []
        if any(file.name == "python" and shortened(file.version, 2) == plan.stack.python for file in kept):
            files += [file for file in kept if file.component == "python"]
        else:
            wants.append(CondaWant("python", f"python {plan.stack.python}.*", solve=True))
        singles = [("installer", "micromamba", self._installer("micromamba", kept))]
        for build in plan.builds:
            if build.source == "conda":
                singles += [(ROLES.get(build.component, build.component), *pin) for pin in build.packages.items()]
        for component, name, pin in singles:
            same = [
                file for file in kept if (file.component, file.name, file.version) == (component, name, pin.split()[0])
            ]
            files += same
            wants += [] if same else [CondaWant(component, f"{name} =={pin}")]
        return files + conda_files(wants, self._hardware, self._sources)

    def _pypi(
        self, plan: Plan, request: Request, python: str, kept: list[LockedFile], refresh: bool
    ) -> list[LockedFile]:
        stack, kept = plan.stack, [file for file in kept if file.source == "pypi"]
        pins, components = {stack.package: stack.tensorflow}, {}
        for build in plan.builds:
            if build.source == "pypi":
                pins.update(build.packages)
                components.update(dict.fromkeys(build.packages, ROLES.get(build.component, build.component)))
        want = PypiWant(
            requirements=[*(f"{name}=={pin}" for name, pin in pins.items()), *plan.requirements, *request.packages],
            bounds={**plan.bounds, **_no_twins(pins)},
            preferred={file.name: file.version for file in kept if file.component not in TOOLS},
            provided={name: stack.tensorflow for name in PACKAGES if name != stack.package},
            refresh=refresh,
        )
        want, target, resolved = self._first_that_resolves(want, python)
        for rule in plan.conditional:
            other = Requirement(rule.beside or "")
            if other.name in resolved and other.specifier.contains(resolved[other.name]):
                want = replace(want, bounds={**want.bounds, **dict.fromkeys(rule.bounds, rule.reason)})
                resolved = resolve_packages(want, target, self._sources)
        files = pypi_files(resolved, components, target, self._sources)
        # Only the program is taken from uv's wheel, so the environment's Python has no say.
        modern = replace(target, python=self._catalog.pythons[0])
        files += pypi_files({"uv": self._installer("uv", kept)}, {"uv": "installer"}, modern, self._sources)
        preferred = {file.name: file.version for file in kept if file.component == "build_tool"}
        files += build_tools([file for file in files if file.is_source], preferred, target, self._sources)
        return [_as_locked_before(file, kept, target) for file in files]

    def _first_that_resolves(self, want: PypiWant, python: str) -> tuple[PypiWant, Target, dict[str, str]]:
        """Wheels that suit the whole class; else wheels for this host's newer glibc; else source where it must be."""
        shared = Target(python, self._hardware.arch, self._hardware.glibc_level)
        glibc = shortened(self._hardware.glibc or "0", 2)
        for target in [shared, replace(shared, glibc=glibc)] if parts(glibc) > parts(GLIBC_LEVELS[-1]) else []:
            try:
                return want, target, resolve_packages(want, target, self._sources)
            except TfrigError as error:
                if error.problem.code != "packages-conflict":
                    raise
        want = replace(want, from_source=True)
        return want, shared, resolve_packages(want, shared, self._sources)


def _no_twins(packages: dict[str, str]) -> dict[str, str]:
    """Bounds that no version meets, on the builds of our cuDNN and NCCL for other CUDAs."""
    twins = {}
    for name in packages:
        if found := re.fullmatch(r"(nvidia-(?:cudnn|nccl))-cu\d+", name):
            others = {f"{found[1]}-cu{major}" for major in CUDA_MAJORS} - {name}
            twins.update({f"{other}<0": f"its files have the names of those in {name}" for other in sorted(others)})
    return twins


def _as_locked_before(file: LockedFile, kept: list[LockedFile], target: Target) -> LockedFile:
    """A pin is a file: where the version stays, so does the hash, whatever the index says today."""
    for old in kept:
        if (old.name, old.version, old.is_source) == (file.name, file.version, file.is_source) and (
            old.is_source or not parse_wheel_filename(old.file)[3].isdisjoint(target.tags())
        ):
            return replace(old, component=file.component)
    return file
