"""The report of one host, for programs. Its keys are released, and the manual describes them."""

import json
from dataclasses import asdict, fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils.common.components import REPORTED_COMPONENTS
from ...module_utils.common.errors import not_none
from ...module_utils.common.fs import explained_os_errors, write_atomically
from ...module_utils.common.lock import Stack
from ...module_utils.common.text import Phrase, Setting, Words
from ...module_utils.ops.status import PastGeneration
from ..base.versions import shortened
from ..lockfile.text import moves
from ..workflow.benchmark import Measured
from ..workflow.cluster import Clustered
from ..workflow.doctor import Examined
from ..workflow.export import Exported
from ..workflow.host_result import HostResult, Machine, Stop
from ..workflow.install import bytes_to_fetch
from ..workflow.outdated import Compared
from ..workflow.results import Assembled, Built, Failed, Installing, Live, Locked, Observed, Requested, Stage, Staged
from ..workflow.rollback import Listed, RolledBack
from ..workflow.status import Unwanted
from . import chart
from .stages import changes_of, checks_of, licences, link_of, optimizations_of, stack_of, status_of, warnings_of
from .states import host_state, state_of

REPORT_FORMAT = 1
#: A report is plain data, so that it can cross into Ansible and into files.
Report = dict[str, Any]


def host_report(host: HostResult[Stage], words: Words) -> Report:
    """Return the report of a host and of each of its environments."""
    machine = host.machine
    report: Report = {
        "format": REPORT_FORMAT,
        "host": host.name,
        "status": host.status,
        "switched": host.has_switched,
        "hardware_class": machine and machine.hardware.hardware_class,
        "problems": [],
        "envs": {env.name: env_report(env, words, machine, host.stop) for env in host.envs},
    }
    if machine and host.goal.reports_hardware:
        report["hardware"] = json.loads(json.dumps(asdict(machine.hardware)))
    if host.health:
        report["reboot_pending"] = host.health.reboot_pending
        report["reclaimable_bytes"] = host.health.reclaimable_bytes
        report["state"] = host_state(host)
        for env in host.envs:
            report["envs"][env.name]["state"] = state_of(env)
            report["envs"][env.name]["live"] |= _health_of_the_live(not_none(env.find(Observed)))
    if machine and _tells_of_nvidia_driver(host, machine):
        report["driver"] = _nvidia_driver(host, machine)
    if host.drivers.amdgpu:
        report["amdgpu"] = _worded(host.drivers.amdgpu, words)
    if host.stop and host.stop.status == "pending":
        report["waiting"] = _worded(host.stop.problem, words)
    elif host.stop:
        report["problems"].append(_worded(host.stop.problem, words))
    if host.cleaned:
        report["cleaned"] = asdict(host.cleaned) | {"spared": [kept.description for kept in host.cleaned.spared]}
    return report


def env_report(env: Stage, words: Words, machine: Machine | None = None, stop: Stop | None = None) -> Report:
    """Return the report of one environment. `stop` is what has ended its host's run, if anything has."""
    status = status_of(env, stop)
    stack = stack_of(env)
    requested = env.find(Requested)
    locked = env.find(Locked)
    report: Report = {
        "status": status,
        "switched": env.has_switched,
        "asked": requested and requested.tensorflow,
        **_versions(stack),
        "package": stack and stack.package,
        "components": components(stack) if stack else {},
        "wheel": locked and locked.lock.wheel.basename,
        "optimizations": optimizations_of(env),
        "exact_versions": dict(stack.components) if stack else {},
        "licences": licences(stack) if stack else [],
        "lock": locked and locked.path,
        "path": _path(env, machine) if status in ("ok", "staged") else None,
        "generation": _generation(env) if status in ("ok", "staged") else None,
        "changes": [words.render(change) for change in changes_of(env)],
        "checks": [check.to_data() for check in checks_of(env)],
        "warnings": _worded(warnings_of(env), words),
        "problems": _worded(env.problems, words) if isinstance(env, Failed) else [],
    }
    if observed := env.find(Observed):
        report["live"] = _live(env, observed)
        report["staged"] = _staged(env, observed)
        if requested or isinstance(env, Unwanted):
            report["wanted"] = {**_versions(stack), "locked": bool(locked)}
    if locked and locked.previous:
        report["moves"] = [move._asdict() for move in moves(locked.previous, locked.lock)]
    report |= _keys_of_the_command(env)
    if status == "planned" and isinstance(env, Installing | Assembled):
        report["download_bytes"] = bytes_to_fetch(env) if isinstance(env, Installing) else 0
    return report


def generation_report(past: PastGeneration) -> Report:
    """Return the report of one generation in an environment's history."""
    return {
        "generation": past.generation,
        "live": past.live,
        "parent": past.record["parent"],
        "made": _iso_time(past.made),
        **_versions(past.lock.stack),
    }


def components(stack: Stack) -> dict[str, str]:
    """Return the short versions of the components that a summary names."""
    return {name: shortened(stack.components[name], 3) for name in REPORTED_COMPONENTS if name in stack.components}


