"""Runs checks in child processes: of a generation's Python with only the site's variables, or of any for the doctor."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, NamedTuple

from ..common.checks import TIMEOUT, Check, CheckTask
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.suites import NEEDING_TENSORFLOW, RETRY_SUITE, Gpus, suites_with, uses_gpu
from ..common.text import Setting, text
from ..hardware import kfd, nvidia_smi, site
from ..hardware.probe import find_nvidia_smi
from .carry import CarryOver

#: TensorFlow prints these lines when nothing is wrong.
NOISE = re.compile(
    r"^.*(Unable to register cu|TF-TRT|Could not load dynamic library 'libnvinfer|Cannot dlopen some TensorRT).*$",
    re.MULTILINE,
)
#: A driver that is not kept loaded takes several seconds to start each GPU.
SECONDS_FOR_A_GPU = 10
PREFLIGHT_SECONDS = 30


class Ending(NamedTuple):
    """How a suite's process has ended."""

    #: Words such as `was killed by SIGILL`. They are empty if it ended well.
    description: str
    #: The `fault` of the check that was running.
    fault: str = ""


def run_checks(
    generation: Path,
    programs: dict[str, str],
    task: CheckTask,
    driver_path: str = "",
    carry_over: CarryOver | None = None,
) -> list[Check]:
    """Run the task in a generation. `driver_path` is for a generation whose launcher has not been told of it."""
    variables = dict(site.variables())
    if driver_path:
        variables["LD_LIBRARY_PATH"] = driver_path
    return _run_with(str(generation / "bin/python"), variables, programs, task, str(generation), carry_over)


def run_preflight(programs: dict[str, str], task: CheckTask) -> list[Check]:
    """Run the task in the host's own Python, with this process's variables, which that may need in order to start."""
    path = ":".join(filter(None, (site.driver_path(), os.environ.get("LD_LIBRARY_PATH"))))
    return _run_with(sys.executable, {**os.environ, "LD_LIBRARY_PATH": path}, programs, task)


def run_checks_in(python: str, programs: dict[str, str], task: CheckTask) -> list[Check]:
    """Run the task in any Python, or in the directory of a venv, with this user's own variables."""
    path = os.path.expanduser(python)
    program = shutil.which(os.path.join(path, "bin/python") if os.path.isdir(path) else path)
    if program is None:
        fix = text("Correct ", Setting("doctor_python"), ".")
        raise TfrigError("python-unusable", f"This host has no program {python}.", fix)
    variables = dict(os.environ)
    entries = variables.pop("PYTHONPATH", "")
    if entries:  # The checks run in another directory. An inventory must start whatever lies on that path.
        absolute = os.pathsep.join(os.path.abspath(entry) for entry in entries.split(os.pathsep))
        variables["TFRIG_PYTHONPATH" if task.suites == ("inventory",) else "PYTHONPATH"] = absolute
    return _run_with(os.path.abspath(program), variables, programs, task)


def _run_with(
    python: str,
    variables: dict[str, str],
    programs: dict[str, str],
    task: CheckTask,
    generation: str = "",
    carry_over: CarryOver | None = None,
) -> list[Check]:
    """Run each suite in a process of its own, which a broken GPU library may abort, and return all results.

    `programs` maps file names to the source of the checks.
    """
    with tempfile.TemporaryDirectory(prefix="tfrig-verify-") as name:
        directory = Path(name)
        for file, source in programs.items():
            (directory / file).write_text(source, encoding="utf-8")
        carried = list(carry_over.carried) if carry_over else []
        task_data = {**task.to_data(), "generation": generation, "carried": carried}
        (directory / "task.json").write_text(json.dumps(task_data))

        def run(suite: str) -> list[Check]:
            command = [python, "-B", "runner.py", suite]
            if task.needs_kfd:
                command = kfd.as_gpu_user(command, task.gpu_user, directory)
            ending = _run_suite(command, variables, directory, suite, _time_limit(suite, task))
            return _results(directory, suite, ending, carry_over)

        return _run_all(task, run)


