"""What the command says of a result: what came and went, the warnings, and an ending of up to three lines."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import replace

from ...module_utils.common.components import TOOLS
from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.lock import CONDA_PACKAGES, Lock, conda_node
from ..lockfile.text import versions_in
from ..report.details import Kind, details, warning_line
from ..report.host import host_report
from ..report.stages import advance_warnings, repairs_of, stack_of, warnings_of
from ..report.status import status_text
from ..report.summary import driver_lines, headline, problem_text
from ..workflow import goals
from ..workflow.host_result import HostResult
from ..workflow.results import Failed, Live, Locked, Stage, Staged
from ..workflow.rollback import RolledBack
from .console import Console
from .job import Job


def show(job: Job, host: HostResult[Stage]) -> None:
    """Print a command's result, and its report if that is asked for."""
    console = job.console
    if host.health and not host.stop:
        _show_status(console, host)
    elif host.goal.is_change:
        _show_changes(job, host)
    else:
        _show_findings(job, host)
    show_stop(console, host)
    if job.command.is_all_or_nothing and job.saved and _has_changed_nothing(host):
        console.note("tfrig.yml, the lock and the environment are as they were.")


def show_stop(console: Console, host: HostResult[Stage]) -> None:
    """Print what has stopped the whole run, if anything has, and then the report."""
    if host.stop:
        console.error(f"tfrig: {problem_text(host.stop.problem, console.words)}")
    console.report(host_report(host, console.words))


def _show_status(console: Console, host: HostResult[Stage]) -> None:
    status = status_text(host, console.words).for_host(host.name)
    if host.problems:
        console.error(status)
    else:
        console.result(status)


def _show_changes(job: Job, host: HostResult[Stage]) -> None:
    """Print the result of an install, a rollback or a lock: first what has changed, and then the headlines."""
    console = job.console
    for env in host.envs:
        if _has_gone_through(host, env):
            _show_change(job, host, env)
    _show_drivers(console, host)
    for note in host.notes:
        console.note(note)
    _show_warnings(console, host.warnings)
    for env in host.envs:
        _show_problems(console, host, env)
        is_silent = job.command.starts_program and not _has_moved(env)
        if _has_gone_through(host, env) and stack_of(env) and not is_silent:
            _show_headline(job, host, env)
            _show_next_step(job, host, env)


def _show_findings(job: Job, host: HostResult[Stage]) -> None:
    """Print the result of any other command: each headline with all of its details."""
    console = job.console
    _show_drivers(console, host)
    for env in host.envs:
        _show_problems(console, host, env)
        if isinstance(env, Failed) or host.stop or not stack_of(env):
            continue
        _show_headline(job, host, env)
        for detail in details(host, env):
            if detail.kind is not Kind.USAGE:
                console.result(f"  {console.words.render(detail.text)}")
    for note in host.notes:
        console.result(note)
    _show_warnings(console, host.warnings)


def _has_gone_through(host: HostResult[Stage], env: Stage) -> bool:
    """Return whether an environment has neither failed nor been held back by a failure elsewhere."""
    is_held_back = host.problems and env.status in ("planned", "staged") and not _has_moved(env)
    return not (isinstance(env, Failed) or host.stop or is_held_back)


def _has_moved(env: Stage) -> bool:
    """Return whether another generation is live or staged now, or would be."""
    return env.is_new if isinstance(env, Staged) else isinstance(env, Live | RolledBack) and env.switched


def _has_changed_nothing(host: HostResult[Stage]) -> bool:
    """Return whether a run has failed, and has left the project and its environments as it found them."""
    if not host.problems or any(problem.code == "changed-meanwhile" for problem in host.problems):
        return False
    return not host.has_switched


def _show_change(job: Job, host: HostResult[Stage], env: Stage) -> None:
    """Print the packages that came and went in one environment, and what else the user must know of it."""
    console = job.console
    locked = not_none(env.find(Locked))
    previous = env.previous if isinstance(env, RolledBack) else locked.previous
    has_moved = env.written if isinstance(env, Locked) else _has_moved(env)
    if has_moved and (previous or host.goal != goals.LOCK):
        _show_packages(job, previous, locked.lock)
    if not has_moved and job.command.starts_program:
        _show_warnings(console, env.warnings)
        return
    if job.options.verbose:
        kinds = set(Kind) - {Kind.WARNING, Kind.USAGE}
    else:
        for repair in repairs_of(env):
            console.note(repair)
        has_the_same_stack = previous and previous.stack == locked.lock.stack
        kinds = {Kind.NOT_CHECKED, Kind.CODE}
        if not has_the_same_stack:
            kinds |= {Kind.LICENCE, Kind.SLOWER}
    for detail in details(host, env):
        if detail.kind in kinds:
            console.note(detail.text)
    given = advance_warnings(env) if host.goal == goals.INSTALL else []
    _show_warnings(console, (warning for warning in warnings_of(env) if warning not in given))


def _show_packages(job: Job, old: Lock | None, new: Lock) -> None:
    before = _versions(old, job.options.verbose) if old else {}
    after = _versions(new, job.options.verbose)
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) == after.get(name):
            continue
        if name in before:
            job.console.result(f"- {name} {before[name]}", "red")
        if name in after:
            job.console.result(f"+ {name} {after[name]}", "green")


def _versions(lock: Lock, verbose: bool) -> dict[str, str]:
    """Return the versions in a lock. What only Python, the tools and conda's packages need is for --verbose."""
    if verbose:
        return versions_in(lock)
    asked_for = {"python:python", *map(conda_node, lock.runtime.conda_packages)}
    in_bulk = ("python", CONDA_PACKAGES, *TOOLS)
    files = tuple(file for file in lock.files if file.node in asked_for or file.component not in in_bulk)
    return versions_in(replace(lock, files=files))


def _show_drivers(console: Console, host: HostResult[Stage]) -> None:
    if not host.stop:
        for line in driver_lines(host):
            console.result(line)


def _show_warnings(console: Console, warnings: Iterable[Problem]) -> None:
    for warning in warnings:
        console.note(warning_line(warning), "yellow")


def _show_problems(console: Console, host: HostResult[Stage], env: Stage) -> None:
    if isinstance(env, Failed):
        title = env.name if len(host.envs) > 1 else "tfrig"
        for problem in env.problems:
            console.error(f"{title}: {problem_text(problem, console.words)}")


def _show_headline(job: Job, host: HostResult[Stage], env: Stage) -> None:
    title = f"{env.name}: " if job.saved or job.command.names_environment else ""
    job.console.result(title + headline(host, env, not_none(stack_of(env))))


def _show_next_step(job: Job, host: HostResult[Stage], env: Stage) -> None:
    """Print where the lock is, or after a first install, how to use the environment."""
    if job.command.starts_program:
        return
    if host.goal == goals.LOCK:
        path = not_none(env.find(Locked)).file
        job.console.result(f"Lock: {os.path.relpath(path)}")
    elif isinstance(env, Staged) and host.goal == goals.INSTALL:
        job.console.result("Try it with `tfrig run --staged python`, and make it live with `tfrig switch`.")
    elif isinstance(env, Live) and env.switched and not env.locked.previous and env.name in job.settings.venvs:
        activate = shlex.quote(os.path.relpath(f"{job.settings.venvs[env.name]}/bin/activate"))
        choice = f"--env {env.name} " if len(job.settings.configured) > 1 else ""
        job.console.result(f"Use it with `tfrig run {choice}python`, or `source {activate}`.")
