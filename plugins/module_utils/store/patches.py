"""Changes a library of an unpacked wheel, exactly as the lock says."""

from __future__ import annotations

import base64
import mmap
import re
from pathlib import Path

from ..common.errors import TfrigError
from ..common.fs import sha256_of
from ..common.lock import LockedFile, Patch
from ..common.text import Set, text

#: The head of the PTX of an element-wise kernel. LZ4 leaves it as it is, since nothing before it is like it.
HOPPER_ONLY = re.compile(rb"\.version 8\.\d\n\.target sm_90(a)\n")
#: This file in a patched wheel's metadata names the patch.
MARK = "PATCHED"


def make_ptx_portable(library: Path) -> None:
    """Turn each `.target sm_90a`, which serves Hopper alone, into `.target sm_90`, which serves later GPUs too.

    The letter becomes a line break, so every size and offset in the library stays.
    """
    with library.open("r+b") as stream, mmap.mmap(stream.fileno(), 0) as content:
        for offset in [found.start(1) for found in HOPPER_ONLY.finditer(content)]:
            content[offset] = ord("\n")


def apply_patch(patch: Patch, wheel: LockedFile, packages: Path) -> None:
    """Patch a wheel that is unpacked in `packages`. Refuse it unless its bytes are those that the patch expects."""
    library = packages / patch.file
    _expect(patch.before, library, patch, wheel)
    make_ptx_portable(library)
    _expect(patch.after, library, patch, wheel)
    record = packages / wheel.dist_info / "RECORD"
    record.write_bytes(record.read_bytes().replace(_as_recorded(patch.before), _as_recorded(patch.after)))
    record.with_name(MARK).write_text(f"{patch.name}\n", encoding="utf-8")


def _expect(sha256: str, library: Path, patch: Patch, wheel: LockedFile) -> None:
    if library.is_symlink() or not library.is_file() or sha256_of(library) != sha256:
        message = (
            f"{patch.file} of {wheel.basename} does not have the bytes that the patch {patch.name} expects, "
            "so it was not installed."
        )
        fix = text("Only the official wheel can be patched. Have the mirror serve it, and ", Set("update", True), ".")
        raise TfrigError("patch-mismatch", message, fix)


def _as_recorded(sha256: str) -> bytes:
    """Return a hash as a wheel's RECORD spells it."""
    return base64.urlsafe_b64encode(bytes.fromhex(sha256)).rstrip(b"=")
