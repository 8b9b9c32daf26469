"""One file that holds locks and everything that they name. docs/offline.md describes the format."""

import hashlib
import io
import json
import os
import re
import tarfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

from ...module_utils.common.errors import TfrigError, newer_format
from ...module_utils.common.formatting import human_size
from ...module_utils.common.fs import explained_os_errors, remove
from ...module_utils.common.lock import Lock, LockedFile, RequestData
from ...module_utils.net.cache import Cache
from ..explain.render import settings_to_change
from .directory import SUFFIX
from .text import LARGEST_LOCK, lock_text, parse_lock

BUNDLE_FORMAT = 1
INDEX = "bundle.json"
LARGEST_BUNDLE = 200 * 10**9
MOST_MEMBERS = 20_000
MEMBER = re.compile(r"bundle\.json|locks/\w[\w.-]*\.lock\.txt|sha256/[0-9a-f]{64}", re.ASCII)
LOCK_NAME = re.compile(rf"(?P<environment>.+)\.(?P<class>(x86_64|aarch64)-.+?)(\.[0-9])?{re.escape(SUFFIX)}")


class Bundle:
    """Nothing is ever extracted under a name from the archive: files are copied out by their hash."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def locks(self) -> dict[str, Lock]:
        """By file name. Reading them checks that every file is there, in its size."""
        locks = {}
        for name, digest in self._index().items():
            content = self._small(f"locks/{name}")
            if hashlib.sha256(content).hexdigest() != digest:
                raise self._damaged(f"its lock {name} has been changed")
            locks[name] = parse_lock(content, f"{name} in {self.path}")
            for file in locks[name].files:
                if self._members.get(f"sha256/{file.sha256}", (0, None))[1] != file.size:
                    raise self._damaged(f"it lacks {file.basename}")
        return locks

    def copy_to(self, cache: Cache, file: LockedFile) -> None:
        with explained_os_errors("tfrig_cache_dir"), self._opened_at(f"sha256/{file.sha256}") as stream:
            if not cache.add(file, stream):
                raise self._damaged(f"{file.basename} does not have the sha256 of its lock")

    def is_intact(self) -> bool:
        for file in {file for lock in self.locks.values() for file in lock.files}:
            digest, left = hashlib.sha256(), file.size
            with self._opened_at(f"sha256/{file.sha256}") as stream:
                while block := stream.read(min(left, 1 << 20)):
                    digest.update(block)
                    left -= len(block)
            if digest.hexdigest() != file.sha256:
                return False
        return True

    def _index(self) -> dict[str, str]:
        """Its format is read before all else, which a later format may change."""
        with self._opened_at(None) as stream:
            name, offset, size = next(self._headers(stream), ("", 0, 0))
            if name != INDEX:
                name, (offset, size) = INDEX, self._members.get(INDEX, (0, 0))
            stream.seek(offset)
            try:
                index = json.loads(stream.read(min(size, LARGEST_LOCK)))
                found, locks = int(index["format"]), dict(index.get("locks", {}))
            except (ValueError, TypeError, KeyError, RecursionError) as error:
                raise self._damaged(f"its {INDEX} is missing or not valid") from error
        if found > BUNDLE_FORMAT:
            raise newer_format(f"The bundle {self.path}", found, BUNDLE_FORMAT)
        return locks

    @cached_property
    def _members(self) -> dict[str, tuple[int, int]]:
        """Name -> offset and size."""
        members = {}
        with self._opened_at(None) as stream:
            for name, offset, size in self._headers(stream):
                if not MEMBER.fullmatch(name):
                    raise self._damaged(f"it holds {name!r}, which has no place in a bundle")
                members[name] = (offset, size)
        return members

    def _headers(self, stream: IO[bytes]) -> Iterator[tuple[str, int, int]]:
        """Plain files only. tarfile would follow extended headers, of any size."""
        length, offset = os.fstat(stream.fileno()).st_size, 0
        if length > LARGEST_BUNDLE:
            raise self._damaged(f"it is larger than {human_size(LARGEST_BUNDLE)}")
        for __ in range(MOST_MEMBERS + 1):
            stream.seek(offset)
            block = stream.read(tarfile.BLOCKSIZE)
            if block == bytes(tarfile.BLOCKSIZE):
                return
            try:
                member = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
            except tarfile.HeaderError as error:
                raise self._damaged("it is cut short, compressed or not a bundle") from error
            start = offset + tarfile.BLOCKSIZE
            offset = start + -(-member.size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE
            if member.size < 0 or offset > length:
                raise self._damaged("it is cut short")
            if member.isreg():
                yield member.name.removeprefix("./"), start, member.size
            elif not member.isdir():
                raise self._damaged(f"it holds {member.name!r}, which is not a plain file")
        raise self._damaged(f"it holds more than {MOST_MEMBERS} files")

    def _small(self, name: str) -> bytes:
        if name not in self._members:
            raise self._damaged(f"it lacks {name}")
        with self._opened_at(name) as stream:
            return stream.read(min(self._members[name][1], LARGEST_LOCK + 1))

    def _opened_at(self, name: str | None) -> IO[bytes]:
        try:
            stream = self.path.open("rb")
        except OSError as error:
            fix = "Give tfrig_bundle a file on the controller that bundle.yml wrote."
            raise TfrigError("bad-value", f"The bundle {self.path} cannot be read: {error.strerror}.", fix) from error
        stream.seek(self._members[name][0] if name else 0)
        return stream

    def _damaged(self, reason: str) -> TfrigError:
        fix = "Copy it again, or make a new one with bundle.yml."
        return TfrigError("bundle-damaged", f"The bundle {self.path} is refused: {reason}.", fix)


def is_current(path: Path, locks: dict[str, Lock]) -> bool:
    """Whether `path` is a whole bundle of these locks. A file that never was a bundle is not to be replaced."""
    if not path.exists():
        return False
    with explained_os_errors("tfrig_bundle"), path.open("rb") as stream:
        if stream.read(len(INDEX)) not in (INDEX.encode(), b""):
            raise TfrigError("bad-value", f"{path} exists, and is not a bundle.", "Set tfrig_bundle to another file.")
    try:
        return Bundle(path).locks == locks and Bundle(path).is_intact()
    except TfrigError:
        return False


def write_bundle(path: Path, locks: dict[str, Lock], cache: Cache) -> None:
    """The same locks give the same bytes. It appears whole, or not at all."""
    texts = {name: lock_text(locks[name]).encode() for name in sorted(locks)}
    index = {"format": BUNDLE_FORMAT, "locks": {name: hashlib.sha256(text).hexdigest() for name, text in texts.items()}}
    small = {INDEX: json.dumps(index, indent=1).encode(), **{f"locks/{name}": text for name, text in texts.items()}}
    files = {file.sha256: file for lock in locks.values() for file in lock.files}
    if sum(file.size for file in files.values()) > LARGEST_BUNDLE or len(files) + len(small) > MOST_MEMBERS:
        message = f"A bundle holds up to {human_size(LARGEST_BUNDLE)} and {MOST_MEMBERS} files."
        raise TfrigError("bundle-too-large", message, "Make several, with --limit or tfrig_only.")
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with explained_os_errors("tfrig_bundle"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with tarfile.open(scratch, "w", format=tarfile.USTAR_FORMAT) as archive:
                for name, content in small.items():
                    archive.addfile(_member(name, len(content)), io.BytesIO(content))
                for digest, file in sorted(files.items()):
                    with cache.path(file).open("rb") as stream:
                        archive.addfile(_member(f"sha256/{digest}", file.size), stream)
            scratch.replace(path)
        finally:
            remove(scratch)


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size = size
    return member


def environments_in(bundle: Bundle) -> list[str]:
    return sorted({found["environment"] for found in map(LOCK_NAME.fullmatch, bundle.locks) if found})


def bundled_lock(bundle: Bundle, environment: str, hardware_class: str, request: RequestData) -> Lock:
    """That of the same request. A user who has asked for nothing gets what the bundle holds."""
    own = re.compile(rf"{re.escape(f'{environment}.{hardware_class}')}(\.\d+)?{re.escape(SUFFIX)}")
    fitting = [lock for name, lock in bundle.locks.items() if own.fullmatch(name)]
    if not fitting:
        held = ", ".join(name.removesuffix(SUFFIX) for name in bundle.locks)
        message = f"{bundle.path} has no lock for {environment}.{hardware_class}, only for {held}."
        fix = "Make a bundle with this host's settings, and with its hardware probed or declared in tfrig_hardware."
        raise TfrigError("bundle-mismatch", message, fix)
    for lock in fitting:
        if lock.request == request or (not request and len(fitting) == 1):
            return lock
    fix = f"Either {settings_to_change(request, fitting[0].request)}, or make a bundle with today's settings."
    raise TfrigError("bundle-mismatch", f"{bundle.path} was made for other settings.", fix)
