"""The order in which entries are unpacked: each as soon as its files and its installers are there, on every core."""

from __future__ import annotations

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Callable, Iterable

from ..common.lock import LockedFile
from ..net.cache import Fetcher, Transfer
from .entries import BASE_COMPONENTS, GPU_COMPONENTS, Entry, Kind

#: For GPU libraries, and again for all else. A library that waits may have to be read back from the disk.
WORKERS = 3
POLL_SECONDS = 0.05
#: After this long no more is begun, so that the controller can tell how far it is.
LONGEST_TURN_SECONDS = 60.0


def stage_of(entry: Entry) -> int:
    """An entry needs all those of a lower stage: the installers, the interpreter, and for source a compiler."""
    if entry.main.component in BASE_COMPONENTS:
        return 0 if entry.kind is Kind.TOOL else 1
    return 3 if entry.main.is_source else 2


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """The longest work first, so that no core is left alone with it at the end."""
    return sorted(entries, key=lambda entry: (stage_of(entry), -entry.estimated_size))


class Schedule:
    """`install` unpacks one entry, and tells whether it had to."""

    def __init__(self, entries: Iterable[Entry], install: Callable[[Entry], bool]) -> None:
        self._waiting, self._install = in_order(entries), install
        self._running: dict[Future[bool], Entry] = {}
        self._pool = ThreadPoolExecutor(2 * WORKERS)
        #: The name of each that is in the store now -> whether it had to be installed.
        self._finished: dict[str, bool] = {}

    def run(self) -> dict[str, bool]:
        """The cache has all files."""
        with self._pool:
            while self._begin(lambda _file: True):
                self._collect(None)
        return self._finished

    def run_beside(self, fetcher: Fetcher, transfers: dict[LockedFile, Transfer], seconds: float) -> dict[str, bool]:
        """While the files come. After `seconds`, it ends at the first moment at which it only waits for the network."""
        started = time.monotonic()
        with self._pool, fetcher.meanwhile(transfers) as fetching:
            while True:
                has_fetched, spent = fetching.done(), time.monotonic() - started
                if has_fetched:
                    fetching.result()
                if spent > LONGEST_TURN_SECONDS and self._finished:
                    self._waiting.clear()
                if self._begin(lambda file: transfers[file].done):
                    self._collect(POLL_SECONDS)
                elif has_fetched:
                    return self._finished
                else:
                    if spent > seconds:
                        fetcher.end_soon()
                    wait([fetching], POLL_SECONDS)

    def _begin(self, has: Callable[[LockedFile], bool]) -> bool:
        """Whether any is under way."""
        stage = min((stage_of(entry) for entry in (*self._waiting, *self._running.values())), default=0)
        for entry in [entry for entry in self._waiting if stage_of(entry) == stage and all(map(has, entry.files))]:
            if sum(_is_library(other) == _is_library(entry) for other in self._running.values()) < WORKERS:
                self._waiting.remove(entry)
                self._running[self._pool.submit(self._install, entry)] = entry
        return bool(self._running)

    def _collect(self, seconds: float | None) -> None:
        for job in wait(self._running, seconds, FIRST_COMPLETED).done:
            self._finished[self._running.pop(job).name] = job.result()


def _is_library(entry: Entry) -> bool:
    return entry.main.component in GPU_COMPONENTS
