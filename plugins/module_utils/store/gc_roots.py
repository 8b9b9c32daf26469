"""What gc must keep beside generations: installs under way, what roles installed alone, and what processes use."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from ..common.errors import newer_format
from ..common.fs import read_bytes, read_json, remove, write_atomically
from ..common.lock import Lock
from .entries import Entry, content_id, entries_of
from .root import Root

GC_ROOT_FORMAT = 1
#: An install is many separate calls, so no process can hold a lock for it. One that is silent for this long has died.
LIFETIME_SECONDS = 6 * 3600


@dataclass(frozen=True)
class GcRoot:
    """A record that keeps store entries and cached files from gc, although no generation has them."""

    path: Path
    entries: list[str]
    files: list[str]
    #: For an install, the content id of its lock.
    pending: str | None

    @property
    def environment(self) -> str:
        """The name in ROOT of the environment for which it was written."""
        return self.path.stem.rpartition(".")[0]

    @property
    def is_expired(self) -> bool:
        """Whether it is that of an install which has died."""
        if not (self.pending and self.path.exists()):
            return False
        return time.time() - self.path.stat().st_mtime > LIFETIME_SECONDS


class GcRoots:
    """The gc roots of one ROOT."""

    def __init__(self, root: Root) -> None:
        self._directory = root.path / "kept"

    def begin(self, environment: str, lock: Lock) -> None:
        """Keep a lock's entries while it is installed. Call it under `Root.guard`, and before looking at the store."""
        self._write(f"{environment}.{content_id(lock)}", entries_of(lock), content_id(lock))

    def end(self, environment: str, lock: Lock) -> None:
        """Remove the gc root that `begin` has written."""
        remove(self._directory / f"{environment}.{content_id(lock)}.json")

    def keep(self, environment: str, component: str, entries: list[Entry]) -> None:
        """Keep the entries of a component that its role has installed on its own, in place of any earlier ones."""
        self._write(f"{environment}.{component}", entries, None)

    def all(self) -> list[GcRoot]:
        """Return every gc root that can be read. Refuse one of a newer format."""
        gc_roots = []
        for path in sorted(self._directory.glob("*.*.json")):
            record = read_json(path) if path.is_file() else None
            if isinstance(record, dict) and {"format", "entries"} <= set(record):
                if record["format"] != GC_ROOT_FORMAT:
                    raise newer_format(f"The record {path}", record["format"], GC_ROOT_FORMAT)
                files = record.get("files", [])
                gc_roots.append(GcRoot(path, record["entries"], files, record.get("pending")))
        return gc_roots

    def _write(self, name: str, entries: list[Entry], pending: str | None) -> None:
        files = [file.sha256 for entry in entries for file in entry.files]
        record = {
            "format": GC_ROOT_FORMAT,
            "entries": [entry.name for entry in entries],
            "files": files,
            "pending": pending,
        }
        self._directory.mkdir(exist_ok=True)
        write_atomically(self._directory / f"{name}.json", json.dumps(record))


def processes_using(root: Root) -> dict[Path, list[str]]:
    """Return for each generation and entry that is in use the processes which name it, as `PID (name)`.

    Without root, the processes of other users show only their command.
    """
    found: dict[Path, list[str]] = {}
    for directory, pid, name in _processes(root, ("cmdline", "environ", "maps")):
        found.setdefault(directory, []).append(f"{pid} ({name})")
    return found


def processes_running(root: Root) -> Iterator[tuple[Path, int, str]]:
    """Yield each generation or entry with the id and name of a process that has started from it, or has it open."""
    return _processes(root, ("cmdline", "maps"))


def _processes(root: Root, files: tuple[str, ...]) -> Iterator[tuple[Path, int, str]]:
    pattern = re.compile(re.escape(os.fsencode(root.path)) + rb"/(?:generations/[\w.-]+/\d+|store/[\w.+!~-]+)")
    for process in Path("/proc").glob("[0-9]*"):
        if int(process.name) != os.getpid():
            for directory in set(pattern.findall(_traces(process, files))):
                name = read_bytes(process / "comm").decode(errors="replace").strip()
                yield Path(os.fsdecode(directory)), int(process.name), name


def _traces(process: Path, files: tuple[str, ...]) -> bytes:
    """Return the places in which a process may name a path: these of its files in /proc, and all that it has open."""
    traces = [read_bytes(process / name) for name in files]
    links = [process / "cwd", process / "exe"]
    with contextlib.suppress(OSError):
        links += (process / "fd").iterdir()
    for link in links:
        with contextlib.suppress(OSError):
            traces.append(os.fsencode(os.readlink(link)))
    return b"\0".join(traces)


def is_held(path: Path) -> bool:
    """Return whether a process, even in a container, has locked the file, as each Python of a generation does."""
    try:
        with path.open("r+b" if os.access(path, os.W_OK) else "rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False
