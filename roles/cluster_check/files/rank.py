"""Each rank reads NAME.json, and writes how far it is to NAME.jsonl. They run on Python 3.6 or later."""

import json
import signal
import time
from typing import Any, Callable, Dict

#: An all-reduce is timed on so many numbers of float32.
COUNT = 4_000_000
ROUNDS = 3


class Journal:
    """A rank's task, and the file in which it records its progress. Making one starts the task's time limit."""

    def __init__(self, name: str) -> None:
        with open(f"{name}.json") as stream:
            self.task: Dict[str, Any] = json.load(stream)
        self._path = f"{name}.jsonl"
        signal.alarm(self.task["seconds"])
        self.record("started")

    def record(self, stage: str, **facts: Any) -> None:
        """Append the stage that the rank has reached, with what it has found there."""
        with open(self._path, "a") as stream:
            stream.write(json.dumps({"stage": stage, **facts}) + "\n")


def bytes_per_second(all_reduce: Callable[[], Any]) -> int:
    """Time an all-reduce of COUNT numbers, and return its rate."""
    all_reduce()  # The first opens the connections.
    began = time.perf_counter()
    for __ in range(ROUNDS):
        all_reduce()
    return int(4 * COUNT * ROUNDS / (time.perf_counter() - began))
