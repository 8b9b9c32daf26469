"""Gives a lock the wheels of the user's directories, built from their source as it is now."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils.common.lock import Lock
from ..locker.freshness import built_projects
from ..sources.directories import editable_like
from ..sources.fetch import fill_cache
from .results import Locked, Machine
from .session import Session


def with_projects(session: Session, machine: Machine, env: Locked) -> Locked:
    """Add to a lock the wheel of each directory that the request names."""
    if session.sources.bundle:
        return replace(env, lock=_from_the_bundle(session, env))
    request = session.request(env.name)
    built = [wheel for __, wheel in built_projects(env.lock, request, machine.hardware.arch, session.sources)]
    if not built:
        return env
    projects = tuple(sorted((wheel.locked for wheel in built), key=lambda project: project.name))
    lock = replace(env.lock, projects=projects).portable
    return replace(env, lock=lock.with_files([*lock.files, *(wheel.file for wheel in built)]))


def _from_the_bundle(session: Session, env: Locked) -> Lock:
    """Return the bundle's lock, with its copy of each editable directory led back to that directory's source."""
    request = session.request(env.name)
    lock = env.lock
    editable = {line.origin: line for line in request.own if line.editable}
    copies = [file for file in lock.files if file.origin in editable]
    if not copies or session.dry:
        return lock
    fill_cache(copies, request, session.sources)
    made = [editable_like(file, editable[file.origin], session.sources, lock.stack.python).file for file in copies]
    return lock.with_files([*(file for file in lock.files if file not in copies), *made])
