"""The first bytes of the large wheels that a plan names, fetched while the lock is still being made.

A plan is only a guess at the lock. So the bytes wait in files that have no name, and vanish with this process unless
the install takes them. They never make a whole file: the fetcher adds the rest, and checks the hash of it all.
"""

from __future__ import annotations

import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import PYPI
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import BLOCK
from ...module_utils.net.client import Client
from ...module_utils.net.download import Download
from ...module_utils.net.fetcher import LARGE, SAMPLE
from .clients import Sources
from .pypi import ListedFile, size_at

#: The most that one run fetches early, and so the most that it can fetch in vain.
MOST_BYTES = 1_000_000_000
#: On a faster link the cores bound the install, so that early bytes would only slow the lock.
MOST_BYTES_PER_SECOND = 125_000_000
#: With less free space than this, those bytes might be why the install no longer fits.
LEAST_FREE_BYTES = 30_000_000_000
#: So much of each file is left to the fetcher, which measures its pace before it unpacks a stream.
LEFT_TO_THE_FETCHER = 2 * SAMPLE


class Prefetcher:
    """The early downloads of one host's install. It fetches nothing outside the block of `allowed`."""

    def __init__(self) -> None:
        self.is_allowed = False
        #: The first bytes of each file, by its sha256.
        self._heads: dict[str, IO[bytes]] = {}
        self._room = MOST_BYTES
        self._writing = threading.Lock()

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Allow early downloads in a block that locks and then asks the host what it lacks. Drop what it leaves."""
        self.is_allowed = True
        try:
            yield
        finally:
            self.is_allowed = False
            self._drop_all()

    @contextmanager
    def fetching(self, look_up: Callable[[], list[ListedFile]], sources: Sources) -> Iterator[None]:
        """Fetch the files that `look_up` finds, in their order, for as long as the block lasts.

        A single connection leaves bandwidth to the lock. The end of the block never waits for a download.
        """
        stopped = threading.Event()

        def begin() -> None:
            files = look_up()
            directory = sources.cache.directory.parent
            if files and shutil.disk_usage(directory).free >= LEAST_FREE_BYTES:
                client = Client(sources.network([PYPI.name]), PYPI.name, stopped)
                threading.Thread(target=self._fetch_all, args=(files, client, directory, stopped), daemon=True).start()

        sources.answers.prepare(begin)
        try:
            yield
        finally:
            with self._writing:
                stopped.set()
            sources.answers.wait()

    def take(self, files: Iterable[LockedFile]) -> Iterator[tuple[LockedFile, IO[bytes]]]:
        """Yield each of these files that has been begun, with a stream of its first bytes, which are then dropped."""
        for file in files:
            if file.sha256 in self._heads:
                with self._heads.pop(file.sha256) as head:
                    head.seek(0)
                    yield file, head

    def _fetch_all(self, files: list[ListedFile], client: Client, directory: Path, stopped: threading.Event) -> None:
        with suppress(TfrigError, OSError):  # If the fault lasts, the install meets it too, and explains it.
            for file, url in files:
                if stopped.is_set() or not self._room:
                    return
                size = file.size or size_at(url, client)
                if size > LARGE and file.sha256 not in self._heads:
                    with closing(Download(client, replace(file, size=size), url, position=0)) as download:
                        self._fetch(file.sha256, download, directory, stopped)

    def _fetch(self, sha256: str, download: Download, directory: Path, stopped: threading.Event) -> None:
        started = time.monotonic()
        while size := min(BLOCK, self._room, download.left - LEFT_TO_THE_FETCHER):
            block = download.read(size)
            with self._writing:
                if stopped.is_set() or not download.is_resumable:
                    return
                self._append(sha256, block, directory)
            stopped.wait(started + download.position / MOST_BYTES_PER_SECOND - time.monotonic())

    def _append(self, sha256: str, block: bytes, directory: Path) -> None:
        """Add a block to a file's first bytes. If the disk refuses it, as a quota may, give all their room back."""
        try:
            if sha256 not in self._heads:
                self._heads[sha256] = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
            self._heads[sha256].write(block)
            self._heads[sha256].flush()
        except OSError:
            self._drop_all()
            raise
        self._room -= len(block)

    def _drop_all(self) -> None:
        while self._heads:
            with suppress(OSError):
                self._heads.popitem()[1].close()
