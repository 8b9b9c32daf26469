"""Which checks a generation must pass on a host, and what their failure means."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...module_utils.common.checks import Check, CheckTask
from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import CONDA_PACKAGES, Lock, Runtime
from ...module_utils.common.suites import CODE, FRAMEWORKS, MODELS, Advice, When, advice_for, suites_to_run
from ...module_utils.common.text import PerAdapter, Set, Setting, Text, join, text
from ...module_utils.generation.generation import VerifiedOn
from ...module_utils.ops.generation import RunChecks
from ..base.collection import role_programs
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..explain.companions import companion_fix
from ..explain.gpu_releases import known_to_run
from ..explain.preflight import preflight_problem
from ..explain.user_files import code_fix, command_fix, known_error_fix, model_fix, no_whole_file
from ..resolver.host_constraints import device_count, usable_gpus, visible_gpus
from .check_files import commands_on_host
from .host_result import Machine
from .preflight import ptx_for
from .results import Assembled, Failed, Locked, Verified
from .session import Session
from .user_files import UserFiles, models_on_host, read_user_files

#: These match what TensorFlow, the dynamic loader and MIOpen print.
CPU_FAULT = re.compile(r"SIGILL|compiled to use \w+ instructions")
NOT_FOUND = re.compile(r"(lib[\w+-]+)\.so\.(\d+): cannot open shared object")
NO_HEADER = re.compile(r"' file not found|miopenStatusUnknownError")
#: The time limit of a suite.
SECONDS = 900
#: The time limit for a GPU whose driver must first compile all of TensorFlow's PTX.
SECONDS_THROUGH_PTX = 7200
FOR_AN_OLD_PROJECT = text("For an old project, ", Setting("as_of"), " gives those of its time.")


def verify(session: Session, machine: Machine, env: Assembled) -> Verified | Failed:
    """Run a generation's checks. An install records a pass in the generation, and discards a new one that fails."""
    session.remote.say(f"verifying generation {env.generation} of {env.name}")
    files = read_user_files(session, env.name)
    reply = session.remote.call(_operation(session, machine, env, files))
    problems = [env.damage] if env.damage else []
    consequence = "Nothing was switched. " if session.goal.installs else ""
    failed = [check for check in reply.checks if check.status == "failed" and check.name not in reply.inherited]
    failures = "".join(map(_described, failed)).strip()
    if reply.busy:
        message = f"The checks on the GPU could not run, since it is busy: {'; '.join(reply.busy)}. {failures}"
        problems.append(Problem("gpu-busy", message, f"{consequence}Run again when those jobs leave room."))
    elif failed and env.damage:
        problems.append(Problem("verification-failed", failures, env.damage.fix))
    elif failed:
        fix = text(consequence, _fix(env.locked, failed, machine.hardware, session.catalog, files))
        problems.append(Problem("verification-failed", failures, fix))
    if problems:
        return Failed(env, "failed", tuple(problems), reply.checks, warnings=_waiver_warnings(reply.checks))
    return Verified(env, reply.checks, warnings=check_warnings(reply.checks, env.lock, session.catalog))


def _described(failed: Check) -> str:
    """Return the sentence for a failed check, and the space or the new line that follows it."""
    if "\n" in failed.detail:  # It ends with a command's own lines.
        return f"The check {failed.name} failed: {failed.detail}\n"
    return f"The check {failed.name} failed: {failed.detail.rstrip('.')}. "


def _operation(session: Session, machine: Machine, env: Assembled, files: UserFiles) -> RunChecks:
    """Return the operation that runs the checks of the lock, unless they are settled, and those of the user's files."""
    waived = session.settings.skip_checks
    task = task_for(session, env.lock, machine.hardware)
    suites = [] if env.settled else list(task.suites)
    settled = env.settled
    if files.code and files.code.uses_tensorflow:
        suites.append(CODE)
    elif files.code:
        settled += (Check(CODE, "skipped", "no file uses TensorFlow"),)
    if files.models:
        suites.append(MODELS)
    models = models_on_host(session, files.models)
    return RunChecks(
        environment=env.name,
        generation=env.generation,
        programs=role_programs("verify/files/*.py"),
        task=replace(task, suites=tuple(suites), waived=waived, code=files.code, models=models),
        on=verified_on(env.lock, machine.hardware, waived, files.digest),
        record=session.goal.installs,
        is_intact=not env.damage,
        settled=settled,
        commands=commands_on_host(session, files),
        model_tolerance=files.model_tolerance,
    )


