"""What one shared library asks of its host, and which GPUs it has code for."""

import mmap
import re
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .fatbin import Code, fat_binaries

try:
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSection
    from elftools.elf.elffile import ELFFile
    from elftools.elf.gnuversions import GNUVerNeedSection
    from elftools.elf.sections import SymbolTableSection
except ImportError:
    FAULTS: tuple[type[Exception], ...] = ()
else:
    #: The exceptions that a damaged library raises. Without pyelftools, the tuple is empty.
    FAULTS = (ELFError, struct.error)

#: Where nvcc and Clang put fat binaries. Those of TensorFlow's kernel generator are constants like any other.
FATBIN_SECTIONS = {".nv_fatbin": "cpp", "__nv_relfatbin": "relocatable", ".rodata": "mlir", ".lrodata": "mlir"}
LOADER_FUNCTION = re.compile(rb"internal9DsoLoader\d+Get(\w+?)DsoHandleEv")
GFX_CODE = re.compile(rb"amdgcn-amd-amdhsa--(gfx[0-9a-f]+)")
#: In some builds a missing comma has joined two names of the list of GPUs that TensorFlow accepts.
GFX_JOINED = re.compile(rb"(gfx[0-9a-f]+)(gfx[0-9a-f]+)\0")
#: Matches GNU_PROPERTY_X86_ISA_1_NEEDED, its size, and one bit for each level.
ISA_NEEDED = re.compile(rb"\x02\x80\x00\xc0\x04\0\0\0(.)", re.DOTALL)
#: The flag of a segment that may be executed.
EXECUTABLE = 1

TENSORRT_FUNCTION = "_ZN10tensorflow8tensorrt24GetLinkedTensorRTVersion"
#: How compilers have written its three constants on x86-64: through three pointers, or into a tuple, last first.
TENSORRT_CONSTANTS = (
    re.compile(rb"\xc7\x07(?P<major>....)\xc7\x06(?P<minor>....)\xc7\x02(?P<patch>....)", re.DOTALL),
    re.compile(rb"\x48[\xb8-\xba](?P<patch>....)(?P<minor>....).*?\xc7\x47\x08(?P<major>....)", re.DOTALL),
)


@dataclass(frozen=True)
class Library:
    """What is read from one shared library."""

    #: The sonames that it links.
    needed: frozenset[str]
    symbol_versions: frozenset[str]
    executable_stack: bool
    #: The X of each DsoLoader::GetXDsoHandle: how TensorFlow opens GPU libraries at run time.
    loaders: frozenset[str]
    #: The number of fat binaries for each place, which is a value of FATBIN_SECTIONS, and each content.
    gpu_code: Counter[tuple[str, Code]]
    #: AMD GPUs for which it has code, and those whose names it has garbled.
    gfx_targets: frozenset[str]
    gfx_garbled: frozenset[str]
    machine: str
    #: The level of x86-64, 1 to 4, that its compiler has noted that it needs.
    cpu_level: int


def read_library(path: Path) -> Library:
    """Return what the ELF file at `path` needs and holds."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        elf = ELFFile(stream)
        needed: set[str] = set()
        versions: set[str] = set()
        loaders: set[str] = set()
        code: Counter[tuple[str, Code]] = Counter()
        targets: set[str] = set()
        garbled: set[str] = set()
        level = 1
        for section in elf.iter_sections():
            span = (section["sh_offset"], section["sh_offset"] + section["sh_size"])
            if place := FATBIN_SECTIONS.get(section.name):
                code.update({(place, kind): count for kind, count in fat_binaries(content, *span).items()})
            if isinstance(section, DynamicSection):
                needed.update(tag.needed for tag in section.iter_tags("DT_NEEDED"))  # type: ignore[attr-defined]
            elif isinstance(section, GNUVerNeedSection):
                versions.update(entry.name for __, entries in section.iter_versions() for entry in entries)
            elif section.name == ".dynstr":
                loaders.update(name.decode() for name in LOADER_FUNCTION.findall(section.data()))
            elif section.name == ".hip_fatbin":
                targets.update(name.decode() for name in set(GFX_CODE.findall(content, *span)))
            elif section.name == ".note.gnu.property":
                noted = ISA_NEEDED.search(section.data())
                level = noted[1][0].bit_length() if noted else level
            elif section.name == ".rodata":
                garbled.update(name.decode() for pair in GFX_JOINED.findall(content, *span) for name in pair)
        stacks = [segment["p_flags"] for segment in elf.iter_segments("PT_GNU_STACK")]
    return Library(
        needed=frozenset(needed),
        symbol_versions=frozenset(versions),
        executable_stack=not stacks or bool(stacks[0] & EXECUTABLE),
        loaders=frozenset(loaders),
        gpu_code=code,
        gfx_targets=frozenset(targets),
        gfx_garbled=frozenset(garbled),
        machine=elf["e_machine"].removeprefix("EM_").lower(),
        cpu_level=level,
    )


def linked_tensorrt(stream: IO[bytes]) -> str | None:
    """Return the TensorRT that TensorFlow was compiled against, from the machine code of the function that tells it."""
    elf = ELFFile(stream)
    tables = [section for section in elf.iter_sections() if isinstance(section, SymbolTableSection)]
    for symbol in (symbol for table in tables for symbol in table.iter_symbols()):
        if symbol.name.startswith(TENSORRT_FUNCTION) and symbol["st_size"]:
            stream.seek(next(elf.address_offsets(symbol["st_value"])))
            code = stream.read(symbol["st_size"])
            matches = (pattern.search(code) for pattern in TENSORRT_CONSTANTS)
            if found := next(filter(None, matches), None):
                numbers = [int.from_bytes(found[part], "little") for part in ("major", "minor", "patch")]
                return ".".join(map(str, numbers)) if numbers[0] else None
    return None
