"""Reads and installs the GPU drivers. Only `InstallDriver` and `UndoInterrupted` need root."""

from __future__ import annotations

import os
from typing import List, Optional

from ..apt import journal
from ..apt.client import Apt
from ..apt.dpkg import unmet
from ..apt.preview import scratch_apt
from ..apt.sources import debian_mirror
from ..apt.transaction import needs_root
from ..common.driver import AmdgpuFacts, AmdgpuPlan, DriverChange, NvidiaFacts, NvidiaPlan, Simulation, VendorRepository
from ..driver.amdgpu import amdgpu_facts, choose_amdgpu, set_up_amdgpu
from ..driver.nvidia_choice import Chooser
from ..driver.nvidia_facts import nvidia_facts
from ..driver.nvidia_install import NvidiaInstaller
from .base import Host, Operation


class ReadNvidiaFacts(Operation[NvidiaFacts]):
    """Read the state of NVIDIA's driver."""

    supports_dry = True

    def run(self, host: Host) -> NvidiaFacts:
        return nvidia_facts()


class ReadAmdgpuFacts(Operation[AmdgpuFacts]):
    """Read the state of AMD's driver, and whether `users` may use the GPUs."""

    users: tuple[str, ...]
    supports_dry = True

    def run(self, host: Host) -> AmdgpuFacts:
        return amdgpu_facts(self.users)


class ReadDebianMirror(Operation[Optional[str]]):
    """Find the mirror of Debian that the host's apt uses."""

    supports_dry = True

    def run(self, host: Host) -> str | None:
        return debian_mirror()


class FindMissingPackages(Operation[List[str]]):
    """Find which of the `needs`, such as `a | b`, none of the host's packages meets."""

    needs: tuple[str, ...]
    supports_dry = True

    def run(self, host: Host) -> list[str]:
        return unmet(self.needs)


class UndoInterrupted(Operation[None]):
    """Undo a change to the driver that was cut off."""

    apt: Apt

    def run(self, host: Host) -> None:
        _require_root()
        with journal.exclusive():
            journal.recover(self.apt)


class InstallDriver(Operation[DriverChange]):
    """Carry out the plan for either vendor's driver."""

    plan: NvidiaPlan | AmdgpuPlan
    apt: Apt
    vendor: VendorRepository | None
    #: Whether Debian's non-free components are added to apt's sources.
    non_free: bool

    def run(self, host: Host) -> DriverChange:
        _require_root()
        if isinstance(self.plan, AmdgpuPlan):
            return set_up_amdgpu(self.plan, self.apt, self.vendor, self.non_free)
        return NvidiaInstaller(self.plan, self.apt).carry_out(self.vendor, self.non_free)


class PreviewDriver(Operation[Simulation]):
    """Find what apt would do for an `InstallDriver`, without root and without a change."""

    install: InstallDriver
    supports_dry = True

    def run(self, host: Host) -> Simulation:
        plan = self.install.plan
        vendor = self.install.vendor
        with scratch_apt(self.install.apt) as (apt, sources):
            sources.add(vendor, self.install.non_free, apt.ca_bundle)
            troubles = apt.update()
            if isinstance(plan, AmdgpuPlan):
                return choose_amdgpu(plan, apt, troubles)
            __, simulation = Chooser(plan, apt, sources, vendor).choose(troubles)
            return simulation


def _require_root() -> None:
    if os.geteuid():
        raise needs_root("this user is not root")
