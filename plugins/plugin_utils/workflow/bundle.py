"""Gathers each host's locks and their files on the controller, and then packs them into one file."""

from dataclasses import dataclass
from pathlib import Path

from ...module_utils.common.errors import not_none
from ...module_utils.common.formatting import human_size
from ..lockfile.bundle import is_current, write_bundle
from ..lockfile.text import read_lock, write_lock
from ..sources.fetch import fill_cache
from .results import Locked, Machine
from .session import Session

DEFAULT_NAME = "tfrig-bundle.tar"


@dataclass(frozen=True)
class Packed:
    path: Path
    locks: list[str]
    size: int
    changed: bool


def gather(session: Session, _machine: Machine, env: Locked) -> Locked:
    if not session.dry:
        session.remote.say(f"gathering {human_size(sum(file.size for file in env.lock.files))} for {env.name}")
        fill_cache(list(env.lock.files), session.request(env.name), session.sources, session.remote.say)
    write_lock(env.lock, session.run_dir / "bundle" / Path(not_none(env.path)).name, "Ansible's local_tmp")
    return env


def pack(session: Session) -> Packed:
    """All that the hosts of this run have gathered so far."""
    path = session.settings.bundle or Path(DEFAULT_NAME).absolute()
    locks = {each.name: read_lock(each) for each in session.run_dir.glob("bundle/[!.]*")}
    changed = not is_current(path, locks)
    if changed and not session.dry:
        write_bundle(path, locks, session.sources.cache)
    size = sum({file.sha256: file.size for lock in locks.values() for file in lock.files}.values())
    return Packed(path, sorted(locks), size, changed)
