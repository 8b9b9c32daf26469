"""Adds what the driver needs to apt's sources, and can undo every change."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from ..common.driver import VendorRepository
from ..common.fs import remove, write_atomically

#: Where Debian keeps the driver, the tools that build it, and its firmware.
DEBIAN_AREAS = ("contrib", "non-free", "non-free-firmware")
ONE_LINE = re.compile(r"^[ \t]*deb[ \t]+(?:\[([^\]]*)\][ \t]*)?(\S+)[ \t]+(\S+)([^#\n]*).*", re.MULTILINE)
STANZA = re.compile(r"(?:^.*\S.*(?:\n|$))+", re.MULTILINE)
NOTE = "# Disabled by tfrig, which has this repository in tfrig-{name}.sources:"
DEBIAN_SUITES = ("bookworm", "trixie", "stable")


@dataclass(frozen=True)
class Entry:
    path: Path
    text: str
    urls: tuple[str, ...]
    suites: tuple[str, ...]
    areas: tuple[str, ...]
    key: str


class AptSources:
    def __init__(self, directory: Path = Path("/etc/apt")) -> None:
        self._directory = directory
        self._before: dict[Path, bytes | None] = {}

    def entries(self) -> Iterator[Entry]:
        for path in filter(
            Path.is_file, [self._directory / "sources.list", *sorted(self._directory.glob("sources.list.d/*"))]
        ):
            text = path.read_text(errors="surrogateescape")
            for line in ONE_LINE.finditer(text) if path.suffix == ".list" else ():
                key = re.search(r"signed-by=(\S+)", line[1] or "")
                yield Entry(path, line[0], (line[2],), (line[3],), tuple(line[4].split()), key[1] if key else "")
            for stanza in STANZA.findall(text) if path.suffix == ".sources" else ():
                pairs = re.findall(r"^([\w-]+):[ \t]*(.*(?:\n[ \t].*)*)", stanza, re.MULTILINE)
                fields = {name.lower(): value for name, value in pairs}
                if "deb" in fields.get("types", "").split() and fields.get("enabled", "yes").strip() != "no":
                    urls, suites, areas = (tuple(fields.get(x, "").split()) for x in ("uris", "suites", "components"))
                    yield Entry(path, stanza, urls, suites, areas, fields.get("signed-by", ""))

    def add_non_free(self, codename: str) -> None:
        """Beside each entry for Debian's `main`, with its key: apt refuses two keys for one repository."""
        own = self._directory / "sources.list.d/tfrig-non-free.sources"
        entries = [entry for entry in self.entries() if entry.path != own]
        suites = (
            codename,
            f"{codename}-updates",
            f"{codename}-security",
            "stable",
            "stable-updates",
            "stable-security",
        )
        stanzas = {}
        for entry in (entry for entry in entries if "main" in entry.areas):
            for url, suite in ((a, s) for a in entry.urls for s in entry.suites if s in suites):
                same = [each for each in entries if url in each.urls and suite in each.suites]
                lacking = [area for area in DEBIAN_AREAS if not any(area in each.areas for each in same)]
                if lacking and (not entry.key or "debian-archive" in entry.key):
                    stanzas[url, suite] = _stanza(url, suite, " ".join(lacking), entry.key)
        if stanzas:
            self._write(own, "\n".join(stanzas.values()).encode())

    def add_vendor_repository(self, vendor: VendorRepository) -> None:
        """As the one entry for that repository. An older one, with another key, would break apt."""
        name, url = vendor.name, vendor.url
        own = self._directory / f"sources.list.d/tfrig-{name}.sources"
        place = "/".join(url.rstrip("/").split("/")[-3:])
        for entry in list(self.entries()):
            if entry.path != own and any(each.rstrip("/").endswith(place) for each in entry.urls):
                disabled = NOTE.format(name=name) + "\n" + re.sub(r"(?m)^(?=.)", "# ", entry.text)
                text = entry.path.read_text(errors="surrogateescape")
                text = re.sub(f"(?m)^{re.escape(entry.text)}", disabled.replace("\\", r"\\"), text, count=1)
                self._write(entry.path, text.encode(errors="surrogateescape"))
        keyring = self._directory / f"keyrings/tfrig-{name}.gpg"
        self._write(keyring, base64.b64decode(vendor.key))
        self._write(
            own, _stanza(url, vendor.suite, vendor.area, " ".join([str(keyring), *vendor.fingerprints])).encode()
        )

    def undo(self) -> None:
        for path, content in self._before.items():
            if content is None:
                remove(path)
            else:
                write_atomically(path, content)

    def _write(self, path: Path, content: bytes) -> None:
        self._before.setdefault(path, path.read_bytes() if path.exists() else None)
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, content)


def debian_mirror(directory: Path = Path("/etc/apt")) -> str | None:
    """The mirror that this host's apt uses. Cloud images name a file that lists mirrors."""
    for entry in AptSources(directory).entries():
        is_debians = "main" in entry.areas and (not entry.key or "debian-archive" in entry.key)
        for url in entry.urls if is_debians and set(entry.suites) & set(DEBIAN_SUITES) else ():
            listing = Path(url.partition("mirror+file:")[2])
            if found := re.search(r"^https?://\S+", listing.read_text() if listing.is_file() else url, re.MULTILINE):
                return found[0].rstrip("/")
    return None


def _stanza(url: str, suite: str, areas: str, key: str) -> str:
    fields = {"Types": "deb", "URIs": url, "Suites": suite, "Components": areas, "Signed-By": key}
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
