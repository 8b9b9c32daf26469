"""Fills a host's cache and store."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Callable, Dict, Iterator, List

from ..common.data import Data
from ..common.errors import TfrigError
from ..common.lock import SHARED_LIBRARY, Lock, LockedFile
from ..generation import ownership
from ..generation.ownership import Claim
from ..net.cache import Cache
from ..net.client import Client, Network
from ..net.fetcher import LARGE, Fetcher, Transfer
from ..store.entries import Entry, Kind, content_id, entries_for, entries_of
from ..store.gc_roots import GcRoots
from ..store.manifest import MANIFEST, Manifest
from ..store.schedule import Schedule, in_order
from ..store.split_wheel import SplitWheel
from ..store.store import files_in
from .base import Host, Operation

#: How far each file has come, by its sha256.
Transfers = Dict[str, Transfer]


class Missing(Data):
    """The names of the entries that the store lacks."""

    entries: tuple[str, ...]
    #: How much of their files the cache has.
    transfers: Transfers


class FindMissing(Operation[Missing]):
    """Find what the store lacks of one component, or of all. Refuse if that will not fit."""

    environment: str
    lock: Lock
    component: str | None
    #: On a shared ROOT, this node's claim to the environment. Another node's claim can refuse it.
    claim: Claim | None
    #: The entries that this run has compared with their manifests already.
    intact: tuple[str, ...] = ()
    supports_dry = True

    def run(self, host: Host) -> Missing:
        root = host.root
        cache = Cache(host.cache_dir, host.incoming(content_id(self.lock)))
        reserves = not host.dry and (bool(self.claim) or root.is_ours) and root.is_writable
        name = self._reserve(host) if reserves else self._check_claim(host)
        missing = [entry for entry in entries_for(self.lock, self.component) if self._lacks(host, entry)]
        try:
            if missing:
                root.check_writable()
                host.store.check_room(missing, cache, host.cache_named_by)
        except TfrigError:
            if reserves:
                GcRoots(root).end(name, self.lock)
            raise
        transfers = {file.sha256: Transfer(received=cache.received(file)) for file in files_in(missing)}
        return Missing(tuple(entry.name for entry in missing), transfers)

    def _lacks(self, host: Host, entry: Entry) -> bool:
        if entry.name in self.intact:  # gc may have removed it since, and begins with its manifest.
            return not (host.store.path(entry) / MANIFEST).exists()
        return host.store.lacks(entry)

    def _reserve(self, host: Host) -> str:
        """Keep the lock's entries from gc, and return the environment's name in ROOT."""
        node = host.node(self.environment) if self.claim else None
        name = self.environment if node else host.claim(self.environment)
        return ownership.reserve(host.root, name, self.lock, self.claim, node)

    def _check_claim(self, host: Host) -> str:
        """Refuse as `_reserve` would, but write nothing. Return the environment's name in ROOT."""
        node = host.node(self.environment) if self.claim else None
        if node and self.claim:
            name = ownership.environment_of_class(host.root, self.environment, self.claim, node)
        else:
            name = host.name_in_root(self.environment)
        if self.claim:
            ownership.check_owner(host.root, name, self.lock, self.claim)
        return name


class Fetch(Operation[Transfers]):
    """Fetch and check `files` for about `seconds`. Those in `later` are only looked up."""

    #: The `content_id` of the lock that is being installed.
    install: str
    files: tuple[LockedFile, ...]
    later: tuple[LockedFile, ...]
    transfers: Transfers
    network: Network
    seconds: float

    def run(self, host: Host) -> Transfers:
        transfers = {file: self.transfers[file.sha256] for file in (*self.files, *self.later)}
        with _filling_cache(host, self.install) as cache:
            Fetcher(cache, self.network, self.seconds, host.cache_named_by).fetch(transfers, self.later)
        return self.transfers


class Piece(Data):
    """The bytes of a file from `start` up to `end`."""

    file: LockedFile
    start: int
    end: int


