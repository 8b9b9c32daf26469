"""Chooses ROCm for one wheel, a host's OS and its GPUs."""

import re
from dataclasses import dataclass

from ...module_utils.common.errors import not_none
from ..base.versions import agree
from ..catalog.loader import Build, Catalog
from ..catalog.rocm import RocmRelease
from ..catalog.wheel import Wheel
from ..config.hardware import Gpu, Hardware
from ..config.request import Request
from .model import Cause, RefusedError, cause


@dataclass(frozen=True)
class RocmStack:
    """The ROCm that was chosen for a wheel and a host."""

    builds: tuple[Build, ...]
    components: dict[str, str]
    libraries: list[str]
    #: The targets of the host's GPUs that this ROCm serves.
    gfx: list[str]
    lacks: list[str]
    variables: dict[str, str]
    warnings: tuple[Cause, ...]


def amd_gpus(hardware: Hardware, override: bool, catalog: Catalog) -> list[Gpu]:
    """Return the AMD GPUs that a plan must serve. An integrated one counts only with the override, and alone."""
    able = [gpu for gpu in hardware.amd_gpus if gpu.arch and catalog.rocm.can_run(gpu.arch)]
    return [gpu for gpu in able if gpu.arch not in catalog.rocm.integrated] or (able if override else [])


def choose_rocm(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> RocmStack:
    """Return the ROCm for a wheel on this host, or raise `RefusedError`."""
    release = _release(wheel, request, hardware, catalog)
    gpus = amd_gpus(hardware, request.gfx_override, catalog) or hardware.amd_gpus
    targets = sorted({gpu.arch for gpu in gpus if gpu.arch})
    override = _override(wheel, release, targets, request, catalog)
    warnings = []
    variables = {}
    if override:
        warnings.append(cause("gfx-overridden", targets=targets, other=override))
        variables["HSA_OVERRIDE_GFX_VERSION"] = re.sub(r"gfx(\d+)(.)(.)", r"\1.\2.\3", override)
    if release.lacks:
        about = {"tensorflow": wheel.release, "rocm": release.version}
        warnings.append(cause("rocm-lacks", libraries=release.lacks, os=hardware.os, **about))
    names = {name.format(target=target) for name in release.packages for target in targets or [""]}
    # With no target, the name of a package for one target ends in its hyphen.
    packages = {name: release.version for name in sorted(names) if not name.endswith("-")}
    builds = [Build("rocm", release.version, "rocm", packages)]
    if release.borrowed:
        builds.append(Build("rocm_system", release.version, "conda", release.borrowed))
    return RocmStack(
        builds=tuple(builds),
        components={"rocm": release.version},
        libraries=[f"lib{name}.so" for name in release.libraries if name not in release.lacks],
        gfx=targets,
        lacks=list(release.lacks),
        variables=variables,
        warnings=tuple(warnings),
    )


def _release(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> RocmRelease:
    """Return the oldest version of ROCm that suits the wheel, the user's pin and the host's OS."""
    about = {"tensorflow": wheel.release, "rocm": not_none(wheel.rocm).version}
    pin = request.versions.get("rocm")
    releases = [release for release in catalog.rocm.releases_for(wheel) if not pin or agree(pin, release.version)]
    if not releases:
        raise RefusedError(cause("rocm-other", pin=pin, **about) if pin else cause("rocm-unknown", **about))
    for release in releases:
        if hardware.os in release.systems:
            return release
    systems = sorted({system for release in releases for system in release.systems})
    raise RefusedError(cause("rocm-system", os=hardware.os, systems=systems, **about))


def _override(wheel: Wheel, release: RocmRelease, targets: list[str], request: Request, catalog: Catalog) -> str | None:
    """Return the target that every GPU must pass for, if any must. One variable does that for all of them."""
    facts = not_none(wheel.rocm)
    # A wheel whose code is compressed does not tell its targets.
    built = [target for target in release.targets if target in (facts.targets or release.targets)]
    accepted = [target for target in built if target not in facts.ignores]
    target = next((target for target in targets if target not in accepted), None)
    if target is None:
        return None
    override = catalog.rocm.override_for(target)
    about = {"tensorflow": wheel.version, "rocm": release.version, "target": target, "accepted": accepted}
    if target in facts.ignores or (request.gfx_override and override in facts.ignores):
        raise RefusedError(cause("gfx-ignored", **about))
    if not (request.gfx_override and override in accepted):
        raise RefusedError(cause("gfx-unsupported", **about))
    if any(override not in (other, catalog.rocm.override_for(other)) for other in targets):
        raise RefusedError(cause("gfx-mixed", targets=targets, **about))
    return override
