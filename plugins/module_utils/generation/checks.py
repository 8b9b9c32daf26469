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
from typing import Iterable

from ..common.checks import Check, CheckTask
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..hardware import kfd, nvidia_smi, site
from ..hardware.probe import find_nvidia_smi
from .carry import CarryOver

#: TensorFlow says these when nothing is wrong.
NOISE = re.compile(
    r"^.*(Unable to register cu|TF-TRT|Could not load dynamic library 'libnvinfer|Cannot dlopen some TensorRT).*$",
    re.MULTILINE,
)
#: The checks that take memory on a GPU. No other job can be the cause of any other's failure.
USES_A_GPU = re.compile(
    r"gpu.*|preflight|tensorflow|session|fit|save-load|autograph|xla|loader|tensorrt|nvcc|rocm|frameworks|torch|jax|horovod"
)
#: It tries again, with the GPUs visible, the packages that did not import without them.
LAST_SUITE = "packages_with_gpus"
#: A GPU in exclusive mode takes one process at a time, so these take turns.
ON_THE_GPU = ("preflight", "tensorflow", "installation", "nccl", "nvcc", "rocm", "frameworks", "horovod")
#: A driver that is not kept loaded takes several seconds to start each GPU.
PREFLIGHT_SECONDS, SECONDS_FOR_A_GPU = 30, 10


def run_checks(
    generation: Path,
    programs: dict[str, str],
    task: CheckTask,
    driver_path: str = "",
    carry_over: CarryOver | None = None,
) -> list[Check]:
    """`driver_path` is for a generation whose launcher has not been told of it."""
    variables = {**site.variables(), **({"LD_LIBRARY_PATH": driver_path} if driver_path else {})}
    return run_with(str(generation / "bin/python"), variables, programs, task, str(generation), carry_over)


def run_preflight(programs: dict[str, str], task: CheckTask) -> list[Check]:
    """The host's own Python may need its environment in order to start."""
    path = ":".join(filter(None, (site.driver_path(), os.environ.get("LD_LIBRARY_PATH"))))
    return run_with(sys.executable, {**os.environ, "LD_LIBRARY_PATH": path}, programs, task)


def run_checks_in(python: str, programs: dict[str, str], task: CheckTask) -> list[Check]:
    """Any Python, or the directory of a venv, with this user's own environment."""
    path = os.path.expanduser(python)
    program = shutil.which(os.path.join(path, "bin/python") if os.path.isdir(path) else path)
    if program is None:
        raise TfrigError("python-unusable", f"This host has no program {python}.", "Correct tfrig_doctor_python.")
    return run_with(os.path.abspath(program), dict(os.environ), programs, task)


def run_with(
    python: str,
    variables: dict[str, str],
    programs: dict[str, str],
    task: CheckTask,
    generation: str = "",
    carry_over: CarryOver | None = None,
) -> list[Check]:
    """`programs` maps file names to the source of the checks. A broken GPU library may abort a suite's process."""
    with tempfile.TemporaryDirectory(prefix="tfrig-verify-") as name:
        directory = Path(name)
        for file, source in programs.items():
            (directory / file).write_text(source, encoding="utf-8")
        words = {"carried": list(carry_over.carried if carry_over else ())}
        (directory / "task.json").write_text(json.dumps({**task.to_data(), "generation": generation, **words}))

        def run(suite: str) -> list[Check]:
            command = [python, "-B", "runner.py", suite]
            command = kfd.as_gpu_user(command, task.gpu_user, directory) if task.needs_kfd else command
            seconds = PREFLIGHT_SECONDS + SECONDS_FOR_A_GPU * task.gpu_count if suite == "preflight" else task.seconds
            return _results(directory, suite, _run_suite(command, variables, directory, suite, seconds), carry_over)

        with ThreadPoolExecutor() as pool, ThreadPoolExecutor(1) as in_turn:
            suites = [suite for suite in task.suites if suite != LAST_SUITE]
            jobs = [(in_turn if task.gpu_count and x in ON_THE_GPU else pool).submit(run, x) for x in suites]
            results = [result for job in jobs for result in job.result()]
        if LAST_SUITE in task.suites and failed_imports(results):
            again = {result.name: result for result in run(LAST_SUITE)}
            results = [again.get(result.name, result) for result in results]
        return results


def failed_imports(checks: Iterable[Check]) -> list[str]:
    """Return the user's packages that did not import."""
    return [x.name[len("import-") :] for x in checks if x.status == "failed" and x.name.startswith("import-")]


def gpus_to_blame(failed: list[str]) -> list[str]:
    """The GPUs whose other jobs would explain why these checks failed."""
    program = find_nvidia_smi()
    return nvidia_smi.busy_gpus(program) if program and failed and all(map(USES_A_GPU.fullmatch, failed)) else []


def _run_suite(command: list[str], variables: dict[str, str], directory: Path, suite: str, seconds: float) -> str:
    """How it has ended, unless that was well."""
    with (directory / f"{suite}.log").open("wb") as output:
        process = subprocess.Popen(
            command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            return ending_of(process.wait(seconds))
        except subprocess.TimeoutExpired:
            process.kill()
            return f"did not finish in {seconds:.0f} s"


def _results(directory: Path, suite: str, ending: str, carry_over: CarryOver | None) -> list[Check]:
    journal, log = directory / f"{suite}.jsonl", directory / f"{suite}.log"
    lines = [json.loads(line) for line in journal.read_text().splitlines()] if journal.exists() else []
    results = {x["name"]: Check.from_data(x) for x in lines}
    if carry_over:
        results.update({name: check for name, check in carry_over.carried.items() if name in results})
        carry_over.modules.update({x["name"]: x["modules"] for x in lines if "modules" in x})
    unfinished = next((name for name, result in results.items() if result.status == "running"), None)
    if ending or unfinished or not results:
        detail = f"Python {ending or 'stopped early'}: {last_lines(NOISE.sub('', log.read_text(errors='replace')), 3)}"
        results[unfinished or suite] = Check(unfinished or suite, "failed", detail)
    return list(results.values())


def ending_of(status: int) -> str:
    if status < 0:
        return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}" if status != os.EX_OK else ""
