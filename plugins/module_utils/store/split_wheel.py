"""A large wheel, unpacked while it arrives. Its plain members become files, and uv later installs the few others.

Until the wheel's hash has passed, nothing that it says is trusted. So a member's file is named by its place in the
stream, no more is written than a limit allows, and a fault is only noted.
"""

from __future__ import annotations

import csv
import os
import re
import shutil
import struct
import zipfile
from pathlib import Path
from typing import IO, Iterator, NamedTuple

from ..common.components import GPU_COMPONENTS
from ..common.fs import remove
from ..common.lock import LockedFile
from ..net.cache import BLOCK, Cache
from ..net.fetcher import Read
from . import archives

try:  # The controller has ISA-L, which inflates twice as fast. A host needs only the standard library.
    from isal import isal_zlib as zlib
except ImportError:
    import zlib  # type: ignore[no-redef]

#: The members that come from the stream may take so many times the wheel's locked size. Any more are left to uv.
MOST_GROWTH = 5
#: Each file counts as at least this large, which limits their number.
SMALLEST_FILE = 4096
#: The most that one block is inflated to at a time.
LONGEST_PIECE = 1 << 22
#: After so many bytes of the stream, the progress is shown and the disk is told to start writing.
STRETCH = 1 << 24
LOCAL_HEADER = struct.Struct("<4s5H3L2H")
SIGNATURE = b"PK\x03\x04"
#: The flags of a member that is encrypted, or whose size stands after its data.
UNSIZED = 0b1001
#: This size says that the real one is in an extra field.
ZIP64_SIZE = 0xFFFFFFFF
#: A directory, or a member that does not go to site-packages as it is.
LEFT_TO_UV = re.compile(rb"[^/]*\.(data|dist-info)/|.*/$")


class Header(NamedTuple):
    """What stands before each member of a zip file, apart from its name and its extra fields."""

    signature: bytes
    version: int
    flags: int
    method: int
    time: int
    date: int
    crc: int
    compressed_size: int
    size: int
    name_length: int
    extra_length: int


