"""The directory of a generation while it is filled, with the manifest of all that goes into it."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import Callable

from ..store.entries import Entry, Kind
from ..store.manifest import Manifest
from ..store.space import BLOCK_BYTES
from ..store.unpack import NEUTRAL_SHEBANG, is_script
from . import launcher

#: Some of Intel's wheels keep their headers under the official wheel's name, where uv leaves them and pip would not.
MISNAMED = re.compile(r"^[^/]+\.data/(purelib|platlib)/")


class Tree:
    """Adds files and links to a generation. Paths are relative to its directory.

    The first to take a path keeps it. So where two packages bring the same path, and overlaps.py has no objection,
    the first in the lock wins.
    """

    def __init__(self, directory: Path, python: str) -> None:
        self.directory = directory
        self.packages = f"lib/python{python}/site-packages"
        self.manifest = Manifest()
        self._directories = {""}
        self._written: list[str] = []

    @property
    def own_size(self) -> int:
        """The bytes of its directories, its symbolic links and the files that are not the store's."""
        own = (*self._directories, *self.manifest.links, *self._written)
        return BLOCK_BYTES * sum(os.lstat(f"{self.directory}/{relative}").st_blocks for relative in own)

    def write(self, relative: str, content: bytes, executable: bool = False) -> None:
        """Write a file that is the generation's own, and not the store's."""
        if path := self._claim(relative):
            Path(path).write_bytes(content)
            os.chmod(path, 0o755 if executable else 0o644)
            self.manifest.seal(relative, path, os.stat(path))
            self._written.append(relative)

    def symlink(self, relative: str, target: str) -> None:
        if path := self._claim(relative):
            os.symlink(target, path)
            self.manifest.links[relative] = target

    def alias(self, relative: str, original: str) -> None:
        """Give a file or directory of the generation a second name, by a relative link."""
        self.symlink(relative, os.path.relpath(original, os.path.dirname(relative)))

    def add(
        self, entry: Entry, source: Path, listed: Manifest, is_installed: Callable[[str], bool], as_a_whole: str = ""
    ) -> list[str]:
        """Link in those of a store entry's files that `is_installed` accepts. Return the paths that they have here.

        The directory `as_a_whole` gets one symbolic link, in place of a hard link for each of its files.
        """
        if entry.kind is Kind.PREFIX:  # Its files know their own path, so it is linked as a whole.
            self.symlink(f"opt/{entry.main.component}", str(source))
            return [f"opt/{entry.main.component}/{name}" for name in (*listed.files, *listed.links)]
        names = [*listed.files, *listed.links]
        if as_a_whole:
            self.symlink(self._place(entry, as_a_whole), str(source / as_a_whole))
            names = [name for name in names if not name.startswith(f"{as_a_whole}/")]
        placed = []
        for name in filter(is_installed, names):
            relative = self._place(entry, name)
            placed.append(relative)
            if name in listed.links:
                self.symlink(relative, listed.links[name])
            elif relative.startswith("bin/") and is_script(source / name):
                script = (source / name).read_bytes()[len(NEUTRAL_SHEBANG) :]
                self.write(relative, launcher.shebang(self.directory) + script, executable=True)
            elif path := self._claim(relative):
                os.link(f"{source}/{name}", path)
                self.manifest.files[relative] = listed.files[name]
        return placed

    def _place(self, entry: Entry, name: str) -> str:
        """Return the path in the generation for a file of a store entry."""
        if entry.kind is not Kind.WHEEL:
            return f"opt/{entry.main.name}/{name}"
        top, __, rest = name.partition("/")
        return f"{self.packages}/{MISNAMED.sub('', rest)}" if top == "site-packages" else name

    def _claim(self, relative: str) -> str | None:
        """Make the directory for a new file, and return the file's absolute path. Return None if the path is taken."""
        if relative in self.manifest.files or relative in self.manifest.links:
            return None
        self._make_directory(relative.rpartition("/")[0])
        return f"{self.directory}/{relative}"

    def _make_directory(self, relative: str) -> None:
        if relative not in self._directories:
            self._make_directory(relative.rpartition("/")[0])
            with contextlib.suppress(FileExistsError):
                os.mkdir(f"{self.directory}/{relative}")
            self._directories.add(relative)
