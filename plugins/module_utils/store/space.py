"""How much of the disk files take."""

from __future__ import annotations

import contextlib
import os
import stat
from collections import Counter
from pathlib import Path
from typing import Iterable, Iterator


def freed_by(paths: Iterable[Path]) -> int:
    """Return the bytes that removing these paths would free. A file counts only if all of its hard links go."""
    seen: Counter[tuple[int, int]] = Counter()
    total = 0
    for path in _below(paths):
        with contextlib.suppress(FileNotFoundError):
            status = os.lstat(path)
            seen[status.st_dev, status.st_ino] += 1
            if stat.S_ISDIR(status.st_mode) or seen[status.st_dev, status.st_ino] == status.st_nlink:
                total += status.st_blocks * 512
    return total


def _below(tops: Iterable[Path]) -> Iterator[str]:
    """Yield each of the paths and all that is below it, without following a symbolic link."""
    for top in tops:
        yield str(top)
        if top.is_symlink():
            continue
        for parent, directories, files in os.walk(top):
            for name in directories + files:
                yield os.path.join(parent, name)
