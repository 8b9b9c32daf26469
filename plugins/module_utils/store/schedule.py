"""The order in which entries are unpacked: each as soon as its files and its installers are there, on every core."""

from __future__ import annotations

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Callable, Iterable

from ..common.components import BASE_COMPONENTS, GPU_COMPONENTS
from ..common.lock import LockedFile
from ..net.fetcher import Fetcher, Transfer
from .entries import Entry, Kind

#: So many GPU libraries are unpacked at once, and as many other entries.
#: A library that waits may have to be read back from the disk.
WORKERS = 3
POLL_SECONDS = 0.05
#: After this long no more is begun, so that the controller can tell how far it is.
LONGEST_TURN_SECONDS = 60.0


def stage_of(entry: Entry) -> int:
    """Return an entry's stage: installers, the interpreter, the rest, and last the source packages.

    An entry needs all those of a lower stage.
    """
    if entry.main.component in BASE_COMPONENTS:
        return 0 if entry.kind is Kind.TOOL else 1
    return 3 if entry.main.is_source else 2


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Return the entries by stage and with the largest first, so that no core is left alone with it at the end."""
    return sorted(entries, key=lambda entry: (stage_of(entry), -entry.estimated_size))


class Schedule:
    """Installs entries side by side, through a function that unpacks one entry and returns whether it had to."""

    def __init__(self, entries: Iterable[Entry], install: Callable[[Entry], bool]) -> None:
        self._waiting = in_order(entries)
        self._install = install
        self._running: dict[Future[bool], Entry] = {}
        self._pool = ThreadPoolExecutor(2 * WORKERS)
        #: For each entry that is in the store by now, by its name: whether it had to be installed.
        self._finished: dict[str, bool] = {}

    def run(self) -> dict[str, bool]:
        """Install all entries, whose files the cache must have. Return by name whether each had to be installed."""
        with self._pool:
            while self._begin(lambda _entry: True):
                self._collect(None)
        return self._finished

    def run_beside(self, fetcher: Fetcher, transfers: dict[LockedFile, Transfer], seconds: float) -> dict[str, bool]:
        """Install the entries while their files are fetched. Return by name whether each finished one was missing.

        After `seconds`, it returns at the first moment at which it only waits for downloads that can be resumed.
        """

        def is_ready(is_overtime: bool, entry: Entry) -> bool:
            # What has come as a stream is lost unless this turn installs it.
            may_wait = entry.main not in fetcher.streamed and entry.main.component not in BASE_COMPONENTS
            return all(transfers[file].done for file in entry.files) and not (is_overtime and may_wait)

        started = time.monotonic()
        with self._pool, fetcher.in_background(transfers) as fetching:
            while True:
                has_fetched = fetching.done()
                elapsed = time.monotonic() - started
                if has_fetched:
                    fetching.result()
                is_overtime = elapsed > LONGEST_TURN_SECONDS and bool(self._finished)
                if is_overtime:
                    fetcher.end_soon()
                if self._begin(partial(is_ready, is_overtime)):
                    self._collect(POLL_SECONDS)
                elif has_fetched:
                    return self._finished
                else:
                    if elapsed > seconds and not fetcher.streaming:
                        fetcher.end_soon()
                    wait([fetching], POLL_SECONDS)

    def _begin(self, is_ready: Callable[[Entry], bool]) -> bool:
        """Start the entries that can be installed now, and return whether any is under way."""
        stage = min((stage_of(entry) for entry in (*self._waiting, *self._running.values())), default=0)
        ready = [entry for entry in self._waiting if stage_of(entry) == stage and is_ready(entry)]
        for entry in ready:
            alike = [other for other in self._running.values() if _is_library(other) == _is_library(entry)]
            if len(alike) < WORKERS:
                self._waiting.remove(entry)
                self._running[self._pool.submit(self._install, entry)] = entry
        return bool(self._running)

    def _collect(self, seconds: float | None) -> None:
        """Wait up to `seconds` for an install to end, and take the results of all that have."""
        for job in wait(self._running, seconds, FIRST_COMPLETED).done:
            self._finished[self._running.pop(job).name] = job.result()


def _is_library(entry: Entry) -> bool:
    return entry.main.component in GPU_COMPONENTS
