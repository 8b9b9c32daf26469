"""What the probe finds. The module tfrig.stack.probe returns it as it is."""

from __future__ import annotations

from typing import TypedDict


class ProbedGpu(TypedDict, total=False):
    """One GPU. `arch` is its compute capability or gfx target, and `visible` is only given when it is false."""

    vendor: str
    arch: str | None
    pci_id: str | None
    subsystem: str
    name: str | None
    mig: bool
    slices: int
    visible: bool


class ProbedHardware(TypedDict, total=False):
    """A host's system, CPU, GPUs and drivers. On a system other than Linux it has only `system` and `arch`."""

    system: str
    os: str
    arch: str
    glibc: str | None
    cpu_vendor: str
    cpu_flags: list[str]
    gpus: list[ProbedGpu]
    nvidia_driver: str | None
    driver_trouble: str | None
    driver_path: str | None
    nvswitch: bool
    nvswitch_over_infiniband: bool
    kfd: str | None
    container: bool
    container_runtime: str | None