def verified_on(lock: Lock, hardware: Hardware, waived: tuple[str, ...] = (), project: str = "") -> VerifiedOn:
    """Return the conditions of a verification. If they change, a generation must be verified again."""
    gpus = visible_gpus(lock.stack, lock.needs, hardware)
    driver = hardware.nvidia_driver if gpus and lock.needs.nvidia_driver else None
    conditions = VerifiedOn(gpus=[gpu.arch for gpu in gpus], driver=driver)
    if lock.stack.accelerator == "cuda" and hardware.driver_path:
        conditions["driver_path"] = hardware.driver_path
    if waived:
        conditions["waived"] = list(waived)
    if project:
        conditions["project"] = project
    return conditions


def task_for(session: Session, lock: Lock, hardware: Hardware) -> CheckTask:
    """Return the task that verifies a lock's generation on this hardware."""
    gpus = visible_gpus(lock.stack, lock.needs, hardware)
    frameworks = tuple(module for package, module in FRAMEWORKS.items() if package in lock.packages)
    packages = tuple(sorted(_named_packages(lock) - FRAMEWORKS.keys() - set(lock.runtime.checks)))
    conditions = {
        When.CUDA_GPU: bool(gpus) and lock.stack.accelerator == "cuda",
        When.FRAMEWORKS: bool(frameworks),
        When.COMPANIONS: any(name in lock.runtime.checks for name in session.catalog.companions.names),
        When.CONDA: bool(lock.runtime.conda_packages),
        When.PACKAGES: bool(packages),
        When.PACKAGES_AND_GPU: bool(packages and (hardware.gpus or hardware.nvidia_driver)),
    }
    checks = list(lock.runtime.checks)
    if lock.stack.accelerator != "cpu":
        checks.append("gpus")
    return CheckTask(
        suites=suites_to_run([when for when, is_met in conditions.items() if is_met], lock.runtime.checks),
        packages=packages,
        conda=_conda_checks(lock.runtime, session.catalog),
        seconds=SECONDS_THROUGH_PTX if "CUDA_CACHE_MAXSIZE" in lock.runtime.variables else SECONDS,
        checks=tuple(checks),
        stack=lock.stack,
        libraries=tuple(lock.runtime.libraries),
        lacks=tuple(lock.needs.lacks),
        frameworks=frameworks,
        gpu_count=device_count(gpus),
        capabilities=tuple(sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch})),
        needs_kfd=bool(lock.needs.gfx and gpus),
        gpu_user=next(iter(session.settings.gpu_users), None),
        ptx=ptx_for(lock, hardware, session.catalog) if conditions[When.CUDA_GPU] else {},
    )


def _conda_checks(runtime: Runtime, catalog: Catalog) -> dict[str, dict[str, Any]]:
    """Return what is to be checked of each conda package that was asked for."""
    return {
        name: {
            "libraries": [soname for soname, package in runtime.supplied.items() if package == name],
            "programs": name in runtime.programs,
            "use": catalog.native.uses.get(name, "") if name in runtime.programs else "",
        }
        for name in runtime.conda_packages
    }


def check_warnings(checks: tuple[Check, ...], lock: Lock, catalog: Catalog) -> tuple[Problem, ...]:
    """Return the warnings of a generation that is live with these results."""
    warnings = []
    for check in checks:
        if check.status == "failed":
            message = f"{check.package or check.name} still does not import: {check.detail.rstrip('.')}."
            warnings.append(Problem("package-broken", message, _import_fix([check])))
        elif check.leaves_no_whole_file:
            warnings.append(no_whole_file(check, lock, catalog))
    return (*warnings, *_waiver_warnings(checks))


def _named_packages(lock: Lock) -> set[str]:
    """Return those of the user's packages that are no part of the stack, which has its own checks."""
    of_the_stack = {
        file.name for file in lock.files if file.component not in ("tf_wheel", "build_tool", "cmake", CONDA_PACKAGES)
    }
    return lock.named_packages - of_the_stack - {lock.stack.package, "pip"} - _only_frozen(lock)


def _only_frozen(lock: Lock) -> set[str]:
    """Return the packages that TensorFlow itself needs, and that the user only pins, as a freeze or a lock file does.

    TensorFlow's own checks cover what it uses of them. It works although some do not import on their own: 2.12 declares
    jax without jaxlib, and has registered the file system that tensorflow-io-gcs-filesystem would.
    """
    pinned = {line.partition("==")[0] for line in lock.request.get("packages", ()) if "==" in line}
    return pinned & set(lock.dependencies.get(lock.stack.package, ()))


def _waiver_warnings(checks: Iterable[Check]) -> tuple[Problem, ...]:
    names = ", ".join(check.name for check in checks if check.is_waived)
    if not names:
        return ()
    message = f"These checks were waived, so nothing shows that what they cover works: {names}."
    return (Problem("checks-waived", message, text("Take them out of ", Setting("skip_checks"), " to run them.")),)


