"""Reads and installs the GPU drivers. Only `InstallDriver` needs root."""

from __future__ import annotations

import os
from typing import List, Optional

from ..apt.client import Apt, unmet
from ..apt.sources import debian_mirror
from ..apt.transaction import needs_root
from ..common.driver import AmdgpuFacts, AmdgpuPlan, DriverChange, NvidiaFacts, NvidiaPlan, VendorRepository
from ..driver.amdgpu import amdgpu_facts, set_up_amdgpu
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


class InstallDriver(Operation[DriverChange]):
    plan: NvidiaPlan | AmdgpuPlan
    apt: Apt
    vendor: VendorRepository | None
    #: Whether Debian's non-free components are added to apt's sources.
    non_free: bool

    def run(self, host: Host) -> DriverChange:
        if os.geteuid():
            raise needs_root("this user is not root")
        if isinstance(self.plan, AmdgpuPlan):
            return set_up_amdgpu(self.plan, self.apt, self.vendor, self.non_free)
        return NvidiaInstaller(self.plan, self.apt).carry_out(self.vendor, self.non_free)
