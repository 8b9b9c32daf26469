"""What a change to the system needs to be undone, kept on disk so that it outlives the process and the boot.

dpkg itself puts back the very versions that there were. apt would choose again, and could remove more.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Iterator

from ..common import commands
from ..common.errors import TfrigError
from ..common.formatting import first_few, last_lines
from ..common.fs import flush_to_disk, read_json, remove, write_atomically
from ..hardware.probe import loaded_module
from . import dpkg
from .backup import Backup
from .client import Apt

DIRECTORY = Path("/var/lib/tfrig-driver-change")
LOCK = "/run/tfrig-driver-change.lock"
FORCE = "--force-depends,hold,confold,remove-reinstreq,breaks,conflicts"
#: An undo runs dpkg twice, since a package's scripts may fail for the state of another.
PASSES = 2


@dataclass
class Record:
    """The state before a change. A later release may have to read it, so a new field needs a default."""

    #: The version before and after, for each package that is to change. None means that it is not installed.
    versions: dict[str, list[str | None]] = field(default_factory=dict)
    #: Removed packages whose configuration was still there.
    residual: list[str] = field(default_factory=list)
    #: The packages on hold. It is None until the change comes to the packages.
    held: list[str] | None = None
    automatic: list[str] = field(default_factory=list)
    #: The version of NVIDIA's module that the kernel had loaded.
    loaded: str | None = None
    #: The commands to run once the files and packages are back.
    afterwards: list[list[str]] = field(default_factory=list)

    @property
    def added(self) -> list[str]:
        """The packages that were not installed before the change."""
        return [name for name, (old, __) in self.versions.items() if not old]

    @property
    def replaced(self) -> list[str]:
        """The packages that the change upgrades, downgrades or removes."""
        return [name for name, (old, __) in self.versions.items() if old]


def write(record: Record) -> None:
    """Store the record, once the disk has the saved packages that it speaks of."""
    flush_to_disk(DIRECTORY)
    write_atomically(DIRECTORY / "record.json", json.dumps(asdict(record)))
    flush_to_disk(DIRECTORY)


def saved_package(name: str) -> Path:
    """Return where the journal keeps the earlier version of a package."""
    return DIRECTORY / f"{name}.deb"


def close() -> None:
    """Remove the journal, once the disk has all that the change wrote. One that is half removed is never read."""
    flush_to_disk(DIRECTORY)
    done = DIRECTORY.with_suffix(".done")
    remove(done)
    remove(DIRECTORY.rename(done))
    flush_to_disk(DIRECTORY.parent)


@contextlib.contextmanager
def exclusive() -> Iterator[int]:
    """Keep other processes from changing the driver, and yield the descriptor of the lock."""
    descriptor = os.open(LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def start_watchdog(apt: Apt, lock: int) -> None:
    """Start a detached process that undoes the change if this one dies, as it does when the connection is lost."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            os.close(lock)
            for descriptor in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            os.chdir("/")
            with exclusive():
                recover(apt)
    finally:
        os._exit(0)


def recover(apt: Apt) -> None:
    """Undo what an earlier process left, unless somebody has since brought those packages to a state of their own."""
    if DIRECTORY.exists():
        apt.wait()
        record = _read_record()
        installed = dpkg.installed()
        has_moved = any(installed.get(name) not in (None, *both) for name, both in record.versions.items())
        is_in_use = record.versions and loaded_module(Path("/")) not in (None, record.loaded)
        if (has_moved or is_in_use) and not apt.damage():
            close()
        else:
            undo(apt)


def undo(apt: Apt) -> None:
    """Put back the packages, files and marks that the journal has, and close it. Refuse if any stays changed."""
    record = _read_record()
    output = ""
    if record.versions:
        apt.wait()
        _remove_new(record)
    Backup(DIRECTORY).restore()
    if record.versions:
        output = _reinstall_old(record)
    for command in record.afterwards:
        commands.run(*command)
    if record.held is not None:
        _restore_marks(apt, record, record.held)
    if left := sorted(set(_differing(record)) - _running_kernel(record)):
        raise TfrigError(
            "undo-failed",
            f"A change to the driver could not be undone for {first_few(left, 8)}: {last_lines(output, 3)}",
            f"Repair that and run again, which goes on undoing. The earlier packages are in {DIRECTORY}. "
            "To keep the host as it is, remove that directory.",
        )
    close()


def _read_record() -> Record:
    return Record(**(read_json(DIRECTORY / "record.json") or {}))


def _differing(record: Record) -> list[str]:
    """Return the packages that are not as they were before the change."""
    present = {name: state for name, state in dpkg.states().items() if state.status not in dpkg.ABSENT}
    differing = []
    for name, (old, __) in record.versions.items():
        before = dpkg.State("installed", old) if old else None
        if present.get(name) != before:
            differing.append(name)
    return differing


def _running_kernel(record: Record) -> set[str]:
    """Return the running kernel's packages if the change has added them, as can happen with a power cut."""
    release = commands.output("uname", "-r")
    endings = (release, release.rpartition("-")[0] or release)
    new = {name for name in record.added if name.endswith(endings)}
    own = {name for name in new if name.startswith("linux-") and not name.startswith("linux-modules-nvidia-")}
    return own if any(name.startswith("linux-image-") for name in own) else set()


def _remove_new(record: Record) -> None:
    """Remove the added packages, and the configuration of those that had none before."""
    for __ in range(PASSES):
        removable = dpkg.states().keys() - _running_kernel(record)
        new = [name for name in record.added if name in removable]
        if to_remove := [name for name in new if name in record.residual]:
            commands.run("dpkg", FORCE, "--remove", *to_remove)
        if to_purge := [name for name in new if name not in record.residual]:
            commands.run("dpkg", FORCE, "--purge", *to_purge)


def _reinstall_old(record: Record) -> str:
    """Install the saved packages again, and return dpkg's output."""
    output = ""
    for __ in range(PASSES):
        if old := [str(saved_package(name)) for name in _differing(record) if name in record.replaced]:
            output = commands.run("dpkg", FORCE, "--unpack", *old).output
        # apt has selected for removal what it had not come to yet.
        selections = "".join(f"{name} install\n" for name in record.replaced)
        commands.run("dpkg", "--set-selections", stdin=selections)
        output += commands.run("dpkg", "--force-hold,confold", "--configure", "--pending").output
    return output


def _restore_marks(apt: Apt, record: Record, held: list[str]) -> None:
    installed = dpkg.installed()
    automatic = set(dpkg.automatic())
    apt.mark("auto", [name for name in record.automatic if name in installed and name not in automatic])
    was_manual = [name for name in record.replaced if name not in record.automatic]
    apt.mark("manual", [name for name in was_manual if name in automatic])
    apt.hold_only(held)
