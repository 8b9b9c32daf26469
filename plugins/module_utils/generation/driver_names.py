"""Gives the NVIDIA driver's libraries their unversioned names, which only packages for developers install.

cuDNN 8.6 opens the driver as `libcuda.so`, and aborts the process if that fails. A link cannot supply the name, since
the driver's directory differs between nodes and containers. So each name is a library with no code that needs the
real one: the loader then finds that wherever it usually does, and looks symbols up in it.
"""

from __future__ import annotations

import platform
import struct

#: The driver's own soname, by the name under which a library of the stack opens it.
DRIVER_NAMES = {"libcuda.so": "libcuda.so.1"}
MACHINES = {"x86_64": 62, "aarch64": 183}
HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
SEGMENT = struct.Struct("<IIQQQQQQ")
DYNAMIC_ENTRY = struct.Struct("<QQ")
#: The file is an ELF of version 1, with 64 bits, little-endian.
IDENTITY = b"\x7fELF\x02\x01\x01"
ET_DYN = 3
PT_LOAD = 1
PT_DYNAMIC = 2
PT_GNU_STACK = 0x6474E551
DT_NULL = 0
DT_NEEDED = 1
DT_HASH = 4
DT_STRTAB = 5
DT_SYMTAB = 6
DT_STRSZ = 10
DT_SYMENT = 11
DT_RPATH = 15
READ_WRITE = 6
LARGEST_PAGE = 0x10000
#: The symbol table holds only its empty first entry, and the hash table one empty bucket.
SYMBOLS = bytes(24)
HASH_TABLE = struct.pack("<4I", 1, 1, 0, 0)


def library_that_needs(soname: str, search_path: str = "") -> bytes:
    """Return a shared library for this machine that defines nothing, and depends on `soname`.

    The loader looks for that, and for what it needs in turn, first in the directories of `search_path`.
    """
    name = b"\0" + soname.encode() + b"\0"
    strings = name + search_path.encode() + b"\0" if search_path else name
    search = {DT_RPATH: len(name)} if search_path else {}
    symbols_at = HEADER.size + 3 * SEGMENT.size
    hash_at = symbols_at + len(SYMBOLS)
    dynamic_at = hash_at + len(HASH_TABLE)
    strings_at = dynamic_at + (7 + len(search)) * DYNAMIC_ENTRY.size
    entries = {
        DT_NEEDED: 1,
        DT_HASH: hash_at,
        DT_STRTAB: strings_at,
        DT_SYMTAB: symbols_at,
        DT_STRSZ: len(strings),
        DT_SYMENT: len(SYMBOLS),
        **search,
        DT_NULL: 0,
    }
    dynamic = b"".join(DYNAMIC_ENTRY.pack(*entry) for entry in entries.items())
    size = strings_at + len(strings)
    segments = (
        SEGMENT.pack(PT_LOAD, READ_WRITE, 0, 0, 0, size, size, LARGEST_PAGE),
        SEGMENT.pack(PT_DYNAMIC, READ_WRITE, dynamic_at, dynamic_at, dynamic_at, len(dynamic), len(dynamic), 8),
        SEGMENT.pack(PT_GNU_STACK, READ_WRITE, 0, 0, 0, 0, 0, 16),  # Without it, the stack would be made executable.
    )
    machine = MACHINES[platform.machine()]
    header = HEADER.pack(IDENTITY, ET_DYN, machine, 1, 0, HEADER.size, 0, 0, HEADER.size, SEGMENT.size, 3, 0, 0, 0)
    return header + b"".join(segments) + SYMBOLS + HASH_TABLE + dynamic + strings
