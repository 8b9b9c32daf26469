"""Libraries that the user downloaded: what such a file holds, and its place in a lock."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import explained_os_errors, sha256_of
from ...module_utils.common.lock import LIBRARIES, LockedFile
from ...module_utils.net.cache import Cache
from ...module_utils.store import archives
from ..base.versions import parts
from ..catalog.loader import Build
from ..config.request import Request, plain_name

#: The library itself, or its package inside a package that holds a whole repository.
MEMBER = r"(?:^|/){library}(?:\.so\.|\d+(?:-cuda-\d+)?_)(\d+\.\d+\.\d+)"
CUDA_IN_A_NAME = re.compile(r"(?:cuda[-_]?|^cudnn-(?=[\d.]+-linux))(\d+(?:\.\d)?)(?!\d)", re.IGNORECASE)


def with_supplied(request: Request) -> Request:
    """`request`, knowing what its files hold. An obeyed lock needs neither this nor the files."""
    return replace(request, supplied={name: _read(name, path) for name, path in request.files.items()})


def _read(component: str, path: Path) -> Build:
    library = LIBRARIES[component]
    for name in _names(component, path):
        if found := re.search(MEMBER.format(library=library), name):
            cuda = CUDA_IN_A_NAME.search(name.rpartition("/")[2]) or CUDA_IN_A_NAME.search(path.name)
            return Build(
                component, found[1], "file", {plain_name(path): found[1]}, _toolkits(cuda[1]) if cuda else ">=0"
            )
    fix = f"Give tfrig_files.{component} NVIDIA's tarball for Linux, or its Debian package of the library itself."
    raise TfrigError("file-unusable", f"{path} holds no {library}.", fix)


def _toolkits(cuda: str) -> str:
    """From CUDA 11 on, a library built for one toolkit works with all of its major version."""
    major = parts(cuda)[0]
    return f"=={cuda}" if major < 11 and "." in cuda else f"=={major}.*"


def _names(component: str, path: Path) -> Iterator[str]:
    if not path.is_file():
        fix = f"Give tfrig_files.{component} a path on the controller: absolute, or from the inventory's directory."
        raise TfrigError("bad-value", f"There is no file {path}.", fix)
    with explained_os_errors(f"tfrig_files.{component}"), archives.opened(path, path.name) as archive:
        yield from (member.name for member in archive)


def supplied_file(build: Build, path: Path, cache: Cache) -> LockedFile:
    """It is read to its end first, so that a download which was cut short reaches no lock."""
    list(_names(build.component, path))
    size, digest = path.stat().st_size, sha256_of(path)
    file = LockedFile(build.component, build.version, build.component, "file", plain_name(path), size, digest)
    cache_supplied(file, path, cache)
    return file


def cache_supplied(file: LockedFile, path: Path | None, cache: Cache) -> None:
    fix = f"Set tfrig_files.{file.component} to the file that was locked, or renew the lock with tfrig_update: true."
    if not (path and path.is_file()):
        raise TfrigError("file-gone", f"The lock wants {file.file}, and there is no file {path}.", fix)
    with explained_os_errors("tfrig_cache_dir"), path.open("rb") as stream:
        if not cache.add(file, stream):
            raise TfrigError("hash-mismatch", f"{path} is not the file with sha256 {file.sha256} that was locked.", fix)