def has_nvidia(machine: Machine) -> bool:
    """Return whether the machine has a GPU or a driver of NVIDIA's."""
    return bool(machine.hardware.nvidia_gpus or machine.hardware.nvidia_driver)


def problems_in(report: Report) -> list[Report]:
    """Return the problems in a host's report: its own, and then those of its environments."""
    return [*report["problems"], *(problem for env in report["envs"].values() for problem in env["problems"])]


def report_path(host: str, directory: Path) -> Path:
    """Return the file of a host's report. It stays in the directory, whatever the host's name is."""
    return directory / f"{quote(host, safe=' :@+,=')}.json"


def write_report(report: Report, directory: Path) -> None:
    """Write a host's report into the directory, with a chart for each benchmark in it."""
    with explained_os_errors(Setting("report_dir")):
        directory.mkdir(parents=True, exist_ok=True)
        path = report_path(report["host"], directory)
        write_atomically(path, json.dumps(report, indent=2) + "\n")
        for name, env in report["envs"].items():
            if "benchmark" in env:
                write_atomically(path.with_suffix(f".{name}.svg"), chart.svg(env["benchmark"]))


def _worded(value: object, words: Words) -> object:
    """Return records as plain data, with each of their messages in these words."""
    if isinstance(value, Phrase):
        return words.render(value)
    if is_dataclass(value):
        return {field.name: _worded(getattr(value, field.name), words) for field in fields(value)}
    if isinstance(value, list | tuple):
        return [_worded(item, words) for item in value]
    return value


def _keys_of_the_command(env: Stage) -> Report:
    """Return the keys that only one command adds, such as doctor's or export's."""
    report: Report = {}
    if examined := env.find(Examined):
        report["examined"] = {"python": examined.python, "libraries": examined.libraries}
        if examined.advice:
            report["examined"]["remedy"] = examined.remedy
    if built := env.find(Built):
        report["built"] = {"path": built.path, "sha256": built.sha256}
    if isinstance(env, Clustered):
        report["cluster"] = {
            "hosts": list(env.hosts),
            "interface": env.endpoint.interface,
            "address": env.endpoint.address,
            "port": env.endpoint.port,
            "bytes_per_second": env.rates,
        }
    if isinstance(env, Exported):
        export = {"format": env.format, "path": env.path, "digest": env.digest, "image": env.image}
        report["export"] = {key: value or None for key, value in export.items()}
    if isinstance(env, Compared):
        report["outdated"] = json.loads(json.dumps(list(map(asdict, env.packages))))
    if isinstance(env, Measured):
        report["benchmark"] = env.comparison
    listed = env.find(Listed)
    if listed and listed.generations:
        report["generations"] = [generation_report(past) for past in listed.generations]
    return report


def _path(env: Stage, machine: Machine | None) -> str | None:
    if machine is None or env.find(Examined) or isinstance(env, Exported | Compared):
        return None
    return link_of(env, machine)


def _generation(env: Stage) -> int | None:
    found = env.find(RolledBack) or env.find(Assembled)
    return found.generation if found else None


def _live(env: Stage, observed: Observed) -> Report:
    """Return what is live when the run ends."""
    if isinstance(env, Live | RolledBack) and env.switched and env.status == "ok":
        return {**_versions(env.lock.stack), "generation": _generation(env)}
    return {**_versions(observed.live), "generation": observed.generation}


def _staged(env: Stage, observed: Observed) -> Report | None:
    """Return what is staged, and not live, when the run ends."""
    if isinstance(env, Staged) and (env.is_new or observed.staged):
        return {**_versions(env.lock.stack), "generation": env.generation}
    if env.has_switched or not observed.staged:
        return None
    return {**_versions(observed.staged_stack), "generation": observed.staged}


def _health_of_the_live(observed: Observed) -> Report:
    checked = observed.checked
    return {
        "verified": checked and _iso_time(checked["at"]),
        "passed": checked and checked["passed"],
        "older_processes": list(map(asdict, observed.older)),
        "other_root": observed.live_in or None,
    }


def _tells_of_nvidia_driver(host: HostResult[Stage], machine: Machine) -> bool:
    if host.drivers.nvidia or host.drivers.nvidia_checked:
        return True
    return bool(host.health) and has_nvidia(machine)


def _nvidia_driver(host: HostResult[Stage], machine: Machine) -> Report:
    drivers = host.drivers
    installed = drivers.nvidia_facts and drivers.nvidia_facts.libraries
    planned = None
    if drivers.nvidia and drivers.nvidia.choices:
        first = drivers.nvidia.choices[0]
        planned = {"branch": first.branch, "packages": first.packages, "signed": first.signed}
    return {"version": installed or machine.hardware.nvidia_driver, "planned": planned, "held": list(drivers.held)}


def _iso_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat()


def _versions(stack: Stack | None) -> Report:
    return {
        "tensorflow": stack and stack.tensorflow,
        "python": stack and stack.python,
        "accelerator": stack and stack.accelerator,
    }
