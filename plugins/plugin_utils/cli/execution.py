"""Carries a command out: on this machine through the workflow, or with -i through its playbook."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import click

from ...module_utils.common.errors import TfrigError, crash
from ...module_utils.common.text import Set, parts_of, text
from ..base.packaging_compat import Requirement
from ..report.host import host_report, write_report
from ..workflow import goals
from ..workflow.host_result import HostResult
from ..workflow.results import Failed, Stage
from . import interrupts, output, playbooks
from .console import Console
from .job import HOST, Job
from .options import Options
from .record import CommandRecord


def carry_out(command: CommandRecord, options: Options) -> bool:
    """Run a command, show its result or its problem, and return whether it has succeeded."""
    console = Console(command, options)
    with contextlib.ExitStack() as stack:
        try:
            run_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfrig-")))
            stack.enter_context(interrupts.handled(partial(_clean_up_after_signal, console, run_dir)))
            stack.enter_context(_process_settings(run_dir))
            stack.callback(console.pause)
            job = Job(command, options, console, run_dir)
            if command.writes:
                stack.enter_context(job.exclusive())
            if options.inventory:
                return playbooks.run_on_inventory(job)
            return _run_locally(job)
        except (click.ClickException, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            problem = error.problem if isinstance(error, TfrigError) else crash("on this machine", error)
            output.show_stop(console, HostResult(HOST, goals.PLAN).stopped(problem))
            return False


def _run_locally(job: Job) -> bool:
    host = job.command.run_locally(job)
    if host is None:
        return True
    if _gives_up_inferred_packages(job, host) or _overrides_untried_pins(job, host):
        return _run_locally(job.again())
    output.show(job, host)
    fixes = _offered_fixes(job, host)
    if fixes and job.console.ask("Put that into tfrig.yml, and try again?"):
        return _run_locally(job.again(fixes))
    if job.settings.report_dir:
        write_report(host_report(host, job.console.words), job.settings.report_dir)
    return not (host.problems or host.stop)


def _gives_up_inferred_packages(job: Job, host: HostResult[Stage]) -> bool:
    """Take out of a new project the packages that only its imports have led to, if they neither build nor import."""
    draft = job.draft
    names = _packages_to_exclude(host)
    if not (draft and names and draft.inferred.keys() >= set(names)):
        return False
    job.console.note(text("Going on without ", ", ".join(names), ". ", host.problems[0].message), "yellow")
    for name in names:
        draft.give_up(name)
    return True


def _overrides_untried_pins(job: Job, host: HostResult[Stage]) -> bool:
    """Override in a new project the pins that do not build or pass, where a bot has made that set of pins."""
    draft = job.draft
    if draft is None:
        return False
    checks = (check for env in host.envs if isinstance(env, Failed) for check in env.checks)
    failing = {*_packages_to_exclude(host), *(check.name for check in checks if check.status == "failed")}
    names = [name for name in draft.untried_pins if name in failing]
    if not names:
        return False
    opening = f"Overriding the pin of {', '.join(names)}, since a bot has changed the project's pins. "
    job.console.note(text(opening, host.problems[0].message), "yellow")
    for name in names:
        draft.unpin(name, "its pin fails among the pins that a bot has changed")
    return True


def _packages_to_exclude(host: HostResult[Stage]) -> list[str]:
    """Return the packages that the fixes of a run's problems offer to leave out."""
    parts = [part for problem in host.problems for part in parts_of(problem.fix)]
    return [name for part in parts if isinstance(part, Set) and part.key == "exclude" for name in part.value]


def _offered_fixes(job: Job, host: HostResult[Stage]) -> list[Set]:
    """Return the changes to tfrig.yml that a terminal offers to make."""
    if job.fixes or job.options.as_json or not job.command.writes or len(host.envs) > 1:
        return []
    return _conflict_fixes(host) or _nvidias_wheel(host)


def _nvidias_wheel(host: HostResult[Stage]) -> list[Set]:
    """Return the changes that take NVIDIA's 1.15, where that is the first way out of a refusal."""
    fixes = [part for problem in host.problems for part in parts_of(problem.fix) if isinstance(part, Set)]
    if fixes[:1] != [Set("wheel", "nvidia")]:
        return []
    to_its_release = [fix for fix in fixes[1:2] if fix.value == "1.15" or "tensorflow==1.15.*" in _lines_of(fix)]
    return [fixes[0], *to_its_release]


def _lines_of(fix: Set) -> list[str]:
    return cast("list[str]", fix.value) if fix.key == "overrides" else []


def _conflict_fixes(host: HostResult[Stage]) -> list[Set]:
    """Return the overrides and exclusions with which a conflict has been seen to go away.

    Another TensorFlow is an alternative to those, which the user must choose.
    """
    problems = [problem for problem in host.problems if problem.code == "packages-conflict"]
    parts = [part for problem in problems for part in parts_of(problem.fix)]
    fixes = [part for part in parts if isinstance(part, Set) and part.key in ("overrides", "exclude")]
    return [fix for fix in fixes if Requirement(cast("list[str]", fix.value)[-1]).name != "tensorflow"]


@contextlib.contextmanager
def _process_settings(run_dir: Path) -> Iterator[None]:
    """Keep every temporary file in the run's directory, and note the command line for advice to run it again.

    Both are undone, so that the program of `tfrig run` gets the user's own environment.
    """
    os.environ.setdefault("TFRIG_COMMAND", json.dumps(["tfrig", *sys.argv[1:]]))
    usual = tempfile.tempdir
    tempfile.tempdir = str(run_dir)
    try:
        yield
    finally:
        tempfile.tempdir = usual
        del os.environ["TFRIG_COMMAND"]


def _clean_up_after_signal(console: Console, run_dir: Path) -> None:
    shutil.rmtree(run_dir, ignore_errors=True)
    console.pause()
    # The signal may have come in the middle of a write to sys.stderr, which would refuse a second one.
    os.write(sys.stderr.fileno(), b"tfrig: interrupted.\n")
