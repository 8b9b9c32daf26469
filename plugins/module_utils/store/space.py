"""How much of the disk files take."""

from __future__ import annotations

import contextlib
import os
import stat
from collections import Counter
from pathlib import Path
from typing import Iterable, Iterator


def freed_by(paths: Iterable[Path]) -> int:
    """The bytes that removing them gives back. A file counts only if all of its hard links go."""
    seen: Counter[tuple[int, int]] = Counter()
    total = 0
    for path in (path for top in paths for path in _below(top)):
        with contextlib.suppress(FileNotFoundError):
            status = os.lstat(path)
            seen[status.st_dev, status.st_ino] += 1
            if stat.S_ISDIR(status.st_mode) or seen[status.st_dev, status.st_ino] == status.st_nlink:
                total += status.st_blocks * 512
    return total


def _below(top: Path) -> Iterator[str]:
    yield str(top)
    for parent, directories, files in os.walk(top) if not top.is_symlink() else ():
        yield from (os.path.join(parent, name) for name in (*directories, *files))
