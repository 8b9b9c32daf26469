"""What is locked beside what an update would give and what is newest. It writes nothing."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils.common.components import TOOLS
from ...module_utils.common.data import Data
from ...module_utils.common.lock import FROM_AN_INDEX, Lock, LockedFile, conda_node
from ..base.threads import map_side_by_side
from ..base.versions import parsed
from ..locker.holds import Hold, Holds
from ..sources.indexes import OwnIndexes
from ..sources.pypi import Target
from . import goals, pipeline
from .host_result import HostResult, Machine
from .lock import read_lock_or_plan
from .results import Failed, Locked, Stage
from .session import Session


class Behind(Data):
    """A package of which there is a newer version."""

    name: str
    locked: str
    #: What an update of everything would give. It is None if the package would then go.
    update: str | None
    newest: str
    #: What keeps the update from the newest version.
    held_by: tuple[Hold, ...]


class Compared(Stage):
    """An environment whose lock has been compared with the indexes."""

    packages: tuple[Behind, ...]
    status = "ok"


def outdated_all(session: Session) -> HostResult[Compared]:
    """Compare each environment's current lock with the newest versions."""
    requested, __ = pipeline.read_requests(session)
    host: HostResult[Locked] = requested.advance(session, read_lock_or_plan, "refused").expect(Locked)
    return host.advance(session, _compare, "refused")


def _compare(session: Session, machine: Machine, env: Locked) -> Compared | Failed:
    settings = replace(session.settings, envs={env.name: session.settings.envs[env.name]}, update=True)
    renewed = pipeline.lock_all(replace(session, goal=goals.LOCK, dry=True, settings=settings))
    if renewed.problems:
        return Failed(env, "refused", tuple(renewed.problems))
    lock = env.lock
    updated = renewed.active[0].lock
    request = session.request(env.name)
    target = Target(f"{updated.stack.python}.99", machine.hardware.arch, updated.needs.glibc)
    holds = Holds(updated, request, target, session.sources)
    indexes = OwnIndexes(replace(request, as_of=""), session.sources, target.arch)

    def compare(file: LockedFile) -> Behind | None:
        newest = indexes.releases(file.name, updated.stack.python).newest
        if newest is None or newest.version <= parsed(file.version):
            return None
        update = updated.packages.get(file.name)
        held_by: list[Hold] = []
        if update and parsed(update) < newest.version:
            is_of_the_stack = file.component != "tf_wheel"
            chosen = [Hold("tfrig", f"chosen for TensorFlow {updated.stack.tensorflow}")]
            held_by = chosen if is_of_the_stack else holds.on_package(file.name, newest)
        return Behind(file.name, file.version, update, str(newest.version), tuple(held_by))

    packages = filter(None, map_side_by_side(compare, _from_indexes(lock)))
    tensorflow = _tensorflow(session, lock, updated, holds)
    return Compared(env, (*tensorflow, *_from_conda(lock, updated), *packages))


def _from_indexes(lock: Lock) -> list[LockedFile]:
    """Return the Python packages that an index serves, apart from TensorFlow."""
    packages = (file for file in lock.files if file.is_python and file.component not in TOOLS)
    files = (file for file in packages if file.origin in ("", FROM_AN_INDEX) and file.name != lock.stack.package)
    return sorted(files, key=lambda file: file.name)


def _tensorflow(session: Session, lock: Lock, updated: Lock, holds: Holds) -> list[Behind]:
    newest = session.catalog.releases[0]
    if parsed(newest) <= parsed(lock.stack.tensorflow):
        return []
    held_by = [] if updated.stack.tensorflow == newest else holds.on_tensorflow(newest)
    return [Behind("tensorflow", lock.stack.tensorflow, updated.stack.tensorflow, newest, tuple(held_by))]


def _from_conda(lock: Lock, updated: Lock) -> list[Behind]:
    """Return Python and the user's programs, if an update would move them. That version counts as their newest."""
    nodes = ("python:python", *map(conda_node, lock.runtime.conda_packages))
    after = {file.node: file.version for file in updated.files if file.node in nodes}
    moved = (file for file in lock.files if after.get(file.node, file.version) != file.version)
    return [Behind(file.name, file.version, after[file.node], after[file.node], ()) for file in moved]
