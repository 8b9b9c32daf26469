"""Asks a host about its drivers, only where the probe leaves a doubt, and keeps the run's plans for them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...module_utils.common.errors import known
from ..base.versions import parts
from ..catalog.loader import Catalog
from ..config.hardware import Hardware, parse_hardware
from ..config.settings import Settings
from ..driver import amdgpu_plan
from ..driver.nvidia_plan import is_managed, needs_attention, plan_driver, with_best_driver
from .results import Remote, Run


@dataclass(frozen=True)
class DriverState:
    run: Run
    settings: Settings
    catalog: Catalog
    remote: Remote

    def plan_nvidia(self) -> None:
        run, settings, hardware = self.run, self.settings, known(self.run.hardware)
        run.driver = None
        floor = max((env.driver_floor or "0" for env in run.envs.values() if not env.problems), key=parts, default="0")
        if floor != "0" and needs_attention(hardware, floor, settings.driver):
            facts = self._facts()
            run.driver = plan_driver(hardware, floor, settings.driver, settings.driver_source, facts, self.catalog)

    def plan_amd(self) -> None:
        run, settings, hardware = self.run, self.settings, known(self.run.hardware)
        run.amdgpu = None
        envs = [env for env in run.envs.values() if env.gfx and not env.problems]
        gpus = [gpu for gpu in hardware.amd_gpus if any(gpu.arch in env.gfx for env in envs)]
        if amdgpu_plan.needs_attention(gpus, hardware, settings.driver, settings.gpu_users):
            rocm = max((env.stack.components["rocm"] for env in envs if env.stack), key=parts)
            facts = run.amdgpu_facts = self.remote.call("amdgpu_facts", run.root, users=self._gpu_users)
            run.amdgpu = amdgpu_plan.plan_amdgpu(gpus, hardware, rocm, settings.driver, facts, self.catalog)

    @property
    def _gpu_users(self) -> list[str]:
        """While a step runs as root, the user who was meant before it stays so."""
        return list(self.settings.gpu_users or self.run.amdgpu_facts.get("users", []))

    def look_again(self) -> None:
        """After a change to a driver."""
        probed = self.remote.probe(self.settings.root, [], "drift")
        self.run.hardware = parse_hardware(probed["hardware"], self.settings.hardware, self.catalog)
        self.run.driver_facts = {}

    def _facts(self) -> dict[str, Any]:
        self.run.driver_facts = self.run.driver_facts or self.remote.call("driver_facts", self.run.root)
        return self.run.driver_facts

    def hardware_to_plan_for(self, hardware: Hardware) -> Hardware:
        mode, is_there = self.settings.driver, bool(self.run.root)
        asks = is_there and is_managed(hardware, mode) and not hardware.nvidia_driver
        installed = self._facts()["libraries"] if asks else None
        return with_best_driver(hardware, mode, self.settings.driver_source, installed, self.catalog)
