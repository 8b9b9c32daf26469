"""What gc must keep although no generation has it yet: installs that are under way, and what roles installed alone."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from pathlib import Path

from ..common.errors import newer_format
from ..common.fs import read_json, remove, write_atomically
from ..common.lock import Lock
from .entries import Entry, content_id, entries_of
from .root import Root

GC_ROOT_FORMAT = 1
#: An install is many separate calls, so no process can hold a lock for it. One that is silent for this long has died.
LIFETIME_SECONDS = 6 * 3600


@dataclass(frozen=True)
class GcRoot:
    path: Path
    entries: list[str]
    files: list[str]
    #: For an install, the id of its generation.
    pending: str | None

    @property
    def environment(self) -> str:
        return self.path.stem.rpartition(".")[0]

    @property
    def is_expired(self) -> bool:
        return bool(self.pending) and self.path.exists() and time.time() - self.path.stat().st_mtime > LIFETIME_SECONDS


class GcRoots:
    def __init__(self, root: Root) -> None:
        self._directory = root.path / "kept"

    def begin(self, environment: str, lock: Lock) -> None:
        """Call it under `Root.guard`, and before looking at what the store has."""
        self._write(f"{environment}.{content_id(lock)}", entries_of(lock), content_id(lock))

    def end(self, environment: str, lock: Lock) -> None:
        remove(self._directory / f"{environment}.{content_id(lock)}.json")

    def keep(self, environment: str, component: str, entries: list[Entry]) -> None:
        self._write(f"{environment}.{component}", entries, None)

    def all(self) -> list[GcRoot]:
        gc_roots = []
        for path in sorted(self._directory.glob("*.*.json")):
            record = read_json(path) if path.is_file() else None
            if isinstance(record, dict) and {"format", "entries"} <= set(record):
                if record["format"] != GC_ROOT_FORMAT:
                    raise newer_format(f"The record {path}", record["format"], GC_ROOT_FORMAT)
                gc_roots.append(GcRoot(path, record["entries"], record.get("files", []), record.get("pending")))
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
