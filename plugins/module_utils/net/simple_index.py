"""Reads a Python package index, in the HTML form that every mirror serves."""

from __future__ import annotations

import gzip
import re
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from .client import Client

BEFORE_AN_ANCHOR = re.compile(r"(?=<a\s)", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    """A file that an index lists."""

    file: str
    url: str
    #: It is None where the index does not publish it.
    sha256: str | None
    yanked: bool


class LinkParser(HTMLParser):
    """Collects the HTTP links of the page at `page_url`."""

    def __init__(self, page_url: str) -> None:
        super().__init__()
        self._page_url = page_url
        self.links: list[Link] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        href = attributes.get("href")
        if tag != "a" or not href:
            return
        url, fragment = urldefrag(urljoin(self._page_url, href))
        parts = urlsplit(url)
        if parts.scheme in ("http", "https"):
            name = unquote(parts.path.rpartition("/")[2])
            sha256 = fragment[len("sha256=") :] if fragment.startswith("sha256=") else None
            self.links.append(Link(file=name, url=url, sha256=sha256, yanked="data-yanked" in attributes))


def links(client: Client, project: str, only: str = "") -> list[Link]:
    """Return the files of `project`, or the one named `only`. With no project, the client's URL is itself the page."""
    address = f"{client.base}/{project}/" if project else client.base

    def read_page() -> tuple[str, str]:
        with client.open(address, {"Accept": "text/html", "Accept-Encoding": "gzip"}) as response:
            body = client.read(response)
            if response.headers.get("Content-Encoding") == "gzip":
                body = gzip.decompress(body)
            return response.url, body.decode(errors="replace")

    page_url, page = client.retrying(read_page)
    return links_on(page, page_url, only)


def links_on(page: str, page_url: str, only: str = "") -> list[Link]:
    """Return the files that an HTML page lists, or the one named `only`."""
    if only:
        # An install looks up each of its files, and parsing a page of thousands takes a large part of a second.
        page = "".join(piece for piece in BEFORE_AN_ANCHOR.split(page) if only in unquote(piece))
    parser = LinkParser(page_url)
    parser.feed(page)
    parser.close()
    return [link for link in parser.links if only in ("", link.file)]
