"""Reads NVIDIA's fat binaries. Each holds the kernels of one source file, as machine code and PTX for several GPUs."""

import mmap
import re
import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
#: Of one image: its kind, the sizes of its header and payload, its version, its architecture and its flags.
IMAGE = struct.Struct("<H2xIQ8xHHI8xQ")
PTX, MACHINE_CODE = 1, 2
LZ4, ZSTD = 0x2000, 0x8000
#: Code for `9.0a` runs on that architecture alone, and for `10.0f` within its family.
SUFFIXES = {0x100000: "a", 0x200000: "f"}
TARGET = re.compile(rb"^\.target\s+sm_\d+([af]?)\b", re.MULTILINE)
#: `.target` follows a few lines of comments.
HEAD_BYTES = 2048


class Code(NamedTuple):
    """What one fat binary has, by compute capability."""

    machine_code: tuple[str, ...]
    ptx: tuple[str, ...]
    ptx_version: str | None


def fat_binaries(content: mmap.mmap | bytes, start: int, end: int) -> Counter[Code]:
    """How many of each kind lie between two offsets."""
    found: Counter[Code] = Counter()
    while 0 <= (start := content.find(MAGIC, start, end)) <= end - 16:
        stop = start + 16 + struct.unpack_from("<Q", content, start + 8)[0]
        images = sorted(set(_images(content, start + 16, stop))) if stop <= end else []
        if images:
            machine_code, ptx = (tuple(dict.fromkeys(x[2] for x in images if x[0] == k)) for k in (MACHINE_CODE, PTX))
            version = max((image[3] for image in images if image[0] == PTX), default=None)
            found[Code(machine_code, ptx, "{}.{}".format(*version) if version else None)] += 1
        start = stop if images else start + len(MAGIC)
    return found


def _images(content: mmap.mmap | bytes, start: int, stop: int) -> Iterator[tuple[int, int, str, tuple[int, int]]]:
    while start + IMAGE.size <= stop:
        kind, header, payload, minor, major, number, flags = IMAGE.unpack_from(content, start)
        if header < IMAGE.size:
            return
        suffix = next((suffix for flag, suffix in SUFFIXES.items() if flags & flag), "")
        if kind == PTX and not flags & ZSTD:  # TensorFlow's kernel generator leaves the suffix out of the header.
            head = content[start + header : start + header + min(payload, HEAD_BYTES)]
            target = TARGET.search(_lz4_head(head) if flags & LZ4 else head)
            suffix = target[1].decode() if target else suffix
        if kind in (PTX, MACHINE_CODE):
            yield kind, number, f"{number // 10}.{number % 10}{suffix}", (major, minor)
        start += header + payload


def _lz4_head(block: bytes) -> bytes:
    """The start of an LZ4 block. A library would want all of it, and be one more package for every controller."""
    text, source = bytearray(), iter(block)

    def length(nibble: int) -> int:
        more = 255 if nibble == 15 else 0
        while more == 255:
            nibble += (more := next(source, 0))
        return min(nibble, HEAD_BYTES)

    for token in source:
        text += bytes(next(source, 0) for __ in range(length(token >> 4)))
        distance = next(source, 0) | next(source, 0) << 8
        if not 0 < distance <= len(text) or len(text) > HEAD_BYTES:
            break
        for __ in range(length(token & 15) + 4):
            text.append(text[-distance])
    return bytes(text)
