"""The list of a finished directory's files. Writing it completes the directory; comparing with it finds drift."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from ..common.errors import not_none
from ..common.fs import read_json, remove, sha256_of, write_atomically

#: Our own records inside a store entry or a generation. They are no part of the manifest.
RECORDS = ".tfrig"
#: Every sealed file has this time (1980-01-02, which zip can still hold), so any write shows.
SEALED_AT = 315_619_200
#: Worth a thread of its own for hashing.
LARGE_FILE = 10_000_000


@dataclass
class Manifest:
    #: Relative path -> (size, sha256, mode). The mode may be absent.
    files: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    #: Relative path -> the target of the symbolic link.
    links: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path) -> Manifest | None:
        data = read_json(directory / RECORDS / "manifest.json")
        return cls(data["files"], data["links"]) if isinstance(data, dict) and {"files", "links"} <= set(data) else None

    def write(self, directory: Path, durable: bool = False) -> None:
        """That of a new directory reaches the disk with its files, before a switch."""
        (directory / RECORDS).mkdir(exist_ok=True)
        write_atomically(directory / RECORDS / "manifest.json", json.dumps(vars(self), sort_keys=True), durable=durable)

    def seal(self, relative: str, path: str | Path, status: os.stat_result, sha256: str | None = None) -> None:
        """Make one file read-only, and list it."""
        mode = 0o555 if status.st_mode & 0o100 else 0o444
        os.chmod(path, mode)
        os.utime(path, (SEALED_AT, SEALED_AT))
        self.files[relative] = (status.st_size, sha256 or sha256_of(path), mode)


class Hashes:
    """Reads each file once, however many hard links it has."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], str] = {}

    def of(self, paths: list[str]) -> Iterator[tuple[str, str]]:
        with ThreadPoolExecutor(4) as pool:
            return zip(paths, list(pool.map(self._one, paths)))

    def _one(self, path: str) -> str:
        status = os.stat(path)
        key = (status.st_ino, status.st_ctime_ns)
        if key not in self._known:
            self._known[key] = sha256_of(path)
        return self._known[key]


