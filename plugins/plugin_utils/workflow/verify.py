"""Which checks a generation must pass on a host, and what their failure means."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...module_utils.common.checks import WAIVED, Check, CheckTask
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import Lock
from ...module_utils.generation.generation import VerifiedOn
from ...module_utils.ops.generation import RunChecks
from ..base.collection import role_programs
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..explain.companions import companion_fix
from ..explain.preflight import preflight_problem
from ..resolver.host_constraints import device_count, usable_gpus, visible_gpus
from .preflight import ptx_for
from .results import Assembled, Failed, Machine, Stage, Verified
from .session import Session

#: Checks that get a process of their own, since they can abort it, hang it or need its output.
SUITES = ("libraries", "nccl", "nvcc", "mkl_dnn", "mpi", "jupyter", "rocm", "compiler", "horovod")
#: Package -> module, for those that load GPU libraries of their own into the same process.
FRAMEWORKS = {"torch": "torch", "jaxlib": "jax"}
CPU_FAULT = re.compile(r"SIGILL|compiled to use \w+ instructions")
NOT_FOUND = re.compile(r"(lib[\w+-]+)\.so\.(\d+): cannot open shared object")
NO_HEADER = re.compile(r"' file not found|miopenStatusUnknownError")
SECONDS = 900
#: For a GPU whose driver must first compile all of TensorFlow's PTX.
SECONDS_THROUGH_PTX = 7200


def verified_on(lock: Lock, hardware: Hardware, waived: tuple[str, ...] = ()) -> VerifiedOn:
    gpus = visible_gpus(lock.stack, lock.needs, hardware)
    driver = hardware.nvidia_driver if gpus and lock.needs.nvidia_driver else None
    on = VerifiedOn(gpus=[gpu.arch for gpu in gpus], driver=driver)
    if lock.stack.accelerator == "cuda" and hardware.driver_path:
        on["driver_path"] = hardware.driver_path
    if waived:
        on["waived"] = list(waived)
    return on


def task_for(session: Session, lock: Lock, hardware: Hardware) -> CheckTask:
    gpus = visible_gpus(lock.stack, lock.needs, hardware)
    frameworks = tuple(module for package, module in FRAMEWORKS.items() if package in lock.packages)
    companions = set(session.catalog.companions.names).intersection(lock.runtime.checks)
    packages = tuple(sorted(_named_packages(lock) - FRAMEWORKS.keys() - set(lock.runtime.checks)))
    suites = ["preflight"] if gpus and lock.stack.accelerator == "cuda" else []
    suites += ["tensorflow", *(check for check in lock.runtime.checks if check in SUITES)]
    suites += ["frameworks"] * bool(frameworks) + ["companions"] * bool(companions)
    if packages:
        suites += ["packages", "packages_with_gpus"] if hardware.gpus or hardware.nvidia_driver else ["packages"]
    return CheckTask(
        suites=tuple(suites),
        packages=packages,
        seconds=SECONDS_THROUGH_PTX if "CUDA_CACHE_MAXSIZE" in lock.runtime.variables else SECONDS,
        checks=(*lock.runtime.checks, *(["gpus"] if lock.stack.accelerator != "cpu" else [])),
        stack=lock.stack,
        libraries=tuple(lock.runtime.libraries),
        lacks=tuple(lock.needs.lacks),
        frameworks=frameworks,
        gpu_count=device_count(gpus),
        capabilities=tuple(sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch})),
        needs_kfd=bool(lock.needs.gfx and gpus),
        gpu_user=next(iter(session.settings.gpu_users), None),
        ptx=ptx_for(lock, hardware, session.catalog) if "preflight" in suites else {},
    )


def _named_packages(lock: Lock) -> set[str]:
    """Return those of the user's packages that are no part of the stack, which has its own checks."""
    ours = {file.name for file in lock.files if file.component not in ("tf_wheel", "build_tool", "cmake")}
    return lock.named_packages - ours - {lock.stack.package, "pip"}


def check_warnings(checks: tuple[Check, ...]) -> tuple[Problem, ...]:
    """Return the warnings of a generation that is live with these results."""
    broken = tuple(
        Problem(
            "package-broken",
            f"{check.name.removeprefix('import-')} still does not import: {check.detail.rstrip('.')}.",
            _import_fix([check]),
        )
        for check in checks
        if check.status == "failed"
    )
    return (*broken, *waiver_warnings(checks))


