"""Measures a live environment beside the official wheel of its release, in turns."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils.common.errors import TfrigError, known
from ...module_utils.common.fs import digest_of
from ..base.collection import COLLECTION
from ..base.versions import shortened
from ..config.request import Request
from ..locker.create import Locker
from ..lockfile.text import read_lock
from .install import Installer
from .plan import plan_or_refuse
from .probe import Planner
from .results import Env
from .verify import task_for

WORKLOADS = ("convnet", "dense", "lstm", "input-pipeline")
#: The environment that holds the official wheel for the time of the run.
BASELINE = "tfrig-benchmark"


@dataclass(frozen=True)
class Benchmark:
    planner: Planner

    def measure(self, env: Env) -> None:
        planner, rounds = self.planner, self.planner.settings.benchmark_rounds
        installer, official = Installer(planner.run, planner.remote, planner.sources), self._official(env)
        installer.provide(official)
        rates: dict[str, list[dict[str, float]]] = {env.name: [], BASELINE: []}
        try:
            for number in range(rounds):
                planner.remote.say(f"measuring {env.name}, round {number + 1} of {rounds}")
                for side in (env, official)[:: -1 if number % 2 else 1]:  # Neither always meets the colder machine.
                    rates[side.name].append(self._rates(side))
        finally:
            installer.release(official)
        workloads = {
            name: compared([x[name] for x in rates[env.name]], [x[name] for x in rates[BASELINE]]) for name in WORKLOADS
        }
        on = "GPU" if self._task(env)["gpu_count"] else "CPU"
        beside = f"{official.locked.stack.package} {official.locked.stack.tensorflow}"
        env.benchmark, env.status = {"beside": beside, "on": on, "rounds": rounds, "workloads": workloads}, "ok"

    def _official(self, env: Env) -> Env:
        """The same patch and Python, where the official wheels have them. Its lock is kept in the cache."""
        planner, hardware = self.planner, known(self.planner.run.hardware)
        stack, asked = env.locked.stack, env.locked.request
        request = Request(shortened(stack.tensorflow, 2), stack.accelerator, wheel="official")
        request = replace(request, extras=tuple({"keras2"} & set(asked.get("with", ()))))
        request = replace(
            request, **{name: asked[name] for name in ("allow_unsupported_gpu", "gfx_override") if name in asked}
        )
        official = Env(BASELINE, request=request)
        plan = plan_or_refuse(official, request, hardware, planner.catalog, stack)
        path = planner.settings.cache_dir / "benchmarks" / f"{digest_of([env.locked.to_data(), hardware.os])}.lock.txt"
        if not path.exists():
            lock = Locker(hardware, planner.catalog, planner.sources).lock(plan, request, env.locked, (), refresh=False)
            lock.write(path, "tfrig_cache_dir")
        official.lock = read_lock(path)
        return official

    def _task(self, env: Env) -> dict[str, Any]:
        task = task_for(env.locked, known(self.planner.run.hardware), self.planner.settings.gpu_users)
        return {**task, "suites": ["speed"], "workloads": WORKLOADS}

    def _rates(self, env: Env) -> dict[str, float]:
        paths = (COLLECTION / "roles/verify/files/runner.py", COLLECTION / "roles/benchmark/files/check_speed.py")
        arguments = {"programs": {path.name: path.read_text("utf-8") for path in paths}, "task": self._task(env)}
        checks = self.planner.remote.call(
            "measure", self.planner.run.root, None, environment=env.name, generation=env.generation, **arguments
        )["checks"]
        for check in (check for check in checks if check["status"] != "passed"):
            side = "the official wheel" if env.name == BASELINE else env.name
            message = f"The workload {check['name']} did not run on {side}: {check['detail'].rstrip('.')}."
            raise TfrigError("benchmark-failed", message, "verify.yml tells whether the environment itself works.")
        return {check["name"]: float(check["detail"]) for check in checks}


def compared(ours: list[float], official: list[float]) -> dict[str, Any]:
    """Each round gives one ratio, so that what slows the machine for a while slows both sides."""
    ratios = [one / other for one, other in zip(ours, official, strict=True)]
    figures = {"ratio": statistics.median(ratios), "lowest": min(ratios), "highest": max(ratios)}
    figures |= {"rate": statistics.median(ours), "official_rate": statistics.median(official)}
    return {name: round(value, 2) for name, value in figures.items()}
