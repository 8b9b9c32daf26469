"""The cache of files named by sha256, and the one fetcher that fills it."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import IO, Collection, Iterator
from urllib.parse import quote

from ..common.data import Data
from ..common.file_sources import file_source
from ..common.fs import BY_HASH, digest_of, explained_os_errors, locked, remove, sha256_of
from ..common.lock import LockedFile
from ..common.text import Set, Setting, Text, text
from . import simple_index
from .client import Client, GoneError, InterruptedTransferError, Network, SourceError, mirror_setting

#: Large files get this many connections, and small ones as many again: their time is latency, and they must not wait.
CONNECTIONS = 5
LARGE = 30_000_000
BLOCK = 1 << 18
ROOT_SETTING = Setting("root")


class WrongHashError(SourceError):
    """A source serves other bytes than the lock has. `found` says how they differ."""

    def __init__(self, file: LockedFile, url: str, found: str) -> None:
        message = f"The lock wants {file.basename} with sha256 {file.sha256}, but {url} has {found}."
        fix = text(
            "If the lock was edited, restore it, or ",
            Set("update", True),
            " to renew it. If not, distrust this source and give ",
            mirror_setting(file.source),
            " another.",
        )
        super().__init__("hash-mismatch", message, fix)


class Transfer(Data, frozen=False):
    """The progress of one file's download. A later call that is given it carries on from there."""

    url: str = ""
    received: int = 0
    done: bool = False
    retried: bool = False


class Cache:
    """A directory of files that are named by their sha256, and of those that have come in part."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory / BY_HASH

    def path(self, file: LockedFile) -> Path:
        return self.directory / file.sha256

    def partial(self, file: LockedFile) -> Path:
        """Return where a file grows until its hash has been checked."""
        return self.directory / f"{file.sha256}.part"

    def has_intact(self, file: LockedFile) -> bool:
        """Return whether the file is here with its locked hash. This reads all of it."""
        return self.path(file).exists() and sha256_of(self.path(file)) == file.sha256

    def add(self, file: LockedFile, stream: IO[bytes], start: int = 0, end: int | None = None) -> bool:
        """Copy a file, or its bytes from `start` to `end`, from the stream's position into the cache.

        Return False, and remove the copy, if the file is then whole and has another hash than the locked one.
        """
        end = file.size if end is None else end
        with locked(self.directory / f"{file.sha256}.lock"):
            if not self.partial(file).exists() and self.has_intact(file):
                return True  # It came from another node, where ROOT is shared.
            with open(os.open(self.partial(file), os.O_WRONLY | os.O_CREAT, 0o644), "wb") as copy:
                copy.seek(start)
                while block := stream.read(min(BLOCK, end - copy.tell())):
                    copy.write(block)
                if end < file.size:
                    return True
                copy.truncate()
            return self.complete(file) == file.sha256

    def complete(self, file: LockedFile, found: str | None = None) -> str:
        """Keep the partial file if it is the locked one, and else remove it. Return its sha256.

        A caller that knows that hash passes it as `found`, and so saves reading the file.
        """
        partial = self.partial(file)
        found = found or sha256_of(partial)
        if found == file.sha256:
            partial.chmod(0o444)
            partial.replace(self.path(file))
        remove(partial)
        return found

    def received(self, file: LockedFile) -> int:
        """Return how many of the file's bytes are here."""
        for path in (self.partial(file), self.path(file)):
            try:
                return min(path.stat().st_size, file.size)
            except FileNotFoundError:
                continue
        return 0


