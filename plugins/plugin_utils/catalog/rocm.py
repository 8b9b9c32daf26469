"""catalog/rocm.yml as typed data."""

import fnmatch
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...module_utils.common.errors import not_none
from ..base.versions import agree, parsed, within
from .wheel import ROCM_PACKAGE, Place, RocmFacts, Wheel, frozen


@dataclass(frozen=True)
class RocmRelease:
    """One version of ROCm, with the fields of its form. catalog/rocm.yml explains them."""

    version: str
    form: str
    at: Place
    systems: tuple[str, ...]
    targets: tuple[str, ...]
    packages: tuple[str, ...]
    libraries: tuple[str, ...]
    if_there: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    borrowed: dict[str, str] = field(default_factory=dict)
    replaced: tuple[str, ...] = ()
    suite: str | None = None
    amdgpu: str | None = None
    wheels_at: Place | None = None
    wheels: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class HostPackages:
    """Packages of the host's own OS that a range of ROCm's versions needs."""

    rocm: str
    reason: str
    #: The names of the packages in each OS.
    packages: dict[str, list[str]]
    certain: bool = True
    for_the_gpu: bool = False


class RocmCatalog:
    """The versions of ROCm, AMD's wheels for them, and AMD's GPUs."""

    def __init__(self, data: dict[str, Any], on_pypi: list[Wheel]) -> None:
        self._data = data
        self._on_pypi = on_pypi
        self.suites: dict[str, str] = data["suites"]
        self.integrated: list[str] = data["integrated"]

    @cached_property
    def releases(self) -> list[RocmRelease]:
        """The versions of ROCm, oldest first."""
        found = []
        for entry in self._data["releases"]:
            fields = frozen(entry | self._data["forms"][entry["form"]])
            places = {key: Place(*entry[key]) for key in ("at", "wheels_at") if key in entry}
            fields.update(places)
            found.append(RocmRelease(**fields))
        return found

    def release(self, version: str) -> RocmRelease | None:
        """Return the record for exactly this version of ROCm."""
        return next((release for release in self.releases if release.version == version), None)

    def host_packages(self, version: str) -> list[HostPackages]:
        """Return what this version of ROCm needs of the host's own packages."""
        return [HostPackages(**entry) for entry in self._data["host_packages"] if within(version, entry["rocm"])]

    def releases_for(self, wheel: Wheel) -> list[RocmRelease]:
        """Return the versions of ROCm that a wheel can use, oldest first."""
        return [release for release in self.releases if agree(release.version, not_none(wheel.rocm).version)]

    @cached_property
    def wheels(self) -> list[Wheel]:
        """AMD's wheels: the newest TensorFlow first, and within it the newest ROCm."""
        found = list(self._on_pypi)
        for release in self.releases:
            for version, pythons in release.wheels.items():
                wheel = Wheel(
                    version=version,
                    pythons=tuple(pythons),
                    package=ROCM_PACKAGE,
                    arch="x86_64",
                    glibc="2.28",
                    rocm=RocmFacts(release.version, release.targets),
                    place=release.wheels_at,
                )
                found.append(wheel)
        found.sort(key=lambda wheel: (parsed(wheel.release), parsed(not_none(wheel.rocm).version)), reverse=True)
        return found

    def override_for(self, target: str) -> str | None:
        """Return the target whose code `target` can run with HSA_OVERRIDE_GFX_VERSION."""
        return next((name for name, others in self._data["overrides"].items() if target in others), None)

    def can_run(self, target: str) -> bool:
        """Return whether some version of ROCm runs on this target, if need be through an override."""
        return bool(self.override_for(target)) or any(target in release.targets for release in self.releases)

    def target_of(self, pci_id: str) -> str | None:
        """Return the target, such as gfx90a, of the AMD card with this PCI device id."""
        table: dict[str, list[str]] = self._data["pci"]
        for target, patterns in table.items():
            if any(fnmatch.fnmatchcase(pci_id, pattern) for pattern in patterns):
                return target
        return None
