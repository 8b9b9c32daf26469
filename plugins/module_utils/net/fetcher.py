"""The one fetcher of locked files. It fills the cache, or hands a file's bytes to whoever unpacks them as they come."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import IO, Any, Callable, Collection, Iterator, Mapping

from ..common.data import Data
from ..common.fs import digest_of, explained_os_errors, remove, sha256_of
from ..common.lock import LockedFile
from ..common.text import Text
from .cache import BLOCK, CACHE_DIR, Cache
from .client import Client, Network
from .download import Download, WrongHashError, locate

#: Large files get this many connections, and small ones as many again: their time is latency, and they must not wait.
CONNECTIONS = 5
LARGE = 30_000_000
#: The pace of a download is measured on this many bytes.
SAMPLE = 8_000_000
#: A stream cannot be paused, and a kill loses it. So a file that would take longer than this goes to the disk whole.
LONGEST_STREAM_SECONDS = 60.0

#: Returns so many of a stream's next bytes, and fewer only at its end.
Read = Callable[[int], bytes]
#: Reads a whole stream. The hash is known only afterwards, and a second call takes the place of the first.
Unpack = Callable[[Read], None]


class Transfer(Data, frozen=False):
    """The progress of one file's download. A later call that is given it carries on from there."""

    url: str = ""
    received: int = 0
    done: bool = False
    retried: bool = False


class _StoppedError(Exception):
    """The fetcher was stopped in the middle of a stream."""


class _HashedStream(io.RawIOBase):
    """The bytes of `head` and then those of a download, with the hash of all that has been read."""

    def __init__(self, head: IO[bytes], download: Download, stopped: threading.Event) -> None:
        self._head = head
        self._download = download
        self._stopped = stopped
        self.digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._stopped.is_set():
            raise _StoppedError
        block = self._head.read(len(buffer)) or self._download.read(len(buffer))
        self.digest.update(block)
        buffer[: len(block)] = block
        return len(block)


class Fetcher:
    """Fetches for about `seconds` and then returns, so that the caller can show progress and call again.

    `setting` names the place of the files that the cache keeps, in the message for a fault of that disk. A file that
    has one of the `unpackers` is given to that, and not to the cache, if it comes fast enough.
    """

    def __init__(
        self,
        cache: Cache,
        network: Network,
        seconds: float = float("inf"),
        setting: Text = CACHE_DIR,
        unpackers: Mapping[LockedFile, Unpack] | None = None,
    ) -> None:
        self._cache = cache
        self._setting = setting
        self._unpackers = unpackers or {}
        self._stopped = threading.Event()
        self._clients = {source: Client(network, source, self._stopped) for source in network.sources}
        self._deadline = time.monotonic() + seconds
        #: The files that an unpacker is reading now.
        self.streaming: set[LockedFile] = set()
        #: The files that an unpacker has read whole, with their locked hash.
        self.streamed: set[LockedFile] = set()

    def fetch(self, transfers: dict[LockedFile, Transfer], later: Collection[LockedFile] = ()) -> None:
        """Advance `transfers`, in their order. A file that is `done` matches its hash, and is cached or `streamed`.

        The files in `later` are only looked up, so that one which is gone or differs stops the run at its start.
        """
        waiting = [file for file in transfers if not transfers[file].done and file not in later]
        # More streams than the cores can unpack would only delay the first, whose install takes longest.
        at_once = min(CONNECTIONS, len(os.sched_getaffinity(0)) + 1) if self._unpackers else CONNECTIONS
        with ThreadPoolExecutor(at_once) as large, ThreadPoolExecutor(CONNECTIONS) as small:
            jobs = []
            for file in waiting:
                pool = large if file.size > LARGE else small
                jobs.append(pool.submit(self._advance, file, transfers[file], first_in_line=file is waiting[0]))
            jobs += [small.submit(self._look_up, file, transfers[file]) for file in later]
            try:
                wait(jobs, return_when=FIRST_EXCEPTION)
                failed = [job for job in jobs if job.done() and job.exception()]
            finally:
                self._stopped.set()
        for job in failed:
            job.result()

    @contextlib.contextmanager
    def in_background(self, transfers: dict[LockedFile, Transfer]) -> Iterator[Future[None]]:
        """Fetch for as long as the block lasts. A fault that it does not ask for is met again by a later `fetch`."""
        with ThreadPoolExecutor(1) as background:
            try:
                yield background.submit(self.fetch, transfers)
            finally:
                self._stopped.set()

    def end_soon(self) -> None:
        """Stop fetching as if the time were up. A stream that has begun still runs to its end."""
        self._deadline = 0.0

    def fetch_unknown(self, file: LockedFile, url: str) -> LockedFile:
        """Fetch a file whose hash is not known yet, and return it with the hash that it has."""
        unknown = replace(file, sha256=digest_of([url, file.size]))
        partial = self._cache.partial(unknown)
        download = Download(self._clients[file.source], file, url, position=0)
        with self._cache.exclusive(unknown), contextlib.closing(download):
            with partial.open("wb") as stream:  # Nothing could tell whether an earlier part is of the same file.
                while download.left:
                    stream.write(download.read(BLOCK))
            file = replace(file, sha256=sha256_of(partial))
            partial.chmod(0o444)
            partial.replace(self._cache.path(file))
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
            explained = explained_os_errors(self._setting) if self._cache.keeps(file) else contextlib.nullcontext()
            with explained, self._cache.exclusive(file), contextlib.suppress(_StoppedError):
                transfer.done = self._is_cached(file) or self._download(file, transfer)
        transfer.received = file.size if transfer.done else self._cache.received(file)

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
        while found := self._receive(file, Download(client, file, transfer.url, self._cache.received(file))):
            if found == file.sha256:
                return True
            if transfer.retried:
                raise WrongHashError(file, transfer.url, f"sha256 {found}")
            transfer.retried = True
        return False

    def _receive(self, file: LockedFile, download: Download) -> str | None:
        """Receive the rest of a file and return its sha256, or return None if the time is up before that."""
        digest = None if download.position else hashlib.sha256()
        sample_end = download.position + SAMPLE
        may_stream = file in self._unpackers
        started = 0.0
        with contextlib.closing(download):
            while download.left:
                block = download.read(BLOCK)
                started = started or time.monotonic()  # The wait for the server's answer says nothing of its pace.
                with self._cache.partial(file).open("ab") as stream:
                    stream.write(block)
                if digest:
                    digest.update(block)
                # A server that cannot resume is never interrupted: the file would start over each time.
                if download.left and (self._stopped.is_set() or (download.is_resumable and self._time_is_up())):
                    return None
                if may_stream and download.position >= sample_end:
                    may_stream = False
                    if (time.monotonic() - started) * download.left / SAMPLE < LONGEST_STREAM_SECONDS:
                        return self._stream(file, download)
        return self._cache.complete(file, digest.hexdigest() if digest else None)

    def _stream(self, file: LockedFile, download: Download) -> str:
        """Give the file's unpacker the part that is on the disk, and then the rest. Return the sha256 of it all."""
        self.streaming.add(file)
        try:
            with self._cache.partial(file).open("rb") as head:
                stream = _HashedStream(head, download, self._stopped)
                self._unpackers[file](io.BufferedReader(stream, BLOCK).read)
            remove(self._cache.partial(file))
            if stream.digest.hexdigest() == file.sha256:
                self.streamed.add(file)
        finally:
            self.streaming.discard(file)
        return stream.digest.hexdigest()
