"""lock -> store entries -> generation -> switch."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace

from ...module_utils.common.components import BASE_COMPONENTS, INSTALL_ORDER, TOOLS
from ...module_utils.common.lock import Lock
from ...module_utils.generation.ownership import Claim
from ...module_utils.ops.generation import AbandonInstall, Assemble, StageGeneration, Switch
from ...module_utils.ops.install import FetchAndInstall, FindLibraries, FindMissing, Install, Installed
from ...module_utils.store.entries import Entry, built_entries, entries_for, entries_of
from ...module_utils.store.schedule import in_order, stage_of
from ...module_utils.store.store import files_in
from ..config.request import Request
from .host_result import Machine
from .prefetch import with_prefetched
from .programs import generation_programs
from .results import AfterLock, Assembled, Installing, Live, Locked, Named, Observed, Staged, Stored, Verified
from .session import Session
from .source_builds import install_built
from .transfer import LONGEST_SLICE_SECONDS, Downloads


class ComponentInstalled(Installing):
    """An install that is under way, with what became of its latest component."""

    changed: bool
    library_paths: list[str]


def find_missing(
    session: Session,
    machine: Machine,
    env: Locked | AfterLock,
    component: str | None = None,
    request: Request | None = None,
) -> Installing:
    """Ask the host what it lacks of a lock, or of one component, and gather the files that the controller must send.

    A damaged bundle, a file that is gone or a disk that is too small is thus found before anything is installed.
    """
    locked = env.locked
    claim = Claim(session.host, locked.file.name) if machine.shared and locked.path else None
    missing = session.remote.call(FindMissing(env.name, env.lock, component, claim, locked.intact))
    session.installed.difference_update(missing.entries)
    sizes = {file.sha256: file.size for file in env.lock.files}
    to_fetch = tuple(digest for digest, transfer in missing.transfers.items() if transfer.received < sizes[digest])
    result = Installing(locked, missing=missing.entries, transfers=missing.transfers, downloads=to_fetch)
    if not session.dry:
        result = with_prefetched(session, result)
        downloads = Downloads(session, result, request or session.request(env.name))
        downloads.choose_who_fetches()
        downloads.gather(downloads.unfinished)
    return result


def install(
    session: Session, env: Installing, component: str, keep: bool = False, request: Request | None = None
) -> ComponentInstalled:
    """Fetch and install one component. With `keep`, gc spares the component although no generation has it."""
    env = _with_those_of_others(session, env)
    downloads = Downloads(session, env, request or session.request(env.name))
    all_entries = entries_for(env.lock, component)
    names = [entry.name for entry in all_entries if entry.name in env.missing]
    entries = [entry for entry in all_entries if entry.name in names and entry.name not in env.early]
    if all_entries and not session.dry:
        reply = _install_entries(session, env, component, entries, downloads, keep)
        session.installed.update(names)
    else:
        paths = session.remote.call(FindLibraries(env.lock, component)) if all_entries else []
        reply = Installed(changed=bool(entries), library_paths=paths, transfers=downloads.transfers)
    return ComponentInstalled(
        env.before,
        missing=tuple(name for name in env.missing if name not in names),
        transfers=reply.transfers,
        downloads=tuple(downloads.to_fetch),
        early=env.early,
        changed=reply.changed or any(env.early.get(name) for name in names),
        library_paths=reply.library_paths,
    )


def _with_those_of_others(session: Session, env: Installing) -> Installing:
    """Count as finished the missing entries that another environment of this run has installed."""
    return replace(env, early=dict.fromkeys(session.installed.intersection(env.missing), True) | env.early)


def _install_entries(
    session: Session, env: Installing, component: str, entries: list[Entry], downloads: Downloads, keep: bool
) -> Installed:
    """Install entries of one component: first those that are unpacked, and then those that are built from source."""
    downloads.fetch(files_in(entries))
    if entries:
        downloads.say("installing", [entry.main for entry in entries])
    built = [entry for entry in built_entries(env.lock) if entry in entries]
    operation = Install(
        environment=env.name,
        lock=env.lock,
        component=component,
        entries=tuple(entry.name for entry in entries if entry not in built),
        later=downloads.unfinished,
        transfers=downloads.transfers,
        network=downloads.network,
        keep=keep and not built,
    )
    reply = session.remote.call(operation)
    if not built:
        return reply
    for entry in built:
        install_built(session, env.name, env.lock, entry, generation_programs())
    if keep:
        session.remote.call(replace(operation, entries=(), later=(), keep=True))
    return replace(reply, changed=True)


def install_together(session: Session, env: Installing, components: Collection[str]) -> Installing:
    """Install these components all at once, which keeps the network and every core busy.

    What the controller must send, or what is built in the environment, is left to `install`.
    """
    env = _with_those_of_others(session, env)
    lock = env.lock
    downloads = Downloads(session, env, session.request(env.name))
    wanted = {entry for component in components for entry in entries_for(lock, component) if not entry.against}
    entries = in_order(entry for entry in entries_of(lock) if entry in wanted and entry.name in env.missing)
    finished = dict(env.early)
    # The others need these, and a file that is gone stops the run here.
    downloads.fetch(files_in([entry for entry in entries if entry.main.component in BASE_COMPONENTS]))
    while ready := _installable([entry for entry in entries if entry.name not in finished], downloads):
        main_files = [entry.main for entry in ready]
        downloads.say("installing", main_files)
        operation = FetchAndInstall(
            environment=env.name,
            lock=lock,
            entries=tuple(entry.name for entry in ready),
            transfers=downloads.transfers,
            network=downloads.network,
            seconds=LONGEST_SLICE_SECONDS,
        )
        reply = session.remote.call(operation)
        downloads.update(reply.transfers, files_in(ready))
        finished |= reply.finished
        session.installed.update(finished)
        if all(entry.name in finished for entry in ready):
            downloads.say("installed", main_files)
    return replace(env, transfers=downloads.transfers, downloads=tuple(downloads.to_fetch), early=finished)


def _installable(entries: list[Entry], downloads: Downloads) -> list[Entry]:
    """Return the entries that can be installed now: the host can get their files, and those of the ones they need."""
    blocked = [entry for entry in entries if not all(map(downloads.is_within_reach, entry.files))]
    return [
        entry
        for entry in entries
        if entry not in blocked and all(stage_of(entry) <= stage_of(other) for other in blocked)
    ]


def assemble(session: Session, env: Stored) -> Assembled:
    """Have the host lay out a generation from its store."""
    reply = session.remote.call(Assemble(env.name, env.lock, generation_programs(), env.locked.replaces_live))
    return Assembled(env.locked, reply.generation, warnings=reply.warnings)


def stage(session: Session, env: Verified | Live) -> Staged | Live:
    """Keep a verified generation for a later switch. One that is live stays so, and counts as staged for a fleet."""
    reply = session.remote.call(StageGeneration(env.name, env.generation))
    if isinstance(env, Live):
        return env
    observed = env.find(Observed)
    if observed and observed.generation == env.generation:  # It has only been verified again.
        return switch(session, env)
    return Staged(env, path=reply.path, is_new=reply.is_new)


def switch(session: Session, env: Verified, is_staged: bool = False) -> Live:
    """Make a verified generation the live one."""
    reply = session.remote.call(Switch(env.name, env.generation, is_staged))
    return Live(env, path=reply.path, switched=reply.switched, published=reply.published)


@contextlib.contextmanager
def temporary_generation(
    session: Session, machine: Machine, name: str, lock: Lock, request: Request | None = None
) -> Iterator[Assembled]:
    """Install a generation that tfrig itself needs for a while. It never goes live, and is then left to gc."""
    request = request or Request()
    in_lock = {file.component for file in lock.files}
    env = find_missing(session, machine, Locked(Named(None, name), lock), request=request)
    for component in INSTALL_ORDER:
        if component in in_lock and component not in TOOLS:
            env = install(session, env, component, request=request)
    try:
        yield assemble(session, Stored(env.locked))
    finally:
        session.remote.call(AbandonInstall(name, lock))


def bytes_to_fetch(env: Installing) -> int:
    """Return how many bytes of an environment's downloads the host still lacks."""
    sizes = {file.sha256: file.size for file in env.lock.files}
    return sum(sizes[digest] - env.transfers[digest].received for digest in env.downloads)
