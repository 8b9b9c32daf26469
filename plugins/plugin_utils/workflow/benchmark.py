"""Measures a live environment beside the official wheel of its release, in turns."""

import os
import statistics
from dataclasses import replace
from functools import partial
from typing import TypedDict

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock
from ...module_utils.ops.generation import RunChecks, TimeScript
from ..base.collection import role_programs
from ..base.versions import shortened
from ..config.environments import controller_path
from ..config.request import Request
from ..locker.create import Locker
from ..lockfile.text import read_lock, write_lock
from ..sources.local_archive import with_supplied
from .install import temporary_generation
from .plan import resolve_or_refuse
from .results import Assembled, Machine, Stage
from .session import Session
from .verify import task_for, verified_on

WORKLOADS = ("convnet", "dense", "lstm", "input-pipeline")
#: The environment that holds the official wheel for the time of the run.
BASELINE = "tfrig-benchmark"
#: A script's ratio counts as a difference only beyond this.
MARGIN = 0.05
LARGEST_SCRIPT = 1_000_000
Figures = dict[str, float]


class Comparison(TypedDict):
    beside: str
    on: str
    rounds: int
    workloads: dict[str, Figures]
    #: For a script: `current`, `official` or `either`.
    keep: str | None


class Measured(Stage):
    comparison: Comparison
    status = "ok"


def measure(session: Session, machine: Machine, env: Assembled) -> Measured:
    if env.damage:
        raise TfrigError.of(env.damage)
    rounds, is_script = session.settings.benchmark_rounds, bool(session.settings.benchmark_script)
    one_run = partial(_script_rate, session, _timing(session, env)) if is_script else partial(_rates, session, machine)
    if is_script:  # A first run reads its data from the disk or the network. One that fails spares the download.
        session.remote.say(f"warming up {env.name}")
        one_run(env)
    request = session.request(env.name) if is_script and env.name in session.settings.configured else Request()
    lock = _official_lock(session, machine, env.locked.lock, request)
    rates: dict[str, list[Figures]] = {env.name: [], BASELINE: []}
    with temporary_generation(session, machine, BASELINE, lock, request) as official:
        if is_script:
            one_run(official)
        for number in range(rounds):
            session.remote.say(f"measuring {env.name}, round {number + 1} of {rounds}")
            for side in (env, official)[:: -1 if number % 2 else 1]:  # Neither always meets the colder machine.
                rates[side.name].append(one_run(side))
    ours, theirs = rates[env.name], rates[BASELINE]
    workloads = {name: compared([x[name] for x in ours], [x[name] for x in theirs]) for name in ours[0]}
    on = "GPU" if verified_on(env.locked.lock, machine.hardware)["gpus"] else "CPU"
    beside = f"{lock.stack.package} {lock.stack.tensorflow}"
    keep = which_to_keep(*workloads.values()) if is_script else None
    return Measured(env, Comparison(beside=beside, on=on, rounds=rounds, workloads=workloads, keep=keep))


def which_to_keep(figures: Figures) -> str:
    """One side must have won every round, or the difference may be the machine's own noise."""
    if figures["lowest"] > 1 and figures["ratio"] >= 1 + MARGIN:
        return "current"
    return "official" if figures["highest"] < 1 and figures["ratio"] <= 1 - MARGIN else "either"


def _timing(session: Session, env: Assembled) -> TimeScript:
    settings, is_local = session.settings, session.remote.is_local
    copy = controller_path("tfrig_benchmark_script", settings.benchmark_script)
    is_sent = not is_local and copy.is_file() and copy.stat().st_size <= LARGEST_SCRIPT
    return TimeScript(
        *(env.name, env.generation, settings.benchmark_script, os.fsdecode(copy.read_bytes()) if is_sent else None),
        *(settings.benchmark_args, os.getcwd() if is_local else None),
        *(env.locked.lock.runtime.variables, settings.venvs.get(env.name)),
    )


def _script_rate(session: Session, timing: TimeScript, env: Assembled) -> Figures:
    """In runs an hour."""
    try:
        seconds = session.remote.call(replace(timing, environment=env.name, generation=env.generation))
    except TfrigError as error:
        if env.name != BASELINE or error.problem.code != "benchmark-failed":
            raise
        message, fix = f"On the official wheel, {error.problem.message}", "Keep the wheel that you have."
        raise TfrigError("benchmark-failed", message, fix) from error
    return {os.path.basename(timing.script): 3600 / seconds}


def _official_lock(session: Session, machine: Machine, ours: Lock, start: Request) -> Lock:
    """The same patch, Python and pins, where the official wheels have them. It is kept in the cache."""
    hardware, asked = machine.hardware, ours.request
    consents = {name: asked[name] for name in ("allow_unsupported_gpu", "gfx_override") if name in asked}
    request = replace(start, tensorflow=shortened(ours.stack.tensorflow, 2), accelerator=ours.stack.accelerator)
    extras = {*start.extras, *{"keras2"} & set(asked.get("with", ()))} - {"mkl_dnn"}
    request = replace(request, wheel="official", wheel_sha256="", extras=tuple(sorted(extras)), **consents)
    request = with_supplied(replace(request, build=Request().build))
    plan = resolve_or_refuse(request, hardware, session.catalog, ours.stack)
    key = digest_of([ours.to_data(), request.to_data(), hardware.os])
    if not (path := session.settings.cache_dir / "benchmarks" / f"{key}.lock.txt").exists():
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
