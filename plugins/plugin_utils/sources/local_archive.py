"""Libraries that the user downloaded: what such a file holds, and its place in a lock."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...module_utils.common.components import LIBRARIES
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import SUPPLIED
from ...module_utils.common.fs import explained_os_errors, sha256_of
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Set, Setting, text
from ...module_utils.net.cache import CACHE_DIR, Cache
from ...module_utils.store import archives
from ..base.versions import parts
from ..catalog.loader import Build
from ..config.request import Request, plain_name
from ..resolver.model import Discovered
from .own_files import require_file

#: Matches the library itself, or its package inside a package that holds a whole repository.
MEMBER = r"(?:^|/){library}(?:\.so\.|\d+(?:-cuda-\d+)?_)(\d+\.\d+\.\d+)"
CUDA_IN_A_NAME = re.compile(r"(?:cuda[-_]?|^cudnn-(?=[\d.]+-linux))(\d+(?:\.\d)?)(?!\d)", re.IGNORECASE)


def read_supplied(request: Request) -> Discovered:
    """Return what the request's files hold. A lock that is obeyed needs neither this nor the files."""
    return Discovered(supplied={name: _build_in(name, path) for name, path in request.files.items()})


def _build_in(component: str, path: Path) -> Build:
    """Return the library that an archive holds. Its version and its CUDA are read from the names of files."""
    library = LIBRARIES[component]
    for name in _member_names(component, path):
        if found := re.search(MEMBER.format(library=library), name):
            version = found[1]
            cuda = CUDA_IN_A_NAME.search(name.rpartition("/")[2]) or CUDA_IN_A_NAME.search(path.name)
            toolkits = _toolkits(cuda[1]) if cuda else ">=0"
            return Build(component, version, "file", {plain_name(path): version}, toolkits)
    fix = text(
        "Give ", _setting(component), " NVIDIA's tarball for Linux, or its Debian package of the library itself."
    )
    raise TfrigError("file-unusable", f"{path} holds no {library}.", fix)


def _toolkits(cuda: str) -> str:
    """Return the range of toolkits for a library built with this one. From CUDA 11 on, it is the major version."""
    major = parts(cuda)[0]
    return f"=={cuda}" if major < 11 and "." in cuda else f"=={major}.*"


def _setting(component: str) -> Setting:
    return Setting(f"files.{component}")


def _member_names(component: str, path: Path) -> Iterator[str]:
    require_file(_setting(component), path)
    with explained_os_errors(_setting(component)), archives.opened(path, path.name) as archive:
        yield from (member.name for member in archive)


def supplied_file(build: Build, path: Path, cache: Cache) -> LockedFile:
    """Cache the user's archive of a library, and return it as a lock holds it."""
    # It is read to its end first, so that a download which was cut short reaches no lock.
    list(_member_names(build.component, path))
    file = LockedFile(
        name=build.component,
        version=build.version,
        component=build.component,
        source=SUPPLIED.name,
        file=plain_name(path),
        size=path.stat().st_size,
        sha256=sha256_of(path),
    )
    cache_supplied(file, path, cache)
    return file


def cache_supplied(file: LockedFile, path: Path | None, cache: Cache) -> None:
    """Copy the user's archive into the cache, if it is the locked file."""
    fix = text(
        "Give ", _setting(file.component), " the file that was locked, or ", Set("update", True), " to renew the lock."
    )
    if not (path and path.is_file()):
        raise TfrigError("file-gone", f"The lock wants {file.file}, and there is no file {path}.", fix)
    with explained_os_errors(CACHE_DIR), path.open("rb") as stream:
        if not cache.add(file, stream):
            raise TfrigError("hash-mismatch", f"{path} is not the file with sha256 {file.sha256} that was locked.", fix)
