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
    rocm: str
    reason: str
    #: By OS.
    packages: dict[str, list[str]]
    certain: bool = True
    for_the_gpu: bool = False


class RocmCatalog:
    def __init__(self, data: dict[str, Any], on_pypi: list[Wheel]) -> None:
        self._data, self._on_pypi = data, on_pypi
        self.suites: dict[str, str] = data["suites"]
        self.integrated: list[str] = data["integrated"]

    @cached_property
    def releases(self) -> list[RocmRelease]:
        """Oldest first."""
        found = []
        for each in self._data["releases"]:
            places: dict[str, Any] = {key: Place(*each[key]) for key in ("at", "wheels_at") if key in each}
            found.append(RocmRelease(**frozen(each | self._data["forms"][each["form"]]) | places))
        return found

    def release(self, version: str) -> RocmRelease | None:
        return next((release for release in self.releases if release.version == version), None)

    def host_packages(self, version: str) -> list[HostPackages]:
        return [HostPackages(**each) for each in self._data["host_packages"] if within(version, each["rocm"])]

    def releases_for(self, wheel: Wheel) -> list[RocmRelease]:
        return [release for release in self.releases if agree(release.version, not_none(wheel.rocm).version)]

    @cached_property
    def wheels(self) -> list[Wheel]:
        """The newest TensorFlow first, and within it the newest ROCm."""
        found = list(self._on_pypi)
        for release in self.releases:
            facts = RocmFacts(release.version, release.targets)
            found += [
                Wheel(version, tuple(pythons), ROCM_PACKAGE, "x86_64", "2.28", rocm=facts, place=release.wheels_at)
                for version, pythons in release.wheels.items()
            ]
        return sorted(found, key=lambda x: (parsed(x.release), parsed(x.rocm.version if x.rocm else "0")), reverse=True)

    def override_for(self, target: str) -> str | None:
        """The target whose code `target` can run with HSA_OVERRIDE_GFX_VERSION."""
        return next((name for name, others in self._data["overrides"].items() if target in others), None)

    def can_run(self, target: str) -> bool:
        """With some release, if need be through an override."""
        return bool(self.override_for(target)) or any(target in release.targets for release in self.releases)

    def target_of(self, pci_id: str) -> str | None:
        table = self._data["pci"]
        return next((name for name in table if any(fnmatch.fnmatchcase(pci_id, each) for each in table[name])), None)
