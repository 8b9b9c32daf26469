"""The commands that lock or install. tfrig.yml and the locks are written last, together with the switch."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, known
from ...module_utils.common.fs import explained_os_errors, read_text
from ...module_utils.ops.projects import MakeVenv
from ..report.host import link_of
from ..workflow import pipeline
from ..workflow.build import build
from ..workflow.classes import lock_other_classes
from ..workflow.driver import check_driver
from ..workflow.lock import save_lock
from ..workflow.results import Failed, HostResult, Installing, Live, Locked, Machine, Stage, Unbuilt
from ..workflow.session import Session
from . import interrupts, playbooks, venv
from .job import Job


def install(job: Job) -> HostResult:
    """One environment that fails stops no other, unless the command is to change tfrig.yml or to renew the locks."""
    session = job.session("install")
    for name in session.settings.envs:
        _refuse_a_foreign_venv(Path(session.settings.venvs[name]))
    host = _with_drivers(job, session, _with_builds(session, pipeline.prepare(session)))
    host = pipeline.find_work(session, host)
    lacking = [env for env in host.envs if isinstance(env, Installing)]
    files = {file for env in lacking for file in env.locked.lock.files if file.sha256 in env.downloads}
    job.console.watch(session.sources.cache, files)
    host = pipeline.verify_all(session, pipeline.assemble_all(session, pipeline.install_missing(session, host)))
    is_edit = job.project != job.saved or bool(session.settings.update)
    passed = [env for env in host.envs if not isinstance(env, Failed)]
    if host.stop or not passed or (host.problems and is_edit):
        return host
    # The first lock of this machine's class is no reason to touch another's.
    moved = [env for env in passed if env.locked.written and (is_edit or Path(known(env.locked.path)).exists())]
    others = [other for env in moved for other in lock_other_classes(session, env)]
    with interrupts.ignored():
        try:
            with job.undone_on_error():
                _save(job, session, [host, *others])
                host = pipeline.switch_all(session, host)
                if host.problems and not any(isinstance(env, Live) for env in host.envs):
                    raise NotSwitchedError
        except NotSwitchedError:
            return host
        host = host.each(Live, partial(follow, job, session))
    return _with_notes(host, others)


class NotSwitchedError(Exception):
    """The result has the cause."""


def lock(job: Job) -> HostResult:
    session = job.session("lock")
    host = pipeline.lock_all(session)
    if host.problems:
        return host
    others = [other for env in host.envs for other in lock_other_classes(session, env)]
    if problems := [_for_its_class(other, problem) for other in others for problem in other.problems]:
        return replace(host, envs=tuple(Failed(env, "refused", tuple(problems)) for env in host.envs[:1]))
    with interrupts.ignored(), job.undone_on_error():
        _save(job, session, [host, *others])
    return _with_notes(host, others)


def save_locks(session: Session, host: HostResult) -> None:
    for env in (env for env in host.envs if not isinstance(env, Failed) and env.locked.written):
        save_lock(session, known(host.machine), env.locked)


def follow(job: Job, session: Session, machine: Machine, env: Stage) -> Stage:
    """Makes .venv follow what is live, and notes the files as they are now."""
    session.remote.call(MakeVenv(env.name))
    files = [known(job.project).path, *session.asked(env.name).files_read, Path(known(env.locked.path))]
    with explained_os_errors("tfrig_project"):
        root, place = session.settings.root or "", Path(session.settings.venvs[env.name])
        venv.note(place, env.name, root, link_of(env, machine), files)
    return env


def _save(job: Job, session: Session, hosts: Iterable[HostResult]) -> None:
    job.save()
    for host in (host for host in hosts if not host.stop):
        save_locks(session, host)


def _refuse_a_foreign_venv(place: Path) -> None:
    is_taken = place.exists() and (not place.is_dir() or any(place.iterdir()))
    if is_taken and "\ntfrig = " not in read_text(place / "pyvenv.cfg"):
        raise TfrigError("name-taken", f"{place} exists, and tfrig did not make it.", "Move it away, or delete it.")
    if ":" in str(place):
        message = f"{place.parent} has a colon in its path, which PATH cannot hold."
        raise TfrigError("venv-unusable", message, "Rename that directory.")


def _with_builds(session: Session, host: HostResult) -> HostResult:
    if host.stop or not any(isinstance(env, Unbuilt) for env in host.envs):
        return host
    failed = {x.name: x for x in host.each(Unbuilt, partial(build, session)).envs if isinstance(x, Failed)}
    return pipeline.prepare(session).each(Unbuilt, lambda _machine, env: failed[env.name])


def _with_drivers(job: Job, session: Session, host: HostResult) -> HostResult:
    """The one step that needs root goes through the playbook."""
    if host.stop or not host.drivers.plans:
        return host
    if reasons := " ".join(f"{plan.reason}." for plan in host.drivers.plans if plan.has_steps):
        if not job.console.confirm(f"{reasons} It needs sudo. Go on?"):
            fix = "Run it on a terminal and agree, or with --yes. --accelerator cpu needs no driver."
            return host.stopped(Problem("driver-needed", f"{reasons} That needs your consent.", fix))
        try:
            playbooks.install_drivers(job, host)
        except TfrigError as error:
            return host.stopped(error.problem, "failed")
        host = pipeline.prepare(session)
    for vendor, plan in (("nvidia", host.drivers.nvidia), ("amd", host.drivers.amdgpu)):
        host = host.then(partial(check_driver, session, vendor, False), "failed") if plan else host
    return host


def _with_notes(host: HostResult, others: list[HostResult]) -> HostResult:
    renewed = [x.name for x in others if any(isinstance(env, Locked) and env.written for env in x.envs)]
    notes = [f"Locked for {', '.join(renewed)} too."] if renewed else []
    for problem in (_for_its_class(other, problem) for other in others for problem in other.problems):
        notes.append(f"Warning: {problem.message} {problem.fix}")
    return replace(host, notes=(*host.notes, *notes))


def _for_its_class(other: HostResult, problem: Problem) -> Problem:
    if problem.code in ("lock-stale", "lock-missing"):
        return problem
    message = f"The lock for {other.name} is stale, and cannot be renewed: {problem.message}"
    return Problem(problem.code, message, f"{problem.fix} Delete that lock if no machine needs it.")
