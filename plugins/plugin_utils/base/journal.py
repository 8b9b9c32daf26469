"""Writes a project's files so that a failed run can take back its own changes, and nobody else's."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection
from pathlib import Path

from ...module_utils.common.fs import digest_of, remove, write_atomically

#: The command sets this variable for a playbook that it starts. The playbook's writes are then recorded there too.
OUTER_JOURNAL = "TFRIG_JOURNAL"


def content_of(path: Path) -> bytes | None:
    """Return the file's bytes, or None if there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


class Journal:
    """A record of writes, kept in `directory` because the hosts of a playbook are separate processes."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def write(self, path: Path, content: bytes) -> None:
        """Replace the file atomically. It keeps its permissions, and a symbolic link keeps its target."""
        path = path.resolve()
        before = content_of(path)
        if before == content:
            return
        name = digest_of(str(path))
        _record(self._directory / name, path, before, content)
        if outer := os.environ.get(OUTER_JOURNAL):
            _record(Path(outer, name), path, before, content)
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, content)

    def undo(self, only: Collection[Path] | None = None) -> list[Path]:
        """Put back each file that still holds what this journal wrote, and return those. Any other is left alone."""
        undone = []
        chosen = None if only is None else {path.resolve() for path in only}
        for entry in sorted(self._directory.glob("*")):
            path = Path(os.fsdecode((entry / "path").read_bytes()))
            if chosen is not None and path not in chosen:
                continue
            if content_of(path) == content_of(entry / "after"):
                _restore(path, content_of(entry / "before"))
                undone.append(path)
            remove(entry)
        return undone


def _record(entry: Path, path: Path, before: bytes | None, after: bytes) -> None:
    """Keep what a file held before this journal first wrote to it, and what was written last."""
    if not entry.exists():
        entry.mkdir(parents=True)
        (entry / "path").write_bytes(os.fsencode(path))
        if before is not None:
            (entry / "before").write_bytes(before)
    (entry / "after").write_bytes(after)


def _restore(path: Path, before: bytes | None) -> None:
    """Give a file its earlier content, or remove it if it did not exist."""
    if before is not None:
        _replace(path, before)
        return
    path.unlink()
    if path.name != "tfrig.yml":
        with contextlib.suppress(OSError):  # The lock directory goes with its last file.
            path.parent.rmdir()


def _replace(path: Path, content: bytes) -> None:
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
    write_atomically(path, content, mode)