class SplitWheel:
    """One wheel, as the files of its plain members and a remainder, which has holes where those were."""

    def __init__(self, file: LockedFile, cache: Cache) -> None:
        self._file = file
        self._remainder = cache.remainder(file)
        self._members = cache.members(file)
        self._room = 0
        #: The CRC and size of each member that has been taken out, by its offset. A damaged one has None.
        self._taken: dict[int, tuple[int, int] | None] = {}

    def receive(self, read: Read) -> None:
        """Read a whole wheel, in place of any earlier one."""
        self.remove()
        self._members.mkdir()
        self._room = MOST_GROWTH * self._file.size
        with self._remainder.open("wb") as remainder:
            offset = 0
            while length := self._receive_member(read, remainder, offset):
                offset += length
            _copy(read, remainder, self._file.size)

    def write_rest(self, target: Path) -> list[zipfile.ZipInfo]:
        """Write a wheel of the members that are left to uv, and return the others. The hash must have passed."""
        if not self._taken:
            shutil.move(self._remainder, target)
            return []
        try:
            with zipfile.ZipFile(self._remainder) as wheel, zipfile.ZipFile(target, "w") as rest:
                for member in wheel.infolist():
                    if member.header_offset not in self._taken:
                        with wheel.open(member) as content, rest.open(archives.as_stored(member), "w") as stream:
                            shutil.copyfileobj(content, stream, BLOCK)
                return [self._checked(member) for member in wheel.infolist() if member.header_offset in self._taken]
        except archives.ZIP_ERRORS as error:
            raise archives.damaged(self._file.basename, error) from error

    def add_members(self, members: list[zipfile.ZipInfo], packages: Path) -> None:
        """Move the members that `write_rest` has returned into site-packages, where uv has installed the rest."""
        directories = set()
        for member in members:
            directory = f"{packages}/{member.filename}".rpartition("/")[0]
            source = f"{self._members}/{member.header_offset}"
            try:
                if directory not in directories:
                    os.makedirs(directory, exist_ok=True)
                    directories.add(directory)
                if member.external_attr >> 16 & 0o111:
                    os.chmod(source, 0o755)  # noqa: S103
                os.rename(source, f"{packages}/{member.filename}")
            except (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
                raise archives.damaged(self._file.basename, f"{member.filename} clashes with another member") from error
        if members:
            self._add_to_record(members, next(packages.glob("*.dist-info/RECORD")), packages)

    def remove(self) -> None:
        """Throw away all that has been received."""
        remove(self._remainder)
        remove(self._members)
        self._taken.clear()

    def _checked(self, member: zipfile.ZipInfo) -> zipfile.ZipInfo:
        """Return the directory's entry of a taken member. Refuse one that is unsafe, or not what the stream had."""
        if archives.leads_outside(member.filename):
            raise archives.unsafe(self._file.basename, member.filename)
        if self._taken[member.header_offset] != (member.CRC, member.file_size):
            raise archives.damaged(self._file.basename, f"{member.filename} is not what its directory says")
        return member

    def _add_to_record(self, members: list[zipfile.ZipInfo], record: Path, packages: Path) -> None:
        """Give RECORD the rows that uv would have kept or added, had it been given these members."""
        with zipfile.ZipFile(self._remainder) as wheel:
            original = _rows(wheel.read(str(record.relative_to(packages))))
        rows = _rows(record.read_bytes())
        for member in members:
            rows[member.filename] = original.get(member.filename, [member.filename, "", str(member.file_size)])
        with record.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(sorted(rows.values()))

    def _receive_member(self, read: Read, remainder: IO[bytes], offset: int) -> int:
        """Read one member, and return its length. Return 0 if there is none, or if nothing tells where it ends."""
        fixed = read(LOCAL_HEADER.size)
        header = Header(*LOCAL_HEADER.unpack(fixed.ljust(LOCAL_HEADER.size)))
        is_sized = not header.flags & UNSIZED and ZIP64_SIZE not in (header.size, header.compressed_size)
        if header.signature != SIGNATURE or not is_sized:
            remainder.seek(offset)
            remainder.write(fixed)
            return 0
        name_and_extra = read(header.name_length + header.extra_length)
        start = offset + len(fixed) + len(name_and_extra)
        is_plain = header.method == zipfile.ZIP_DEFLATED and not LEFT_TO_UV.match(name_and_extra[: header.name_length])
        if is_plain and max(header.size, SMALLEST_FILE) <= self._room:
            self._room -= max(header.size, SMALLEST_FILE)
            with open(f"{self._members}/{offset}", "wb", buffering=SMALLEST_FILE) as stream:
                blocks = self._blocks(read, range(start, start + header.compressed_size), stream, remainder)
                self._taken[offset] = _inflate(blocks, stream, header.size)
        else:
            remainder.seek(offset)
            remainder.write(fixed + name_and_extra)
            _copy(read, remainder, header.compressed_size)
        return start + header.compressed_size - offset

    def _blocks(self, read: Read, span: range, member: IO[bytes], remainder: IO[bytes]) -> Iterator[bytes]:
        """Yield the bytes of the stream that are in `span`. Now and then, show the progress and let the disk write."""
        position = span.start
        while position < span.stop and (block := read(min(BLOCK, span.stop - position))):
            yield block
            position += len(block)
            if position % STRETCH < len(block):
                remainder.truncate(position)  # Its size shows how far the download is.
                if self._file.component in GPU_COMPONENTS:  # Little of them is read soon, so their memory is freed too.
                    os.posix_fadvise(member.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _copy(read: Read, stream: IO[bytes], size: int) -> None:
    """Write the next `size` bytes, or all that are left."""
    while size and (block := read(min(BLOCK, size))):
        stream.write(block)
        size -= len(block)


def _inflate(blocks: Iterator[bytes], stream: IO[bytes], most: int) -> tuple[int, int] | None:
    """Read all blocks, and write their content. Return its CRC and size, or None if it is damaged or over `most`."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    crc = 0
    size = 0
    is_sound = True
    for block in blocks:
        pending = block
        try:
            while is_sound and not inflater.eof and (piece := inflater.decompress(pending, LONGEST_PIECE)):
                pending = inflater.unconsumed_tail
                size += len(piece)
                is_sound = size <= most
                if is_sound:
                    crc = zlib.crc32(piece, crc)
                    stream.write(piece)
        except zlib.error:  # type: ignore[misc]
            is_sound = False
    return (crc, size) if is_sound else None


def _rows(record: bytes) -> dict[str, list[str]]:
    """Return the rows of a RECORD, by their paths."""
    return {row[0]: row for row in csv.reader(record.decode().splitlines()) if row}
