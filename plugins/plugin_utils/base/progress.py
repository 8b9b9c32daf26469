"""Tells the user what a long piece of work is doing, and ends it when its time is up."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Work that goes on is reported this often. Work that ends sooner stays silent.
SECONDS_BETWEEN_LINES = 4.0


class TimeIsUpError(Exception):
    """The time limit of a `Progress` has passed. Whoever has set the limit says what that means."""


class Progress:
    """What is being done now, and until when it may go on."""

    def __init__(self) -> None:
        #: The words for the current step, such as `trying TensorFlow 2.15.1 on Python 3.11`.
        self.step = ""
        #: What takes long within that step, if that is known.
        self.detail = ""
        self._deadline: float | None = None

    @contextmanager
    def reported(self, say: Callable[[str], None], first_step: str) -> Iterator[None]:
        """Call `say` with the current step at short intervals, from a thread, for as long as the block runs."""
        self.step = first_step
        started = time.monotonic()
        has_ended = threading.Event()

        def report() -> None:
            while not has_ended.wait(SECONDS_BETWEEN_LINES):
                doing = f"{self.step}, and {self.detail}" if self.detail else self.step
                say(f"{doing} ({time.monotonic() - started:.0f} s)")

        thread = threading.Thread(target=report, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        """Give the block a time limit, which the work in it learns from `seconds_left`."""
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = None

    def seconds_left(self) -> float | None:
        """Return how long the work may still take, or None if it has no limit. Raise `TimeIsUpError` past that."""
        if self._deadline is None:
            return None
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeIsUpError
        return left
