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

from ..common.errors import TfrigError, not_none
from ..common.formatting import human_size
from ..common.fs import locked, nearest_existing, read_text, remove
from ..common.lock import Lock, LockedFile
from . import manifest, snapshot
from .entries import Entry, Kind, entries_of
from .root import Root

if TYPE_CHECKING:
    from ..net.cache import Cache
    from .unpack import Installers


class Store:
    def __init__(self, root: Root, check_hashes: bool = False, dry: bool = False) -> None:
        self.root = root
        self._dry = dry
        self._hashes = manifest.Hashes() if check_hashes else None

    def drift(self, *directories: Path) -> list[str]:
        """Of entries, or of a generation and its entries."""
        sound: dict[int, str] = {}
        found = [x for directory in directories for x in manifest.drift(directory, self._hashes, sound, not self._dry)]
        return found + _moved(directories)

    def drift_since_snapshot(self, *directories: Path, renew: bool) -> list[str]:
        """Of a generation and its entries. With `renew`, one that has none gets a snapshot for the next time.

        On a network file system, to read a directory is the quick way to its files' times.
        """
        if not self._hashes and snapshot.holds(self.root.path, directories):
            return _moved(directories)
        is_due = renew and not (self._dry or self.root.is_shared())
        taken = snapshot.take(self.root.path, directories) if is_due else None
        if not (found := self.drift(*directories)) and taken:
            with contextlib.suppress(OSError):
                snapshot.keep(directories[0], taken)
        return found

    def path(self, entry: Entry) -> Path:
        return self.root.store / entry.name

    def interpreter(self, lock: Lock) -> Path:
        return self.path(entries_of(lock)[0]) / "bin" / f"python{lock.stack.python}"

    def lacks(self, entry: Entry) -> bool:
        """Whether the entry is absent, unfinished or damaged."""
        return bool(self.drift(self.path(entry)))

    def large_files(self, entry: Entry) -> list[Path]:
        files = not_none(manifest.Manifest.read(self.path(entry))).files
        return [self.path(entry) / name for name, listed in files.items() if listed[0] > manifest.LARGE_FILE]

    def check_room(self, entries: list[Entry], cache: Cache) -> None:
        """Refuse, before the first byte is fetched, an install that will not fit."""
        download = sum(file.size - cache.received(file) for file in files_in(entries))
        store_disk, cache_disk = nearest_existing(self.root.store), nearest_existing(cache.directory)
        needs = {store_disk: ("tfrig_root", sum(entry.estimated_size for entry in entries))}
        if store_disk.stat().st_dev == cache_disk.stat().st_dev:
            needs[store_disk] = ("tfrig_root", needs[store_disk][1] + download)
        else:
            needs[cache_disk] = ("tfrig_cache_dir", download)
        for disk, (variable, needed) in needs.items():
            free = shutil.disk_usage(disk).free
            if needed > free:
                message = f"This install needs about {human_size(needed)} on {disk}, which has {human_size(free)} free."
                fix = f"Free {human_size(needed - free)}, or set {variable} to a larger disk."
                raise TfrigError("disk-too-small", message, fix)

    def installers(self, lock: Lock, cache: Cache, built: LockedFile | None = None) -> Installers:
        from .unpack import Installers  # noqa: PLC0415  A run with nothing to do need not compile it.

        tools = {x.main.name: self.path(x) / "bin" / x.main.name for x in entries_of(lock) if x.kind is Kind.TOOL}
        return Installers(cache, tools["uv"], tools["micromamba"], self.interpreter(lock), built)

    def ensure(self, entry: Entry, installers: Installers) -> bool:
        """False where it is there. It is built aside, and appears whole. A damaged one is repaired in place."""
        from .unpack import recorded_hashes  # noqa: PLC0415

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
                manifest.seal(fresh, {} if target.is_dir() else recorded_hashes(entry, fresh))
                if target.is_dir():
                    manifest.repair(target, fresh, sorted(self.root.path.glob("generations/*/[0-9]*")))
                else:
                    remove(target)
                    fresh.rename(target)
            return True


def _moved(directories: tuple[Path, ...]) -> list[str]:
    return [f"moved {directory}" for directory in directories if _has_moved(directory)]


def _has_moved(directory: Path) -> bool:
    """A generation and a conda prefix hold their own path. Each shows it in one file. A link from there will do."""
    found = re.search(r"^home = (.*)/store/[^/]+/bin$", read_text(directory / "pyvenv.cfg"), re.MULTILINE)
    if found:
        return os.path.realpath(found[1]) != os.path.realpath(directory.parents[2])
    pattern = re.compile(rf"^prefix=(.*/{re.escape(directory.name)})$", re.MULTILINE)
    found = next(filter(None, (pattern.search(read_text(x)) for x in directory.glob("lib/pkgconfig/*.pc"))), None)
    return bool(found) and os.path.realpath(not_none(found)[1].replace("\\ ", " ")) != os.path.realpath(directory)


def files_in(entries: list[Entry]) -> list[LockedFile]:
    return list(dict.fromkeys(file for entry in entries for file in entry.files))
