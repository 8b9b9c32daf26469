"""Asks the NVIDIA driver for its version and its GPUs."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass, replace

from ..common.formatting import last_lines
from ..common.hardware import ProbedGpu
from . import site

TIMEOUT_SECONDS = 30
#: One unknown field fails the whole query, and older tools know neither of the last two.
QUERIES = (
    ("pci.device_id", "driver_version", "name", "mig.mode.current", "compute_cap"),
    ("pci.device_id", "driver_version", "name", "mig.mode.current"),
    ("pci.device_id", "driver_version", "name"),
)
#: What the checks need of a GPU: a context, cuDNN's kernels and a little room.
REQUIRED_MIB = 2048
#: A desktop takes less memory than this, so more means that a job is there.
JOB_MIB = 200


@dataclass(frozen=True)
class Answer:
    """The GPUs and the driver's version, as nvidia-smi reports them."""

    gpus: tuple[ProbedGpu, ...] = ()
    driver: str | None = None
    #: What the tool said in place of GPUs.
    trouble: str | None = None


def ask(program: str) -> Answer:
    """Ask nvidia-smi for the GPUs, with as many fields as this version of it knows."""
    output = ""
    for fields in QUERIES:
        try:
            output = _run([program, "--query-gpu=" + ",".join(fields), "--format=csv,noheader"])
        except subprocess.TimeoutExpired:
            return Answer(trouble=f"nvidia-smi gave no answer in {TIMEOUT_SECONDS} s")
        except OSError as error:
            return Answer(trouble=f"nvidia-smi does not start: {error.strerror}")
        if "not a valid field" not in output:
            return _for_this_job(parse(output, fields), program)
    return Answer(trouble=last_lines(output))


def _for_this_job(answer: Answer, program: str) -> Answer:
    """Count the MIG slices, and mark the GPUs that CUDA_VISIBLE_DEVICES hides."""
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    needs_uuids = any(gpu["mig"] for gpu in answer.gpus) or re.search(r"(?i)gpu-|mig-", setting or "")
    listed = _uuids(program) if answer.gpus and needs_uuids else []
    uuids = listed if len(listed) == len(answer.gpus) else [[] for __ in answer.gpus]
    visible = site.selected(setting, uuids)
    gpus = [gpu.copy() for gpu in answer.gpus]
    for position, gpu in enumerate(gpus):
        if gpu["mig"] and uuids[position]:
            gpu["slices"] = len(uuids[position]) - 1
        if position not in visible:
            gpu["visible"] = False
    return replace(answer, gpus=tuple(gpus))


def _uuids(program: str) -> list[list[str]]:
    """Return for each GPU its own UUID, and then those of its MIG slices."""
    try:
        blocks = re.split(r"(?m)^GPU \d+:", _run([program, "-L"]))[1:]
    except (subprocess.TimeoutExpired, OSError):
        return []
    return [re.findall(r"\(UUID: ([^)]+)\)", block) for block in blocks]


def busy_gpus(program: str) -> list[str]:
    """Return a phrase for each of this job's GPUs on which other jobs leave no room."""
    hidden = [position for position, gpu in enumerate(ask(program).gpus) if not gpu.get("visible", True)]
    fields = "index,compute_mode,memory.used,memory.free"
    try:
        output = _run([program, f"--query-gpu={fields}", "--format=csv,noheader,nounits"])
    except (subprocess.TimeoutExpired, OSError):
        return []
    busy = []
    for index, mode, used, free in re.findall(r"^(\d+), ([\w ]+), (\d+), (\d+)\s*$", output, re.MULTILINE):
        if int(index) in hidden:
            continue
        if int(used) > JOB_MIB and mode.startswith("Exclusive"):
            busy.append(f"GPU {index} is held by another job, in exclusive mode")
        elif int(used) > max(JOB_MIB, int(free)) and int(free) < REQUIRED_MIB:
            busy.append(f"GPU {index} has {used} MiB in use and {free} MiB free")
    return busy


def _run(command: list[str]) -> str:
    """Return the output of nvidia-smi. Its exit status is ignored, since good rows can come with a bad one."""
    path = ":".join(filter(None, (os.environ.get("LD_LIBRARY_PATH"), site.driver_path())))
    process = subprocess.Popen(
        command,
        env={**os.environ, "LD_LIBRARY_PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    try:
        return process.communicate(timeout=TIMEOUT_SECONDS)[0]
    except subprocess.TimeoutExpired:
        process.kill()  # No wait follows: a process that is stuck in the driver never dies.
        raise


def parse(output: str, fields: tuple[str, ...]) -> Answer:
    """Return the GPUs in the output of a query for these fields. A line that is no whole row is ignored."""
    gpus: list[ProbedGpu] = []
    driver = None
    for line in output.splitlines():
        row = {field: value for field, value in zip(fields, line.strip().split(", ")) if not value.startswith("[")}
        if line.count(", ") != len(fields) - 1 or not re.fullmatch(r"\d+(\.\d+)+", row.get("driver_version", "")):
            continue
        driver = row["driver_version"]
        gpus.append(
            {
                "vendor": "nvidia",
                "arch": row.get("compute_cap"),
                "pci_id": row.get("pci.device_id", "")[2:6].lower() or None,
                "name": row.get("name"),
                "mig": row.get("mig.mode.current") == "Enabled",
            }
        )
    if not gpus:
        return Answer(trouble=last_lines(output) or "nvidia-smi printed nothing")
    return Answer(tuple(gpus), driver)
