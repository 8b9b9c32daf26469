"""Which checks a generation must pass on a host, and what their failure means."""

import re

from ...module_utils.common.checks import Check, CheckTask
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import Lock
from ...module_utils.generation.environment import VerifiedOn
from ...module_utils.ops.generation import RunChecks
from ..base.collection import role_programs
from ..config.hardware import Hardware
from ..resolver.host_constraints import gpus_of, usable_gpus
from .results import Assembled, Failed, Machine, Stage, Verified
from .session import Session

#: Checks that get a process of their own, since they can abort it, hang it or need its output.
SUITES = ("libraries", "nccl", "nvcc", "mkl_dnn", "mpi", "jupyter", "rocm")
#: Package -> module, for those that load GPU libraries of their own into the same process.
FRAMEWORKS = {"torch": "torch", "jaxlib": "jax"}
CPU_FAULT = re.compile(r"SIGILL|compiled to use \w+ instructions")
SECONDS = 900
#: For a GPU whose driver must first compile all of TensorFlow's PTX.
SECONDS_THROUGH_PTX = 7200


def verified_on(lock: Lock, hardware: Hardware) -> VerifiedOn:
    gpus = [gpu for gpu in gpus_of(lock.stack, lock.needs, hardware) if gpu.present]
    driver = hardware.nvidia_driver if gpus and lock.needs.nvidia_driver else None
    return VerifiedOn(gpus=[gpu.arch for gpu in gpus], driver=driver)


def task_for(lock: Lock, hardware: Hardware, gpu_users: tuple[str, ...] = ()) -> CheckTask:
    gpus = verified_on(lock, hardware)["gpus"]
    frameworks = tuple(module for package, module in FRAMEWORKS.items() if package in lock.packages)
    suites = ["tensorflow", *(check for check in lock.runtime.checks if check in SUITES)]
    return CheckTask(
        suites=(*suites, *(["frameworks"] if frameworks else [])),
        seconds=SECONDS_THROUGH_PTX if "CUDA_CACHE_MAXSIZE" in lock.runtime.variables else SECONDS,
        checks=(*lock.runtime.checks, *(["gpus"] if lock.stack.accelerator != "cpu" else [])),
        stack=lock.stack,
        libraries=tuple(lock.runtime.libraries),
        lacks=tuple(lock.needs.lacks),
        frameworks=frameworks,
        # A process sees one instance only where any GPU is partitioned.
        gpu_count=1 if gpus and any(gpu.mig for gpu in hardware.gpus) else len(gpus),
        capabilities=tuple(sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch})),
        needs_kfd=bool(lock.needs.gfx and gpus),
        gpu_user=next(iter(gpu_users), None),
    )


def verify(session: Session, machine: Machine, env: Assembled) -> Verified | Failed:
    session.remote.say(f"verifying generation {env.generation} of {env.name}")
    lock, is_new = env.locked.lock, session.goal == "install"
    task, on = task_for(lock, machine.hardware, session.settings.gpu_users), verified_on(lock, machine.hardware)
    programs = role_programs("verify/files/*.py")
    reply = session.remote.call(RunChecks(env.name, env.generation, programs, task, on, record=is_new))
    problems, kept = [env.damage] if env.damage else [], "Nothing was switched. " if is_new else ""
    if reply.busy:
        message = f"The checks on the GPU could not run, since it is busy: {'; '.join(reply.busy)}."
        problems.append(Problem("gpu-busy", message, f"{kept}Run again when those jobs leave room."))
    elif failed := [check for check in reply.checks if check.status == "failed"]:
        message = " ".join(f"The check {check.name} failed: {check.detail.rstrip('.')}." for check in failed)
        fix = env.damage.fix if env.damage else kept + _fix(lock, failed)
        problems.append(Problem("verification-failed", message, fix))
    return Failed(env, "failed", tuple(problems), reply.checks) if problems else Verified(env, reply.checks)


def refuse_unverified(_machine: Machine, env: Assembled) -> Stage:
    message = f"Generation {env.generation} of {env.name} has not been verified, so nothing was switched."
    raise TfrigError("not-verified", message, "Run again without skipping the tag verify.")


def _fix(lock: Lock, failed: list[Check]) -> str:
    if all(check.name.startswith("gpu") for check in failed):
        tool = "`dmesg`" if lock.needs.gfx else "nvidia-smi"
        return f"Check with {tool} that this user can use the GPU and that it is free, then run again."
    if any(CPU_FAULT.search(check.detail) for check in failed):
        return "This wheel uses instructions that the CPU lacks. Take another, or set tfrig_wheel: build."
    if "packages" in lock.request:
        return "Try without tfrig_packages, to see whether one of them is the cause."
    return "Try tfrig_update: true or another tfrig_tensorflow, and please report this message."
