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
from .manifest import RECORDS

#: A directory, from ROOT -> the names of its files, less the hard links to those that another directory has.
Listing = Dict[str, List[str]]
SNAPSHOT = f"{RECORDS}/snapshot.json"
OF_A_FILE = attrgetter("st_mode", "st_size", "st_mtime")


def holds(root: Path, tops: Sequence[Path]) -> bool:
    """`tops` are the generation, and then its entries."""
    try:
        snapshot = read_json(tops[0] / SNAPSHOT)
        is_theirs = snapshot["tops"] == list(map(str, tops))
        return bool(is_theirs and snapshot["state"] == _state(root, snapshot["listing"])[0])
    except (OSError, KeyError, TypeError, AttributeError):
        return False


def take(root: Path, tops: Sequence[Path]) -> str | None:
    """None where it could not be kept, or a directory has changed so lately that the next change might not show."""
    listing: Listing = {}
    inodes, waiting = set(), list(map(str, tops))[::-1]
    try:
        os.utime(tops[0] / RECORDS)
        now = os.stat(tops[0] / RECORDS).st_ctime_ns  # By the file system's own clock, and in its steps.
        while waiting:
            directory = waiting.pop()
            names = listing[directory[len(str(root)) :].lstrip("/")] = []
            for entry in list(os.scandir(directory)):
                if entry.name == RECORDS and Path(directory) in tops:
                    names.append(f"{RECORDS}/manifest.json")
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif not entry.is_symlink() and entry.inode() not in inodes:
                    inodes.add(entry.inode())
                    names.append(entry.name)
        state, last_change = _state(root, listing)
    except OSError:
        return None
    return json.dumps({"tops": list(map(str, tops)), "state": state, "listing": listing}) if last_change < now else None


def keep(generation: Path, snapshot: str) -> None:
    write_atomically(generation / SNAPSHOT, snapshot, durable=False)


def _state(root: Path, listing: Listing) -> tuple[int, int]:
    """A hash of numbers, which is the same in every process, and the newest ctime of a directory.

    Through open directories: a whole path for every file is slow in containers.
    """
    times, files, top = [], [], os.open(root, os.O_RDONLY)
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
