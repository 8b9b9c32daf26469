"""Gathers the evidence on a host for the package `doctor`, and says how tfrig would provide a stack that works."""

import json
from dataclasses import replace
from functools import partial
from typing import cast

from ...module_utils.common.checks import Check, CheckTask
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.lock import Stack
from ...module_utils.ops.driver import ReadNvidiaFacts
from ...module_utils.ops.generation import Examine
from ...module_utils.ops.status import Probe
from ..base.collection import role_programs
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..doctor.diagnose import diagnose
from ..doctor.evidence import Evidence, InstalledTensorFlow, LoadedLibrary, identify
from ..driver import nvidia_plan
from ..driver.nvidia_plan import with_best_driver
from ..explain import render
from ..resolver.host_constraints import device_count, usable_gpus
from ..resolver.model import Plan, Refusal
from ..resolver.resolve import resolve
from .preflight import wheel_ptx
from .probe import probe_host
from .results import Failed, HostResult, Machine, Named, Stage
from .session import Session

WORKLOADS = ("session", "fit", "save-load")


class Examined(Stage):
    stack: Stack
    checks: tuple[Check, ...]
    python: str
    libraries: dict[str, LoadedLibrary]
    #: For one that has problems: the variables with which gpu_box.yml gives a working stack, and that in words.
    remedy: dict[str, str] | None = None
    advice: str = ""
    status = "ok"


def examine_host(session: Session) -> HostResult:
    host, status = probe_host(session, Probe())
    host = replace(host, envs=(Named(None, "default"),))
    if host.machine and host.machine.hardware.system in ("macos", "windows"):
        return host.stopped(_refusal(Request(), host.machine.hardware, session.catalog))
    name = next(iter(session.settings.only or session.settings.venvs), "default")
    name = status.names.get(name, name)
    ours = f"{status.root}/envs/{name}/bin/python" if name in status.installed else "python3"
    host = host.each(Named, partial(_examine, session, session.settings.doctor_python or ours))
    examined = host.envs[0].find(Examined)
    return replace(host, notes=(examined.advice,)) if examined and examined.advice else host


def _examine(session: Session, python: str, machine: Machine, env: Named) -> Stage:
    hardware, catalog, seconds = machine.hardware, session.catalog, session.settings.doctor_timeout
    programs = role_programs("verify/files/*.py", "doctor/files/*.py")
    listed = session.remote.call(Examine(python, programs, CheckTask(("inventory",), seconds)))[0]
    if listed.status != "passed":
        fix = "Set tfrig_doctor_python to a Python that starts, 3.6 or later."
        raise TfrigError("python-unusable", f"{python} cannot be examined. {listed.detail}", fix)
    tf = identify(json.loads(listed.detail), hardware, catalog)
    session.remote.say(f"running {tf.package} {tf.version} in {tf.inventory['executable']}")
    wanted = tuple(name for name in WORKLOADS if not any(name in rule.lacks for rule in tf.rules))
    # Without a GPU, cuDNN may abort for want of the driver.
    has_gpu = any(gpu.present for gpu in hardware.nvidia_gpus) and bool(hardware.nvidia_driver)
    task = CheckTask(("installation",), seconds, wanted, libraries=tuple(tf.sonames), ask_cudnn=has_gpu)
    if has_gpu and not tf.is_rocm_build and (gpus := [x for x in usable_gpus(hardware) if x.present and x.visible]):
        ptx = wheel_ptx(tf.wheel.cuda if tf.wheel else None, hardware, catalog)
        task = replace(task, suites=("preflight", "installation"), gpu_count=device_count(gpus), ptx=ptx)
    results = session.remote.call(Examine(python, programs, task))
    lacks_driver = nvidia_plan.is_managed(hardware, "auto") and not hardware.nvidia_driver
    facts = session.remote.call(ReadNvidiaFacts()) if lacks_driver else None
    evidence = Evidence(tf, {check.name: check for check in results}, hardware, facts)
    problems, warnings = diagnose(evidence, catalog)
    stack = Stack(tf.version, tf.package, tf.inventory["python"], evidence.accelerator, {})
    checks = tuple(replace(check, detail="") if check.status == "passed" else check for check in results)
    examined = Examined(env, stack, checks, tf.inventory["executable"], evidence.libraries, warnings=tuple(warnings))
    return Failed(_with_remedy(examined, tf, hardware, catalog), "failed", tuple(problems)) if problems else examined


def _with_remedy(env: Examined, tf: InstalledTensorFlow, hardware: Hardware, catalog: Catalog) -> Examined:
    """This series, or the newest if the catalog has no such series."""
    series = shortened(tf.version, 2)
    is_listed = any(each.startswith(f"{series}.") for each in catalog.releases)
    request = Request(series if is_listed else "latest", "rocm" if tf.is_rocm_build else "auto")
    for mode in ("auto", "upgrade"):
        if isinstance(resolve(request, with_best_driver(hardware, mode, "auto", None, catalog), catalog), Plan):
            settings = {"tfrig_tensorflow": request.tensorflow, **({"tfrig_driver": mode} if mode != "auto" else {})}
            settings |= {"tfrig_accelerator": "rocm"} if tf.is_rocm_build else {}
            options = " ".join(f"-e {name}={value}" for name, value in settings.items())
            return replace(
                env, remedy=settings, advice=f"For a working stack beside this one, run: gpu_box.yml {options}"
            )
    fix = _refusal(request, hardware, catalog).fix
    return replace(env, advice=f"This release cannot work here as it is. For gpu_box.yml: {fix}")


def _refusal(request: Request, hardware: Hardware, catalog: Catalog) -> Problem:
    return render.refusal(cast(Refusal, resolve(request, hardware, catalog)).cause, request, hardware, catalog)
