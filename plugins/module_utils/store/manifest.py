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
MANIFEST = f"{RECORDS}/manifest.json"
#: Every sealed file has this time (1980-01-02, which zip can still hold), so any write shows.
SEALED_AT = 315_619_200
#: A file of more bytes than this is hashed in a thread of its own.
LARGE_FILE = 10_000_000


@dataclass
class Manifest:
    """The files and symbolic links of a store entry or a generation, by their relative paths."""

    #: Each file's size, sha256 and mode. Older manifests have no mode.
    files: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    #: Each link's target.
    links: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path) -> Manifest | None:
        """Return a directory's manifest, or None if it is missing or damaged."""
        data = read_json(directory / MANIFEST)
        if isinstance(data, dict) and {"files", "links"} <= set(data):
            return cls(data["files"], data["links"])
        return None

    def write(self, directory: Path, durable: bool = False) -> None:
        """Store the manifest. That of a new directory need not be `durable`: it is flushed before a switch."""
        (directory / RECORDS).mkdir(exist_ok=True)
        write_atomically(directory / MANIFEST, json.dumps(vars(self), sort_keys=True), durable=durable)

    def seal(self, relative: str, path: str | Path, status: os.stat_result, sha256: str | None = None) -> None:
        """Make one file read-only, and list it."""
        mode = 0o555 if status.st_mode & 0o100 else 0o444
        os.chmod(path, mode)
        os.utime(path, (SEALED_AT, SEALED_AT))
        self.files[relative] = (status.st_size, sha256 or sha256_of(path), mode)


class Hashes:
    """Hashes files, and reads each only once, however many hard links it has."""

    def __init__(self) -> None:
        self._by_inode: dict[tuple[int, int], str] = {}

    def of(self, paths: list[str]) -> Iterator[tuple[str, str]]:
        """Return each path with its sha256."""
        with ThreadPoolExecutor(4) as pool:
            return zip(paths, list(pool.map(self._one, paths)))

    def _one(self, path: str) -> str:
        status = os.stat(path)
        key = (status.st_ino, status.st_ctime_ns)
        if key not in self._by_inode:
            self._by_inode[key] = sha256_of(path)
        return self._by_inode[key]


def walk(directory: str | Path, with_records: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield every file and symbolic link below `directory`, with its relative path."""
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
    manifest = Manifest()
    jobs = []
    with ThreadPoolExecutor(4) as pool:
        for relative, entry in walk(directory):
            if entry.is_symlink():
                manifest.links[relative] = os.readlink(entry.path)
                continue
            status = entry.stat()
            size, sha256 = (recorded or {}).get(relative, (None, None))
            if status.st_size == size:
                manifest.seal(relative, entry.path, status, sha256)
            elif status.st_size <= LARGE_FILE:
                manifest.seal(relative, entry.path, status)
            else:
                jobs.append(pool.submit(manifest.seal, relative, entry.path, status))
    for job in jobs:
        job.result()
    manifest.write(directory)


def is_bytecode(relative: str) -> bool:
    """Return whether a path is bytecode, which Python adds under -O and to packages that several Pythons share."""
    return "__pycache__/" in relative and ".pyc" in relative


def drift(
    directory: Path, hashes: Hashes | None = None, sound: dict[int, str] | None = None, reseal: bool = False
) -> list[str]:
    """Return how `directory` differs from its manifest: `missing PATH`, `changed PATH` or `added PATH`.

    Files are compared by size and mode, and by content with `hashes` or where their time has moved, as in a copy.
    With `reseal`, those get their time back. `sound` has the inode and hash of each that has passed, so that its
    other hard links need no second look.
    """
    manifest = Manifest.read(directory)
    if manifest is None:
        return [f"missing {directory / MANIFEST}"]
    comparison = _Comparison(directory, manifest, {} if sound is None else sound, trusts_times=hashes is None)
    comparison.compare_directory(str(directory), None, "")
    if comparison.to_hash:
        comparison.compare_contents(hashes or Hashes(), reseal)
    missing = [f"missing {directory / relative}" for relative in (*manifest.files, *manifest.links)]
    return sorted(missing) + sorted(comparison.differences)


class _Comparison:
    """One walk through a directory. It takes from the manifest all that it meets, so what is left there is missing."""

    def __init__(self, directory: Path, manifest: Manifest, sound: dict[int, str], trusts_times: bool) -> None:
        self._directory = directory
        self._files = manifest.files
        self._links = manifest.links
        self._sound = sound
        self._trusts_times = trusts_times
        self.differences: list[str] = []
        #: The expected sha256 of each file whose content is still to be compared, by its path.
        self.to_hash: dict[str, str] = {}

    def compare_directory(self, name: str, parent: int | None, prefix: str) -> None:
        """Compare a tree through open directories: a whole path for every file is slow on NFS and in containers."""
        descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
        try:
            for entry in list(os.scandir(descriptor)):
                relative = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    if relative != RECORDS:
                        self.compare_directory(entry.name, descriptor, relative + "/")
                elif listed := self._files.pop(relative, None):
                    if self._sound.get(entry.inode()) != listed[1]:
                        self._compare_file(entry, relative, listed)
                elif entry.is_symlink() and relative in self._links:
                    if os.readlink(entry.name, dir_fd=descriptor) != self._links.pop(relative):
                        self.differences.append(f"changed {self._directory}/{relative}")
                elif not is_bytecode(relative):
                    self.differences.append(f"added {self._directory}/{relative}")
        finally:
            os.close(descriptor)

    def _compare_file(self, entry: os.DirEntry[str], relative: str, listed: tuple[Any, ...]) -> None:
        status = entry.stat(follow_symlinks=False)
        has_mode = len(listed) == 2 or listed[2] == status.st_mode & 0o7777
        if status.st_size != listed[0] or entry.is_symlink() or not has_mode:
            self.differences.append(f"changed {self._directory}/{relative}")
        elif self._trusts_times and status.st_mtime == SEALED_AT:
            self._sound[entry.inode()] = listed[1]
        else:
            self.to_hash[f"{self._directory}/{relative}"] = listed[1]

    def compare_contents(self, hashes: Hashes, reseal: bool) -> None:
        """Read the files in `to_hash`. With `reseal`, those that are intact get the sealed time back."""
        for path, digest in hashes.of(list(self.to_hash)):
            if digest != self.to_hash[path]:
                self.differences.append(f"changed {path}")
            elif reseal and os.stat(path).st_mtime != SEALED_AT:
                with contextlib.suppress(OSError):
                    os.utime(path, (SEALED_AT, SEALED_AT))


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
        place = directory / relative
        entry = present.get(relative)
        is_file = relative in wanted.files and entry and entry.is_file(follow_symlinks=False)
        if is_file and os.access(place, os.R_OK) and sha256_of(place) == wanted.files[relative][1]:
            shutil.copystat(fresh / relative, place)  # It stays the file that the generations link to.
        else:
            replaced.append(relative)
    # The generations come first: once the entry is sound, no later run would look for them.
    sound = {wanted.files[name][1]: fresh / name for name in replaced if name in wanted.files}
    damaged = {present[name].inode() for name in replaced if name in present}
    if damaged:
        for generation in generations:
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
