"""Where a locked file is, and its bytes as one stream, however often the connection breaks."""

from __future__ import annotations

import contextlib
import http.client
import re
from urllib.parse import quote

from ..common.file_sources import file_source
from ..common.lock import LockedFile
from ..common.text import Set, text
from . import simple_index
from .cache import BLOCK
from .client import Client, GoneError, InterruptedTransferError, SourceError, mirror_setting


class WrongHashError(SourceError):
    """A source serves other bytes than the lock has. `found` says how they differ."""

    def __init__(self, file: LockedFile, url: str, found: str) -> None:
        message = f"The lock wants {file.basename} with sha256 {file.sha256}, but {url} has {found}."
        fix = text(
            "If the lock was edited, restore it, or ",
            Set("update", True),
            " to renew it. If not, distrust this source and give ",
            mirror_setting(file.source),
            " another.",
        )
        super().__init__("hash-mismatch", message, fix)


class Download:
    """Reads a file from its source, from `position` on, and never past its locked size. It checks no hash."""

    def __init__(self, client: Client, file: LockedFile, url: str, position: int) -> None:
        self._client = client
        self._file = file
        self._url = url
        self._connection = contextlib.ExitStack()
        self._response: http.client.HTTPResponse | None = None
        self.position = position
        #: Whether the server can start in the middle of the file. It is known after the first read.
        self.is_resumable = True

    @property
    def left(self) -> int:
        """How many bytes are still to come."""
        return self._file.size - self.position

    def read(self, size: int) -> bytes:
        """Return the next `size` bytes, or all that are left."""
        blocks = []
        end = self.position + min(size, self.left)
        while self.position < end:
            blocks.append(self._client.retrying(lambda: self._read_some(end - self.position)))
            self.position += len(blocks[-1])
        return b"".join(blocks)

    def close(self) -> None:
        """Close the connection. A later read opens another."""
        self._response = None
        self._connection.close()

    def _read_some(self, size: int) -> bytes:
        try:
            self._response = self._response or self._connect()
            return self._read_from(self._response, size)
        except InterruptedTransferError:
            self.close()
            raise

    def _connect(self) -> http.client.HTTPResponse:
        """Return a response whose next byte is that at `position`."""
        response = self._connection.enter_context(self._client.open(self._url, {"Range": f"bytes={self.position}-"}))
        self.is_resumable = response.status == 206
        total = re.search(
            r"(\d+)$", response.headers.get("Content-Range" if self.is_resumable else "Content-Length", "")
        )
        if total and int(total[1]) != self._file.size:
            raise WrongHashError(self._file, self._url, f"{total[1]} bytes, not {self._file.size}")
        to_skip = 0 if self.is_resumable else self.position
        while to_skip:
            to_skip -= len(self._read_from(response, min(BLOCK, to_skip)))
        return response

    def _read_from(self, response: http.client.HTTPResponse, size: int) -> bytes:
        block = self._client.read(response, size)
        if not block:
            raise InterruptedTransferError(f"the connection closed in the middle of {self._file.basename}")
        return block


def locate(client: Client, file: LockedFile) -> str:
    """Return a locked file's URL. That of a Python package is looked up on its index, which must agree on the hash."""
    source = file_source(file.source)
    if source.is_python_index:
        page = file.name
    elif source.lists_wheels and file.is_python:
        page = file.file.rpartition("/")[0]
    else:
        return f"{client.base}/{quote(file.file)}"
    links = simple_index.links(client, page, only=file.basename)
    if not links:
        raise GoneError(file.source, f"The index at {client.base} does not list {file.file}.")
    link = links[0]
    if link.sha256 not in (None, file.sha256):
        raise WrongHashError(file, link.url, f"sha256 {link.sha256}")
    return link.url
