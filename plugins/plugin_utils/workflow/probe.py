"""The first step on a host: probe it, then plan or lock each environment and see what is left to do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError, known
from ...module_utils.store.entries import content_id
from ..config.hardware import Hardware, parse_hardware
from ..config.request import Request
from ..lockfile.bundle_lookup import environments_in
from ..lockfile.text import Lock, notable_changes
from .drift import compare_with_live, described_drift, not_installed
from .driver_facts import DriverState
from .lock import LockChooser
from .plan import take_lock
from .results import Env


@dataclass(frozen=True)
class Planner(LockChooser):
    def start(self) -> None:
        run = self.run
        probed = self.probe("hashes" if self.settings.check_hashes else "drift")
        hardware = known(run.hardware)
        planned_for = hardware if run.goal == "verify" else self.driver.hardware_to_plan_for(hardware)
        for env in run.envs.values():
            live = probed.get("environments", {}).get(env.name)
            if run.goal == "verify":
                with env.ending_as("failed"):
                    if live is None:
                        raise not_installed(run.root, env.name, probed.get("installed", []))
                    self._adopt(env, live, hardware)
                continue
            with env.ending_as("refused"):
                asked = self._asked(env)
                env.request = replace(asked, extras=tuple(sorted({*asked.extras, *run.implied - asked.wanted})))
                self.settle(env, env.request, planned_for)
                if run.goal == "install" and env.lock:
                    compare_with_live(env, live, hardware)
                if env.lock and env.previous:
                    env.changes += notable_changes(env.previous, env.lock)
        if run.goal in ("plan", "install") and probed:
            self.driver.plan_nvidia()
            self.driver.plan_amd()

    @property
    def driver(self) -> DriverState:
        return DriverState(self.run, self.settings, self.catalog, self.remote)

    def probe(
        self, detail: str, with_environments: bool = True, uses_root: bool = True, revert_to: int | None = None
    ) -> dict[str, Any]:
        run, settings, names = self.run, self.settings, list(self.settings.envs)
        if self.sources.bundle and not settings.only and settings.envs == {"default": {}}:
            names = environments_in(self.sources.bundle)
        run.envs = {name: Env(name) for name in names if with_environments}
        contact = settings.probe or run.goal not in ("plan", "lock", "bundle", "build")
        probed = self.remote.probe(settings.root, list(run.envs), detail, revert_to) if contact else {}
        run.root = probed.get("root", "")
        run.shared = bool(probed.get("shared")) if settings.shared_root is None else settings.shared_root
        run.hardware = parse_hardware(probed.get("hardware"), settings.hardware, self.catalog)
        if run.hardware.system in ("linux", "wsl2"):
            if probed.get("problem") and uses_root:
                raise TfrigError(**probed["problem"])
        elif detail == "history":
            raise TfrigError("unsupported-system", "This host does not run Linux.", "tfrig has installed nothing here.")
        return probed

    def _adopt(self, env: Env, live: dict[str, Any], hardware: Hardware) -> None:
        """Take the live generation as it is, whatever the request says today."""
        if live["drift"]:
            how = " with tfrig_check_hashes: true" if self.settings.check_hashes else ""
            env.problems.append(Problem("files-damaged", described_drift(live), f"Run gpu_box.yml{how} to repair it."))
        if live["lock"] is None:
            env.status = "failed"
            return
        lock, env.generation = Lock.from_data(live["lock"]), live["generation"]
        take_lock(env, lock, Request(lock.stack.tensorflow, lock.stack.accelerator), hardware, self.catalog)
        directory = self.lock_dir(env, lock.stack.accelerator, lock.request)
        if (locks := directory.readable()) and content_id(live["lock"]) not in [content_id(x.to_data()) for x in locks]:
            message = f"Generation {env.generation} was made from another lock than those in {self.settings.lock_dir}."
            env.warnings.append(Problem("lock-differs", message, "The next gpu_box.yml replaces it."))
