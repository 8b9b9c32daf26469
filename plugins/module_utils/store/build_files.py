"""The directories of builds, in ROOT's cache."""

from __future__ import annotations

import fcntl
import os
from pathlib import Path

from ..common.fs import remove


def is_running(directory: Path) -> bool:
    """Return whether a build is at work in this directory, which it shows by a lock on the file `running`."""
    try:
        with (directory / "running").open() as running:
            fcntl.flock(running, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def remove_build_files(path: Path) -> None:
    """Remove a file or a tree, even with the read-only directories that Bazel leaves."""
    if not path.is_symlink():
        for parent, names, __ in os.walk(path):
            for name in names:
                directory = os.path.join(parent, name)
                if not os.path.islink(directory):
                    os.chmod(directory, 0o700)
    remove(path)
