"""Gathers each host's locks and their files on the controller, and then packs them into one file."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.common.formatting import human_size
from ...module_utils.common.text import Command, text
from ..lockfile.bundle import is_current, write_bundle
from ..lockfile.text import read_lock, write_lock
from ..sources.fetch import fill_cache
from . import pipeline, transaction
from .host_result import HostResult, Machine
from .results import Locked
from .session import TEMPORARY_DIRECTORY, Session

DEFAULT_NAME = "tfrig-bundle.tar"


@dataclass(frozen=True)
class Packed:
    """A bundle, with the names of its locks and the size of its files."""

    path: Path
    locks: list[str]
    size: int
    changed: bool


def make_bundle(session: Session) -> HostResult[Locked]:
    """Write the locks of one host, and pack them with their files."""
    host = gather_all(session)
    if host.problems:
        return host
    transaction.save(session, [host])
    packed = pack(session)
    install = Command("install", {"bundle": packed.path.name})
    note = text(f"{packed.path} holds {human_size(packed.size)}. Install from it with ", install, ".")
    return replace(host, notes=(note,))


def gather_all(session: Session) -> HostResult[Locked]:
    """Lock each environment, get its files into the controller's cache, and leave its lock for `pack`."""
    return pipeline.lock_all(session).advance(session, _gather)


def pack(session: Session) -> Packed:
    """Write the bundle of all that the hosts of this run have gathered so far, unless it is there already."""
    path = session.settings.bundle or Path(DEFAULT_NAME).absolute()
    locks = {file.name: read_lock(file) for file in session.run_dir.glob("bundle/[!.]*")}
    changed = not is_current(path, locks)
    if changed and not session.dry:
        write_bundle(path, locks, session.sources.cache)
    sizes = {file.sha256: file.size for lock in locks.values() for file in lock.files}
    return Packed(path=path, locks=sorted(locks), size=sum(sizes.values()), changed=changed)


def _gather(session: Session, _machine: Machine, env: Locked) -> Locked:
    if not session.dry:
        session.remote.say(f"gathering {human_size(sum(file.size for file in env.lock.files))} for {env.name}")
        fill_cache(list(env.lock.files), session.request(env.name), session.sources, session.remote.say)
    write_lock(env.lock, session.run_dir / "bundle" / env.file.name, TEMPORARY_DIRECTORY)
    return env
