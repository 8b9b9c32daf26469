"""Which modules a distribution holds, by the list of the files in its wheel or its source package."""

from __future__ import annotations

import io
import re
import tarfile
import zipfile
from collections.abc import Iterable
from http import HTTPStatus

from ...module_utils.net.client import Client
from .pypi import size_at
from .releases import SOURCE_ENDINGS, Offer

#: This matches the file of a package or of a module. Its groups are the directory and the module's own name.
MODULE_FILE = re.compile(r"((?:[A-Za-z_]\w*/)*)(?:__init__\.py|([A-Za-z_]\w*)\.(?:py|(?:[\w-]+\.)?so))", re.ASCII)
#: Many distributions share these packages, and some give them an `__init__.py`.
NAMESPACES = ("google/", "google/cloud/", "azure/", "ruamel/", "mpl_toolkits/", "backports/", "zope/", "sphinxcontrib/")
#: A source package is read whole, so a larger one is not read.
LARGEST_SOURCE = 30_000_000
#: One request fetches this much of a wheel, which mostly holds its whole list of files.
BLOCK = 1 << 17


def outermost_modules(files: Iterable[str]) -> list[str]:
    """Return the packages and modules among a wheel's files that are not inside another package."""
    matches = [match for file in files if (match := MODULE_FILE.fullmatch(re.sub(r"^[^/]+\.data/p\w+lib/", "", file)))]
    packages = {match[1] for match in matches if not match[2]} - {"", *NAMESPACES}
    found = set()
    for match in matches:
        directories = match[1].split("/")[:-1]
        prefixes = ("/".join(directories[:count]) + "/" for count in range(1, len(directories) + 1))
        path = next((prefix for prefix in prefixes if prefix in packages), match[1] + (match[2] or ""))
        if path not in ("", *NAMESPACES):
            found.add(path.strip("/").replace("/", "."))
    return sorted(found)


def modules_at(offer: Offer, client: Client) -> list[str]:
    """Return the modules of a file that an index lists. Of a wheel, only the end is fetched."""
    if "://" not in offer.place:
        return outermost_modules(zipfile.ZipFile(offer.place).namelist()) if offer.file.endswith(".whl") else []
    url = re.sub(r"://[^/]*@", "://", offer.place)
    size = size_at(url, client)
    if offer.file.endswith(".whl"):
        with zipfile.ZipFile(io.BufferedReader(RemoteFile(url, size, client), BLOCK)) as wheel:
            return outermost_modules(wheel.namelist())
    if size > LARGEST_SOURCE or not offer.file.endswith(SOURCE_ENDINGS):
        return []
    content = io.BytesIO(client.get(url))
    if offer.file.endswith(".zip"):
        names = zipfile.ZipFile(content).namelist()
    else:
        with tarfile.open(fileobj=content) as archive:
            names = archive.getnames()
    return outermost_modules(re.sub(r"^[^/]+/((src|lib|python)/)?", "", name) for name in names)


class RemoteFile(io.RawIOBase):
    """A file on a server, of which only the parts that are read are fetched."""

    def __init__(self, url: str, size: int, client: Client) -> None:
        self._url = url
        self._size = size
        self._client = client
        self._position = 0
        #: The bytes from `_start` to the end of the file. A zip file has its list there.
        self._start = size
        self._tail = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._position < self._start:
            self._client.retrying(lambda: self._fetch_from(max(0, min(self._position, self._size - BLOCK))))
        offset = self._position - self._start
        content = self._tail[offset : offset + len(buffer)]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)

    def _fetch_from(self, start: int) -> None:
        with self._client.open(self._url, {"Range": f"bytes={start}-"}) as response:
            self._tail = self._client.read(response)
            self._start = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
