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
from ..common.errors import TfrigError
from ..common.fs import BY_HASH, digest_of, explained_os_errors, locked, remove, sha256_of
from ..common.lock import LockedFile
from . import simple_index
from .client import Client, InterruptedTransferError, Network, gone

#: For large files, and again for small ones, whose time is latency and must not wait for the large.
CONNECTIONS = 5
LARGE = 30_000_000
BLOCK = 1 << 18


class Transfer(Data, frozen=False):
    """How far one file is. A later call that is given it carries on from there."""

    url: str = ""
    received: int = 0
    done: bool = False
    retried: bool = False


class Cache:
    def __init__(self, directory: Path) -> None:
        self.directory = directory / BY_HASH

    def path(self, file: LockedFile) -> Path:
        return self.directory / file.sha256

    def partial(self, file: LockedFile) -> Path:
        return self.directory / f"{file.sha256}.part"

    def has_intact(self, file: LockedFile) -> bool:
        return self.path(file).exists() and sha256_of(self.path(file)) == file.sha256

    def add(self, file: LockedFile, stream: IO[bytes], start: int = 0, end: int | None = None) -> bool:
        """Copy a file or a piece in, from where the stream is. A whole one that is wrong gives False, and goes."""
        end = file.size if end is None else end
        with locked(self.directory / f"{file.sha256}.lock"):
            if not self.partial(file).exists() and self.has_intact(file):
                return True  # From another node, where ROOT is shared.
            with open(os.open(self.partial(file), os.O_WRONLY | os.O_CREAT, 0o644), "wb") as copy:
                copy.seek(start)
                while block := stream.read(min(BLOCK, end - copy.tell())):
                    copy.write(block)
                if end < file.size:
                    return True
                copy.truncate()
            return self.complete(file) == file.sha256

    def complete(self, file: LockedFile, found: str | None = None) -> str:
        """Keep the partial file if it is the locked one, and else remove it. Gives its sha256, which may be known."""
        partial = self.partial(file)
        found = found or sha256_of(partial)
        if found == file.sha256:
            partial.chmod(0o444)
            partial.replace(self.path(file))
        remove(partial)
        return found

    def received(self, file: LockedFile) -> int:
        for path in (self.partial(file), self.path(file)):
            try:
                return min(path.stat().st_size, file.size)
            except FileNotFoundError:
                continue
        return 0


class Fetcher:
    """Fetches for about `seconds` and then returns, so that the caller can show progress and call again.

    `setting` is the variable that names the cache's place, for a fault of the disk that is met in the background.
    """

    def __init__(
        self, cache: Cache, network: Network, seconds: float = float("inf"), setting: str = "tfrig_root"
    ) -> None:
        self._cache, self._setting = cache, setting
        self._stopped = threading.Event()
        self._clients = {source: Client(network, source, self._stopped) for source in network.sources}
        self._deadline = time.monotonic() + seconds
        #: The sha256 of those that came in one piece, and need not be read again.
        self._hashed: dict[LockedFile, str] = {}

    def fetch(self, transfers: dict[LockedFile, Transfer], later: Collection[LockedFile] = ()) -> None:
        """Advance `transfers`, in their order. A file that is `done` is in the cache and matches its hash.

        The files in `later` are only looked up, so that one which is gone or differs stops the run at its start.
        """
        waiting = [file for file in transfers if not transfers[file].done and file not in later]
        with ThreadPoolExecutor(CONNECTIONS) as large, ThreadPoolExecutor(CONNECTIONS) as small:
            jobs = [
                (large if file.size > LARGE else small).submit(self._advance, file, transfers[file], file is waiting[0])
                for file in waiting
            ]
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
        """As if its seconds were over."""
        self._deadline = 0.0

    def fetch_unknown(self, file: LockedFile, url: str) -> LockedFile:
        """A file whose hash is not known yet. Gives it with the hash that it turned out to have."""
        client, unknown = self._clients[file.source], replace(file, sha256=digest_of([url, file.size]))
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
        if file.source not in self._clients:  # The caller names a source only once it knows that bytes are missing.
            return self._cache.received(file) == file.size and self._cache.complete(file) == file.sha256
        client = self._clients[file.source]
        transfer.url = transfer.url or locate(client, file)
        while client.retrying(lambda: self._receive(client, file, transfer.url), lambda: self._cache.received(file)):
            found = self._cache.complete(file, self._hashed.pop(file, None))
            if found == file.sha256:
                return True
            if transfer.retried:
                raise _wrong_hash(file, transfer.url, f"sha256 {found}")
            transfer.retried = True
        return False

    def _receive(self, client: Client, file: LockedFile, url: str) -> bool:
        """Add to the partial file. True once it has its full size."""
        offset = self._cache.received(file)
        if offset == file.size:
            return True
        with client.open(url, {"Range": f"bytes={offset}-"}) as response:
            resumable = response.status == 206
            total = re.search(r"(\d+)$", response.headers.get("Content-Range" if resumable else "Content-Length", ""))
            if total and int(total[1]) != file.size:
                raise _wrong_hash(file, url, f"{total[1]} bytes, not {file.size}")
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
    if file.source == "github" or not (file.source == "pypi" or file.is_python):
        return f"{client.base}/{quote(file.file)}"
    page = file.name if file.source == "pypi" else file.file.rpartition("/")[0]
    for link in simple_index.links(client, page, only=file.basename):
        if link.sha256 not in (None, file.sha256):
            raise _wrong_hash(file, link.url, f"sha256 {link.sha256}")
        return link.url
    raise gone(file.source, f"The index at {client.base} does not list {file.file}.")


def _wrong_hash(file: LockedFile, url: str, found: str) -> TfrigError:
    return TfrigError(
        "hash-mismatch",
        f"The lock wants {file.basename} with sha256 {file.sha256}, but {url} has {found}.",
        "If the lock was edited, restore it or renew it with tfrig_update: true. "
        f"If not, distrust this source and set tfrig_mirrors.{file.source} to another.",
    )
