"""Has the disk keep up with an install of gigabytes, which would else fill the memory and delay the switch."""

from __future__ import annotations

import contextlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator

from ..common.fs import flush_to_disk

PAUSE_SECONDS = 0.5


@contextlib.contextmanager
def writing_behind(directory: Path, is_large: bool) -> Iterator[list[Path]]:
    """Flush the disk again and again while the block runs, if the install `is_large`.

    Yield a list, to which the block adds the files that will hardly be read again. Once they are on the disk, their
    memory serves those that follow.
    """
    stopped = threading.Event()
    spent: list[Path] = []

    def keep_up() -> None:
        while is_large and not stopped.wait(PAUSE_SECONDS):
            written = [spent.pop() for __ in range(len(spent))]
            flush_to_disk(directory)
            for path in written:
                with contextlib.suppress(OSError), path.open("rb") as stream:
                    os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    with ThreadPoolExecutor(1) as background:
        background.submit(keep_up)
        try:
            yield spent
        finally:
            stopped.set()
