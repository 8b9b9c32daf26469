"""ROOT: the one directory on a host that tfrig writes to."""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path
from typing import ContextManager, Iterator

from ..common.errors import TfrigError, newer_format
from ..common.fs import BY_HASH, locked, nearest_existing, read_json, remove, write_atomically
from ..common.text import PerAdapter, Setting, Text, text

STORE_FORMAT = 1
ROOT_SETTING = Setting("root")
#: The default ROOT of root, and that of any other user.
SYSTEM_ROOT = "/opt/tfrig"
USERS_ROOT = "~/.local/share/tfrig"
#: Characters that would split LD_LIBRARY_PATH, expand in it, or break the files that hold a conda package's path.
UNSAFE = re.compile(r"""[:;$"'`\\\x00-\x1f]""")
#: A conda package leaves room for a path of 255 bytes, and the store's own names take some.
LONGEST_PATH = 180
WINDOWS_DRIVES = ("9p", "drvfs")
SHARED_FILE_SYSTEMS = re.compile(r"nfs4?|cifs|smb3|lustre|gpfs|beegfs|ceph|wekafs|panfs|fuse\.(glusterfs|sshfs|ceph.*)")


class Root:
    """The paths in a ROOT, and the marks that show that tfrig has made it."""

    def __init__(self, directory: str | None, named_by: Text = ROOT_SETTING) -> None:
        default = SYSTEM_ROOT if os.geteuid() == 0 else USERS_ROOT
        self.path = Path(os.path.realpath(os.path.expanduser(directory or default)))
        #: What a user changes to get another ROOT. Fixes name it.
        self.named_by = named_by
        self.store = self.path / "store"
        self.cache = self.path / "cache"
        #: Each install that is under way has a directory here, for the downloads that it will not keep.
        self.incoming = self.path / "incoming"
        self.builds = self.cache / "builds"
        self._marker = self.store / "format.json"
        #: This file exists if tfrig has made the directory itself, so that an uninstall may remove it.
        self._made = self.path / ".made-by-tfrig"

    def link(self, environment: str) -> Path:
        """Return the link to an environment's live generation."""
        return self.path / "envs" / environment

    def staged_link(self, environment: str) -> Path:
        """Return the link to the generation of an environment that was last staged."""
        return self.path / "staged" / environment

    def generations(self, environment: str) -> Path:
        """Return the directory of an environment's generations."""
        return self.path / "generations" / environment

    def owner_file(self, environment: str) -> Path:
        """Return the file that says which node of a shared ROOT installs an environment."""
        return self.generations(environment) / "owner.json"

    def venv_link(self, environment: str) -> Path:
        """Return the link to the venv of the project to which an environment belongs."""
        return self.generations(environment) / "venv"

    @property
    def is_ours(self) -> bool:
        """Whether tfrig has made this directory, or a store in it."""
        return self._marker.exists() or self._made.exists()

    def is_shared(self, mounts: Path = Path("/proc/mounts")) -> bool:
        """Return whether ROOT is on a network file system, where other nodes may use it too."""
        kind, __ = _mount_of(self.path, mounts)
        return bool(SHARED_FILE_SYSTEMS.fullmatch(kind))

    def guard(self) -> ContextManager[None]:
        """Return a lock that keeps gc out. gc itself has it from its first look to its last removal."""
        return locked(self.store / "gc.lock")

    def check(self, mounts: Path = Path("/proc/mounts")) -> None:
        """Refuse a directory in which an environment could not work."""
        if unsafe := UNSAFE.search(str(self.path)):
            raise self._unfit(f"holds {unsafe[0]!r}, which is not allowed in a library path")
        if len(os.fsencode(self.path)) > LONGEST_PATH:
            raise self._unfit(f"is longer than {LONGEST_PATH} bytes")
        if not os.path.isdir(nearest_existing(self.path)):
            raise self._unfit("is a file, or below one")
        kind, options = _mount_of(self.path, mounts)
        if kind in WINDOWS_DRIVES:
            raise self._unfit("is on a Windows drive, which lacks Linux's links and permissions")
        if "noexec" in options:
            raise self._unfit("is on a file system that is mounted noexec")
        marker = read_json(self._marker)
        found = marker.get("format", STORE_FORMAT) if isinstance(marker, dict) else STORE_FORMAT
        if found != STORE_FORMAT:
            raise newer_format(f"The store {self.store}", found, STORE_FORMAT)

    @property
    def is_writable(self) -> bool:
        """Whether this user may write to the store, or create it."""
        return os.access(nearest_existing(self.store), os.W_OK | os.X_OK)

    def check_writable(self) -> None:
        """Refuse if this user may not write to the store."""
        if not self.is_writable:
            start = PerAdapter(playbook="Run with -b to install as root, or change ", command="Change ")
            fix = text(start, self.named_by, " to a directory of your own.")
            raise TfrigError("root-not-writable", f"This user cannot write to {nearest_existing(self.store)}.", fix)

    def create(self) -> None:
        """Create ROOT and its store, where they are missing."""
        if not self.path.exists():
            self.path.mkdir(parents=True, exist_ok=True)
            self._made.touch()
        if not self._marker.exists():
            self.store.mkdir(exist_ok=True)
            write_atomically(self._marker, json.dumps({"format": STORE_FORMAT}))

    @contextlib.contextmanager
    def provisional(self) -> Iterator[None]:
        """Create ROOT for a first download. If that gets nowhere, the host stays as it was."""
        was_ours = self.is_ours
        self.create()
        try:
            yield
        except BaseException:
            if not was_ours:
                for directory in (*self.incoming.glob("*"), self.incoming, self.cache / BY_HASH, self.cache):
                    with contextlib.suppress(OSError):
                        directory.rmdir()
                if not (self.incoming.exists() or self.cache.exists()):
                    self.remove_if_empty()
            raise

    def remove_if_empty(self) -> None:
        """Remove our marks and, where they are empty, our directories."""
        if not self.is_ours:
            return
        remove(self._marker)
        with contextlib.suppress(OSError):
            self.store.rmdir()
        if self._made.exists():
            remove(self._made)
            with contextlib.suppress(OSError):
                self.path.rmdir()

    def _unfit(self, reason: str) -> TfrigError:
        message = f"The directory {str(self.path)!r} {reason}."
        return TfrigError("root-unfit", message, text("Change ", self.named_by, " to another directory."))


def _mount_of(path: Path, mounts: Path) -> tuple[str, list[str]]:
    """Return the type and options of the file system that holds `path`."""
    if not mounts.exists():
        return "", []
    found = {}
    for line in mounts.read_text(errors="replace").splitlines():
        point, kind, options = line.split(" ")[1:4]
        found[Path(point.replace("\\040", " "))] = (kind, options.split(","))
    return next((found[place] for place in (path, *path.parents) if place in found), ("", []))
