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
from typing import IO, NamedTuple

from ...module_utils.common.errors import TfrigError, newer_format
from ...module_utils.common.formatting import human_size
from ...module_utils.common.fs import explained_os_errors, remove
from ...module_utils.common.lock import Lock, LockedFile, RequestData
from ...module_utils.common.text import Command, PerAdapter, Setting, text
from ...module_utils.net.cache import Cache
from ..base.phrases import ON_THE_CONTROLLER
from ..explain.render import settings_to_change
from .directory import SUFFIX, has_stem
from .text import LARGEST_LOCK, lock_text, parse_lock

BUNDLE_FORMAT = 1
INDEX = "bundle.json"
LARGEST_BUNDLE = 200 * 10**9
MOST_MEMBERS = 20_000
MEMBER = re.compile(r"bundle\.json|locks/\w[\w.-]*\.lock\.txt|sha256/[0-9a-f]{64}", re.ASCII)
LOCK_NAME = re.compile(rf"(?P<environment>.+)\.(?P<class>(x86_64|aarch64)-.+?)(\.[0-9])?{re.escape(SUFFIX)}")


class _Span(NamedTuple):
    """Where the content of a member lies in the archive."""

    offset: int
    size: int


class Bundle:
    """Reads a bundle. Nothing is ever extracted under a name from the archive: files are copied out by their hash."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def locks(self) -> dict[str, Lock]:
        """The locks, by the names of their files. Reading them checks that every file is there, in its size."""
        locks = {}
        for name, digest in self._index().items():
            content = self._read_lock_file(f"locks/{name}")
            if hashlib.sha256(content).hexdigest() != digest:
                raise self._damaged(f"its lock {name} has been changed")
            locks[name] = parse_lock(content, f"{name} in {self.path}")
            for file in locks[name].files:
                span = self._members.get(f"sha256/{file.sha256}")
                if span is None or span.size != file.size:
                    raise self._damaged(f"it lacks {file.basename}")
        return locks

    def copy_to(self, cache: Cache, file: LockedFile) -> None:
        """Copy one file of a lock into the cache, which checks its hash."""
        with explained_os_errors(Setting("cache_dir")), self._opened_at(f"sha256/{file.sha256}") as stream:
            if not cache.add(file, stream):
                raise self._damaged(f"{file.basename} does not have the sha256 of its lock")

    def is_intact(self) -> bool:
        """Return whether every file has the hash that its lock gives it."""
        for file in {file for lock in self.locks.values() for file in lock.files}:
            digest = hashlib.sha256()
            left = file.size
            with self._opened_at(f"sha256/{file.sha256}") as stream:
                while block := stream.read(min(left, 1 << 20)):
                    digest.update(block)
                    left -= len(block)
            if digest.hexdigest() != file.sha256:
                return False
        return True

    def _index(self) -> dict[str, str]:
        """Return the sha256 of each lock, by its name.

        The index is the first member, and is read before any other, since a later format may change all the rest.
        """
        empty = _Span(offset=0, size=0)
        with self._opened_at(None) as stream:
            name, span = next(self._headers(stream), ("", empty))
            if name != INDEX:
                span = self._members.get(INDEX, empty)
            stream.seek(span.offset)
            try:
                index = json.loads(stream.read(min(span.size, LARGEST_LOCK)))
                found = int(index["format"])
                locks = dict(index.get("locks", {}))
            except (ValueError, TypeError, KeyError, RecursionError) as error:
                raise self._damaged(f"its {INDEX} is missing or not valid") from error
        if found > BUNDLE_FORMAT:
            raise newer_format(f"The bundle {self.path}", found, BUNDLE_FORMAT)
        return locks

    @cached_property
    def _members(self) -> dict[str, _Span]:
        """Where each file lies in the archive, by its name."""
        members = {}
        with self._opened_at(None) as stream:
            for name, span in self._headers(stream):
                if not MEMBER.fullmatch(name):
                    raise self._damaged(f"it holds {name!r}, which has no place in a bundle")
                members[name] = span
        return members

    def _headers(self, stream: IO[bytes]) -> Iterator[tuple[str, _Span]]:
        """Yield the name and the span of each file. Refuse extended headers, which tarfile would read at any size."""
        length = os.fstat(stream.fileno()).st_size
        offset = 0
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
            padding = -member.size % tarfile.BLOCKSIZE
            offset = start + member.size + padding
            if member.size < 0 or offset > length:
                raise self._damaged("it is cut short")
            if member.isreg():
                yield member.name.removeprefix("./"), _Span(start, member.size)
            elif not member.isdir():
                raise self._damaged(f"it holds {member.name!r}, which is not a plain file")
        raise self._damaged(f"it holds more than {MOST_MEMBERS} files")

    def _read_lock_file(self, name: str) -> bytes:
        """Return a member's content, up to one byte more than a lock may have."""
        if name not in self._members:
            raise self._damaged(f"it lacks {name}")
        with self._opened_at(name) as stream:
            return stream.read(min(self._members[name].size, LARGEST_LOCK + 1))

    def _opened_at(self, name: str | None) -> IO[bytes]:
        """Open the archive at the content of a member, or at its start."""
        try:
            stream = self.path.open("rb")
        except OSError as error:
            fix = text("Give ", Setting("bundle"), " a file", ON_THE_CONTROLLER, " that ", Command("bundle"), " wrote.")
            raise TfrigError("bad-value", f"The bundle {self.path} cannot be read: {error.strerror}.", fix) from error
        stream.seek(self._members[name].offset if name else 0)
        return stream

    def _damaged(self, reason: str) -> TfrigError:
        fix = text("Copy it again, or make a new one with ", Command("bundle"), ".")
        return TfrigError("bundle-damaged", f"The bundle {self.path} is refused: {reason}.", fix)


