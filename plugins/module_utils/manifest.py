"""The list of a finished folder's files. Writing it completes the folder; comparing with it finds drift."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from .files import read_json, sha256_of, write_atomically

#: Our own records inside a store entry or a generation. They are no part of the manifest.
RECORDS = ".tfrig"
#: Every sealed file has this time (1980-01-02, which zip can still hold), so any write shows.
SEALED_AT = 315_619_200
#: Worth a thread of its own for hashing.
LARGE_FILE = 10_000_000


@dataclass
class Manifest:
    #: Relative path -> (size, sha256).
    files: dict[str, tuple[int, str]] = field(default_factory=dict)
    #: Relative path -> the target of the symbolic link.
    links: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Manifest | None:
        data = read_json(folder / RECORDS / "manifest.json")
        return cls(data["files"], data["links"]) if isinstance(data, dict) and {"files", "links"} <= set(data) else None

    def write(self, folder: Path) -> None:
        (folder / RECORDS).mkdir(exist_ok=True)
        write_atomically(folder / RECORDS / "manifest.json", json.dumps(vars(self), sort_keys=True))

    def seal(self, relative: str, path: str | Path) -> None:
        """Make one file read-only, and list it."""
        status = os.stat(path)
        os.chmod(path, 0o555 if status.st_mode & 0o100 else 0o444)
        os.utime(path, (SEALED_AT, SEALED_AT))
        self.files[relative] = (status.st_size, sha256_of(path))


def walk(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every file and symbolic link below `folder`, with its relative path."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, entry
            elif prefix or entry.name != RECORDS:
                yield from walk(entry.path, f"{prefix}{entry.name}/")


def seal(folder: Path) -> None:
    """Make all of `folder` read-only, and mark it as complete."""
    manifest, jobs = Manifest(), []
    with ThreadPoolExecutor(4) as pool:
        for relative, entry in walk(folder):
            if entry.is_symlink():
                manifest.links[relative] = os.readlink(entry.path)
            elif entry.stat().st_size > LARGE_FILE:
                jobs.append(pool.submit(manifest.seal, relative, entry.path))
            else:
                manifest.seal(relative, entry.path)
    for job in jobs:
        job.result()
    manifest.write(folder)


def drift(folder: Path) -> list[str]:
    """How `folder` differs from its manifest, by size and time: `missing PATH`, `changed PATH` or `added PATH`."""
    manifest = Manifest.read(folder)
    if manifest is None:
        return [f"missing {folder / RECORDS / 'manifest.json'}"]
    found = []
    for relative, entry in walk(folder):
        if entry.is_symlink() and relative in manifest.links:
            intact = os.readlink(entry.path) == manifest.links.pop(relative)
        elif relative in manifest.files:
            status = entry.stat(follow_symlinks=False)
            intact = (status.st_size, status.st_mtime) == (manifest.files.pop(relative)[0], SEALED_AT)
        else:
            # Python adds bytecode of its own under -O, and for packages that we share between Pythons.
            if "__pycache__/" not in relative:
                found.append(f"added {entry.path}")
            continue
        if not intact:
            found.append(f"changed {entry.path}")
    return sorted(f"missing {folder / relative}" for relative in (*manifest.files, *manifest.links)) + sorted(found)