class AddToCache(Operation[None]):
    """Add to the cache the pieces that the controller has uploaded, one after the other, in the file `path`."""

    pieces: tuple[Piece, ...]
    path: str
    #: The `content_id` of the lock that is being installed. The files of a build belong to none, and are all kept.
    install: str | None = None

    def run(self, host: Host) -> None:
        with _filling_cache(host, self.install) as cache, open(self.path, "rb") as stream:
            for piece in self.pieces:
                after = stream.tell() + piece.end - piece.start
                if not cache.add(piece.file, stream, piece.start, piece.end):
                    message = f"{piece.file.basename} was damaged on its way here."
                    raise TfrigError("hash-mismatch", message, "Run again.")
                stream.seek(after)
        with contextlib.suppress(PermissionError):  # Ansible removes it later.
            os.unlink(self.path)


class Installed(Data):
    """Whether a component's install has changed the store, and the directories of its shared libraries."""

    changed: bool
    library_paths: list[str]
    transfers: Transfers


class Install(Operation[Installed]):
    """Unpack `entries`. The files in `later` are fetched meanwhile, since unpacking leaves the network idle."""

    environment: str
    lock: Lock
    component: str
    entries: tuple[str, ...]
    later: tuple[LockedFile, ...]
    transfers: Transfers
    network: Network
    #: Whether gc is to keep the component although no generation has it.
    keep: bool

    def run(self, host: Host) -> Installed:
        root = host.root
        changed = False
        if self.entries:
            ownership.reserve(root, host.claim(self.environment), self.lock)
            later = {file: self.transfers[file.sha256] for file in self.later}
            entries = [entry for entry in entries_of(self.lock) if entry.name in self.entries]
            with host.cache_for(content_id(self.lock)) as cache, Fetcher(cache, self.network).in_background(later):
                changed = any(Schedule(entries, _installer(host, self.lock, cache)).run().values())
        entries = entries_for(self.lock, self.component)
        if self.keep and root.is_ours and root.is_writable:
            name = host.name_in_root(self.environment)
            with root.guard():
                GcRoots(root).keep(name, self.component, entries)
                GcRoots(root).end(name, self.lock)
        own = [host.store.path(entry) for entry in entries if entry.main.component == self.component]
        return Installed(changed=changed, library_paths=_library_paths(own), transfers=self.transfers)


def _library_paths(entry_directories: list[Path]) -> list[str]:
    """Return the directories in these entries that hold shared libraries."""
    found: set[str] = set()
    for directory in entry_directories:
        manifest = Manifest.read(directory) or Manifest()
        found.update(str((directory / name).parent) for name in manifest.files if SHARED_LIBRARY.search(f"/{name}"))
    return sorted(found)


class FindLibraries(Operation[List[str]]):
    """Return the directories with the shared libraries of a component's entries, without installing any."""

    lock: Lock
    component: str
    supports_dry = True

    def run(self, host: Host) -> list[str]:
        own = [entry for entry in entries_for(self.lock, self.component) if entry.main.component == self.component]
        absent = [str(host.store.path(entry)) for entry in own if host.store.lacks(entry)]
        return _library_paths([host.store.path(entry) for entry in own]) + absent


class CanReach(Operation[bool]):
    """Find out in a few seconds whether each of the network's sources answers this host."""

    network: Network
    supports_dry = True

    def run(self, host: Host) -> bool:
        return all(Client(self.network, source).is_within_reach() for source in self.network.sources)


class Advanced(Data):
    """How far one `FetchAndInstall` has come."""

    #: For each entry that is in the store by now, by its name: whether it had to be installed.
    finished: dict[str, bool]
    transfers: Transfers


