"""Each rank reads NAME.json, and writes how far it is to NAME.jsonl. They run on Python 3.6 or later."""

import json
import signal
import time
from typing import Any, Callable, Dict

#: What an all-reduce is timed on, as float32.
COUNT, ROUNDS = 4_000_000, 3


class Journal:
    def __init__(self, name: str) -> None:
        with open(f"{name}.json") as stream:
            self.task: Dict[str, Any] = json.load(stream)
        self._path = f"{name}.jsonl"
        signal.alarm(self.task["seconds"])
        self.note("started")

    def note(self, stage: str, **facts: Any) -> None:
        with open(self._path, "a") as stream:
            stream.write(json.dumps({"stage": stage, **facts}) + "\n")


def bytes_per_second(all_reduce: Callable[[], Any]) -> int:
    all_reduce()  # The first opens the connections.
    began = time.perf_counter()
    for __ in range(ROUNDS):
        all_reduce()
    return int(4 * COUNT * ROUNDS / (time.perf_counter() - began))
