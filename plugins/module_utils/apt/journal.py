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


@dataclass
class Record:
    """A later release may have to read it, so a new field needs a default."""

    #: Of the packages that are to change: the version before and after. None is not installed.
    versions: dict[str, list[str | None]] = field(default_factory=dict)
    #: Removed packages whose configuration was still there.
    residual: list[str] = field(default_factory=list)
    held: list[str] | None = None
    automatic: list[str] = field(default_factory=list)
    loaded: str | None = None
    #: Commands that follow the files' return.
    afterwards: list[list[str]] = field(default_factory=list)


def note(record: Record) -> None:
    flush_to_disk(DIRECTORY)
    write_atomically(DIRECTORY / "record.json", json.dumps(asdict(record)))
    flush_to_disk(DIRECTORY)


def saved_package(name: str) -> Path:
    return DIRECTORY / f"{name}.deb"


def close() -> None:
    """What the change wrote reaches the disk first, and a journal that is half removed is never read."""
    flush_to_disk(DIRECTORY)
    done = DIRECTORY.with_suffix(".done")
    remove(done)
    remove(DIRECTORY.rename(done))
    flush_to_disk(DIRECTORY.parent)


@contextlib.contextmanager
def exclusive() -> Iterator[int]:
    descriptor = os.open(LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def start_guardian(apt: Apt, lock: int) -> None:
    """A process in a session of its own, which undoes the change if this one dies, as with a lost connection."""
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
        record, now = _record(), dpkg.installed()
        has_moved = any(now.get(name) not in (None, *both) for name, both in record.versions.items())
        is_in_use = record.versions and loaded_module(Path("/")) not in (None, record.loaded)
        if (has_moved or is_in_use) and not apt.damage():
            close()
        else:
            undo(apt)


def undo(apt: Apt) -> None:
    record, said = _record(), ""
    if record.versions:
        apt.wait()
        _remove_new(record)
    Backup(DIRECTORY).restore()
    if record.versions:
        said = _reinstall_old(record)
    for command in record.afterwards:
        commands.run(*command)
    if record.held is not None:
        _restore_marks(apt, record, record.held)
    if left := sorted(set(_differing(record)) - _running_kernel(record)):
        raise TfrigError(
            "undo-failed",
            f"A change to the driver could not be undone for {first_few(left, 8)}: {last_lines(said, 3)}",
            f"Repair that and run again, which goes on undoing. The earlier packages are in {DIRECTORY}. "
            "To keep the host as it is, remove that directory.",
        )
    close()


def _record() -> Record:
    return Record(**(read_json(DIRECTORY / "record.json") or {}))


def _differing(record: Record) -> list[str]:
    now = {name: state for name, state in dpkg.states().items() if state[0] not in dpkg.ABSENT}
    return [name for name, (old, __) in record.versions.items() if now.get(name) != (old and ("installed", old))]


def _running_kernel(record: Record) -> set[str]:
    """Its packages, if the change has brought it: after a power cut, it may be the one that runs."""
    release = commands.output("uname", "-r")
    endings = (release, release.rpartition("-")[0] or release)
    new = {name for name, (old, __) in record.versions.items() if not old and name.endswith(endings)}
    own = {name for name in new if name.startswith("linux-") and not name.startswith("linux-modules-nvidia-")}
    return own if any(name.startswith("linux-image-") for name in own) else set()


def _remove_new(record: Record) -> None:
    """Twice, since a package's scripts may fail for the state of another."""
    for __ in range(2):
        now = dpkg.states().keys() - _running_kernel(record)
        new = [name for name, (old, __) in record.versions.items() if not old and name in now]
        for verb, is_residual in (("--remove", True), ("--purge", False)):
            if names := [name for name in new if (name in record.residual) == is_residual]:
                commands.run("dpkg", FORCE, verb, *names)


def _reinstall_old(record: Record) -> str:
    said = ""
    for __ in range(2):
        if old := [str(saved_package(name)) for name in _differing(record) if record.versions[name][0]]:
            said = commands.run("dpkg", FORCE, "--unpack", *old)[1]
        # apt has selected for removal what it had not come to yet.
        selections = "".join(f"{name} install\n" for name, (old, __) in record.versions.items() if old)
        commands.run("dpkg", "--set-selections", stdin=selections)
        said += commands.run("dpkg", "--force-hold,confold", "--configure", "--pending")[1]
    return said


def _restore_marks(apt: Apt, record: Record, held: list[str]) -> None:
    now, automatic = dpkg.installed(), set(commands.output("apt-mark", "showauto").split())
    apt.mark("auto", [name for name in record.automatic if name in now and name not in automatic])
    was_manual = (name for name, (old, __) in record.versions.items() if old and name not in record.automatic)
    apt.mark("manual", [name for name in was_manual if name in automatic])
    apt.hold_only(held)
