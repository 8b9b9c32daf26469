"""Work that waits for other programs or for the network, done side by side."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
WORKERS = 8


def map_side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Return the result for each item, in their order. The first exception is raised here."""
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, items))


class Answers:
    """Remembers the answer to each question. A thread that asks one which is being answered waits for that answer."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        self._early: list[threading.Thread] = []

    def get(self, question: Hashable, answer: Callable[[], R]) -> R:
        """Return the answer, which is worked out once. An exception is not remembered."""
        with self._locks.setdefault(question, threading.Lock()):
            if question not in self._answers:
                self._answers[question] = answer()
            known: R = self._answers[question]
            return known

    def prepare(self, ask: Callable[[], object]) -> None:
        """Ask questions in the background whose answers will be wanted. Whoever asks later meets any error."""

        def quietly() -> None:
            with contextlib.suppress(Exception):
                ask()

        thread = threading.Thread(target=quietly, daemon=True)
        self._early.append(thread)
        thread.start()

    def wait(self) -> None:
        """Wait for all that was asked in the background, so that none of it outlives its scratch directory."""
        while self._early:
            self._early.pop().join()
