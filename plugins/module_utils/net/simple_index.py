"""Reads a Python package index, in the HTML form that every mirror serves, or as JSON."""

from __future__ import annotations

import gzip
import json
import re
from dataclasses import dataclass
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from .client import Client, UnreachableError

BEFORE_AN_ANCHOR = re.compile(r"(?=<a\s)", re.IGNORECASE)
JSON_TYPE = "application/vnd.pypi.simple.v1+json"
HTML_TYPES = "application/vnd.pypi.simple.v1+html;q=0.5, text/html"


@dataclass(frozen=True)
class Link:
    """A file that an index lists."""

    file: str
    url: str
    #: It is None where the index does not publish it.
    sha256: str | None
    yanked: bool
    #: The Pythons that it is for, and the day of its upload. Each is empty where the index does not publish it.
    pythons: str = ""
    day: str = ""


class LinkParser(HTMLParser):
    """Collects the HTTP links of the page at `page_url`."""

    def __init__(self, page_url: str) -> None:
        super().__init__()
        self._page_url = page_url
        self._has_base = False
        self.links: list[Link] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        href = attributes.get("href")
        if tag == "base" and href and not self._has_base:
            self._has_base = True
            self._page_url = urljoin(self._page_url, href)
        if tag != "a" or not href:
            return
        url, fragment = urldefrag(urljoin(self._page_url, href))
        parts = urlsplit(url)
        if parts.scheme in ("http", "https"):
            name = unquote(parts.path.rpartition("/")[2])
            sha256 = fragment[len("sha256=") :] if fragment.startswith("sha256=") else None
            link = Link(
                file=name,
                url=url,
                sha256=sha256,
                yanked="data-yanked" in attributes,
                pythons=attributes.get("data-requires-python") or "",
                day=_day_of(attributes.get("data-upload-time")),
            )
            self.links.append(link)


def links(client: Client, project: str, only: str = "") -> list[Link]:
    """Return the files of `project`, or the one named `only`. With no project, the client's URL is itself the page."""
    address = f"{client.base}/{project}/" if project else client.base

    # One file is found quickly in HTML. JSON is quicker to read whole, and has the dates.
    accepted = f"{HTML_TYPES}, {JSON_TYPE};q=0.1" if only else f"{JSON_TYPE}, {HTML_TYPES};q=0.1"

    def read_page() -> tuple[str, str, bool]:
        with client.open(address, {"Accept": accepted, "Accept-Encoding": "gzip"}) as response:
            body = client.read(response)
            if response.headers.get("Content-Encoding") == "gzip":
                body = gzip.decompress(body)
            return response.url, body.decode(errors="replace"), response.headers.get_content_type() == JSON_TYPE

    page_url, page, is_json = client.retrying(read_page)
    if not is_json:
        return links_on(page, page_url, only)
    try:
        return [link for link in _links_in_json(page, page_url) if only in ("", link.file)]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UnreachableError(client.source, client.base, f"its page for {project} is no valid JSON list") from error


def _links_in_json(page: str, page_url: str) -> list[Link]:
    found = []
    for file in json.loads(page)["files"]:
        url = file["url"] if "://" in file["url"] else urljoin(page_url, file["url"])
        if url.startswith(("http://", "https://")):
            link = Link(
                file=file["filename"],
                url=url.partition("#")[0],
                sha256=file["hashes"].get("sha256"),
                yanked=bool(file.get("yanked")),
                pythons=file.get("requires-python") or "",
                day=_day_of(file.get("upload-time")),
            )
            found.append(link)
    return found


def _day_of(time: str | None) -> str:
    return (time or "").partition("T")[0]


def links_on(page: str, page_url: str, only: str = "") -> list[Link]:
    """Return the files that an HTML page lists, or the one named `only`."""
    if only:
        # An install looks up each of its files, and parsing a page of thousands takes a large part of a second.
        head, *anchors = BEFORE_AN_ANCHOR.split(page)
        page = head + "".join(anchor for anchor in anchors if only in unquote(unescape(anchor)))
    parser = LinkParser(page_url)
    parser.feed(page)
    parser.close()
    return [link for link in parser.links if only in ("", link.file)]
