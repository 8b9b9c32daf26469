"""Narrows a lock to the groups and extras of this run, and gives it the user's directories as they are now."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils.common.lock import Lock
from ..config.request import Request
from ..locker.freshness import built_projects
from ..sources.directories import editable_like
from ..sources.fetch import fill_cache
from .host_result import Machine
from .results import Locked
from .session import Session


def with_projects(session: Session, machine: Machine, env: Locked) -> Locked:
    """Return the lock that is to be installed: of the chosen sections, and with the wheel of each directory."""
    request = session.request(env.name)
    # Someone who installs a bundle with no project gets all that it holds.
    is_own = env.lock.is_for(request.to_data())
    lock = env.lock.selected(request.included) if is_own else env.lock
    if session.sources.bundle:
        lock = _from_the_bundle(session, lock, request)
    elif built := [wheel for __, wheel in built_projects(lock, request, machine.hardware.arch, session.sources)]:
        built = [wheel for wheel in built if wheel.file.name not in request.exclude]
        projects = tuple(sorted((wheel.locked for wheel in built), key=lambda project: project.name))
        lock = replace(lock, projects=projects).portable
        lock = lock.with_files([*lock.files, *(wheel.file for wheel in built)])
    places = {line.origin: line.place for line in request.own if line.editable}
    projects = tuple(replace(project, editable_at=places.get(project.origin, "")) for project in lock.projects)
    return replace(env, lock=replace(lock, projects=projects))


def _from_the_bundle(session: Session, lock: Lock, request: Request) -> Lock:
    """Return the bundle's lock, with its copy of each editable directory led back to that directory's source.

    One with compiled parts stays as it is, since the generation leads back from any copy of it.
    """
    editable = {line.origin: line for line in request.own if line.editable}
    copies = [file for file in lock.files if file.origin in editable and not file.is_source]
    if not copies or session.dry:
        return lock
    fill_cache(copies, request, session.sources)
    made = [editable_like(file, editable[file.origin], session.sources, lock.stack.python).file for file in copies]
    return lock.with_files([*(file for file in lock.files if file not in copies), *made])
