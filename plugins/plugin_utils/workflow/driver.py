"""Carries a host from its plan for the driver to a working GPU, or to the reboot that it waits for."""

from __future__ import annotations

import base64
import os
import re
import shlex
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError, known
from ...module_utils.common.fs import read_text
from ...module_utils.common.text import redact
from ..driver.amdgpu_plan import AmdgpuPlan
from ..driver.nvidia_plan import DriverPlan
from ..sources.apt import AptRepository
from .probe import Planner

SECRET = re.compile(r"""(\w*(?:pass|secret|token)\w*["']?\s*[=:]\s*)("[^"]*"|'[^']*'|[^\s,}]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class DriverSetup:
    """For the vendor whose turn it is."""

    planner: Planner
    is_local: bool

    @property
    def plan(self) -> DriverPlan | AmdgpuPlan | None:
        run = self.planner.run
        return run.amdgpu if run.driver_vendor == "amd" else run.driver

    @property
    def facts(self) -> dict[str, Any]:
        run = self.planner.run
        return run.amdgpu_facts if run.driver_vendor == "amd" else run.driver_facts

    def install(self) -> bool:
        """The one step that needs root."""
        first = self.plan
        changed = self._carry_out()
        if isinstance(first, AmdgpuPlan) and first.choices and not first.dkms:
            self._plan_again()  # The kernel's own driver has now shown whether it will do.
            changed |= bool(self.plan and self.plan.has_steps and self.plan != first) and self._carry_out()
            self.planner.run.amdgpu = first
        return changed

    def check(self, rebooted: bool) -> bool:
        """Look again. True where the host is to be rebooted now."""
        run, settings = self.planner.run, self.planner.settings
        run.driver_done |= run.driver_vendor == "nvidia"
        self._plan_again()
        if (plan := self.plan) is None:
            return False
        if plan.has_steps or rebooted:
            message = f"The driver does not work {'after the reboot' if rebooted else 'yet'}. {plan.reason}."
            raise TfrigError("driver-failed", message, "`sudo dmesg` and `journalctl -b` say why.")
        # Containers share the controller's boot, and so does a connection to the controller's own URL.
        is_controller = self.is_local or self.facts["boot_id"] == read_text(Path("/proc/sys/kernel/random/boot_id"))
        if settings.reboot and not is_controller:
            return True
        consent = (
            "tfrig never reboots its own controller." if is_controller else "With tfrig_reboot: true, tfrig does both."
        )
        fix = f"Reboot the host (sudo reboot), and then run: {same_command()}\n  {consent}"
        run.wait_for(Problem("reboot-needed", f"{plan.reason}. It needs a reboot.", fix))
        return False

    def _plan_again(self) -> None:
        state = self.planner.driver
        state.look_again()
        (state.plan_amd if self.planner.run.driver_vendor == "amd" else state.plan_nvidia)()

    def _carry_out(self) -> bool:
        run, settings, plan = self.planner.run, self.planner.settings, known(self.plan)
        system = known(run.hardware).os
        self.planner.remote.say(plan.reason)
        steps = {**asdict(plan), "vendor": self._vendor(plan, system)}
        steps["needs_non_free"] = system.startswith("debian")
        arguments = {"plan": steps, "timeout": settings.apt_timeout, "proxy": settings.proxy}
        answer = self.planner.remote.call(
            "amdgpu" if run.driver_vendor == "amd" else "driver", run.root, None, **arguments
        )
        run.driver_held += answer["held"]
        if kernels := [name for name in answer["held"] if name.startswith("linux-image")]:
            run.notes.append(f"{', '.join(kernels)} is held with the driver, so that no kernel comes without a module.")
        if isinstance(plan, AmdgpuPlan) and (users := self.facts["denied_users"]):
            run.notes.append(f"{', '.join(users)} may use the GPU from the next login on.")
        return bool(answer["changed"])

    def _vendor(self, plan: DriverPlan | AmdgpuPlan, system: str) -> dict[str, Any] | None:
        """The vendor's repository, with the key that the controller has checked."""
        catalog = self.planner.catalog
        if isinstance(plan, AmdgpuPlan) and plan.dkms:
            path, suite = f"amdgpu/{plan.dkms}/ubuntu", catalog.rocm.suites[system]
            repository = replace(catalog.repositories["amd"], path=path, suite=suite)
        elif isinstance(plan, DriverPlan) and plan.source == "nvidia":
            repository = catalog.repositories[catalog.read("drivers")["repositories"][system]]
        else:
            return None
        checked = AptRepository(repository, self.planner.sources)
        place = {"url": checked.url, "suite": repository.suite or "/", "area": repository.area or ""}
        key = base64.b64encode(checked.trusted_key()).decode()
        return {"name": repository.source, **place, "key": key, "fingerprints": list(repository.fingerprints)}


def same_command() -> str:
    """The user's own, without passwords."""
    program = os.environ.get("TFRIG_PROGRAM") or os.path.basename(sys.argv[0])
    return shlex.join([program, *(SECRET.sub(r"\1...", redact(word)) for word in sys.argv[1:])])
