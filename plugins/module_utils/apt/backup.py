"""Copies of files as they were before a change, with their modes and owners."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Iterable

from ..common import commands
from ..common.fs import flush_to_disk, read_json, remove, write_atomically


class Backup:
    def __init__(self, directory: Path) -> None:
        self._directory, self._index = directory, directory / "files.json"

    def keep(self, paths: Iterable[Path]) -> None:
        """Files, links and whole directories, and of those that are not there, that they are not."""
        kept = read_json(self._index) or {}
        for path in paths:
            if str(path) not in kept:
                kept[str(path)] = f"file-{len(kept)}" if os.path.lexists(path) else None
                if kept[str(path)]:
                    _copy(path, self._directory / kept[str(path)])
        flush_to_disk(self._directory)
        write_atomically(self._index, json.dumps(kept))

    def write(self, path: Path, content: bytes | None, mode: int = 0o644) -> bool:
        """None removes it. One that is there keeps its owner, and is open to nobody new. Gives whether it differed."""
        path = path.resolve()
        before = path.stat() if path.exists() else None
        if content == (path.read_bytes() if before else None):
            return False
        self.keep([path])
        if content is None:
            remove(path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content, before.st_mode & (mode | 0o020) if before else mode)
            if before:
                os.chown(path, before.st_uid, before.st_gid)
        return True

    def restore(self) -> None:
        for name, copy in (read_json(self._index) or {}).items():
            path = Path(name)
            if copy is None or (path.is_dir() and not path.is_symlink()):
                remove(path)
            if copy:
                path.parent.mkdir(parents=True, exist_ok=True)
                _copy(self._directory / copy, path.with_name(f".{path.name}.tfrig")).replace(path)


def _copy(source: Path, target: Path) -> Path:
    remove(target)
    status, said = commands.run("cp", "--archive", "--no-target-directory", str(source), str(target))
    if status:
        raise OSError(said.strip())
    return target
