"""The libraries that a wheel links and does not hold."""

from __future__ import annotations

import re
import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from ...module_utils.common.data import dumps
from ...module_utils.common.fs import explained_os_errors, read_json, write_atomically
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import CACHE_DIR
from ...module_utils.store import archives
from ..base.collection import importing
from ..sources.clients import Sources

SHARED_OBJECT = re.compile(r"\.so(\.\d+)*$")


def links_of(wheel: Path) -> list[str]:
    """Return the sonames that the wheel's libraries need, apart from those that are in the wheel."""
    with importing("pyelftools"):
        from elftools.elf.elffile import ELFFile  # noqa: PLC0415
    from .elf import FAULTS  # noqa: PLC0415  Few runs need pyelftools, which is slow to import.

    needed: set[str] = set()
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        for name in filter(SHARED_OBJECT.search, names):
            with tempfile.TemporaryFile() as copy, suppress(*FAULTS):  # It may be a linker's script, or test data.
                shutil.copyfileobj(archive.open(name), copy, 1 << 20)
                for segment in ELFFile(copy).iter_segments("PT_DYNAMIC"):
                    needed.update(tag.needed for tag in segment.iter_tags("DT_NEEDED"))  # type: ignore[attr-defined]
    return sorted(needed - {name.rpartition("/")[2] for name in names})


def remembered_links(file: LockedFile, sources: Sources) -> list[str] | None:
    """Return what `read_links` has found in this very file before, or None."""
    found: list[str] | None = read_json(_record_of(file, sources))
    return found


def read_links(file: LockedFile, sources: Sources) -> list[str]:
    """Return the links of a wheel that is in the cache, and remember them."""
    try:
        found = links_of(sources.cache.path(file))
    except zipfile.BadZipFile as error:
        raise archives.damaged(file.basename, error) from error
    record = _record_of(file, sources)
    with explained_os_errors(CACHE_DIR):
        record.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(record, dumps(found), durable=False)
    return found


def _record_of(file: LockedFile, sources: Sources) -> Path:
    return sources.cache.directory.with_name("links") / file.sha256
