"""The commands that lock or install: what they add to the workflow's transaction."""

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import explained_os_errors, read_text
from ..base.stamps import STAMPS, content_stamp
from ..config.project_file import ProjectFile
from ..lockfile.directory import SUFFIX, locks_of
from ..report.host import link_of
from ..workflow import pipeline, project, transaction
from ..workflow.driver import check_driver
from ..workflow.programs import sources_of_programs
from ..workflow.results import HostResult, Installing, Live, Machine
from ..workflow.session import Session
from ..workflow.transaction import Hooks
from . import interrupts, playbooks, venv
from .job import Job


def install(job: Job) -> HostResult:
    session = job.session("install")
    for name in session.settings.envs:
        _refuse_a_foreign_venv(Path(session.settings.venvs[name]))
    inputs = {name: _inputs(session, name) for name in session.settings.envs}
    if job.options.command == "run" and all(_keeps_its_rollback(job, session, name) for name in inputs):
        venv.renew(job.options, next(iter(inputs.values())) | _project_stamp(job))
        return HostResult(session.host, session.goal)
    hooks = Hooks(
        install_drivers=partial(_with_drivers, job, session),
        before_downloads=partial(_show_downloads, job, session),
        uninterrupted=interrupts.ignored,
        save_project=job.save if job.is_edit else None,
    )
    host = transaction.install_all(session, hooks)
    return host.each(Live, lambda machine, env: _note(job, session, machine, env, inputs[env.name]))


def lock(job: Job) -> HostResult:
    hooks = Hooks(uninterrupted=interrupts.ignored, save_project=job.save if job.is_edit else None)
    return transaction.lock_all_classes(job.session("lock"), hooks)


def _keeps_its_rollback(job: Job, session: Session, name: str) -> bool:
    return venv.is_usable(job.options) and project.rollback_lasts(session, name)


def _show_downloads(job: Job, session: Session, host: HostResult) -> None:
    lacking = [env for env in host.envs if isinstance(env, Installing)]
    files = {file for env in lacking for file in env.locked.lock.files if file.sha256 in env.downloads}
    job.console.watch(session.sources.cache, files)


def _inputs(session: Session, name: str) -> venv.Inputs:
    """Return the stamps of all that `tfrig run` watches, as it is before the install. A later change then shows."""
    try:
        request = session.request(name)
    except TfrigError:  # The install says why.
        return {}
    watched = [("content", path) for path in (*locks_of(session.settings.lock_dir, name), *sources_of_programs())]
    watched += [("file", path) for path in request.files.values()]
    if request.has_own_wheel and "://" not in request.wheel:
        watched.append(("file", Path(request.wheel)))
    for line in (line for line in request.own if "://" not in line.place):
        kind = "metadata" if line.editable else "tree" if line.is_directory else "file"
        watched.append((kind, Path(line.place)))
    indexes = (*request.indexes, *(pin.index for pin in request.index_pins))
    watched += [("tree", Path(index.place)) for index in indexes if index.is_local]
    stamps = {(kind, str(path)): STAMPS[kind](str(path)) for kind, path in watched}
    return stamps | {("content", str(path)): digest for path, digest in request.files_read.items()}


def _project_stamp(job: Job) -> venv.Inputs:
    """Return the stamp of tfrig.yml, or one that no file has if it says something else than what was installed."""
    path = not_none(job.project).path
    stamp = content_stamp(str(path))
    with contextlib.suppress(TfrigError):
        if ProjectFile.read(job.directory).data == not_none(job.project).data:
            return {("content", str(path)): stamp}
    return {("content", str(path)): "changed"}


def _note(job: Job, session: Session, machine: Machine, env: Live, inputs: venv.Inputs) -> Live:
    """Record in the venv what it was installed from, and tell of a file that was saved meanwhile."""
    own_lock = not_none(env.locked.path)
    inputs = {key: stamp for key, stamp in inputs.items() if key[1] == own_lock or not key[1].endswith(SUFFIX)}
    if env.locked.written:
        inputs["content", own_lock] = content_stamp(own_lock)
    inputs |= _project_stamp(job)
    with explained_os_errors("tfrig_project"):
        root, place = session.settings.root or "", Path(session.settings.venvs[env.name])
        venv.note(place, env.name, root, link_of(env, machine), inputs)
    changed = [
        Path(path).name for kind, path in inputs if kind == "content" and content_stamp(path) != inputs[kind, path]
    ]
    if not changed:
        return env
    message = f"{first_few(changed, 5)} was changed during this install, which has not taken that change."
    return replace(env, warnings=(*env.warnings, Problem("changed-meanwhile", message, "Run `tfrig install` again.")))


def _refuse_a_foreign_venv(place: Path) -> None:
    is_taken = place.exists() and (not place.is_dir() or any(place.iterdir()))
    if is_taken and "\ntfrig = " not in read_text(place / "pyvenv.cfg"):
        raise TfrigError("name-taken", f"{place} exists, and tfrig did not make it.", "Move it away, or delete it.")
    if ":" in str(place):
        message = f"{place.parent} has a colon in its path, which PATH cannot hold."
        raise TfrigError("venv-unusable", message, "Rename that directory.")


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
