"""Cuts what a host lacks into transfers of one size: small files travel together, and a large one can resume."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...module_utils.common.fs import explained_os_errors
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import BLOCK, Cache

#: Each transfer costs several round trips, and this much of the controller's disk for each fork.
PARCEL_BYTES = 200_000_000


class Piece(NamedTuple):
    file: LockedFile
    start: int
    end: int


def parcels(received: dict[LockedFile, int]) -> Iterator[list[Piece]]:
    """`received` says how many bytes of each file the host has."""
    parcel, room = [], PARCEL_BYTES
    for file, start in received.items():
        while start < file.size:
            parcel.append(Piece(file, start, min(file.size, start + room)))
            room, start = room - (parcel[-1].end - start), parcel[-1].end
            if not room:
                yield parcel
                parcel, room = [], PARCEL_BYTES
    if parcel:
        yield parcel


def pack(parcel: list[Piece], cache: Cache, path: Path) -> None:
    with explained_os_errors("Ansible's local_tmp"), path.open("wb") as packed:
        for file, start, end in parcel:
            with cache.path(file).open("rb") as stream:
                stream.seek(start)
                while block := stream.read(min(BLOCK, end - stream.tell())):
                    packed.write(block)
