"""Cuts what a host lacks into transfers of one size: small files travel together, and a large one can resume."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...module_utils.common.fs import explained_os_errors
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import BLOCK, Cache

#: Each transfer costs several round trips, and this much of the controller's disk for each fork.
CHUNK_BYTES = 200_000_000


class Piece(NamedTuple):
    file: LockedFile
    start: int
    end: int


def chunks(received: dict[LockedFile, int]) -> Iterator[list[Piece]]:
    """`received` says how many bytes of each file the host has."""
    chunk, room = [], CHUNK_BYTES
    for file, start in received.items():
        while start < file.size:
            chunk.append(Piece(file, start, min(file.size, start + room)))
            room, start = room - (chunk[-1].end - start), chunk[-1].end
            if not room:
                yield chunk
                chunk, room = [], CHUNK_BYTES
    if chunk:
        yield chunk


def pack(chunk: list[Piece], cache: Cache, path: Path) -> None:
    with explained_os_errors("Ansible's local_tmp"), path.open("wb") as packed:
        for file, start, end in chunk:
            with cache.path(file).open("rb") as stream:
                stream.seek(start)
                while block := stream.read(min(BLOCK, end - stream.tell())):
                    packed.write(block)
