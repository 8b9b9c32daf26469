"""A project on this machine: its venv follows the live generation, and a rollback takes its files back too."""

from __future__ import annotations

import contextlib
import difflib
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of, explained_os_errors
from ...module_utils.common.text import Command, PerAdapter, Setting, text
from ...module_utils.generation.venv_packages import OTHER_PYTHON, SHADOWING
from ...module_utils.ops.projects import FollowLive, ProjectRecord, ReadProjectRecord, WriteProjectRecord
from ..base.stamps import content_stamp
from ..config.environments import environments
from ..config.project_file import ProjectFile
from ..config.restore import settings_for, with_settings
from ..explain.render import request_differences
from ..lockfile.directory import locks_of
from ..sources.directories import built_project
from ..sources.own_files import digest_of_local
from .host_result import Machine
from .lock import restore_lock
from .probe import ADD_IT
from .results import Live, Locked, S, Staged
from .session import Session


def follow(session: Session, _machine: Machine, env: Staged | Live) -> Staged | Live:
    """Record the files that a generation was made from. If it is live, bring the environment's venv in step."""
    if env.name not in session.settings.venvs or session.dry:
        return env
    locks = {path.name: path.read_text("utf-8", "replace") for path in locks_of(session.settings.lock_dir, env.name)}
    record = ProjectRecord(not_none(session.settings.project).envs[env.name], locks)
    if isinstance(env, Live):
        return _follow(session, env, record)
    session.remote.call(WriteProjectRecord(env.name, env.generation, record))
    return env


def follow_staged(session: Session, _machine: Machine, env: Live) -> Live:
    """Bring the venv in step with a generation that was staged. Its record stays that of the files of that time."""
    if env.name not in session.settings.venvs:
        return env
    return _follow(session, env, session.remote.call(ReadProjectRecord(env.name)))


def _follow(session: Session, env: S, record: ProjectRecord) -> S:
    """Have the venv follow the live generation, and say which of the venv's own packages were moved for that."""
    moved = session.remote.call(FollowLive(env.name, record, session.makes_venvs))
    venv = Path(session.settings.venvs[env.name])
    warnings = list(env.warnings)
    changes = list(env.changes)
    if moved.shadowing:
        message = f"The venv had its own {first_few(moved.shadowing, 20)}, which hid what is locked."
        fix = text(f"It is in {venv / SHADOWING} now. To use that version, ", ADD_IT, ".")
        warnings.append(Problem("venv-set-aside", message, fix))
    if moved.for_another_python:
        message = f"These packages of the venv were made for another Python: {first_few(moved.for_another_python, 20)}."
        fix = f"They wait in {venv / OTHER_PYTHON} until that one is back. Install them again with pip."
        warnings.append(Problem("venv-set-aside", message, fix))
    if moved.restored:
        changes.append(f"These packages of the venv fit its Python again: {first_few(moved.restored, 20)}.")
    return replace(env, warnings=tuple(warnings), changes=tuple(changes))


def restore(session: Session, machine: Machine, env: Locked, generation: int) -> Locked:
    """Give tfrig.yml and the locks what they held when `generation` was last installed. It is live again already."""
    project = not_none(session.settings.project)
    name = env.name
    record = session.remote.call(ReadProjectRecord(name, generation))
    restored = with_settings(project, name, _settings(session, env, record))
    session = _with_project(session, restored, name)
    changes = [*env.changes, *_difference(project, restored)]
    verb = "Would restore" if session.dry else "Restored"
    for file, content in record.locks.items():
        path = session.settings.lock_dir / file
        if not path.exists() or path.read_text("utf-8", "replace") != content:
            changes.append(f"{verb} {path.parent.name}/{path.name}.")
            env = replace(env, written=True)
    env = replace(env, changes=tuple(changes), warnings=(*env.warnings, *_not_restored(session, env, record)))
    if not record.locks:
        env = restore_lock(session, machine, env)
    if session.dry:
        return env
    with explained_os_errors(Setting("project")):
        if restored != project and ProjectFile.read(project.directory) != project:
            message = f"{project.path} was changed during the rollback, and is left as it is."
            fix = text("Run ", Command("rollback", {"generation": generation}), ".")
            raise TfrigError("changed-meanwhile", message, fix)
        session.journal.write(restored.path, restored.content)
        for file, content in record.locks.items():
            session.journal.write(session.settings.lock_dir / file, content.encode())
    return _follow(session, env, replace(record, rolled_back_at=requirements_digest(session, name)))


def rollback_lasts(session: Session, name: str) -> bool:
    """Return whether the live generation was rolled back to, and no requirement has changed since."""
    rolled_back_at = session.remote.call(ReadProjectRecord(name)).rolled_back_at
    return bool(rolled_back_at) and rolled_back_at == requirements_digest(session, name)


def requirements_digest(session: Session, name: str) -> str:
    """Return a digest of all that says what an environment is to hold. Comments and layout do not count."""
    with contextlib.suppress(TfrigError):  # A mistake in the project must not block a rollback.
        request = session.request(name)
        sources = session.sources
        built = [(line, built_project(line, sources)) for line in request.own if line.is_directory]
        return digest_of(
            {
                "request": [request.to_data(), request.indexes_digest, request.hashes, *request.project_extras],
                "directories": [[wheel.requires, line.editable or wheel.file.sha256] for line, wheel in built],
                "wheels": [digest_of_local(Path(line.place), sources) for line in request.own if line.is_local_wheel],
                "locks": [content_stamp(str(path)) for path in locks_of(session.settings.lock_dir, name)],
            }
        )
    return ""


def _settings(session: Session, env: Locked, record: ProjectRecord) -> dict[str, object]:
    """Return the settings that an environment had at a generation. Without a record they follow from its lock."""
    current = not_none(session.settings.project).envs[env.name]
    if record.settings is not None:
        return record.settings
    with contextlib.suppress(TfrigError):
        return settings_for(env.lock.request, session.asked(env.name).to_data(), current)
    return current


def _with_project(session: Session, project: ProjectFile, name: str) -> Session:
    envs = {name: environments({}, None, project)[name]}
    return replace(session, settings=replace(session.settings, project=project, envs=envs))


def _difference(before: ProjectFile, after: ProjectFile) -> list[str]:
    """Return the lines by which two versions of tfrig.yml differ, as one change. Return none if they are equal."""
    diff = difflib.unified_diff(before.text.splitlines(), after.text.splitlines(), n=0, lineterm="")
    lines = list(diff)[2:]  # The first two name the files.
    shown = [f"  {line[0]} {line[1:]}" for line in lines if not line.startswith("@@")]
    return ["\n".join([f"In {before.path.name}:", *shown])] if shown else []


def _not_restored(session: Session, env: Locked, record: ProjectRecord) -> list[Problem]:
    """Return a warning if a dependency file still asks for something else. tfrig never edits one."""
    try:
        request = session.asked(env.name)
    except TfrigError as error:
        return [replace(error.problem, code="rollback-not-lasting")]
    if env.lock.is_for(request.to_data()) or (record.locks and not request.files_read):
        return []
    files = " and ".join(path.name for path in request.files_read) or "The project"
    differences = request_differences(env.lock.request, request.to_data())
    message = text(f"{files} still asks for something else: ", differences, ".")
    run = PerAdapter("`tfrig run`", Command("run"))  # It has no playbook.
    fix = text(
        run, " keeps this generation until a requirement changes. Change that back before ", Command("install"), "."
    )
    return [Problem("rollback-not-lasting", message, fix)]
