"""The directories of builds, in ROOT's cache."""

from __future__ import annotations

import fcntl
import os
from pathlib import Path

from ..common.fs import remove


def is_running(directory: Path) -> bool:
    try:
        with (directory / "running").open() as running:
            fcntl.flock(running, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def remove_build_files(path: Path) -> None:
    """Bazel leaves directories that their owner may not write to."""
    for parent, directories, __ in os.walk(path) if not path.is_symlink() else ():
        for directory in (os.path.join(parent, name) for name in directories):
            if not os.path.islink(directory):
                os.chmod(directory, 0o700)
    remove(path)
