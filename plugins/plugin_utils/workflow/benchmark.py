"""Measures a live environment beside the official wheel of its release, in turns."""

import os
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, TypedDict

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Command, Setting, text
from ...module_utils.ops.generation import RunChecks, TimeScript
from ..base.collection import role_programs
from ..base.versions import shortened
from ..config.request import Request
from ..config.values import controller_path
from ..locker.create import Locker
from ..lockfile.text import read_lock, write_lock
from ..sources.local_archive import read_supplied
from .host_result import HostResult, Machine
from .install import temporary_generation
from .pipeline import find_live
from .plan import resolve_or_refuse
from .results import AfterLock, Assembled
from .session import Session
from .verify import task_for, verified_on

WORKLOADS = ("convnet", "dense", "lstm", "input-pipeline")
#: The environment that holds the official wheel for the time of the run.
BASELINE = "tfrig-benchmark"
#: A script's ratio counts as a difference only beyond this.
MARGIN = 0.05
LARGEST_SCRIPT = 1_000_000
#: Numbers by name: the rate of each workload in one run, or the statistics of one workload.
Figures = dict[str, float]
Verdict = Literal["current", "official", "either"]


class Comparison(TypedDict):
    """The result of a benchmark, as the report holds it."""

    beside: str
    on: str
    rounds: int
    workloads: dict[str, Figures]
    #: Which wheel to keep. Only a script of the user's gives a verdict.
    keep: Verdict | None


class Measured(AfterLock):
    """An environment that has been compared with the official wheel."""

    comparison: Comparison
    status = "ok"


def measure_all(session: Session) -> HostResult[Measured]:
    """Measure each live environment beside the official wheel."""
    return find_live(session).advance(session, _measure)


def compared(ours: list[float], official: list[float]) -> Figures:
    """Return the statistics of one workload. Each round gives one ratio, so a slow spell slows both of its sides."""
    ratios = [one / other for one, other in zip(ours, official, strict=True)]
    figures = {
        "ratio": statistics.median(ratios),
        "lowest": min(ratios),
        "highest": max(ratios),
        "rate": statistics.median(ours),
        "official_rate": statistics.median(official),
    }
    return {name: round(value, 2) for name, value in figures.items()}


def which_to_keep(figures: Figures) -> Verdict:
    """Return the faster wheel. It must have won every round, or the difference may be the machine's own noise."""
    if figures["lowest"] > 1 and figures["ratio"] >= 1 + MARGIN:
        return "current"
    if figures["highest"] < 1 and figures["ratio"] <= 1 - MARGIN:
        return "official"
    return "either"


def _measure(session: Session, machine: Machine, env: Assembled) -> Measured:
    if env.damage:
        raise TfrigError.of(env.damage)
    is_script = bool(session.settings.benchmark_script)
    request = Request()
    run_once: Callable[[Assembled], Figures] = partial(_workload_rates, session, machine)
    if is_script:
        run_once = partial(_script_rate, session, _timing(session, env))
        # A first run reads its data from the disk or the network. One that fails spares the download.
        session.remote.say(f"warming up {env.name}")
        run_once(env)
        if env.name in session.settings.configured:
            request = session.request(env.name)
    lock = _official_lock(session, machine, env.lock, request)
    with temporary_generation(session, machine, BASELINE, lock, request) as official:
        if is_script:
            run_once(official)
        workloads = _run_rounds(session, run_once, env, official)
    comparison = Comparison(
        beside=f"{lock.stack.package} {lock.stack.tensorflow}",
        on="GPU" if verified_on(env.lock, machine.hardware)["gpus"] else "CPU",
        rounds=session.settings.benchmark_rounds,
        workloads=workloads,
        keep=which_to_keep(*workloads.values()) if is_script else None,
    )
    return Measured(env, comparison)