class FetchAndInstall(Operation[Advanced]):
    """Fetch the files of `entries`, and unpack each as it comes. It may return after `seconds`, with some left."""

    environment: str
    lock: Lock
    entries: tuple[str, ...]
    transfers: Transfers
    network: Network
    seconds: float

    def run(self, host: Host) -> Advanced:
        ownership.reserve(host.root, host.claim(self.environment), self.lock)
        with host.cache_for(content_id(self.lock)) as cache, contextlib.ExitStack() as cleanup:
            # Another run may have installed some meanwhile, and has not kept their files.
            entries = [entry for entry in entries_of(self.lock) if entry.name in self.entries]
            finished = {entry.name: False for entry in entries if not host.store.lacks(entry)}
            entries = [entry for entry in entries if entry.name not in finished]
            transfers = {file: self.transfers[file.sha256] for file in files_in(in_order(entries))}
            splits = _split_wheels(self.lock, entries, cache)
            for split in splits.values():
                cleanup.callback(split.remove)
            unpackers = {file: split.receive for file, split in splits.items()}
            fetcher = Fetcher(cache, self.network, setting=host.cache_named_by, unpackers=unpackers)
            install = _installer(
                host, self.lock, cache, lambda file: splits[file] if file in fetcher.streamed else None
            )
            finished.update(Schedule(entries, install).run_beside(fetcher, transfers, self.seconds))
        return Advanced(finished, self.transfers)


def _split_wheels(lock: Lock, entries: list[Entry], cache: Cache) -> dict[LockedFile, SplitWheel]:
    """Return an unpacker for each of these entries that is one large wheel, whose archive nothing else will need."""
    shared = _shared_files(lock)
    splits = {}
    for entry in entries:
        file = entry.main
        is_large_wheel = entry.kind is Kind.WHEEL and not file.is_source and file.size > LARGE
        if is_large_wheel and not cache.keeps(file) and file.sha256 not in shared:
            splits[file] = SplitWheel(file, cache)
    return splits


class BuiltWheel(Data):
    """The wheel of a source package, and its path in the host's cache."""

    wheel: LockedFile
    path: str


class BuildSource(Operation[BuiltWheel]):
    """Build the wheel of one entry, into the cache. `programs` are those of a generation."""

    environment: str
    lock: Lock
    entry: str
    programs: dict[str, str]

    def run(self, host: Host) -> BuiltWheel:
        from ..generation.source_build import build_wheel  # noqa: PLC0415  Few runs need to compile it.

        ownership.reserve(host.root, host.claim(self.environment), self.lock)
        entry = next(entry for entry in entries_of(self.lock) if entry.name == self.entry)
        with host.cache_for(content_id(self.lock)) as cache:
            wheel = build_wheel(entry, self.lock, host.store, cache, host.root.builds, self.programs)
        return BuiltWheel(wheel, str(cache.path(wheel)))


class InstallBuilt(Operation[None]):
    """Install the entry of a source package from its built `wheel`, which the cache must have."""

    environment: str
    lock: Lock
    entry: str
    wheel: LockedFile

    def run(self, host: Host) -> None:
        ownership.reserve(host.root, host.claim(self.environment), self.lock)
        entry = next(entry for entry in entries_of(self.lock) if entry.name == self.entry)
        host.store.ensure(entry, host.store.installers(self.lock, Cache(host.cache_dir), self.wheel))


def _installer(
    host: Host, lock: Lock, cache: Cache, split_of: Callable[[LockedFile], SplitWheel | None] = lambda _file: None
) -> Callable[[Entry], bool]:
    """Return a function that installs an entry, frees the room of its downloads, and says whether it had to."""
    installers = host.store.installers(lock, cache)
    shared = _shared_files(lock)

    def install(entry: Entry) -> bool:
        split = split_of(entry.main)
        changed = host.store.ensure(entry, replace(installers, split=split))
        if split:
            split.remove()
        for file in entry.files:
            if file.sha256 not in shared:
                cache.discard(file)
        return changed

    return install


def _shared_files(lock: Lock) -> set[str]:
    """Return the hashes of the files from which more than one entry is made."""
    counts = Counter(file.sha256 for entry in entries_of(lock) for file in entry.files)
    return {sha256 for sha256, count in counts.items() if count > 1}


@contextlib.contextmanager
def _filling_cache(host: Host, install: str | None) -> Iterator[Cache]:
    """Yield the cache as one install sees it, ready for a first download."""
    writes_to_root = not host.shared_cache or (install and host.incoming(install))
    with host.root.provisional() if writes_to_root else contextlib.nullcontext(), host.cache_for(install) as cache:
        yield cache
