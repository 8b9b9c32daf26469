"""Measures a live environment beside the official wheel of its release, in turns."""

import statistics
from dataclasses import replace
from typing import TypedDict

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock
from ...module_utils.ops.generation import RunChecks
from ..base.collection import role_programs
from ..base.versions import shortened
from ..config.request import Request
from ..locker.create import Locker
from ..lockfile.text import read_lock, write_lock
from .install import temporary_generation
from .plan import resolve_or_refuse
from .results import Assembled, Machine, Stage
from .session import Session
from .verify import task_for, verified_on

WORKLOADS = ("convnet", "dense", "lstm", "input-pipeline")
#: The environment that holds the official wheel for the time of the run.
BASELINE = "tfrig-benchmark"


class Comparison(TypedDict):
    beside: str
    on: str
    rounds: int
    workloads: dict[str, dict[str, float]]


class Measured(Stage):
    comparison: Comparison
    status = "ok"


def measure(session: Session, machine: Machine, env: Assembled) -> Measured:
    if env.damage:
        raise TfrigError.of(env.damage)
    rounds, lock = session.settings.benchmark_rounds, _official_lock(session, machine, env.locked.lock)
    rates: dict[str, list[dict[str, float]]] = {env.name: [], BASELINE: []}
    with temporary_generation(session, machine, BASELINE, lock) as official:
        for number in range(rounds):
            session.remote.say(f"measuring {env.name}, round {number + 1} of {rounds}")
            for side in (env, official)[:: -1 if number % 2 else 1]:  # Neither always meets the colder machine.
                rates[side.name].append(_rates(session, machine, side))
    workloads = {x: compared([r[x] for r in rates[env.name]], [r[x] for r in rates[BASELINE]]) for x in WORKLOADS}
    on = "GPU" if verified_on(env.locked.lock, machine.hardware)["gpus"] else "CPU"
    beside = f"{lock.stack.package} {lock.stack.tensorflow}"
    return Measured(env, Comparison(beside=beside, on=on, rounds=rounds, workloads=workloads))


def _official_lock(session: Session, machine: Machine, ours: Lock) -> Lock:
    """The same patch and Python, where the official wheels have them. It is kept in the cache."""
    hardware, asked = machine.hardware, ours.request
    consents = {name: asked[name] for name in ("allow_unsupported_gpu", "gfx_override") if name in asked}
    request = Request(shortened(ours.stack.tensorflow, 2), ours.stack.accelerator, wheel="official", **consents)
    request = replace(request, extras=tuple({"keras2"} & set(asked.get("with", ()))))
    plan = resolve_or_refuse(request, hardware, session.catalog, ours.stack)
    path = session.settings.cache_dir / "benchmarks" / f"{digest_of([ours.to_data(), hardware.os])}.lock.txt"
    if not path.exists():
        lock = Locker(hardware, session.catalog, session.sources).lock(plan, request, ours, (), refresh=False)
        write_lock(lock, path, "tfrig_cache_dir")
    return read_lock(path)


def _rates(session: Session, machine: Machine, env: Assembled) -> dict[str, float]:
    lock, programs = env.locked.lock, role_programs("verify/files/runner.py", "benchmark/files/*.py")
    task = replace(task_for(session, lock, machine.hardware), suites=("speed",), workloads=WORKLOADS)
    operation = RunChecks(env.name, env.generation, programs, task, verified_on(lock, machine.hardware))
    checks = session.remote.call(operation).checks
    for check in (check for check in checks if check.status != "passed"):
        side = "the official wheel" if env.name == BASELINE else env.name
        message = f"The workload {check.name} did not run on {side}: {check.detail.rstrip('.')}."
        raise TfrigError("benchmark-failed", message, "verify.yml tells whether the environment itself works.")
    return {check.name: float(check.detail) for check in checks}


def compared(ours: list[float], official: list[float]) -> dict[str, float]:
    """Each round gives one ratio, so that what slows the machine for a while slows both sides."""
    ratios = [one / other for one, other in zip(ours, official, strict=True)]
    figures = {"ratio": statistics.median(ratios), "lowest": min(ratios), "highest": max(ratios)}
    figures |= {"rate": statistics.median(ours), "official_rate": statistics.median(official)}
    return {name: round(value, 2) for name, value in figures.items()}