def _run_rounds(
    session: Session, run_once: Callable[[Assembled], Figures], env: Assembled, official: Assembled
) -> dict[str, Figures]:
    """Run both sides in turns, and return the statistics of each workload."""
    rounds = session.settings.benchmark_rounds
    ours: list[Figures] = []
    theirs: list[Figures] = []
    sides = [(env, ours), (official, theirs)]
    for number in range(1, rounds + 1):
        session.remote.say(f"measuring {env.name}, round {number} of {rounds}")
        for side, runs in sides:
            runs.append(run_once(side))
        sides.reverse()  # Neither always meets the colder machine.
    return {name: compared([run[name] for run in ours], [run[name] for run in theirs]) for name in ours[0]}


def _timing(session: Session, env: Assembled) -> TimeScript:
    """Return the operation that times the user's script. It carries the controller's copy to another host."""
    settings = session.settings
    is_local = session.remote.is_local
    copy = controller_path(Setting("benchmark_script"), settings.benchmark_script)
    is_sent = not is_local and copy.is_file() and copy.stat().st_size <= LARGEST_SCRIPT
    return TimeScript(
        environment=env.name,
        generation=env.generation,
        script=settings.benchmark_script,
        text=os.fsdecode(copy.read_bytes()) if is_sent else None,
        arguments=settings.benchmark_args,
        directory=os.getcwd() if is_local else None,
        variables=env.lock.runtime.variables,
        venv=settings.venvs.get(env.name),
    )


def _script_rate(session: Session, timing: TimeScript, env: Assembled) -> Figures:
    """Run the user's script once, and return its rate in runs an hour."""
    try:
        seconds = session.remote.call(replace(timing, environment=env.name, generation=env.generation))
    except TfrigError as error:
        if env.name != BASELINE or error.problem.code != "benchmark-failed":
            raise
        message = text("On the official wheel, ", error.problem.message)
        raise TfrigError("benchmark-failed", message, "Keep the wheel that you have.") from error
    return {os.path.basename(timing.script): 3600 / seconds}


def _workload_rates(session: Session, machine: Machine, env: Assembled) -> Figures:
    """Run tfrig's own workloads once, and return their rates."""
    operation = RunChecks(
        environment=env.name,
        generation=env.generation,
        programs=role_programs("verify/files/runner.py", "benchmark/files/*.py"),
        task=replace(task_for(session, env.lock, machine.hardware), suites=("speed",), workloads=WORKLOADS),
        on=verified_on(env.lock, machine.hardware),
    )
    checks = session.remote.call(operation).checks
    failed = next((check for check in checks if check.status != "passed"), None)
    if failed:
        side = "the official wheel" if env.name == BASELINE else env.name
        message = f"The workload {failed.name} did not run on {side}: {failed.detail.rstrip('.')}."
        fix = text(Command("verify"), " tells whether the environment itself works.")
        raise TfrigError("benchmark-failed", message, fix)
    return {check.name: float(check.detail) for check in checks}


def _official_lock(session: Session, machine: Machine, ours: Lock, start: Request) -> Lock:
    """Return a lock of the official wheel with our patch, Python and pins, where it has them. The cache keeps it."""
    hardware = machine.hardware
    request = _official_request(ours, start)
    discovered = read_supplied(request)
    plan = resolve_or_refuse(request, hardware, session.catalog, ours.stack, discovered)
    key = digest_of([ours.to_data(), request.to_data(), hardware.os])
    path = session.settings.cache_dir / "benchmarks" / f"{key}.lock.txt"
    if not path.exists():
        locker = Locker(hardware, session.catalog, session.sources)
        write_lock(
            locker.lock(plan, request, ours, (), refresh=False, discovered=discovered), path, Setting("cache_dir")
        )
    return read_lock(path)


def _official_request(ours: Lock, start: Request) -> Request:
    """Return `start` for the official wheel of our release, with our Keras and the consents that our lock needed."""
    consents = {name: ours.request[name] for name in ("allow_unsupported_gpu", "gfx_override") if name in ours.request}
    extras = set(start.extras) - {"mkl_dnn"}  # That extra would choose another wheel.
    if "keras2" in ours.request.get("with", ()):
        extras.add("keras2")
    return replace(
        start,
        tensorflow=shortened(ours.stack.tensorflow, 2),
        accelerator=ours.stack.accelerator,
        wheel="official",
        wheel_sha256="",
        extras=tuple(sorted(extras)),
        build=Request().build,
        **consents,
    )
