"""What the command says of a result: what came and went, the warnings, and an ending of up to three lines."""

import os
import shlex
from dataclasses import asdict

from ...module_utils.common.formatting import human_size
from ...module_utils.common.lock import TOOLS, Lock
from ...module_utils.ops.projects import Listing
from ..config.environments import controller_path
from ..lockfile.text import versions_in
from ..report import summary
from ..report.blocks import blocks
from ..report.host import Report, env_report, generation_report, host_report, stack_of, write_report
from ..report.status import status_text
from ..workflow.results import Assembled, Failed, HostResult, Live, Locked, Named, Stage
from ..workflow.rollback import RolledBack
from .console import Console
from .job import Job

#: Of the summary's details, a change shows only these.
ESSENTIAL = ("Licence:", "Not checked:", "Slower than")


def show(job: Job, host: HostResult) -> None:
    console, report = job.console, host_report(host)
    if host.upkeep and not host.stop:
        ((__, text),) = blocks({host.name: status_text(host)})
        (console.error if host.problems else console.result)(text)
        console.report(report)
        return
    changes = host.goal in ("install", "rollback", "lock")
    for env in host.envs:
        own = report["envs"][env.name]
        if changes and not isinstance(env, Failed) and not (host.stop or (host.problems and env.status == "planned")):
            _show_change(job, host, env, own)
    for line in [] if host.stop else summary.driver_lines(host):
        console.result(line)
    for note in host.notes if changes else ():
        console.note(note, "yellow" if note.startswith("Warning") else None)
    for env in host.envs:
        _show_ending(job, host, env, report["envs"][env.name], changes)
    for note in () if changes else host.notes:
        console.result(note[0].upper() + note[1:])
    show_stop(console, host)
    is_unchanged = host.problems and not any((live := env.find(Live)) and live.switched for env in host.envs)
    is_unchanged = is_unchanged and all(problem.code != "changed-meanwhile" for problem in host.problems)
    if is_unchanged and job.saved and job.options.command in ("add", "remove", "update"):
        console.note("tfrig.yml, the lock and the environment are as they were.")


def show_stop(console: Console, host: HostResult) -> None:
    if host.stop:
        console.error("\n".join(summary.problem_lines("tfrig", host.stop.problem)))
    console.report(host_report(host))


def keep_report(job: Job, host: HostResult) -> None:
    if directory := job.variables.get("tfrig_report_dir"):
        write_report(host_report(host), controller_path("tfrig_report_dir", directory))


def _show_change(job: Job, host: HostResult, env: Stage, report: Report) -> None:
    console, verbose = job.console, job.options.verbose
    previous = env.previous if isinstance(env, RolledBack) else env.locked.previous
    has_moved = env.locked.written if isinstance(env, Locked) else getattr(env, "switched", False)
    if has_moved and (previous or host.goal != "lock"):
        before, after = _packages(previous, verbose), _packages(env.locked.lock, verbose)
        for name in sorted(x for x in before.keys() | after.keys() if before.get(x) != after.get(x)):
            for sign, colour, versions in (("-", "red", before), ("+", "green", after)):
                if name in versions:
                    console.result(f"{sign} {name} {versions[name]}", colour)
    if not has_moved and job.options.command == "run":
        _show_warnings(console, [asdict(each) for each in env.warnings])
        return
    repairs = [change for stage in env.stages for change in stage.changes if not change.startswith("Differences")]
    for line in summary.details(host, env, report) if verbose else repairs:
        if not line.startswith(("Warning:", "Use it:", "Or run:")):
            console.note(line)
    for line in () if verbose else summary.details(host, env, report):
        if line.startswith(ESSENTIAL) and not (
            line.startswith(("Licence", "Slower")) and _has_the_same_stack(previous, env)
        ):
            console.note(line)
    _show_warnings(console, report["warnings"])


def _show_warnings(console: Console, warnings: list[dict[str, str]]) -> None:
    for warning in warnings:
        console.note(f"Warning: {warning['message']} {warning['fix']}", "yellow")


def _has_the_same_stack(previous: Lock | None, env: Stage) -> bool:
    return bool(previous and previous.stack == env.locked.lock.stack)


def _show_ending(job: Job, host: HostResult, env: Stage, report: Report, is_brief: bool) -> None:
    console, stack = job.console, stack_of(env)
    if isinstance(env, Failed):
        for problem in env.problems:
            console.error("\n".join(summary.problem_lines(env.name if host.envs[1:] else "tfrig", problem)))
        return
    is_held_back = is_brief and host.problems and env.status == "planned"
    is_silent = job.options.command == "run" and not getattr(env, "switched", False)
    if not stack or host.stop or is_held_back or is_silent:
        return
    title = f"{env.name}: " if job.saved or job.options.command not in ("plan", "doctor") else ""
    console.result(f"{title}{summary.described(stack)} {summary.state(host, env)}.")
    for line in () if is_brief else summary.details(host, env, report):
        if not line.startswith(("Use it:", "Or run:")):
            console.result(f"  {line}")
    if host.goal == "lock":
        console.result(f"Lock: {os.path.relpath(report['lock'])}")
    elif isinstance(env, Live) and env.switched and not env.locked.previous and job.options.command != "run":
        activate = shlex.quote(os.path.relpath(f"{job.settings.venvs[env.name]}/bin/activate"))
        option = f"--env {env.name} " * (len(job.settings.configured) > 1)
        console.result(f"Use it with `tfrig run {option}python`, or `source {activate}`.")


def _packages(lock: Lock | None, verbose: bool) -> dict[str, str]:
    """Without what only the interpreter and the installers need."""
    hidden = () if verbose else tuple(f"({component})" for component in ("python", *TOOLS))
    return {name: version for name, version in versions_in(lock).items() if not name.endswith(hidden)} if lock else {}


def show_listing(console: Console, host: HostResult, listings: list[Listing]) -> None:
    report = host_report(host)
    for listing in listings:
        console.result(listing.name + (f", of the project {listing.project}" if listing.project else ""), "cyan")
        generations = [
            {**generation_report(each), "bytes": sum(sizes.values())}
            for each, sizes in zip(listing.generations, listing.sizes, strict=True)
        ]
        for past, each in zip(listing.generations, generations, strict=True):
            mark, made = "live" if past.live else "", each["made"][:16].replace("T", " ")
            size, stack = human_size(each["bytes"]), summary.described(past.lock.stack)
            console.result(f"  {past.generation:>3}  {mark:4}  {made}  {size:>7}  {stack}")
        live = next((past for past in listing.generations if past.live), listing.generations[-1])
        own = env_report(Live(Assembled(Locked.after(Named(None, listing.name), live.lock), live.generation)))
        report["envs"][listing.name] = {**own, "path": listing.path, "project": listing.project}
        report["envs"][listing.name]["generations"] = generations
    root = host.machine.root if host.machine else ""
    shared = {name: size for listing in listings for sizes in listing.sizes for name, size in sizes.items()}
    total = f"They share their files, and take {human_size(sum(shared.values()))} in {root}."
    console.result(total if listings else f"{root} has no environment.")
    console.report(report)
