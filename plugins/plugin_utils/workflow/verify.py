"""Which checks a generation must pass on a host, and what their failure means."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils.common.errors import Problem, known
from ..base.collection import COLLECTION
from ..config.hardware import Hardware
from ..lockfile.text import Lock
from ..resolver.host_constraints import gpus_of, usable_gpus
from .results import Env, Remote, Run

PROGRAMS = COLLECTION / "roles/verify/files"
#: Checks that get a process of their own, since they can abort it, hang it or need its output.
SUITES = ("libraries", "nccl", "nvcc", "mkl_dnn", "mpi", "jupyter", "rocm")
#: Package -> module, for those that load GPU libraries of their own into the same process.
FRAMEWORKS = {"torch": "torch", "jaxlib": "jax"}
CPU_FAULT = re.compile(r"SIGILL|compiled to use \w+ instructions")
SECONDS = 900
#: For a GPU whose driver must first compile all of TensorFlow's PTX.
SECONDS_THROUGH_PTX = 7200


def hardware_to_verify(lock: Lock, hardware: Hardware) -> dict[str, Any]:
    """What a verification vouches for. When it changes, the live generation is verified again."""
    gpus = [gpu for gpu in gpus_of(lock.stack, lock.needs, hardware) if gpu.present]
    driver = hardware.nvidia_driver if gpus and lock.needs.nvidia_driver else None
    return {"gpus": [gpu.arch for gpu in gpus], "driver": driver}


def task_for(lock: Lock, hardware: Hardware, gpu_users: tuple[str, ...] = ()) -> dict[str, Any]:
    """The instructions for roles/verify/files/runner.py."""
    on = hardware_to_verify(lock, hardware)
    frameworks = [module for package, module in FRAMEWORKS.items() if package in lock.packages]
    suites = ["tensorflow", *(check for check in lock.runtime.checks if check in SUITES)]
    return {
        "suites": [*suites, *(["frameworks"] if frameworks else [])],
        "frameworks": frameworks,
        "checks": [*lock.runtime.checks, *(["gpus"] if lock.stack.accelerator != "cpu" else [])],
        "stack": lock.to_data()["stack"],
        "libraries": lock.runtime.libraries,
        "lacks": lock.needs.lacks,
        "hardware": on,
        **({"gpu_user": next(iter(gpu_users), None)} if lock.needs.gfx and on["gpus"] else {}),
        # A process sees one instance only where any GPU is partitioned.
        "gpu_count": 1 if on["gpus"] and any(gpu.mig for gpu in hardware.gpus) else len(on["gpus"]),
        "capabilities": sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch}),
        "seconds": SECONDS_THROUGH_PTX if "CUDA_CACHE_MAXSIZE" in lock.runtime.variables else SECONDS,
    }


def verify(run: Run, env: Env, remote: Remote, gpu_users: tuple[str, ...] = ()) -> None:
    remote.say(f"verifying generation {env.generation} of {env.name}")
    answer = remote.call(
        "verify",
        run.root,
        environment=env.name,
        generation=env.generation,
        programs={path.name: path.read_text(encoding="utf-8") for path in PROGRAMS.glob("*.py")},
        task=task_for(env.locked, known(run.hardware), gpu_users),
        record=run.goal == "install",
    )
    env.checks, env.verified_now = answer["checks"], True
    if answer["busy"]:
        message = f"The checks on the GPU could not run, since it is busy: {'; '.join(answer['busy'])}."
        kept = "Nothing was switched. " if run.goal == "install" else ""
        env.problems.append(Problem("gpu-busy", message, f"{kept}Run again when those jobs leave room."))
    elif failed := [check for check in env.checks if check["status"] == "failed"]:
        message = " ".join(f"The check {check['name']} failed: {check['detail'].rstrip('.')}." for check in failed)
        env.problems.append(Problem("verification-failed", message, _fix(run, env, failed)))
    if env.problems:
        env.status = "failed"
    elif run.goal == "verify":
        env.status = "ok"


def _fix(run: Run, env: Env, failed: list[dict[str, Any]]) -> str:
    if env.problems:
        return env.problems[0].fix
    kept = "Nothing was switched. " if run.goal == "install" else ""
    if all(check["name"].startswith("gpu") for check in failed):
        tool = "`dmesg`" if env.locked.needs.gfx else "nvidia-smi"
        return f"{kept}Check with {tool} that this user can use the GPU and that it is free, then run again."
    if any(CPU_FAULT.search(check["detail"]) for check in failed):
        return f"{kept}This wheel uses instructions that the CPU lacks. Take another, or set tfrig_wheel: build."
    if "packages" in env.locked.request:
        return f"{kept}Try without tfrig_packages, to see whether one of them is the cause."
    return f"{kept}Try tfrig_update: true or another tfrig_tensorflow, and please report this message."