def _run_all(task: CheckTask, run: Callable[[str], list[Check]]) -> list[Check]:
    """Run the suites side by side, but for those that take turns on the GPUs, and then retry the failed imports."""
    taking_turns = suites_with(Gpus.IN_TURN) if task.gpu_count else []
    with ThreadPoolExecutor() as side_by_side, ThreadPoolExecutor(1) as in_turn:
        jobs = {}
        for suite in task.suites:
            if suite != RETRY_SUITE:
                pool = in_turn if suite in taking_turns else side_by_side
                jobs[suite] = pool.submit(run, suite)
        results = _joined({suite: job.result() for suite, job in jobs.items()})
    if RETRY_SUITE in task.suites and failed_imports(results):
        retried = {result.name: result for result in run(RETRY_SUITE)}
        results = [retried.get(result.name, result) for result in results]
    return results


def _joined(by_suite: dict[str, list[Check]]) -> list[Check]:
    """Return the results of all suites. If TensorFlow waits for a driver, the checks that need it count as skipped."""
    lacks_driver = any(check.name == "import" and check.not_checked for check in by_suite.get("tensorflow", ()))
    results = []
    for suite, checks in by_suite.items():
        for check in checks:
            if lacks_driver and suite in NEEDING_TENSORFLOW and not check.is_waived:
                results.append(Check(check.name, "skipped", f"{check.name}, which needs TensorFlow"))
            else:
                results.append(check)
    return results


def _time_limit(suite: str, task: CheckTask) -> float:
    if suite == "preflight":
        return PREFLIGHT_SECONDS + SECONDS_FOR_A_GPU * task.gpu_count
    return task.seconds


def failed_imports(checks: Iterable[Check]) -> list[str]:
    """Return the user's packages that did not import."""
    return [check.package for check in checks if check.status == "failed" and check.package]


def gpus_to_blame(failed: list[str]) -> list[str]:
    """Return a description of each busy GPU, if other jobs there would explain why all of these checks failed."""
    program = find_nvidia_smi()
    if program and failed and all(map(uses_gpu, failed)):
        return nvidia_smi.busy_gpus(program)
    return []


def _run_suite(command: list[str], variables: dict[str, str], directory: Path, suite: str, seconds: float) -> Ending:
    """Run one suite with its output in a log, and return how its process ended."""
    with (directory / f"{suite}.log").open("wb") as output:
        process = subprocess.Popen(
            command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            return Ending(ending_of(process.wait(seconds)))
        except subprocess.TimeoutExpired:
            process.kill()
            return Ending(f"did not finish in {seconds:.0f} s", TIMEOUT)


def _results(directory: Path, suite: str, ending: Ending, carry_over: CarryOver | None) -> list[Check]:
    """Return the results in a suite's journal. If its process ended badly, the check that was running has failed."""
    journal = directory / f"{suite}.jsonl"
    lines = journal.read_text().splitlines() if journal.exists() else []
    entries = [json.loads(line) for line in lines]
    results = {entry["name"]: Check.from_data(entry) for entry in entries}
    if carry_over:
        results.update({name: check for name, check in carry_over.carried.items() if name in results})
        carry_over.modules.update({entry["name"]: entry["modules"] for entry in entries if "modules" in entry})
    unfinished = next((name for name, result in results.items() if result.status == "running"), None)
    if ending.description or unfinished or not results:
        output = NOISE.sub("", (directory / f"{suite}.log").read_text(errors="replace"))
        name = unfinished or suite
        detail = f"Python {ending.description or 'stopped early'}: {last_lines(output, 3)}"
        results[name] = Check(name, "failed", detail, fault=ending.fault)
    return list(results.values())


def ending_of(status: int) -> str:
    """Return how a process with this exit status ended, as in `was killed by SIGILL`. Success gives an empty text."""
    if status < 0:
        return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}" if status != os.EX_OK else ""
