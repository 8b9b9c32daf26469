"""GPUs and their drivers: catalog/gpus.yml, catalog/cards.yml and catalog/drivers.yml."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .wheel import frozen


@dataclass(frozen=True)
class Architecture:
    """One compute capability of NVIDIA's, and the versions of each library and of the driver that support it."""

    capability: str
    name: str
    cuda: str
    cudnn: str
    ptxas: str
    driver: int
    tensorrt: str
    nccl: str | None = None
    #: For some components, the versions that are tuned for it.
    prefers: dict[str, str] = field(default_factory=dict, hash=False)
    last_driver: int | None = None
    chips: tuple[str, ...] = field(default=(), repr=False)

    def range_of(self, component: str) -> str | None:
        """Return the versions of a component that support this GPU, or None if the GPU sets it no limit."""
        ranges = {
            "cuda": self.cuda,
            "cudnn": self.cudnn,
            "ptxas": self.ptxas,
            "tensorrt": self.tensorrt,
            "nccl": self.nccl,
        }
        return ranges.get(component)


@dataclass(frozen=True)
class Card:
    """A model of GPU, by the name under which it is sold."""

    name: str
    vendor: str
    arch: str


@dataclass(frozen=True)
class DriverPackages:
    """The names of the NVIDIA driver's packages at one source, as templates. catalog/drivers.yml explains them."""

    source: str
    headless: tuple[str, ...]
    desktop: tuple[str, ...]
    branches: str = ""
    #: Whether the packages are those of the open modules. None if they serve both kinds.
    open: bool | None = None
    signed: str | None = None
    dkms: tuple[str, ...] = ()
    fabric: tuple[str, ...] = ()


@dataclass(frozen=True)
class Drivers:
    """Where each branch of the NVIDIA driver can be had."""

    #: For each OS and source, the branches on offer, best first.
    offers: dict[str, dict[str, list[int]]]
    #: For each OS, the name of NVIDIA's own repository.
    repositories: dict[str, str]
    #: The first branch whose open modules are the default.
    open_from: int
    #: The last branch of each card, by PCI id, that differs from its architecture.
    last_branch: dict[str, int]
    #: The PCI ids of cards that cannot use the open modules, although their architecture can.
    without_open: tuple[str, ...]
    packages: tuple[DriverPackages, ...]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Drivers:
        """Return the content of catalog/drivers.yml as records."""
        packages = [DriverPackages(**frozen(entry)) for entry in data["packages"]]
        return cls(**frozen(data | {"packages": packages}))
