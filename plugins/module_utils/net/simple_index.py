"""Reads a Python package index, in the HTML form that every mirror serves."""

from __future__ import annotations

import gzip
import html
import re
from dataclasses import dataclass
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from .client import Client

ANCHOR = re.compile(r"""<a\s[^>]*?href=["']([^"']+)["'][^>]*>""", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    file: str
    url: str
    sha256: str | None
    yanked: bool


def links(client: Client, project: str, only: str = "") -> list[Link]:
    """The files of `project`, or the one named `only`. With no project, the client's URL is itself the page."""
    address = f"{client.base}/{project}/" if project else client.base

    def page() -> tuple[str, str]:
        with client.open(address, {"Accept": "text/html", "Accept-Encoding": "gzip"}) as response:
            body = client.read(response)
            if response.headers.get("Content-Encoding") == "gzip":
                body = gzip.decompress(body)
            return response.url, body.decode(errors="replace")

    page_url, text = client.retrying(page)
    found = []
    for anchor in ANCHOR.finditer(text):
        if only and only not in unquote(anchor[1]):
            continue
        url, fragment = urldefrag(urljoin(page_url, html.unescape(anchor[1])))
        name = unquote(urlsplit(url).path.rpartition("/")[2])
        if only in ("", name) and urlsplit(url).scheme in ("http", "https"):
            sha256 = fragment[len("sha256=") :] if fragment.startswith("sha256=") else None
            found.append(Link(name, url, sha256, "data-yanked" in anchor[0]))
    return found
