"""Carries a command out: on this machine through the workflow, or with -i through its playbook."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from ...module_utils.common.errors import TfrigError, crash
from ...module_utils.common.formatting import human_size
from ...module_utils.ops.projects import ListEnvironments
from ...module_utils.ops.status import Probe
from ..workflow import pipeline, transaction
from ..workflow.benchmark import measure
from ..workflow.build import build
from ..workflow.bundle import gather, pack
from ..workflow.doctor import examine_host
from ..workflow.export import export, find_locks
from ..workflow.gc import clean
from ..workflow.probe import probe_host
from ..workflow.results import Assembled, HostResult, Locked, Unbuilt
from ..workflow.rollback import roll_back_all
from ..workflow.status import status_all
from . import changes, interrupts, output, playbooks
from .console import Console
from .job import Job
from .options import Options

INSTALLING = ("install", "add", "remove", "update", "run")
WRITING = (*INSTALLING, "lock", "rollback", "uninstall", "bundle")


def carry_out(options: Options, packages: tuple[str, ...]) -> bool:
    """Whether it has succeeded."""
    console = Console(options)
    with contextlib.ExitStack() as stack:
        try:
            run_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfrig-")))
            stack.enter_context(interrupts.handled(partial(_interrupted, console, run_dir)))
            stack.enter_context(_process_settings(run_dir))
            stack.callback(console.pause)
            job = Job(options, packages, console, run_dir)
            stack.enter_context(job.exclusive() if options.command in WRITING else contextlib.nullcontext())
            return _carry_out(job)
        except (click.ClickException, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            problem = error.problem if isinstance(error, TfrigError) else crash("on this machine", error)
            output.show_stop(console, HostResult("localhost", "plan").stopped(problem))
            return False


def _carry_out(job: Job) -> bool:
    options = job.options
    if options.everything and options.env:
        raise click.UsageError("Give either --env or --all.")
    if options.command == "uninstall" and not (options.everything or options.env or job.saved):
        raise click.UsageError("This is no project. Name an environment with --env, or all of them with --all.")
    if options.inventory:
        return playbooks.on_the_inventory(job)
    if options.command == "list":
        return _list(job)
    host = (changes.install if options.command in INSTALLING else LOCAL[options.command])(job)
    output.show(job, host)
    output.keep_report(job, host)
    return not (host.problems or host.stop)


@contextlib.contextmanager
def _process_settings(run_dir: Path) -> Iterator[None]:
    """Every temporary file goes with the run. The program of `tfrig run` gets the user's own environment."""
    os.environ.setdefault("TFRIG_COMMAND", json.dumps(["tfrig", *sys.argv[1:]]))
    usual, tempfile.tempdir = tempfile.tempdir, str(run_dir)
    try:
        yield
    finally:
        tempfile.tempdir = usual
        del os.environ["TFRIG_COMMAND"]


def _interrupted(console: Console, run_dir: Path) -> None:
    shutil.rmtree(run_dir, ignore_errors=True)
    console.error("tfrig: interrupted.")


def _list(job: Job) -> bool:
    session = job.session("status")
    host, __ = probe_host(session, Probe())
    if host.stop:
        raise TfrigError.of(host.stop.problem)
    name = job.options.env and host.machine and host.machine.names.get(job.options.env, job.options.env)
    output.show_listing(job.console, host, [x for x in session.remote.call(ListEnvironments()) if name in ("", x.name)])
    return True


def _doctor(job: Job) -> HostResult:
    """In a project it examines the venv, with what the user has put there."""
    session = job.session("doctor")
    place = session.settings.venvs.get(next(iter(session.settings.envs)), "")
    if not session.settings.doctor_python and os.path.isdir(place):
        session = replace(session, settings=replace(session.settings, doctor_python=place))
    return examine_host(session)


def _rollback(job: Job) -> HostResult:
    with interrupts.ignored():
        return roll_back_all(job.session("rollback"))


def _gc(job: Job) -> HostResult:
    session = job.session("gc")
    return clean(
        replace(session, settings=replace(session.settings, project=None)) if job.options.everything else session
    )


def _uninstall(job: Job) -> HostResult:
    session = job.session("uninstall")
    only = () if job.options.everything else tuple(session.settings.envs)
    return clean(replace(session, settings=replace(session.settings, only=only)))


def _bundle(job: Job) -> HostResult:
    session = job.session("bundle")
    host = pipeline.lock_all(session).each(Locked, partial(gather, session))
    if host.problems:
        return host
    transaction.save(session, [host])
    packed = pack(session)
    use = f"Install from it with `tfrig install --set bundle={packed.path.name}`."
    return replace(host, notes=(f"{packed.path} holds {human_size(packed.size)}. {use}",))


def _export(job: Job) -> HostResult:
    session = job.session("export")
    host = find_locks(session)
    return host if host.problems else host.each(Locked, partial(export, session))


def _build(job: Job) -> HostResult:
    session = job.session("build")
    return pipeline.plan_builds(session).each(Unbuilt, partial(build, session))


def _benchmark(job: Job) -> HostResult:
    session = job.session("verify")
    return pipeline.find_live(session).each(Assembled, partial(measure, session))


LOCAL: dict[str, Callable[[Job], HostResult]] = {
    "plan": lambda job: pipeline.plan_all(job.session("plan")),
    "lock": changes.lock,
    "status": lambda job: status_all(job.session("status")),
    "verify": lambda job: pipeline.verify_live(job.session("verify")),
    "doctor": _doctor,
    "rollback": _rollback,
    "gc": _gc,
    "uninstall": _uninstall,
    "bundle": _bundle,
    "export": _export,
    "build": _build,
    "benchmark": _benchmark,
}