def _import_fix(failed: list[Check]) -> str:
    return (
        "Add what the error names as missing, or ask for another version. For an old project, tfrig_as_of gives those "
        f"of its time. If your code does not import it, set tfrig_skip_checks: [{', '.join(x.name for x in failed)}]."
    )


def waiver_warnings(checks: Iterable[Check]) -> tuple[Problem, ...]:
    names = ", ".join(check.name for check in checks if check.detail == WAIVED)
    message = f"These checks were waived, so nothing shows that what they cover works: {names}."
    return (Problem("checks-waived", message, "Take them out of tfrig_skip_checks to run them."),) if names else ()


def verify(session: Session, machine: Machine, env: Assembled) -> Verified | Failed:
    session.remote.say(f"verifying generation {env.generation} of {env.name}")
    lock, is_new, waived = env.locked.lock, session.goal == "install", session.settings.skip_checks
    task = replace(task_for(session, lock, machine.hardware), waived=waived)
    programs, on = role_programs("verify/files/*.py"), verified_on(lock, machine.hardware, waived)
    reply = session.remote.call(RunChecks(env.name, env.generation, programs, task, on, is_new, not env.damage))
    problems, kept = [env.damage] if env.damage else [], "Nothing was switched. " if is_new else ""
    failed = [check for check in reply.checks if check.status == "failed" and check.name not in reply.inherited]
    told = " ".join(f"The check {check.name} failed: {check.detail.rstrip('.')}." for check in failed)
    if reply.busy:
        message = f"The checks on the GPU could not run, since it is busy: {'; '.join(reply.busy)}. {told}"
        problems.append(Problem("gpu-busy", message, f"{kept}Run again when those jobs leave room."))
    elif failed:
        fix = env.damage.fix if env.damage else kept + _fix(lock, failed, machine.hardware, session.catalog)
        problems.append(Problem("verification-failed", told, fix))
    if problems:
        return Failed(env, "failed", tuple(problems), reply.checks, warnings=waiver_warnings(reply.checks))
    return Verified(env, reply.checks, warnings=check_warnings(reply.checks))


def refuse_unverified(_machine: Machine, env: Assembled) -> Stage:
    message = f"Generation {env.generation} of {env.name} has not been verified, so nothing was switched."
    raise TfrigError("not-verified", message, "Run again without skipping the tag verify.")


def _fix(lock: Lock, failed: list[Check], hardware: Hardware, catalog: Catalog) -> str:
    if failed[0].name == "preflight":
        return preflight_problem(failed[0].detail, hardware).fix
    said = " ".join(check.detail for check in failed) if lock.stack.accelerator == "rocm" else ""
    if missing := sorted({f"{name}.so.{number}" for name, number in NOT_FOUND.findall(said)}):
        return f"ROCm links {', '.join(missing)}, which it leaves to the host. `apt-file search` names the package."
    if NO_HEADER.search(said):
        return "MIOpen compiles kernels with the host's C++ headers. Run on the host: sudo apt-get install g++"
    if all(check.name.startswith("gpu") for check in failed):
        tool = "`dmesg`" if lock.needs.gfx else "nvidia-smi"
        return f"Check with {tool} that this user can use the GPU and that it is free, then run again."
    if any(CPU_FAULT.search(check.detail) for check in failed):
        return "This wheel uses instructions that the CPU lacks. Take another, or set tfrig_wheel: build."
    imports = [check for check in failed if check.name.startswith("import-")]
    if all(check in imports or check.name in catalog.companions.names for check in failed):
        fixes = [companion_fix(check.name, lock, catalog) for check in failed if check not in imports]
        return " ".join([*fixes, _import_fix(imports)] if imports else fixes)
    if _named_packages(lock):
        return (
            "Try without tfrig_packages and tfrig_requirements, to see whether one of your packages is the cause. "
            "For an old project, tfrig_as_of gives those of its time."
        )
    return "Try tfrig_update: true or another tfrig_tensorflow, and please report this message."