class Fetcher:
    """Fetches for about `seconds` and then returns, so that the caller can show progress and call again.

    `setting` names the cache's place, in the message for a fault of the disk that is met in the background.
    """

    def __init__(
        self, cache: Cache, network: Network, seconds: float = float("inf"), setting: Text = ROOT_SETTING
    ) -> None:
        self._cache = cache
        self._setting = setting
        self._stopped = threading.Event()
        self._clients = {source: Client(network, source, self._stopped) for source in network.sources}
        self._deadline = time.monotonic() + seconds
        #: The sha256 of each file that came in one piece, and so need not be read again.
        self._hashed: dict[LockedFile, str] = {}

    def fetch(self, transfers: dict[LockedFile, Transfer], later: Collection[LockedFile] = ()) -> None:
        """Advance `transfers`, in their order. A file that is `done` is in the cache and matches its hash.

        The files in `later` are only looked up, so that one which is gone or differs stops the run at its start.
        """
        waiting = [file for file in transfers if not transfers[file].done and file not in later]
        with ThreadPoolExecutor(CONNECTIONS) as large, ThreadPoolExecutor(CONNECTIONS) as small:
            jobs = []
            for file in waiting:
                pool = large if file.size > LARGE else small
                jobs.append(pool.submit(self._advance, file, transfers[file], first_in_line=file is waiting[0]))
            jobs += [small.submit(self._look_up, file, transfers[file]) for file in later]
            wait(jobs, return_when=FIRST_EXCEPTION)
            failed = [job for job in jobs if job.done() and job.exception()]
            self._stopped.set()
        for job in failed:
            job.result()

    @contextlib.contextmanager
    def in_background(self, transfers: dict[LockedFile, Transfer]) -> Iterator[Future[None]]:
        """Fetch for as long as the block lasts. A fault that it does not ask for is met again by a later `fetch`."""
        with ThreadPoolExecutor(1) as background:
            try:
                yield background.submit(explained_os_errors(self._setting)(self.fetch), transfers)
            finally:
                self._stopped.set()

    def end_soon(self) -> None:
        """Stop fetching as if the time were up."""
        self._deadline = 0.0

    def fetch_unknown(self, file: LockedFile, url: str) -> LockedFile:
        """Fetch a file whose hash is not known yet, and return it with the hash that it has."""
        client = self._clients[file.source]
        unknown = replace(file, sha256=digest_of([url, file.size]))
        with locked(self._cache.directory / f"{unknown.sha256}.lock"):
            remove(self._cache.partial(unknown))  # Nothing could tell whether it is of the same file.
            client.retrying(lambda: self._receive(client, unknown, url), lambda: self._cache.received(unknown))
            file = replace(file, sha256=sha256_of(self._cache.partial(unknown)))
            self._cache.partial(unknown).chmod(0o444)
            self._cache.partial(unknown).replace(self._cache.path(file))
        return file

    def _time_is_up(self) -> bool:
        return self._stopped.is_set() or time.monotonic() > self._deadline

    def _look_up(self, file: LockedFile, transfer: Transfer) -> None:
        wanted = file.source in self._clients and self._cache.received(file) < file.size
        if wanted and not transfer.url and not self._stopped.is_set():
            transfer.url = locate(self._clients[file.source], file)

    def _advance(self, file: LockedFile, transfer: Transfer, first_in_line: bool) -> None:
        """Fetch more of one file. The first in line is begun even if the time is up, so each call makes progress."""
        if first_in_line or not self._time_is_up():
            with locked(self._cache.directory / f"{file.sha256}.lock"):
                transfer.done = self._is_cached(file) or self._download(file, transfer)
        transfer.received = self._cache.received(file)

    def _is_cached(self, file: LockedFile) -> bool:
        if self._cache.has_intact(file):
            return True
        remove(self._cache.path(file))
        return False

    def _download(self, file: LockedFile, transfer: Transfer) -> bool:
        """Return whether the file has arrived in time. One with a wrong hash is fetched once more."""
        if file.source not in self._clients:  # The caller names a source only once it knows that bytes are missing.
            return self._cache.received(file) == file.size and self._cache.complete(file) == file.sha256
        client = self._clients[file.source]
        transfer.url = transfer.url or locate(client, file)
        while client.retrying(lambda: self._receive(client, file, transfer.url), lambda: self._cache.received(file)):
            found = self._cache.complete(file, self._hashed.pop(file, None))
            if found == file.sha256:
                return True
            if transfer.retried:
                raise WrongHashError(file, transfer.url, f"sha256 {found}")
            transfer.retried = True
        return False

    def _receive(self, client: Client, file: LockedFile, url: str) -> bool:
        """Add to the partial file, and return whether it has its full size."""
        offset = self._cache.received(file)
        if offset == file.size:
            return True
        with client.open(url, {"Range": f"bytes={offset}-"}) as response:
            resumable = response.status == 206
            total = re.search(r"(\d+)$", response.headers.get("Content-Range" if resumable else "Content-Length", ""))
            if total and int(total[1]) != file.size:
                raise WrongHashError(file, url, f"{total[1]} bytes, not {file.size}")
            with self._cache.partial(file).open("ab" if resumable else "wb") as stream:
                digest = None if stream.tell() else hashlib.sha256()
                while stream.tell() < file.size:
                    block = client.read(response, min(BLOCK, file.size - stream.tell()))
                    if not block:
                        raise InterruptedTransferError(f"the connection closed in the middle of {file.basename}")
                    stream.write(block)
                    if digest:
                        digest.update(block)
                    # A server that cannot resume is never interrupted: the file would start over each time.
                    if self._stopped.is_set() or (resumable and self._time_is_up()):
                        break
                is_whole = stream.tell() == file.size
        if is_whole and digest:
            self._hashed[file] = digest.hexdigest()
        return is_whole


def locate(client: Client, file: LockedFile) -> str:
    """Return a locked file's URL. That of a Python package is looked up on its index, which must agree on the hash."""
    source = file_source(file.source)
    if source.is_python_index:
        page = file.name
    elif source.lists_wheels and file.is_python:
        page = file.file.rpartition("/")[0]
    else:
        return f"{client.base}/{quote(file.file)}"
    links = simple_index.links(client, page, only=file.basename)
    if not links:
        raise GoneError(file.source, f"The index at {client.base} does not list {file.file}.")
    link = links[0]
    if link.sha256 not in (None, file.sha256):
        raise WrongHashError(file, link.url, f"sha256 {link.sha256}")
    return link.url
