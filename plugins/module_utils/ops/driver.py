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
    supports_dry = True

    def run(self, host: Host) -> NvidiaFacts:
        return nvidia_facts()


class ReadAmdgpuFacts(Operation[AmdgpuFacts]):
    users: tuple[str, ...]
    supports_dry = True

    def run(self, host: Host) -> AmdgpuFacts:
        return amdgpu_facts(self.users)


class ReadDebianMirror(Operation[Optional[str]]):
    supports_dry = True

    def run(self, host: Host) -> str | None:
        return debian_mirror()


class FindMissingPackages(Operation[List[str]]):
    needs: tuple[str, ...]
    supports_dry = True

    def run(self, host: Host) -> list[str]:
        return unmet(self.needs)


class UndoInterrupted(Operation[None]):
    apt: Apt

    def run(self, host: Host) -> None:
        _require_root()
        with journal.exclusive():
            journal.recover(self.apt)


class InstallDriver(Operation[DriverChange]):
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
    install: InstallDriver
    supports_dry = True

    def run(self, host: Host) -> Simulation:
        plan, vendor = self.install.plan, self.install.vendor
        with scratch_apt(self.install.apt) as (apt, sources):
            sources.add(vendor, self.install.non_free, apt.ca_bundle)
            troubles = apt.update()
            if isinstance(plan, AmdgpuPlan):
                return choose_amdgpu(plan, apt, troubles)
            return Chooser(plan, apt, sources, vendor).choose(troubles)[1]


def _require_root() -> None:
    if os.geteuid():
        raise needs_root("this user is not root")
