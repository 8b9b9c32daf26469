"""File operations that stay correct when a run is killed or another runs beside it."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import glob
import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any, Iterator

from .errors import TfrigError
from .text import Command, Text, text

#: The directory of a cache in which files are named by `sha256_of`.
BY_HASH = "sha256"
NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
#: A lock file is given this size once it is removed. NFS only renames a file that is open, so its links do not tell.
REMOVED_LOCK_SIZE = 4093


def sha256_of(path: str | Path) -> str:
    """Return the sha256 of a file's content, in hexadecimal."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def digest_of(data: Any) -> str:
    """Return a short hash of plain data, which is the same on every machine."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def write_atomically(path: Path, content: str | bytes, mode: int = 0o666, durable: bool = True) -> None:
    """Write a file so that readers see either the old one or the whole new one.

    After a power cut, a file that was not written as `durable` may be empty.
    """
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(scratch, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        scratch.replace(path)
    finally:
        remove(scratch)


def remove_unfinished_writes(path: Path) -> None:
    """Remove what `write_atomically` left beside a file when it was killed. The caller must keep other writers away."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.tmp"):
        remove(scratch)


def link_atomically(link: Path, target: str) -> None:
    """Point a symbolic link at `target` with one rename. The caller must keep other writers away."""
    if read_link(link) == target:
        return
    link.parent.mkdir(parents=True, exist_ok=True)
    scratch = link.with_name(f".{link.name}.new")
    remove(scratch)
    scratch.symlink_to(target)
    scratch.replace(link)


def read_link(link: Path) -> str:
    """Return the target of a symbolic link, or an empty string if the path is no link."""
    return os.readlink(link) if link.is_symlink() else ""


def flush_to_disk(path: Path) -> None:
    """Wait until the file system that holds `path` has stored all that was written to it. Refuse if it has not."""
    import ctypes  # noqa: PLC0415  A run with nothing to do need not load it.

    descriptor = os.open(path, os.O_RDONLY)
    try:
        failed = ctypes.CDLL(None, use_errno=True).syncfs(descriptor)
    finally:
        os.close(descriptor)
    number = ctypes.get_errno()
    if failed and number in (errno.ENOSYS, errno.EPERM):  # A sandbox that lacks or forbids the call.
        os.sync()
    elif failed:
        is_full = number in NO_SPACE
        message = f"The disk has not taken all that was written to {path}: {os.strerror(number)}. Nothing was switched."
        remedy = "Free some space" if is_full else "Check the disk with `dmesg`"
        fix = text(remedy, ", and then run ", Command("install", {"check_hashes": True}), ".")
        raise TfrigError("disk-full" if is_full else "disk-failed", message, fix)


def flush_directory(path: Path) -> None:
    """Wait until the disk has the names in a directory, though not the files' content."""
    descriptor = os.open(path, os.O_RDONLY)
    with contextlib.suppress(OSError):  # Some network file systems refuse, since they have written them already.
        os.fsync(descriptor)
    os.close(descriptor)


def read_json(path: Path) -> Any:
    """Return the data of a JSON file, or None if the file is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def remove(path: Path) -> None:
    """Remove a file, a link or a whole directory, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        with contextlib.suppress(FileNotFoundError):
            path.unlink()


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lock `path` against other threads, processes and nodes. The kernel releases the lock if this process dies.

    Each holder makes the file anew, which has an NFS client forget what it had cached of that directory.
    """
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as stream:
            if not _wait_for_lock(stream.fileno()):
                continue
            try:
                yield
            finally:
                remove(path)
                with contextlib.suppress(OSError):  # Some file systems let nobody change a file that has no name.
                    os.ftruncate(stream.fileno(), REMOVED_LOCK_SIZE)
            return


def _wait_for_lock(descriptor: int) -> bool:
    """Lock an open file. Return False if its last holder has removed it meanwhile, so that it keeps nobody out."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        status = os.fstat(descriptor)
    except OSError as error:
        if error.errno == errno.ESTALE:
            return False
        raise
    return status.st_nlink > 0 and status.st_size != REMOVED_LOCK_SIZE


def nearest_existing(path: Path) -> Path:
    """Return `path` if it exists, and else the nearest of its parents that does."""
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def disk_full(message: str, setting: Text) -> TfrigError:
    """Return the error for a disk that has filled up. `setting` names the directory that was being written."""
    return TfrigError("disk-full", message, text("Free some space, or change ", setting, " to a larger disk."))


@contextlib.contextmanager
def explained_os_errors(setting: Text) -> Iterator[None]:
    """Turn an `OSError` into a `TfrigError`. `setting` is what the user changes to get another directory."""
    try:
        yield
    except OSError as error:
        where = f" at {error.filename}" if error.filename else ""
        if error.errno in NO_SPACE:
            raise disk_full(f"The disk filled up{where}.", setting) from error
        message = f"The file system answered '{error.strerror or error}'{where}."
        fix = text("Change ", setting, " to a directory that this user may write to.")
        raise TfrigError("folder-unusable", message, fix) from error


def read_text(path: Path) -> str:
    """Return a file's text without the white space around it, or an empty string if it cannot be read."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def read_bytes(path: Path) -> bytes:
    """Return a file's content, which is empty if the file cannot be read."""
    try:
        return path.read_bytes()
    except OSError:
        return b""


def head_of(path: str | Path, size: int) -> bytes:
    """Return the first `size` bytes of a file."""
    with open(path, "rb") as stream:
        return stream.read(size)
