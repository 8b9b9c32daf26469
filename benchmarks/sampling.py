"""Samples of the disk that is in use, and of the memory of the processes below this one, less TensorFlow's checks."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

SAMPLE_SECONDS = 0.1


@contextlib.contextmanager
def sampling_memory(peaks: list[float]) -> Iterator[None]:
    """Sample the memory while the block runs, and append its peak in MB to `peaks`."""
    with _sampling(lambda: sum(map(_kilobytes_of, _children(os.getpid()))) / 1000) as samples:
        yield
    peaks.append(max(samples))


def sampling_disk(directory: Path) -> contextlib.AbstractContextManager[list[float]]:
    """Return a context that yields samples of how many more bytes a directory's file system holds than at first."""
    os.sync()
    before = shutil.disk_usage(directory).used
    return _sampling(lambda: shutil.disk_usage(directory).used - before)


@contextlib.contextmanager
def _sampling(measure: Callable[[], float]) -> Iterator[list[float]]:
    stopped = threading.Event()
    samples = [0.0]

    def sample() -> None:
        while not stopped.wait(SAMPLE_SECONDS):
            samples.append(measure())

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        stopped.set()
        thread.join()


def _kilobytes_of(process: int) -> int:
    """Return the memory of a process and its descendants, without files' pages. What a fork shares counts twice."""
    with contextlib.suppress(OSError):
        if b"runner.py" not in Path(f"/proc/{process}/cmdline").read_bytes():
            found = re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", Path(f"/proc/{process}/status").read_text())
            return sum(map(int, found)) + sum(map(_kilobytes_of, _children(process)))
    return 0


def _children(process: int) -> list[int]:
    found = []
    for thread in os.listdir(f"/proc/{process}/task"):
        with contextlib.suppress(OSError):
            found += Path(f"/proc/{process}/task/{thread}/children").read_text().split()
    return list(map(int, found))