def walk(directory: str | Path, with_records: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every file and symbolic link below `directory`, with its relative path."""
    waiting = [(str(directory), "")]
    while waiting:
        path, prefix = waiting.pop()
        with os.scandir(path) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name, entry
                elif prefix or with_records or entry.name != RECORDS:
                    waiting.append((entry.path, f"{prefix}{entry.name}/"))


def seal(directory: Path, recorded: Mapping[str, tuple[int, str]] | None = None) -> None:
    """Make all of `directory` read-only, and mark it as complete.

    A file that is `recorded` with its size and sha256, and has that size, is not read.
    """
    manifest, jobs = Manifest(), []
    with ThreadPoolExecutor(4) as pool:
        for relative, entry in walk(directory):
            if entry.is_symlink():
                manifest.links[relative] = os.readlink(entry.path)
            else:
                status, (size, sha256) = entry.stat(), (recorded or {}).get(relative, (-1, None))
                if status.st_size == size or status.st_size <= LARGE_FILE:
                    manifest.seal(relative, entry.path, status, sha256 if status.st_size == size else None)
                else:
                    jobs.append(pool.submit(manifest.seal, relative, entry.path, status))
    for job in jobs:
        job.result()
    manifest.write(directory)


def is_bytecode(relative: str) -> bool:
    """Python adds its own under -O, and for packages that we share between Pythons."""
    return "__pycache__/" in relative and ".pyc" in relative


def drift(
    directory: Path, hashes: Hashes | None = None, sound: dict[int, str] | None = None, reseal: bool = False
) -> list[str]:
    """How `directory` differs from its manifest: `missing PATH`, `changed PATH` or `added PATH`.

    Files are compared by size and mode, and by content with `hashes` or where their time has moved, as in a copy.
    With `reseal`, those get their time back. `sound` has the inode and hash of each that has passed, so that its
    other hard links need no second look.
    """
    manifest = Manifest.read(directory)
    if manifest is None:
        return [f"missing {directory / RECORDS / 'manifest.json'}"]
    found, to_hash, sound = [], {}, {} if sound is None else sound
    files, links = manifest.files, manifest.links

    def compare(name: str, parent: int | None, prefix: str) -> None:
        """Through an open directory: a whole path for every file is slow on NFS and in containers."""
        descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
        try:
            for entry in list(os.scandir(descriptor)):
                relative, intact = prefix + entry.name, True
                if entry.is_dir(follow_symlinks=False):
                    if relative != RECORDS:
                        compare(entry.name, descriptor, relative + "/")
                elif listed := files.pop(relative, None):
                    if sound.get(entry.inode()) != listed[1]:
                        status = entry.stat(follow_symlinks=False)
                        intact = status.st_size == listed[0] and not entry.is_symlink()
                        intact = intact and (len(listed) == 2 or listed[2] == status.st_mode & 0o7777)
                        if intact and hashes is None and status.st_mtime == SEALED_AT:
                            sound[entry.inode()] = listed[1]
                        elif intact:
                            to_hash[f"{directory}/{relative}"] = listed[1]
                elif entry.is_symlink() and relative in links:
                    intact = os.readlink(entry.name, dir_fd=descriptor) == links.pop(relative)
                elif not is_bytecode(relative):
                    found.append(f"added {directory}/{relative}")
                if not intact:
                    found.append(f"changed {directory}/{relative}")
        finally:
            os.close(descriptor)

    compare(str(directory), None, "")
    for path, digest in (hashes or Hashes()).of(list(to_hash)) if to_hash else ():
        if digest != to_hash[path]:
            found.append(f"changed {path}")
        elif reseal and os.stat(path).st_mtime != SEALED_AT:
            with contextlib.suppress(OSError):
                os.utime(path, (SEALED_AT, SEALED_AT))
    return sorted(f"missing {directory / relative}" for relative in (*files, *links)) + sorted(found)


def repair(directory: Path, fresh: Path, generations: Sequence[Path] = ()) -> None:
    """Make `directory` like the sealed `fresh`, one file at a time. What is in use there keeps working throughout.

    The `generations` that have a hard link to a damaged file get the sound one too.
    """
    wanted = not_none(Manifest.read(fresh))
    present = dict(walk(directory))
    for relative in present.keys() - wanted.files.keys() - wanted.links.keys():
        os.unlink(present[relative].path)
    replaced = []
    for relative in (*wanted.files, *wanted.links):
        place, entry = directory / relative, present.get(relative)
        is_file = relative in wanted.files and entry and entry.is_file(follow_symlinks=False)
        if is_file and os.access(place, os.R_OK) and sha256_of(place) == wanted.files[relative][1]:
            shutil.copystat(fresh / relative, place)  # It stays the file that the generations link to.
        else:
            replaced.append(relative)
    # They come first: once the entry is sound, no later run would look for them.
    sound = {wanted.files[name][1]: fresh / name for name in replaced if name in wanted.files}
    damaged = {present[name].inode() for name in replaced if name in present}
    for generation in generations if damaged else ():
        _relink(generation, damaged, sound)
    for relative in replaced:
        place = directory / relative
        if relative not in present:
            remove(place)
            place.parent.mkdir(parents=True, exist_ok=True)
        os.replace(fresh / relative, place)
    wanted.write(directory, durable=True)


def _relink(generation: Path, damaged: set[int], sound: dict[str, Path]) -> None:
    """Replace each of a generation's files that is one of the `damaged` inodes. `sound` has their copies, by sha256."""
    scratch = generation / RECORDS / f"repair.{os.getpid()}.{threading.get_ident()}"
    for name, listed in (Manifest.read(generation) or Manifest()).files.items():
        with contextlib.suppress(FileNotFoundError):  # gc may be removing this generation.
            if listed[1] in sound and os.lstat(generation / name).st_ino in damaged:
                remove(scratch)
                os.link(sound[listed[1]], scratch)
                os.replace(scratch, generation / name)
