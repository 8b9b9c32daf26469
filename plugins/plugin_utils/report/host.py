"""The report of one host, for programs. docs/verification.md describes it, and its keys are released."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils.common.errors import not_none
from ...module_utils.common.fs import explained_os_errors, write_atomically
from ...module_utils.common.lock import Stack
from ...module_utils.ops.status import PastGeneration
from ..base.versions import shortened
from ..catalog.loader import shipped_catalog
from ..lockfile.text import notable_changes
from ..workflow.benchmark import Measured
from ..workflow.cluster import Clustered
from ..workflow.doctor import Examined
from ..workflow.export import Exported
from ..workflow.install import bytes_to_fetch
from ..workflow.results import (
    Assembled,
    Built,
    Failed,
    HostResult,
    Installing,
    Live,
    Locked,
    Machine,
    Observed,
    Planned,
    Requested,
    Stage,
    Stop,
    Verified,
)
from ..workflow.rollback import Listed, RolledBack
from ..workflow.status import Unwanted
from . import chart

REPORT_FORMAT = 1
REPORTED_COMPONENTS = ("rocm", "cuda", "cudnn", "nccl", "tensorrt", "nvcc", "mkl_dnn", "mpi", "compiler", "horovod")
#: Plain data, as it crosses into Ansible and into files.
Report = dict[str, Any]


def stack_of(env: Stage) -> Stack | None:
    found = env.find(Planned) or env.find(Examined)
    return found.stack if found else None


def components(stack: Stack) -> dict[str, str]:
    return {name: shortened(stack.components[name], 3) for name in REPORTED_COMPONENTS if name in stack.components}


def licences(stack: Stack) -> list[dict[str, str]]:
    terms = shipped_catalog().read("vendors")["licences"]
    return [dict(each) for each in terms if each["of"] in (stack.package, *stack.components)]


def link_of(env: Stage, machine: Machine) -> str:
    return env.path if isinstance(env, Live) and env.path else machine.path_of(env.name)


def env_report(env: Stage, machine: Machine | None = None, stop: Stop | None = None) -> Report:
    """`stop` is what has ended the host's run, and with it that of an unfinished environment."""
    status = stop.status.replace("unreachable", "failed") if stop and env.status == "planned" else env.status
    stack, requested, planned, locked = stack_of(env), env.find(Requested), env.find(Planned), env.find(Locked)
    examined, generation = env.find(Examined), env.find(RolledBack) or env.find(Assembled)
    checked = examined or env.find(Failed) or env.find(Verified)
    changes = [change for stage in env.stages for change in stage.changes]
    report: Report = {
        "status": status,
        "asked": requested and requested.tensorflow,
        **_brief(stack),
        "package": stack and stack.package,
        "components": components(stack) if stack else {},
        "wheel": locked and locked.lock.wheel.basename,
        "optimizations": list(planned.optimizations) if planned else [],
        "exact_versions": dict(stack.components) if stack else {},
        "licences": licences(stack) if stack else [],
        "lock": locked and locked.path,
        "path": link_of(env, machine)
        if machine and status == "ok" and not (examined or isinstance(env, Exported))
        else None,
        "generation": generation.generation if generation and status == "ok" else None,
        "changes": changes + (notable_changes(locked.previous, locked.lock) if locked and locked.previous else []),
        "checks": [check.to_data() for check in checked.checks] if checked else [],
        "warnings": [asdict(warning) for stage in env.stages for warning in stage.warnings],
        "problems": list(map(asdict, env.problems)) if isinstance(env, Failed) else [],
    }
    if examined:
        remedy = {"remedy": examined.remedy} if examined.advice else {}
        report["examined"] = {"python": examined.python, "libraries": examined.libraries, **remedy}
    if observed := env.find(Observed):
        report["live"] = _live(env, observed)
        if requested or isinstance(env, Unwanted):
            report["wanted"] = {**_brief(stack), "locked": bool(locked)}
    if built := env.find(Built):
        report["built"] = {"path": built.path, "sha256": built.sha256}
    if isinstance(env, Clustered):
        place = {key: getattr(env.endpoint, key) for key in ("interface", "address", "port")}
        report["cluster"] = {"hosts": list(env.hosts), **place, "bytes_per_second": env.rates}
    if isinstance(env, Exported):
        report["export"] = {key: getattr(env, key) or None for key in ("format", "path", "digest", "image")}
    if isinstance(env, Measured):
        report["benchmark"] = env.comparison
    if (listed := env.find(Listed)) and listed.generations:
        report["generations"] = list(map(generation_report, listed.generations))
    if status == "planned" and isinstance(env, Installing | Assembled):
        report["download_bytes"] = bytes_to_fetch(env) if isinstance(env, Installing) else 0
    return report


