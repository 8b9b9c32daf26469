"""The store: an immutable directory for each entry, complete or ignored."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.errors import TfrigError
from ..common.formatting import human_size
from ..common.fs import locked, nearest_existing, read_text, remove
from ..common.lock import Lock, LockedFile
from ..common.text import Text, text
from . import manifest, snapshot
from .entries import Entry, Kind, entries_of
from .root import Root

if TYPE_CHECKING:
    from ..net.cache import Cache
    from .unpack import Installers


class Store:
    """Installs and checks the entries in a ROOT. With `check_hashes`, every comparison reads the files."""

    def __init__(self, root: Root, check_hashes: bool = False, dry: bool = False) -> None:
        self.root = root
        self._dry = dry
        self._hashes = manifest.Hashes() if check_hashes else None

    def drift(self, *directories: Path) -> list[str]:
        """Return how entries, or a generation and its entries, differ from their manifests."""
        sound: dict[int, str] = {}
        found = []
        for directory in directories:
            found += manifest.drift(directory, self._hashes, sound, reseal=not self._dry)
        return found + _moved(directories)

    def drift_since_snapshot(self, *directories: Path, renew: bool) -> list[str]:
        """Return the drift of a generation and its entries. A snapshot that still matches spares the comparison.

        With `renew`, an intact generation gets a snapshot for the next time. It gets none on a network file system,
        where reading a directory is the quick way to its files' times.
        """
        if not self._hashes and snapshot.is_current(self.root.path, directories):
            return _moved(directories)
        is_due = renew and not (self._dry or self.root.is_shared())
        taken = snapshot.take(self.root.path, directories) if is_due else None
        found = self.drift(*directories)
        if taken and not found:
            with contextlib.suppress(OSError):
                snapshot.keep(directories[0], taken)
        return found

    def path(self, entry: Entry) -> Path:
        """Return an entry's directory."""
        return self.root.store / entry.name

    def interpreter(self, lock: Lock) -> Path:
        """Return the lock's own Python in the store."""
        return self.path(entries_of(lock)[0]) / "bin" / f"python{lock.stack.python}"

    def lacks(self, entry: Entry) -> bool:
        """Return whether the entry is absent, unfinished or damaged."""
        return bool(self.drift(self.path(entry)))

    def check_room(self, entries: list[Entry], cache: Cache, cache_named_by: Text) -> None:
        """Refuse, before the first byte is fetched, an install that will not fit."""
        lacking = {file: file.size - cache.received(file) for file in files_in(entries)}
        download = sum(size for file, size in lacking.items() if cache.keeps(file))
        # A download that is not kept goes once it is unpacked, while the estimates of later entries are still unused.
        passing = max((size for file, size in lacking.items() if not cache.keeps(file)), default=0)
        unpacked = passing + sum(entry.estimated_size for entry in entries)
        store_disk = nearest_existing(self.root.store)
        cache_disk = nearest_existing(cache.directory)
        if store_disk.stat().st_dev == cache_disk.stat().st_dev:
            _check_free(store_disk, unpacked + download, self.root.named_by)
        else:
            _check_free(store_disk, unpacked, self.root.named_by)
            _check_free(cache_disk, download, cache_named_by)

    def installers(self, lock: Lock, cache: Cache, built: LockedFile | None = None) -> Installers:
        """Return the lock's installers. `built` is the wheel that stands for a source package."""
        from .unpack import Installers  # noqa: PLC0415  A run with nothing to do need not compile it.

        tools = {entry.main.name: self.path(entry) for entry in entries_of(lock) if entry.kind is Kind.TOOL}
        return Installers(
            cache=cache,
            uv=tools["uv"] / "bin/uv",
            micromamba=tools["micromamba"] / "bin/micromamba",
            python=self.interpreter(lock),
            root_named_by=self.root.named_by,
            built=built,
        )

    def ensure(self, entry: Entry, installers: Installers) -> bool:
        """Install an entry unless the store has it intact, and return whether it had to.

        The entry is built aside, and appears whole. A damaged one is repaired in place.
        """
        from .wheel_files import recorded_hashes  # noqa: PLC0415  A run with nothing to do need not compile it.

        target = self.path(entry)
        with locked(self.root.store / f"{entry.name}.lock"):
            # The installer of a run that was killed may still be writing to its own.
            for stale in self.root.store.glob(f"{glob.escape(entry.name)}.*.tmp"):
                shutil.rmtree(stale, ignore_errors=True)
            if not self.lacks(entry):
                return False
            with tempfile.TemporaryDirectory(".tmp", f"{entry.name}.", self.root.store) as scratch:
                fresh = Path(scratch, "entry")
                installers.install(entry, fresh, target)
                # A repair reads every file, in case a wrong RECORD has been taken for the damage.
                manifest.seal(fresh, {} if target.is_dir() else recorded_hashes(entry.main, fresh))
                if target.is_dir():
                    manifest.repair(target, fresh, sorted(self.root.path.glob("generations/*/[0-9]*")))
                else:
                    remove(target)
                    fresh.rename(target)
            return True


def _check_free(disk: Path, size: int, setting: Text) -> None:
    free = shutil.disk_usage(disk).free
    if size > free:
        message = f"This install needs about {human_size(size)} on {disk}, which has {human_size(free)} free."
        fix = text(f"Free {human_size(size - free)}, or change ", setting, " to a larger disk.")
        raise TfrigError("disk-too-small", message, fix)


def _moved(directories: tuple[Path, ...]) -> list[str]:
    return [f"moved {directory}" for directory in directories if _has_moved(directory)]


def _has_moved(directory: Path) -> bool:
    """Return whether a directory was made for another path than its own. A link from that path will do.

    A generation and a conda prefix hold their own path, and each shows it in one file.
    """
    home = re.search(r"^home = (.*)/store/[^/]+/bin$", read_text(directory / "pyvenv.cfg"), re.MULTILINE)
    if home:
        return os.path.realpath(home[1]) != os.path.realpath(directory.parents[2])
    pattern = re.compile(rf"^prefix=(.*/{re.escape(directory.name)})$", re.MULTILINE)
    for path in directory.glob("lib/pkgconfig/*.pc"):
        if prefix := pattern.search(read_text(path)):
            return os.path.realpath(prefix[1].replace("\\ ", " ")) != os.path.realpath(directory)
    return False


def files_in(entries: list[Entry]) -> list[LockedFile]:
    """Return the files from which these entries are made, each once."""
    return list(dict.fromkeys(file for entry in entries for file in entry.files))
