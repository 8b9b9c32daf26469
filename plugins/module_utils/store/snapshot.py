"""What the file system said of a generation and its entries when they last matched their manifests.

To ask it again takes a third of the time of that comparison, and finds the same faults. Each file is still looked at.
A directory need not be read: any name that comes, goes or is replaced moves its ctime, which no program can set.
"""

from __future__ import annotations

import json
import os
from operator import attrgetter
from pathlib import Path
from typing import Dict, List, Sequence

from ..common.fs import read_json, write_atomically
from .manifest import MANIFEST, RECORDS

#: The names of the files in each directory, by its path from ROOT. A file with several hard links is listed once.
Listing = Dict[str, List[str]]
SNAPSHOT = f"{RECORDS}/snapshot.json"
OF_A_FILE = attrgetter("st_mode", "st_size", "st_mtime")


def is_current(root: Path, tops: Sequence[Path]) -> bool:
    """Return whether a generation has a snapshot that still matches. `tops` are the generation and its entries."""
    try:
        snapshot = read_json(tops[0] / SNAPSHOT)
        if snapshot["tops"] != list(map(str, tops)):
            return False
        state, __ = _state(root, snapshot["listing"])
        return bool(snapshot["state"] == state)
    except (OSError, KeyError, TypeError, AttributeError):
        return False


def take(root: Path, tops: Sequence[Path]) -> str | None:
    """Return a snapshot of a generation and its entries, as JSON.

    Return None if it could not be kept, or if a directory has changed so lately that the next change might not show.
    """
    try:
        os.utime(tops[0] / RECORDS)
        now = os.stat(tops[0] / RECORDS).st_ctime_ns  # By the file system's own clock, and in its steps.
        listing = _listing(root, tops)
        state, last_change = _state(root, listing)
    except OSError:
        return None
    if last_change >= now:
        return None
    return json.dumps({"tops": list(map(str, tops)), "state": state, "listing": listing})


def _listing(root: Path, tops: Sequence[Path]) -> Listing:
    listing: Listing = {}
    inodes = set()
    waiting = [str(top) for top in reversed(tops)]
    while waiting:
        directory = waiting.pop()
        names = []
        for entry in list(os.scandir(directory)):
            if entry.name == RECORDS and Path(directory) in tops:
                names.append(MANIFEST)
            elif entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            elif not entry.is_symlink() and entry.inode() not in inodes:
                inodes.add(entry.inode())
                names.append(entry.name)
        from_root = directory[len(str(root)) :].lstrip("/")
        listing[from_root] = names
    return listing


def keep(generation: Path, snapshot: str) -> None:
    """Store in a generation the snapshot that `take` has returned."""
    write_atomically(generation / SNAPSHOT, snapshot, durable=False)


def _state(root: Path, listing: Listing) -> tuple[int, int]:
    """Return a hash of the state of all that is listed, and the newest ctime of a directory.

    A hash of numbers is the same in every process. It works through open directories, since a whole path for every
    file is slow in containers.
    """
    times = []
    files = []
    top = os.open(root, os.O_RDONLY)
    try:
        for directory, names in listing.items():
            if not names:
                times.append(os.lstat(directory, dir_fd=top).st_ctime_ns)
                continue
            descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=top)
            try:
                times.append(os.fstat(descriptor).st_ctime_ns)
                files += [OF_A_FILE(os.lstat(name, dir_fd=descriptor)) for name in names]
            finally:
                os.close(descriptor)
    finally:
        os.close(top)
    return hash((*times, *files)), max(times, default=0)
