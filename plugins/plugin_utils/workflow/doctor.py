"""Gathers the evidence on a host for `diagnosis.py`, and says how tfrig would provide a stack that works."""

from __future__ import annotations

import json
from typing import Any, cast

from ...module_utils.common.errors import Problem, TfrigError, known
from ..base.collection import COLLECTION
from ..base.versions import shortened
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..doctor.diagnose import diagnose
from ..doctor.evidence import Evidence, InstalledTensorFlow, identify
from ..driver.nvidia_plan import is_managed, with_best_driver
from ..explain import render
from ..resolver.model import Plan, Refusal, Stack
from ..resolver.resolve import resolve
from .probe import Planner
from .results import Env

WORKLOADS = ("session", "fit", "save-load")


def examine(planner: Planner) -> None:
    run, catalog = planner.run, planner.catalog
    probed = planner.probe("drift", with_environments=False, uses_root=False)
    hardware, env = known(run.hardware), Env("default")
    run.envs = {env.name: env}
    if hardware.system in ("macos", "windows"):
        raise TfrigError.of(_refusal(Request(), hardware, catalog))
    ours = f"{run.root}/envs/default/bin/python" if "default" in probed["installed"] else "python3"
    python = planner.settings.doctor_python or ours

    def ask(suite: str, **task: Any) -> dict[str, dict[str, Any]]:
        programs = {path.name: path.read_text("utf-8") for path in COLLECTION.glob("roles/*/files/*.py")}
        task.update(suites=[suite], seconds=planner.settings.doctor_timeout)
        checks = planner.remote.call("examine", run.root, None, python=python, programs=programs, task=task)["checks"]
        return {check["name"]: check for check in checks}

    with env.ending_as("failed"):
        listed = ask("inventory")["inventory"]
        if listed["status"] != "passed":
            fix = "Set tfrig_doctor_python to a Python that starts, 3.6 or later."
            raise TfrigError("python-unusable", f"{python} cannot be examined. {listed['detail']}", fix)
        tf = identify(json.loads(listed["detail"]), hardware, catalog)
        planner.remote.say(f"running {tf.package} {tf.version} in {tf.inventory['executable']}")
        checks = [name for name in WORKLOADS if not any(name in rule.lacks for rule in tf.rules)]
        # Without a GPU, cuDNN may abort for want of the driver.
        has_gpu = any(gpu.present for gpu in hardware.nvidia_gpus) and bool(hardware.nvidia_driver)
        results = ask("installation", libraries=tf.sonames, checks=checks, ask_cudnn=has_gpu)
        lacks_driver = is_managed(hardware, "auto") and not hardware.nvidia_driver
        facts = planner.remote.call("driver_facts", run.root) if lacks_driver else None
        evidence = Evidence(tf, results, hardware, facts)
        env.problems, env.warnings = diagnose(evidence, catalog)
        env.stack = Stack(tf.version, tf.package, tf.inventory["python"], evidence.accelerator, {})
        env.checks = [
            {**each, "detail": "" if each["status"] == "passed" else each["detail"]} for each in results.values()
        ]
        env.status, env.verified_now = "failed" if env.problems else "ok", True
        env.examined = {"python": tf.inventory["executable"], "libraries": evidence.libraries}
        if env.problems:
            env.examined["remedy"] = _remedy(tf, hardware, catalog, run.notes)


def _remedy(tf: InstalledTensorFlow, hardware: Hardware, catalog: Catalog, notes: list[str]) -> dict[str, str] | None:
    """The settings with which gpu_box.yml gives this series, or the newest if it has no such series."""
    is_listed = any(each.startswith(f"{shortened(tf.version, 2)}.") for each in catalog.releases)
    request = Request(shortened(tf.version, 2) if is_listed else "latest", "rocm" if tf.is_rocm_build else "auto")
    for mode in ("auto", "upgrade"):
        if isinstance(resolve(request, with_best_driver(hardware, mode, "auto", None, catalog), catalog), Plan):
            settings = {"tfrig_tensorflow": request.tensorflow, **({"tfrig_driver": mode} if mode != "auto" else {})}
            settings |= {"tfrig_accelerator": "rocm"} if tf.is_rocm_build else {}
            options = " ".join(f"-e {name}={value}" for name, value in settings.items())
            notes.append(f"For a working stack beside this one, run: gpu_box.yml {options}")
            return settings
    notes.append(f"This release cannot work here as it is. For gpu_box.yml: {_refusal(request, hardware, catalog).fix}")
    return None


def _refusal(request: Request, hardware: Hardware, catalog: Catalog) -> Problem:
    return render.refusal(cast(Refusal, resolve(request, hardware, catalog)).cause, request, hardware, catalog)
