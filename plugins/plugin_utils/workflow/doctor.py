"""Gathers the evidence on a host for the package `doctor`, and says how tfrig would provide a stack that works."""

import os
import re
from dataclasses import replace
from typing import cast

from ...module_utils.common.checks import Check, CheckTask, Ran
from ...module_utils.common.code import THEN, CodeNeeds
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import Stack
from ...module_utils.common.suites import CODE
from ...module_utils.common.text import Command, PerAdapter, Setting, Text, text
from ...module_utils.generation.code_check import unresolved_in
from ...module_utils.ops.driver import ReadNvidiaFacts
from ...module_utils.ops.generation import RunDoctorChecks, RunDoctorCommand
from ...module_utils.ops.status import Probe, Status
from ..base.collection import role_programs
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.records.model import PREFIX
from ..config.request import Request
from ..doctor.command import command_findings, unexplained
from ..doctor.diagnose import diagnose
from ..doctor.evidence import Evidence, InstalledTensorFlow, Inventory, LoadedLibrary, identify
from ..driver import nvidia_plan
from ..driver.nvidia_plan import with_best_driver
from ..explain import render
from ..resolver.host_constraints import device_count, usable_gpus
from ..resolver.model import NOTHING_DISCOVERED, Plan, Refusal
from ..resolver.resolve import resolve
from .host_result import HostResult, Machine
from .preflight import wheel_ptx
from .probe import probe_host
from .results import Failed, Named, Stage
from .session import Session

WORKLOADS = ("session", "fit", "save-load")
#: These results only gather evidence, and no report has them.
ONLY_EVIDENCE = ("loaded", "optional")
#: Another stack would have these problems too.
NOT_OF_THE_STACK = ("module-shadowed", "pythonpath-foreign", "packages-crash")
PROGRAMS = ("verify/files/*.py", "doctor/files/*.py")


class Examined(Stage):
    """A TensorFlow that the doctor has run, whoever installed it."""

    stack: Stack
    checks: tuple[Check, ...]
    python: str
    libraries: dict[str, LoadedLibrary]
    #: For one that has problems, the variables with which an install gives a working stack.
    remedy: dict[str, str] | None = None
    #: The remedy in words, or why there is none.
    advice: Text = ""
    status = "ok"


def examine_host(session: Session) -> HostResult[Examined]:
    """Run the TensorFlow of one Python, and find the causes of what fails."""
    probed, status = probe_host(session, Probe())
    probed = replace(probed, envs=(Named(None, "default"),))
    if probed.machine and probed.machine.hardware.system in ("macos", "windows"):
        probed = probed.stopped(_refusal(Request(), probed.machine.hardware, session.catalog))

    def step(session: Session, machine: Machine, env: Named) -> Examined | Failed:
        return _examine(session, _python_to_examine(session, status), machine.hardware, env)

    host = probed.advance(session, step)
    examined = host.envs[0].find(Examined)
    return replace(host, notes=(examined.advice,)) if examined and examined.advice else host


def _python_to_examine(session: Session, status: Status) -> str:
    """Return the Python that the settings name, else the command's, else tfrig's, else the host's own."""
    if session.settings.doctor_python:
        return session.settings.doctor_python
    program = next(iter(session.settings.doctor_command), "")
    if re.search(r"(^|/)python[\d.]*$", program):
        return program
    name = next(iter(session.settings.only or session.settings.venvs), "default")
    name = status.names.get(name, name)
    return f"{status.root}/envs/{name}/bin/python" if name in status.installed else "python3"


def installed_in(session: Session, python: str, hardware: Hardware) -> InstalledTensorFlow:
    """Return what a Python has installed, without importing any of it."""
    task = CheckTask(("inventory",), session.settings.doctor_timeout, directory=_working_directory(session))
    inventory = session.remote.call(RunDoctorChecks(python, role_programs(*PROGRAMS), task))[0]
    if inventory.status != "passed":
        give = PerAdapter(text("Set ", Setting("doctor_python"), " to"), "Name")
        fix = text(give, " a Python that starts, 3.6 or later.")
        raise TfrigError("python-unusable", f"{python} cannot be examined. {inventory.detail}", fix)
    return identify(cast(Inventory, inventory.answer), hardware, session.catalog)