def host_report(host: HostResult) -> Report:
    machine, drivers, stop = host.machine, host.drivers, host.stop
    report: Report = {
        "format": REPORT_FORMAT,
        "host": host.name,
        "status": host.status,
        "hardware_class": machine and machine.hardware.hardware_class,
        "problems": [asdict(stop.problem)] if stop and stop.status != "pending" else [],
        "envs": {env.name: env_report(env, machine, stop) for env in host.envs},
    }
    if machine and host.goal in ("verify", "doctor"):
        report["hardware"] = json.loads(json.dumps(asdict(machine.hardware)))
    if host.upkeep:
        report |= {"reboot_pending": host.upkeep.reboot_pending, "reclaimable_bytes": host.upkeep.garbage}
        for env in host.envs:
            checked, live = not_none(env.find(Observed)).checked, report["envs"][env.name]["live"]
            live |= {"verified": checked and _time(checked["at"]), "passed": checked and checked["passed"]}
    if machine and (drivers.nvidia or drivers.nvidia_checked or (host.upkeep and has_nvidia(machine))):
        version = (drivers.nvidia_facts and drivers.nvidia_facts.libraries) or machine.hardware.nvidia_driver
        first = drivers.nvidia.choices[0] if drivers.nvidia and drivers.nvidia.choices else None
        planned = {"branch": first.branch, "packages": first.packages, "signed": first.signed} if first else None
        report["driver"] = {"version": version, "planned": planned, "held": list(drivers.held)}
    waiting = stop.problem if stop and stop.status == "pending" else None
    optional = {"amdgpu": drivers.amdgpu, "waiting": waiting, "cleaned": host.cleaned}
    return report | {key: asdict(value) for key, value in optional.items() if value}


def has_nvidia(machine: Machine) -> bool:
    return bool(machine.hardware.nvidia_gpus or machine.hardware.nvidia_driver)


def _live(env: Stage, observed: Observed) -> Report:
    """As the run leaves it."""
    if isinstance(env, Live | RolledBack) and env.switched and env.status == "ok":
        number = env.generation if isinstance(env, RolledBack) else not_none(env.find(Assembled)).generation
        return {**_brief(env.locked.lock.stack), "generation": number}
    return {**_brief(observed.live), "generation": observed.generation}


def _time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat()


def _brief(stack: Stack | None) -> Report:
    return {key: stack and getattr(stack, key) for key in ("tensorflow", "python", "accelerator")}


def generation_report(each: PastGeneration) -> Report:
    made, stack = _time(each.made), _brief(each.lock.stack)
    return {"generation": each.generation, "live": each.live, "parent": each.record["parent"], "made": made, **stack}


def report_path(host: str, directory: Path) -> Path:
    return directory / f"{quote(host, safe=' :@+,=')}.json"


def write_report(report: Report, directory: Path) -> None:
    with explained_os_errors("tfrig_report_dir"):
        directory.mkdir(parents=True, exist_ok=True)
        path = report_path(report["host"], directory)
        write_atomically(path, json.dumps(report, indent=2) + "\n")
        for name, env in report["envs"].items():
            if "benchmark" in env:
                write_atomically(path.with_suffix(f".{name}.svg"), chart.svg(env["benchmark"]))