def _fix(env: Locked, failed: list[Check], hardware: Hardware, catalog: Catalog, files: UserFiles) -> Text:
    """Return what to do about these failed checks. The most certain cause comes first."""
    lock = env.lock
    advice = [advice_for(check.name) for check in failed]
    if advice[0] is Advice.COMMAND:  # They run only once all others have passed.
        return command_fix(failed, files.seconds)
    if advice[0] is Advice.DRIVER:
        return preflight_problem(failed[0], hardware).fix
    if rocm_fix := _rocm_fix(lock, failed):
        return rocm_fix
    if all(kind is Advice.GPU for kind in advice):
        return _gpu_fix(lock, hardware, catalog)
    if any(CPU_FAULT.search(check.detail) for check in failed):
        return text("This wheel uses instructions that the CPU lacks. Take another, or ", Set("wheel", "build"), ".")
    of_the_records = [words for words in advice if not isinstance(words, Advice)]
    if of_the_records:
        return join(" ", dict.fromkeys(of_the_records))
    names = {check.name for check in failed} - {CODE}
    if names and names <= set(FRAMEWORKS.values()):
        return _framework_fix([package for package, module in FRAMEWORKS.items() if module in names])
    of_packages = [check for check in failed if check.package or check.name in catalog.companions.names]
    of_the_project = [check for check in failed if check.name == CODE or check.name in files.models]
    if len(of_packages) + len(of_the_project) == len(failed):
        fixes = [_package_fixes(lock, of_packages, catalog)] if of_packages else []
        for check in of_the_project:
            model = files.models.get(check.name)
            fixes.append(model_fix(check, model, lock, env.previous) if model else code_fix(check, lock, catalog))
        return join(" ", fixes)
    return known_error_fix(failed, lock, catalog) or _general_fix(lock)


def _gpu_fix(lock: Lock, hardware: Hardware, catalog: Catalog) -> Text:
    """Return the fix for checks that have failed on the GPU alone."""
    tool = "`dmesg`" if lock.needs.gfx else "nvidia-smi"
    advice = f"Check with {tool} that this user can use the GPU and that it is free, then run again."
    others = "" if lock.needs.gfx else known_to_run(lock.stack.tensorflow, hardware, catalog)
    return text(advice, " ", others) if others else advice


def _framework_fix(packages: list[str]) -> Text:
    """Return the fix for PyTorch or JAX, where that fails in a process that has loaded TensorFlow."""
    return text(
        f"Ask for another version of {' and '.join(packages)}. If your code never loads it beside TensorFlow, ",
        Set("skip_checks", [FRAMEWORKS[package] for package in packages]),
        ", or leave it out: ",
        Set("exclude", packages),
        ".",
    )


def _rocm_fix(lock: Lock, failed: list[Check]) -> str | None:
    """Return the fix for checks that have failed because ROCm lacks a library or a header of the host's."""
    if lock.stack.accelerator != "rocm":
        return None
    output = " ".join(check.detail for check in failed)
    missing = sorted({f"{name}.so.{number}" for name, number in NOT_FOUND.findall(output)})
    if missing:
        return f"ROCm links {', '.join(missing)}, which it leaves to the host. `apt-file search` names the package."
    if NO_HEADER.search(output):
        return "MIOpen compiles kernels with the host's C++ headers. Run on the host: sudo apt-get install g++"
    return None


def _package_fixes(lock: Lock, failed: list[Check], catalog: Catalog) -> Text:
    """Return the fix of each companion that has failed, and one for all packages that do not import."""
    fixes: list[Text] = [companion_fix(check.name, lock, catalog) for check in failed if not check.package]
    imports = [check for check in failed if check.package]
    if imports:
        fixes.append(_import_fix(imports))
    return join(" ", fixes)


def _import_fix(failed: list[Check]) -> Text:
    lacks_a_library = any(NOT_FOUND.search(check.detail) for check in failed)
    library = text("Add the conda package that has that library to ", Setting("conda_packages"), ". ")
    return text(
        library if lacks_a_library else "Add what the error names as missing, or ask for another version. ",
        FOR_AN_OLD_PROJECT,
        " If your code does not import it, ",
        Set("skip_checks", [check.name for check in failed]),
        ", or leave it out: ",
        Set("exclude", [check.package for check in failed]),
        ".",
    )


def _general_fix(lock: Lock) -> Text:
    if _named_packages(lock):
        return text(
            "Try without ",
            Setting("packages"),
            " and ",
            Setting("requirements"),
            ", to see whether one of your packages is the cause. ",
            FOR_AN_OLD_PROJECT,
        )
    tensorflow = PerAdapter(Setting("tensorflow"), "TensorFlow")
    return text(Set("update", True), " or try another ", tensorflow, ", and please report this message.")
