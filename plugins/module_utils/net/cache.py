"""The cache of files that are named by their sha256."""

from __future__ import annotations

import os
from pathlib import Path
from typing import IO, ContextManager

from ..common.file_sources import file_source
from ..common.fs import BY_HASH, locked, remove, sha256_of
from ..common.lock import LockedFile
from ..common.text import Setting

BLOCK = 1 << 18
CACHE_DIR = Setting("cache_dir")


class Cache:
    """A directory of files that are named by their sha256, and of those that have come in part.

    `incoming` is the directory of one install. If there is one, the files that can be fetched again go there, and
    are removed once they have been unpacked.
    """

    def __init__(self, directory: Path, incoming: Path | None = None) -> None:
        self.directory = directory / BY_HASH
        self._incoming = incoming

    def keeps(self, file: LockedFile) -> bool:
        """Return whether a download of this file stays after the install."""
        return self._incoming is None or not file_source(file.source).never_drops_files

    def path(self, file: LockedFile) -> Path:
        """Return where a whole file is, or will be."""
        kept = self.directory / file.sha256
        return kept if kept.exists() else self._place(file, "")

    def partial(self, file: LockedFile) -> Path:
        """Return where a file grows until its hash has been checked."""
        return self._place(file, ".part")

    def remainder(self, file: LockedFile) -> Path:
        """Return where a wheel that is unpacked from the stream grows, with holes in place of most members."""
        return self._place(file, ".remainder")

    def members(self, file: LockedFile) -> Path:
        """Return the directory for the members of a wheel that is unpacked from the stream."""
        return self._place(file, ".members")

    def exclusive(self, file: LockedFile) -> ContextManager[None]:
        """Return a lock that keeps other processes and threads from writing this file."""
        return locked(self._place(file, ".lock"))

    def has_intact(self, file: LockedFile) -> bool:
        """Return whether the file is here with its locked hash. This reads all of it."""
        return self.path(file).exists() and sha256_of(self.path(file)) == file.sha256

    def add(self, file: LockedFile, stream: IO[bytes], start: int = 0, end: int | None = None) -> bool:
        """Copy a file, or its bytes from `start` to `end`, from the stream's position into the cache.

        Return False, and remove the copy, if the file is then whole and has another hash than the locked one.
        """
        end = file.size if end is None else end
        with self.exclusive(file):
            if not self.partial(file).exists() and self.has_intact(file):
                return True  # It came from another node, where ROOT is shared.
            if start and not (self.keeps(file) or self.partial(file).exists()):
                return True  # Another run of this very install has unpacked it, and removed it.
            with open(os.open(self.partial(file), os.O_WRONLY | os.O_CREAT, 0o644), "wb") as copy:
                copy.seek(start)
                while block := stream.read(min(BLOCK, end - copy.tell())):
                    copy.write(block)
                if end < file.size:
                    return True
                copy.truncate()
            return self.complete(file) == file.sha256

    def complete(self, file: LockedFile, found: str | None = None) -> str:
        """Keep the partial file if it is the locked one, and else remove it. Return its sha256.

        A caller that knows that hash passes it as `found`, and so saves reading the file.
        """
        partial = self.partial(file)
        found = found or sha256_of(partial)
        if found == file.sha256:
            partial.chmod(0o444)
            partial.replace(self._place(file, ""))
        remove(partial)
        return found

    def discard(self, file: LockedFile) -> None:
        """Remove the download of a file that has been unpacked, unless it is one that stays."""
        if not self.keeps(file):
            remove(self._place(file, ""))

    def discard_all(self) -> None:
        """Remove the install's own directory, with all downloads that do not stay."""
        if self._incoming:
            remove(self._incoming)

    def received(self, file: LockedFile) -> int:
        """Return how many of the file's bytes are here, so that a download need not fetch them again."""
        return _size_of_first(file, self.partial(file), self.path(file))

    def progress(self, file: LockedFile) -> int:
        """Return how far a download has come, even one that is unpacked from the stream."""
        return max(self.received(file), _size_of_first(file, self.remainder(file)))

    def _place(self, file: LockedFile, suffix: str) -> Path:
        directory = self._incoming if self._incoming and not self.keeps(file) else self.directory
        return directory / f"{file.sha256}{suffix}"


def _size_of_first(file: LockedFile, *paths: Path) -> int:
    """Return the size of the first of these copies of a file that exists, or 0."""
    for path in paths:
        try:
            return min(path.stat().st_size, file.size)
        except FileNotFoundError:
            continue
    return 0
