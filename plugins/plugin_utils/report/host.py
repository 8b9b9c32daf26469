"""What a run tells programs (the report) and people (the summary)."""

from __future__ import annotations

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils.common.errors import Problem
from ...module_utils.common.fs import explained_os_errors, write_atomically
from ...module_utils.common.text import human_size
from ..base.versions import shortened
from ..catalog.loader import shipped_catalog
from ..config.request import MPI_LIBRARIES
from ..doctor.evidence import Finding
from ..explain.render import NAMES
from ..lockfile.text import Lock, versions_in
from ..resolver.model import BUILT_IN, Stack
from ..workflow.install import bytes_to_fetch
from ..workflow.results import Env, Run
from . import chart
from .fleet import REPORT_FORMAT

COMPONENTS = ("rocm", "cuda", "cudnn", "nccl", "tensorrt", "nvcc", "mkl_dnn", "mpi")
LAST_DIGITS = "Results may differ from the official wheel's in their last digits. tfrig_wheel: official gives that."


def components(stack: Stack) -> dict[str, str]:
    return {name: shortened(stack.components[name], 3) for name in COMPONENTS if name in stack.components}


def licences(stack: Stack) -> list[dict[str, str]]:
    terms = shipped_catalog().read("vendors")["licences"]
    return [dict(each) for each in terms if each["of"] in (stack.package, *stack.components)]


def env_report(env: Env, root: str = "") -> dict[str, Any]:
    return {
        "status": env.status,
        "asked": env.request and env.request.tensorflow,
        "tensorflow": env.stack and env.stack.tensorflow,
        "python": env.stack and env.stack.python,
        "accelerator": env.stack and env.stack.accelerator,
        "components": components(env.stack) if env.stack else {},
        "package": env.stack and env.stack.package,
        "wheel": env.lock and env.lock.wheel.basename,
        "optimizations": list(env.optimizations),
        "exact_versions": dict(env.stack.components) if env.stack else {},
        "licences": licences(env.stack) if env.stack else [],
        "lock": env.lock_path and str(env.lock_path),
        "path": f"{root}/envs/{env.name}" if env.status == "ok" and not env.examined else None,
        "generation": env.generation if env.status == "ok" else None,
        "changes": env.changes,
        "checks": env.checks,
        **({"examined": env.examined} if env.examined else {}),
        **({"built": env.built} if env.built else {}),
        **({"benchmark": env.benchmark} if env.benchmark else {}),
        **({"generations": env.history} if env.history else {}),
        **({"download_bytes": bytes_to_fetch(env)} if env.status == "planned" and env.missing is not None else {}),
        "warnings": list(map(asdict, env.warnings)),
        "problems": list(map(asdict, env.problems)),
    }


def host_report(run: Run) -> dict[str, Any]:
    return {
        "format": REPORT_FORMAT,
        "host": run.host,
        "status": run.status,
        "hardware_class": run.hardware and run.hardware.hardware_class,
        "problems": list(map(asdict, run.problems)),
        **(
            {"hardware": json.loads(json.dumps(asdict(run.hardware)))}
            if run.goal in ("verify", "doctor") and run.hardware
            else {}
        ),
        **({"driver": _driver(run)} if run.driver or run.driver_done else {}),
        **({"amdgpu": asdict(run.amdgpu)} if run.amdgpu else {}),
        **({"waiting": asdict(run.waiting)} if run.waiting else {}),
        **({"cleaned": run.cleaned} if run.cleaned else {}),
        "envs": {name: env_report(env, run.root) for name, env in run.envs.items()},
    }


def _driver(run: Run) -> dict[str, Any]:
    version = run.driver_facts.get("libraries") or (run.hardware and run.hardware.nvidia_driver)
    first = run.driver.choices[0] if run.driver and run.driver.choices else None
    planned = {"branch": first.branch, "packages": first.packages, "signed": first.signed} if first else None
    return {"version": version, "planned": planned, "held": run.driver_held}


def report_path(host: str, directory: Path) -> Path:
    return directory / f"{quote(host, safe=' :@+,=')}.json"


def write_report(report: dict[str, Any], directory: Path) -> None:
    with explained_os_errors("tfrig_report_dir"):
        directory.mkdir(parents=True, exist_ok=True)
        path = report_path(report["host"], directory)
        write_atomically(path, json.dumps(report, indent=2) + "\n")
        for name, env in report["envs"].items():
            if "benchmark" in env:
                write_atomically(path.with_suffix(f".{name}.svg"), chart.svg(env["benchmark"]))


def diff(envs: list[Env]) -> list[dict[str, str]]:
    """For Ansible's --diff: one line for each package."""

    def listing(lock: Lock | None) -> str:
        return "".join(f"{name} {version}\n" for name, version in versions_in(lock).items()) if lock else ""

    return [
        {
            "before_header": env.name,
            "before": listing(env.previous),
            "after_header": env.name,
            "after": listing(env.lock),
        }
        for env in envs
    ]


