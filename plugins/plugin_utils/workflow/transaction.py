"""An install from end to end. tfrig.yml and the locks are written last, together with the switch, or not at all.

The command calls `install_all`. In a playbook each stage before `commit` is a task of its own, so that hosts can be
rebooted in between, and the last task calls `commit_resumed`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.fs import explained_os_errors, locked
from ...module_utils.common.text import Setting, text
from ..base.journal import Journal
from ..lockfile.directory import LockDirectory, class_of
from . import pipeline, project
from .build import build_all
from .classes import lock_for_linux, lock_other_classes
from .host_result import HostResult, Machine
from .repair import repair_all
from .results import (
    Assembled,
    Failed,
    HasGeneration,
    Installing,
    Live,
    Locked,
    Prepared,
    S,
    Stage,
    Staged,
    Unbuilt,
    Verified,
)
from .session import Session

#: Writes the edited tfrig.yml.
SaveProject = Callable[[Journal], None]


@dataclass(frozen=True)
class Hooks:
    """The steps of an install that only the caller can do."""

    #: Installs the drivers that are planned, which needs consent and root.
    install_drivers: Callable[[HostResult[Prepared]], HostResult[Prepared]] = lambda host: host
    before_downloads: Callable[[HostResult[Installing | HasGeneration]], None] = lambda _host: None
    #: Keeps signals away from the steps that must not be parted.
    uninterrupted: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
    #: Writes tfrig.yml. It is None unless this run changes that file.
    save_project: SaveProject | None = None


def install_all(session: Session, hooks: Hooks) -> HostResult[Verified | Staged | Live]:
    """Lock, install, verify and switch every environment, or stage it.

    One that fails stops no other, unless the run is to change tfrig.yml or to renew the locks. The others then stay
    `Verified`.
    """
    with session.prefetcher.allowed():
        prepared = hooks.install_drivers(prepare_and_build(session))
        installing = pipeline.find_work(session, prepared)
    hooks.before_downloads(installing)
    stored = pipeline.install_missing(session, installing)
    assembled = pipeline.assemble_all(session, stored)
    verified = repair_all(session, pipeline.verify_all(session, assembled))

    is_edit = bool(hooks.save_project or session.settings.update)
    if not verified.active or (verified.problems and is_edit):
        return verified
    others: list[HostResult[Locked]] = []
    for env in verified.active:
        # The first lock of this machine's class is no reason to touch another's.
        if env.locked.written and (is_edit or env.locked.file.exists()):
            others += lock_other_classes(session, env.locked)
    with hooks.uninterrupted():
        live = commit(session, verified, others, hooks.save_project)
    return _with_news_of(others, live)


def prepare_and_build(session: Session) -> HostResult[Prepared]:
    """Prepare each environment. If any lacks its wheel, build that on this host and prepare them all again."""
    host = pipeline.prepare(session)
    if any(isinstance(env, Unbuilt) for env in host.active):
        built = build_all(session, host)
        host = pipeline.keep_build_failures(session, pipeline.prepare(session), built.envs)
    return pipeline.refuse_unbuilt(session, host)


def lock_all_classes(session: Session, hooks: Hooks) -> HostResult[Locked]:
    """Write this machine's locks and renew those of the project's other classes, or write none.

    A machine that does not run Linux has no lock of its own, and stands in for one of the classes.
    """
    host = lock_for_linux(session)
    if host.problems:
        return host
    others = [other for env in host.active for other in lock_other_classes(session, env)]
    if problems := _problems_of_classes(others):
        return replace(host, envs=(Failed(host.envs[0], "refused", problems),))
    with hooks.uninterrupted():
        save(session, [host, *others], hooks.save_project)
    return _with_news_of(others, host)


def commit(
    session: Session,
    host: HostResult[Verified | Live],
    others: Sequence[HostResult[Locked]] = (),
    save_project: SaveProject | None = None,
) -> HostResult[Staged | Live]:
    """Write the held locks, and switch each verified environment. What was written for one that stays off is undone.

    The files come first. If the run is killed in between, the next one finds the new request and completes it.
    """

    def save_files(host: HostResult[Verified | Live]) -> HostResult[Verified | Live]:
        if host.active:
            save(session, [host, *others], save_project)
        return host

    with contextlib.ExitStack() as stack:
        stack.enter_context(locked(session.run_dir / "commit.busy"))
        if not (save_project or _held_locks(session, [host])):
            stack.close()  # This host has nothing to write, so the others need not wait for its switch.
        host = host.then(save_files)
        try:
            live = pipeline.switch_all(session, host)
        except BaseException:
            _undo(session, host, everything=True)
            raise
        _undo(session, live, everything=not any(isinstance(env, Staged | Live) for env in live.envs))
    return live.advance(session, project.follow)


def commit_resumed(session: Session, host: HostResult[HasGeneration | Unbuilt]) -> HostResult[Staged | Live | Unbuilt]:
    """Commit in a play, whose tags may have skipped steps.

    A generation that has not been verified fails. An environment whose wheel has not been built stays planned.
    """
    checked = host.advance(session, _refuse_unverified)
    unbuilt = {env.name: env for env in checked.envs if isinstance(env, Unbuilt)}
    rest = replace(checked, envs=tuple(env for env in checked.envs if env.name not in unbuilt))
    live = commit(session, rest.expect(Verified, Live))
    results = {env.name: env for env in live.envs} | unbuilt
    return replace(live, envs=tuple(results[env.name] for env in host.envs))


def save(session: Session, hosts: Iterable[HostResult[Stage]], save_project: SaveProject | None = None) -> None:
    """Write tfrig.yml and the held locks of the environments that have not failed: all of these files, or none."""
    held = _held_locks(session, hosts)
    try:
        if save_project:
            with explained_os_errors(Setting("project")):
                save_project(session.journal)
        for path, directory in held.items():
            directory.save_held(path, session.journal)
    except BaseException:
        session.journal.undo()
        for path, directory in held.items():
            directory.unmark(path, "saved")
        raise


def _refuse_unverified(_session: Session, _machine: Machine, env: HasGeneration | Unbuilt) -> Verified | Live | Unbuilt:
    if isinstance(env, Assembled):
        message = f"Generation {env.generation} of {env.name} has not been verified, so nothing was switched."
        raise TfrigError("not-verified", message, "Run again without skipping the tag verify.")
    return env


def _held_locks(session: Session, hosts: Iterable[HostResult[Stage]]) -> dict[Path, LockDirectory]:
    """Return the lock files that wait to be written for the active environments, each with its directory."""
    files: dict[Path, LockDirectory] = {}
    for host in hosts:
        files |= _lock_files(session, host, host.active)
    return {path: directory for path, directory in files.items() if directory.is_held(path)}


def _lock_files(session: Session, host: HostResult[Stage], envs: Iterable[Stage]) -> dict[Path, LockDirectory]:
    """Return the lock files of those environments that have come as far as a lock, each with its directory."""
    files = {}
    for env in envs:
        stage = env.find(Locked)
        if stage and stage.path:
            hardware_class = class_of(stage.file, env.name)
            files[stage.file] = LockDirectory(session.settings.lock_dir, env.name, hardware_class, session.run_dir)
    return files


def _undo(session: Session, host: HostResult[Stage], everything: bool) -> None:
    """Take back the locks of what is neither live nor staged. Another host that passes writes them again."""
    files = _lock_files(session, host, (env for env in host.envs if not isinstance(env, Staged | Live)))
    undone = session.journal.undo(None if everything else files)
    for path, directory in files.items():
        if path.resolve() in undone:
            directory.unmark(path, "saved")


def _with_news_of(others: list[HostResult[Locked]], host: HostResult[S]) -> HostResult[S]:
    """Return the host with a note of the other classes' locks that were renewed, and warnings of those that failed."""
    if not host.active:
        return host
    renewed = [other.name for other in others if any(env.written for env in other.active)]
    if renewed:
        host = replace(host, notes=(*host.notes, f"Locked for {', '.join(renewed)} too."))
    return replace(host, warnings=(*host.warnings, *_problems_of_classes(others)))


def _problems_of_classes(others: list[HostResult[Locked]]) -> tuple[Problem, ...]:
    return tuple(_naming_its_class(other.name, problem) for other in others for problem in other.problems)


def _naming_its_class(hardware_class: str, problem: Problem) -> Problem:
    if problem.code in ("lock-stale", "lock-missing"):  # These name the lock's file already.
        return problem
    message = text(f"The lock for {hardware_class} is stale, and cannot be renewed: ", problem.message)
    return Problem(problem.code, message, text(problem.fix, " Delete that lock if no machine needs it."))
