"""Copies of files as they were before a change, with their modes and owners."""

from __future__ import annotations

import json
import os
import stat
from pathlib import Path
from typing import Iterable

from ..common import commands
from ..common.fs import flush_to_disk, read_json, remove, remove_unfinished_writes, write_atomically


class Backup:
    """A directory of copies. Its index maps each path to the name of its copy, or to None if the path was absent."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._index = directory / "files.json"

    def keep(self, paths: Iterable[Path]) -> None:
        """Copy files, links and whole directories, and note those that are absent. The first copy of a path stays."""
        copies = read_json(self._index) or {}
        for path in paths:
            if str(path) in copies:
                continue
            name = f"file-{len(copies)}" if os.path.lexists(path) else None
            copies[str(path)] = name
            if name:
                _copy(path, self._directory / name)
        flush_to_disk(self._directory)
        write_atomically(self._index, json.dumps(copies))

    def write(self, path: Path, content: bytes | None, mode: int = 0o644) -> bool:
        """Back a file up, and then write it, or remove it if `content` is None. Return whether it has changed.

        A file that exists keeps its owner, and becomes open to nobody new.
        """
        path = path.resolve()
        before = path.stat() if path.exists() else None
        old_content = path.read_bytes() if before else None
        if content == old_content:
            return False
        self.keep([path])
        if content is None:
            remove(path)
            return True
        path.parent.mkdir(parents=True, exist_ok=True)
        if before:
            write_atomically(path, content, before.st_mode & (mode | stat.S_IWGRP))
            os.chown(path, before.st_uid, before.st_gid)
        else:
            write_atomically(path, content, mode)
        return True

    def restore(self) -> None:
        """Put every path back as it was when it was first kept."""
        for name, copy in (read_json(self._index) or {}).items():
            path = Path(name)
            remove_unfinished_writes(path)
            if copy is None or (path.is_dir() and not path.is_symlink()):
                remove(path)
            if copy:
                path.parent.mkdir(parents=True, exist_ok=True)
                scratch = path.with_name(f".{path.name}.tfrig")
                _copy(self._directory / copy, scratch)
                scratch.replace(path)


def _copy(source: Path, target: Path) -> None:
    remove(target)
    status, output = commands.run("cp", "--archive", "--no-target-directory", str(source), str(target))
    if status:
        raise OSError(output.strip())