def _examine(session: Session, python: str, hardware: Hardware, env: Named) -> Examined | Failed:
    catalog = session.catalog
    programs = role_programs(*PROGRAMS)
    installed = installed_in(session, python, hardware)
    session.remote.say(f"running {installed.package} {installed.version} in {installed.inventory['executable']}")
    results = session.remote.call(RunDoctorChecks(python, programs, _task_for(session, installed, hardware)))
    lacks_driver = nvidia_plan.is_managed(hardware, "auto") and not hardware.nvidia_driver
    facts = session.remote.call(ReadNvidiaFacts()) if lacks_driver else None
    evidence = Evidence(installed, {check.name: check for check in results}, hardware, facts)
    if evidence.answer("import"):
        evidence = replace(evidence, crashes=_crashes(session, installed))
    problems, warnings = diagnose(evidence, catalog)
    remedy_helps = any(problem.code not in NOT_OF_THE_STACK for problem in problems)
    changes = []
    if ran := _run_the_command(session, installed):
        if ran.ending:
            problems = [*problems, *command_findings(ran, installed, catalog)] or [unexplained(ran)]
        else:
            changes.append("The command has succeeded.")
    examined = Examined(
        env,
        stack=Stack(installed.version, installed.package, installed.inventory["python"], evidence.accelerator, {}),
        checks=tuple(
            replace(check, detail="") if check.status == "passed" else check
            for check in results
            if check.name not in ONLY_EVIDENCE
        ),
        python=installed.inventory["executable"],
        libraries=evidence.libraries,
        warnings=tuple(warnings),
        changes=tuple(changes),
    )
    if remedy_helps:
        examined = _with_remedy(examined, installed, hardware, catalog)
    return Failed(examined, "failed", tuple(problems)) if problems else examined


def _working_directory(session: Session) -> str:
    """Return where the user works. Only the command knows that."""
    return "" if session.has_inventory else os.getcwd()


def _run_the_command(session: Session, installed: InstalledTensorFlow) -> Ran | None:
    settings = session.settings
    if not settings.doctor_command or session.dry:
        return None
    session.remote.say("running the command")
    python = installed.inventory["executable"]
    operation = RunDoctorCommand(settings.doctor_command, _working_directory(session), python, settings.doctor_timeout)
    return session.remote.call(operation)


def _crashes(session: Session, installed: InstalledTensorFlow) -> dict[str, str]:
    """Return how each order of TensorFlow and another large package ends the process, if it does."""
    others = [
        name for name in session.catalog.code.native if name in installed.inventory["modules"] and name != "tensorflow"
    ]

    def failures(names: list[str]) -> dict[str, str]:
        task = CheckTask((CODE,), session.settings.doctor_timeout, code=CodeNeeds(tuple(names)))
        results = session.remote.call(
            RunDoctorChecks(installed.inventory["executable"], role_programs(*PROGRAMS), task)
        )
        return {name: failure["error"] for name, failure in (unresolved_in(results) or {}).items() if THEN in name}

    if not (others and failures([THEN.join(["tensorflow", *others]), THEN.join([*others, "tensorflow"])])):
        return {}
    pairs = [THEN.join(pair) for other in others for pair in (("tensorflow", other), (other, "tensorflow"))]
    return failures([*pairs, *others])


def _task_for(session: Session, installed: InstalledTensorFlow, hardware: Hardware) -> CheckTask:
    """Return the task that runs an installed TensorFlow, after a preflight if it is to use an NVIDIA GPU."""
    has_gpu = any(gpu.present for gpu in hardware.nvidia_gpus) and bool(hardware.nvidia_driver)
    task = CheckTask(
        suites=("installation",),
        seconds=session.settings.doctor_timeout,
        checks=tuple(name for name in WORKLOADS if not any(name in rule.lacks for rule in installed.rules)),
        libraries=tuple(installed.sonames),
        ask_cudnn=has_gpu,  # Without a GPU, cuDNN may abort for want of the driver.
    )
    gpus = [gpu for gpu in usable_gpus(hardware) if gpu.present and gpu.visible]
    if installed.is_rocm_build or not (has_gpu and gpus):
        return task
    ptx = wheel_ptx(installed.wheel.cuda if installed.wheel else None, hardware, session.catalog)
    return replace(task, suites=("preflight", "installation"), gpu_count=device_count(gpus), ptx=ptx)


def _with_remedy(env: Examined, installed: InstalledTensorFlow, hardware: Hardware, catalog: Catalog) -> Examined:
    """Add how to install a working stack of this series, or of the newest if the catalog has no such series."""
    series = shortened(installed.version, 2)
    is_listed = any(release.startswith(f"{series}.") for release in catalog.releases)
    accelerator = "rocm" if installed.is_rocm_build else "auto"
    request = Request(tensorflow=series if is_listed else "latest", accelerator=accelerator)
    for driver in ("auto", "upgrade"):
        target = with_best_driver(hardware, driver, "auto", None, catalog)
        if isinstance(resolve(request, target, catalog), Plan):
            chosen = {"tensorflow": request.tensorflow, "driver": driver, "accelerator": accelerator}
            settings = {key: value for key, value in chosen.items() if value != "auto"}
            advice = text("For a working stack beside this one, run: ", Command("install", settings))
            return replace(env, remedy={PREFIX + key: value for key, value in settings.items()}, advice=advice)
    fix = _refusal(request, hardware, catalog).fix
    return replace(env, advice=text("This release cannot work here as it is. For ", Command("install"), ": ", fix))


def _refusal(request: Request, hardware: Hardware, catalog: Catalog) -> Problem:
    """Return why the resolver refuses a request that it is known to refuse."""
    cause = cast(Refusal, resolve(request, hardware, catalog)).cause
    return render.refusal(cause, request, hardware, catalog, NOTHING_DISCOVERED)