def summary(run: Run) -> str:
    lines = [line for problem in run.problems for line in _problem(run.host, problem)]
    if run.waiting:
        lines += _problem(run.host, run.waiting)
    elif not run.problems:
        lines += [f"{run.host}: {x.reason}.{'' if x.has_steps else ' It needs a reboot.'}" for x in run.driver_plans]
    for env in run.envs.values():
        title = run.host if list(run.envs) == ["default"] else f"{run.host} ({env.name})"
        if env.problems:
            lines += [line for problem in env.problems for line in _problem(title, problem)]
        elif env.stack and env.status in ("ok", "planned"):
            lines.append(f"{title}: {_described(env.stack)} {_state(run, env)}.")
            lines += [f"  {line}" for line in _details(run, env)]
        lines += map(_generation_line, env.history)
    lines += [f"  {note}" if number else f"{run.host}: {note}" for number, note in enumerate(run.notes)]
    return "\n".join(lines)


def _generation_line(each: dict[str, Any]) -> str:
    made = each["made"][:16].replace("T", " ")
    stack = f"TensorFlow {each['tensorflow']}, Python {each['python']}, {each['accelerator']}"
    return f"  Generation {each['generation']}: {made}, {stack}{' (live)' if each['live'] else ''}"


def _problem(title: str, problem: Problem) -> list[str]:
    evidence = [f"  Evidence: {problem.evidence}"] if isinstance(problem, Finding) else []
    return [f"{title}: {problem.message}", *evidence, f"  {problem.fix}"]


def _described(stack: Stack) -> str:
    names = NAMES | {"mpi": NAMES[next((name for name in MPI_LIBRARIES if name in stack.components), "mpi")]}
    parts = [f"Python {stack.python}", *(["CPU"] if stack.accelerator == "cpu" else [])]
    parts += [f"{names[name]} {version}" for name, version in components(stack).items() if version != BUILT_IN]
    parts += [NAMES["mkl_dnn"]] if "mkl_dnn" in stack.components else []
    return f"TensorFlow {stack.tensorflow} ({', '.join(parts)})"


def _state(run: Run, env: Env) -> str:
    if run.goal == "doctor":
        return f"in {env.examined['python']} has no problem"
    if env.to_build or run.goal == "build":
        return "would be built" if env.to_build else f"is built: {env.built['path']}"
    if env.benchmark:
        return "is measured"
    if run.goal == "rollback":
        verb = "is live already" if not env.switched else "would be live again" if run.dry else "is live again"
        return f"{verb}, as generation {env.generation}"
    if env.status == "ok" and env.switched:
        return f"is installed and verified, as generation {env.generation}"
    if env.status == "ok":
        return "passed verification" if env.verified_now else "is installed already"
    if run.goal == "install" and env.generation is not None:
        return "would be verified again"
    if run.goal == "install":
        return f"would be installed, with {human_size(bytes_to_fetch(env))} to download"
    if run.dry and env.lock_changed:
        return "would be locked"
    return "is locked" if env.lock else "is the plan"


def _details(run: Run, env: Env) -> list[str]:
    if env.benchmark:
        return chart.text(env.benchmark)
    lines = list(env.changes)
    if passed := [check["name"] for check in env.checks if check["status"] == "passed"]:
        lines.append(f"Checked{'' if env.verified_now else ' earlier'}: {', '.join(passed)}.")
    if any(check["name"] == "import" and check["status"] == "skipped" for check in env.checks):
        lines.append("Not checked: TensorFlow itself, which cannot be imported until this host has a driver.")
    if missing := [
        check["detail"] for check in env.checks if check["name"] == "miopen" and check["status"] == "skipped"
    ]:
        lines.append(f"Not checked: {missing[0]}.")
    if env.stack and run.goal != "rollback" and (env.status == "planned" or env.switched):
        lines += [f"Licence: {each['name']}, {each['url']}" for each in licences(env.stack)]
        lines += [f"Optimized: {reason}." for reason in env.optimizations]
        lines += [LAST_DIGITS] if env.optimizations and "mkl_dnn" in env.stack.components else []
    lines += [f"Warning: {warning.message} {warning.fix}" for warning in env.warnings]
    if env.lock_path and (env.lock_changed or run.goal != "install"):
        lines.append(f"Lock: {env.lock_path}")
    if env.status == "ok" and run.goal not in ("rollback", "doctor"):
        programs = f"{run.root}/envs/{env.name}/bin"
        activate, python = shlex.quote(f"{programs}/activate"), shlex.quote(f"{programs}/python")
        lines += [f"Use it:  source {activate}", f"Or run:  {python}"]
    return lines
