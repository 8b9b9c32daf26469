"""How much of the disk files take."""

from __future__ import annotations

import contextlib
import os
import stat
from pathlib import Path
from typing import Iterable, Iterator

#: The unit of `st_blocks`.
BLOCK_BYTES = 512


def size_of(paths: Iterable[Path], with_shared: bool = True) -> int:
    """Return the bytes that these paths and all below them take. A file with several hard links counts once.

    Without `with_shared`, such a file does not count.
    """
    sizes = {}
    for path in _below(paths):
        with contextlib.suppress(FileNotFoundError):
            status = os.lstat(path)
            if with_shared or status.st_nlink == 1 or stat.S_ISDIR(status.st_mode):
                sizes[status.st_dev, status.st_ino] = status.st_blocks * BLOCK_BYTES
    return sum(sizes.values())


def _below(tops: Iterable[Path]) -> Iterator[str]:
    """Yield each of the paths and all that is below it, without following a symbolic link."""
    for top in tops:
        yield str(top)
        if top.is_symlink():
            continue
        for parent, directories, files in os.walk(top):
            for name in directories + files:
                yield os.path.join(parent, name)
