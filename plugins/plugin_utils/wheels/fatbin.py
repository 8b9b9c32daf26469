"""Reads NVIDIA's fat binaries. Each holds the kernels of one source file, as machine code and PTX for several GPUs."""

import mmap
import re
import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
#: The header of a fat binary has MAGIC and then the size of the rest.
HEADER_BYTES = 16
#: The header of an image has its kind, its own size, the payload's, its version, its architecture and its flags.
IMAGE = struct.Struct("<H2xIQ8xHHI8xQ")
#: The kinds of image.
PTX = 1
MACHINE_CODE = 2
#: The flags for an image's compression.
LZ4 = 0x2000
ZSTD = 0x8000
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


class Image(NamedTuple):
    """The code of a fat binary for one GPU. Images sort by their kind, and then from the oldest GPU to the newest."""

    kind: int
    architecture: int
    capability: str
    version: tuple[int, int]


def fat_binaries(content: mmap.mmap | bytes, start: int, end: int) -> Counter[Code]:
    """Count the fat binaries between two offsets, by what they have."""
    found: Counter[Code] = Counter()
    while True:
        start = content.find(MAGIC, start, end)
        if not 0 <= start <= end - HEADER_BYTES:
            return found
        (size,) = struct.unpack_from("<Q", content, start + len(MAGIC))
        stop = start + HEADER_BYTES + size
        images = sorted(set(_images(content, start + HEADER_BYTES, stop))) if stop <= end else []
        if images:
            found[_code_of(images)] += 1
            start = stop
        else:
            start += len(MAGIC)


def _code_of(images: list[Image]) -> Code:
    def capabilities(kind: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(image.capability for image in images if image.kind == kind))

    version = max((image.version for image in images if image.kind == PTX), default=None)
    return Code(capabilities(MACHINE_CODE), capabilities(PTX), "{}.{}".format(*version) if version else None)


def _images(content: mmap.mmap | bytes, start: int, stop: int) -> Iterator[Image]:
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
            yield Image(kind, number, f"{number // 10}.{number % 10}{suffix}", (major, minor))
        start += header + payload


def _lz4_head(block: bytes) -> bytes:
    """Decompress the start of an LZ4 block. A library would want all of it, and be one more package to install."""
    text = bytearray()
    source = iter(block)

    def length(nibble: int) -> int:
        more = 255 if nibble == 15 else 0
        while more == 255:
            more = next(source, 0)
            nibble += more
        return min(nibble, HEAD_BYTES)

    for token in source:
        text += bytes(next(source, 0) for __ in range(length(token >> 4)))
        distance = next(source, 0) | next(source, 0) << 8
        if not 0 < distance <= len(text) or len(text) > HEAD_BYTES:
            break
        for __ in range(length(token & 15) + 4):
            text.append(text[-distance])
    return bytes(text)
