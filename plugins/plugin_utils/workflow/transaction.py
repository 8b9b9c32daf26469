"""An install from end to end. tfrig.yml and the locks are written last, together with the switch, or not at all.

The command calls `install_all`. In a playbook each stage before `commit` is a task of its own, so that hosts can be
rebooted in between, and the last task calls `commit`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.fs import explained_os_errors, locked
from ..base.journal import Journal
from ..lockfile.directory import LockDirectory
from . import pipeline, project
from .build import build
from .classes import lock_other_classes
from .lock import lock_directory
from .results import Failed, HostResult, Live, Locked, Stage, Unbuilt
from .session import Session

#: Writes the edited tfrig.yml.
SaveProject = Callable[[Journal], None]


@dataclass(frozen=True)
class Hooks:
    """The steps of an install that only the caller can do."""

    #: Installs the drivers that are planned, which needs consent and root.
    install_drivers: Callable[[HostResult], HostResult] = lambda host: host
    before_downloads: Callable[[HostResult], None] = lambda _host: None
    #: Keeps signals away from the steps that must not be parted.
    uninterrupted: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
    #: Set where this run changes tfrig.yml.
    save_project: SaveProject | None = None


def install_all(session: Session, hooks: Hooks) -> HostResult:
    """One environment that fails stops no other, unless the run is to change tfrig.yml or to renew the locks."""
    host = hooks.install_drivers(_with_builds(session, pipeline.prepare(session)))
    host = pipeline.find_work(session, host)
    hooks.before_downloads(host)
    host = pipeline.install_missing(session, host)
    host = pipeline.verify_all(session, pipeline.assemble_all(session, host))
    is_edit = bool(hooks.save_project or session.settings.update)
    passed = [env for env in host.envs if not isinstance(env, Failed)]
    if host.stop or not passed or (host.problems and is_edit):
        return host
    # The first lock of this machine's class is no reason to touch another's.
    moved = [env for env in passed if env.locked.written and (is_edit or Path(not_none(env.locked.path)).exists())]
    others = [other for env in moved for other in lock_other_classes(session, env)]
    with hooks.uninterrupted():
        host = commit(session, host, others, hooks.save_project)
    return _with_notes(host, others)


def lock_all_classes(session: Session, hooks: Hooks) -> HostResult:
    """Write this machine's locks and renew those of the project's other classes, or write none."""
    host = pipeline.lock_all(session)
    if host.problems:
        return host
    others = [other for env in host.envs for other in lock_other_classes(session, env)]
    if problems := [_for_its_class(other, problem) for other in others for problem in other.problems]:
        return replace(host, envs=tuple(Failed(env, "refused", tuple(problems)) for env in host.envs[:1]))
    with hooks.uninterrupted():
        save(session, [host, *others], hooks.save_project)
    return _with_notes(host, others)


def commit(
    session: Session, host: HostResult, others: Sequence[HostResult] = (), save_project: SaveProject | None = None
) -> HostResult:
    """Write the held locks, and switch each verified environment. What was written for one that stays off is undone.

    The files come first. If the run is killed in between, the next one finds the new request and completes it.
    """
    host = pipeline.refuse_all_unverified(host)
    with contextlib.ExitStack() as stack:
        stack.enter_context(locked(session.run_dir / "commit.busy"))
        if not (save_project or _held(session, [host])):
            stack.close()  # This host has nothing to write, so the others need not wait for its switch.
        host = host.then(partial(_saved, session, others, save_project))
        try:
            host = pipeline.switch_all(session, host)
        except BaseException:
            _undo(session, host, everything=True)
            raise
        _undo(session, host, everything=not any(isinstance(env, Live) for env in host.envs))
    return host.each(Live, partial(project.follow, session))


def save(session: Session, hosts: Iterable[HostResult], save_project: SaveProject | None = None) -> None:
    """Write tfrig.yml and the held locks of the environments that have not failed: all of these files, or none."""
    held = _held(session, hosts)
    try:
        if save_project:
            with explained_os_errors("tfrig_project"):
                save_project(session.journal)
        for path, directory in held.items():
            directory.save_held(path, session.journal)
    except BaseException:
        session.journal.undo()
        for path, directory in held.items():
            directory.unmark(path, "saved")
        raise


def _saved(
    session: Session, others: Sequence[HostResult], save_project: SaveProject | None, host: HostResult
) -> HostResult:
    if not all(isinstance(env, Failed) for env in host.envs):
        save(session, [host, *others], save_project)
    return host


def _held(session: Session, hosts: Iterable[HostResult]) -> dict[Path, LockDirectory]:
    found: dict[Path, LockDirectory] = {}
    for host in (host for host in hosts if not host.stop):
        found |= _lock_files(session, host, (env for env in host.envs if not isinstance(env, Failed)))
    return {path: directory for path, directory in found.items() if directory.is_held(path)}


def _lock_files(session: Session, host: HostResult, envs: Iterable[Stage]) -> dict[Path, LockDirectory]:
    found = {}
    for env in (each for env in envs if (each := env.find(Locked)) and each.path):
        directory = lock_directory(
            session, not_none(host.machine), env.name, env.lock.stack.accelerator, env.lock.request
        )
        found[Path(not_none(env.path))] = directory
    return found


def _undo(session: Session, host: HostResult, everything: bool) -> None:
    """Take back the locks of the environments that are not live. Another host that passes writes them again."""
    files = _lock_files(session, host, (env for env in host.envs if not isinstance(env, Live)))
    undone = session.journal.undo(None if everything else files)
    for path, directory in files.items():
        if path.resolve() in undone:
            directory.unmark(path, "saved")


def _with_builds(session: Session, host: HostResult) -> HostResult:
    if host.stop or not any(isinstance(env, Unbuilt) for env in host.envs):
        return host
    failed = {x.name: x for x in host.each(Unbuilt, partial(build, session)).envs if isinstance(x, Failed)}
    return pipeline.prepare(session).each(Unbuilt, lambda _machine, env: failed[env.name])


def _with_notes(host: HostResult, others: list[HostResult]) -> HostResult:
    if host.stop or all(isinstance(env, Failed) for env in host.envs):
        return host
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
