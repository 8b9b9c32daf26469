"""Reads the metadata of a locked package, where possible without downloading the package."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.client import Client
from ...module_utils.net.download import locate
from ...module_utils.store import archives
from ..config.request import Request
from .clients import Sources
from .fetch import fill_cache

LARGEST_METADATA = 5_000_000


def metadata_of(file: LockedFile, index: Client | None, request: Request, sources: Sources) -> bytes:
    """Return a Python package's METADATA or PKG-INFO. An index serves that of a wheel beside it."""
    path = sources.cache.path(file)
    if index and file_source(file.source).is_python_index and not file.is_source and not path.exists():
        url = locate(index, file)
        with suppress(TfrigError):
            return index.get(f"{url}.metadata", LARGEST_METADATA)
    fill_cache([file], request, sources)
    return member_of(path, file, r"[^/]+(\.dist-info/METADATA|/PKG-INFO)")


def member_of(path: Path, file: LockedFile, pattern: str) -> bytes:
    """Return the first member of an archive whose name matches `pattern`, or no bytes if there is none."""
    if file.file.endswith((".whl", ".zip")):
        with zipfile.ZipFile(path) as wheel:
            name = next((name for name in wheel.namelist() if re.fullmatch(pattern, name)), None)
            return wheel.open(name).read(LARGEST_METADATA) if name else b""
    with archives.opened(path, file.basename) as archive:
        for member in archive:
            if member.isfile() and re.fullmatch(pattern, member.name):
                return not_none(archive.extractfile(member)).read(LARGEST_METADATA)
    return b""