def is_current(path: Path, locks: dict[str, Lock]) -> bool:
    """Return whether `path` is a whole bundle of these locks. Refuse to replace a file that never was a bundle."""
    if not path.exists():
        return False
    with explained_os_errors(Setting("bundle")), path.open("rb") as stream:
        if stream.read(len(INDEX)) not in (INDEX.encode(), b""):
            fix = text("Give ", PerAdapter(playbook=Setting("bundle"), command="-o"), " another file.")
            raise TfrigError("bad-value", f"{path} exists, and is not a bundle.", fix)
    try:
        return Bundle(path).locks == locks and Bundle(path).is_intact()
    except TfrigError:
        return False


def write_bundle(path: Path, locks: dict[str, Lock], cache: Cache) -> None:
    """Write the locks and their files from the cache, atomically. The same locks give the same bytes."""
    contents = {name: lock_text(locks[name]).encode() for name in sorted(locks)}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    small = {INDEX: json.dumps({"format": BUNDLE_FORMAT, "locks": digests}, indent=1).encode()}
    small |= {f"locks/{name}": content for name, content in contents.items()}
    files = {file.sha256: file for lock in locks.values() for file in lock.files}
    if sum(file.size for file in files.values()) > LARGEST_BUNDLE or len(files) + len(small) > MOST_MEMBERS:
        message = f"A bundle holds up to {human_size(LARGEST_BUNDLE)} and {MOST_MEMBERS} files."
        limit = PerAdapter(playbook="--limit or ", command="")
        raise TfrigError("bundle-too-large", message, text("Make several, with ", limit, Setting("only"), "."))
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with explained_os_errors(Setting("bundle")):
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
    """Return the names of the environments for which a bundle has a lock."""
    return sorted({found["environment"] for found in map(LOCK_NAME.fullmatch, bundle.locks) if found})


def bundled_lock(bundle: Bundle, environment: str, hardware_class: str, request: RequestData) -> Lock:
    """Return the bundle's lock for this request. A user who has asked for nothing gets the only one that fits."""
    stem = f"{environment}.{hardware_class}"
    fitting = [lock for name, lock in bundle.locks.items() if has_stem(name, stem)]
    if not fitting:
        held = ", ".join(name.removesuffix(SUFFIX) for name in bundle.locks)
        message = f"{bundle.path} has no lock for {stem}, only for {held}."
        fix = text(
            "Make a bundle with this host's settings, and with its hardware probed or declared with ",
            Setting("hardware"),
            ".",
        )
        raise TfrigError("bundle-mismatch", message, fix)
    for lock in fitting:
        if lock.is_for(request) or (not request and len(fitting) == 1):
            return lock
    fix = text("Either ", settings_to_change(request, fitting[0].request), ", or make a bundle with today's settings.")
    raise TfrigError("bundle-mismatch", f"{bundle.path} was made for other settings.", fix)
