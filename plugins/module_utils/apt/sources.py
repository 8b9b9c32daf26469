"""Adds what the driver needs to apt's sources, through a backup that can undo it."""

from __future__ import annotations

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator
from urllib.parse import urlsplit

from ..common.driver import VendorRepository
from ..common.errors import TfrigError
from ..common.fs import read_text
from .backup import Backup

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


def entries(directory: Path) -> Iterator[Entry]:
    for path in filter(Path.is_file, [directory / "sources.list", *sorted(directory.glob("sources.list.d/*"))]):
        text = path.read_text(errors="surrogateescape") if os.access(path, os.R_OK) else ""
        for line in ONE_LINE.finditer(text) if path.suffix == ".list" else ():
            key = re.search(r"signed-by=(\S+)", line[1] or "")
            yield Entry(path, line[0], (line[2],), (line[3],), tuple(line[4].split()), key[1] if key else "")
        for stanza in STANZA.findall(text) if path.suffix == ".sources" else ():
            pairs = re.findall(r"^([\w-]+):[ \t]*(.*(?:\n[ \t].*)*)", stanza, re.MULTILINE)
            fields = {name.lower(): value for name, value in pairs}
            if "deb" in fields.get("types", "").split() and fields.get("enabled", "yes").strip() != "no":
                urls, suites, areas = (tuple(fields.get(x, "").split()) for x in ("uris", "suites", "components"))
                yield Entry(path, stanza, urls, suites, areas, fields.get("signed-by", ""))


class AptSources:
    def __init__(self, backup: Backup, directory: Path = Path("/etc/apt")) -> None:
        self._write, self._directory = backup.write, directory

    def add(self, vendor: VendorRepository | None, non_free: bool, ca_bundle: str | None) -> None:
        if vendor:
            self.add_vendor_repository(vendor)
            self._give_access(vendor, ca_bundle)
        codename = re.search(r"^VERSION_CODENAME=(\w+)", read_text(Path("/etc/os-release")), re.MULTILINE)
        if non_free and codename:
            self.add_non_free(codename[1])

    def pin(self, versions: dict[str, str]) -> None:
        """apt then takes these and no others, downwards too. Of two pins the first counts, hence the file's name."""
        stanzas = [
            f"Package: {name}\nPin: version {each}\nPin-Priority: 1001\n" for name, each in sorted(versions.items())
        ]
        self._write(self._directory / "preferences.d/00-tfrig-driver", "\n".join(stanzas).encode() or None)

    def add_non_free(self, codename: str) -> None:
        """Beside each entry for Debian's `main`, with its key: apt refuses two keys for one repository."""
        own = self._directory / "sources.list.d/tfrig-non-free.sources"
        others = [entry for entry in entries(self._directory) if entry.path != own]
        suites = (
            codename,
            f"{codename}-updates",
            f"{codename}-security",
            "stable",
            "stable-updates",
            "stable-security",
        )
        stanzas, mode = {}, 0o644
        for entry in (entry for entry in others if "main" in entry.areas):
            for url, suite in ((a, s) for a in entry.urls for s in entry.suites if s in suites):
                same = [each for each in others if url in each.urls and suite in each.suites]
                lacking = [area for area in DEBIAN_AREAS if not any(area in each.areas for each in same)]
                if lacking and (not entry.key or "debian-archive" in entry.key):
                    stanzas[url, suite] = _stanza(url, suite, " ".join(lacking), entry.key)
                    mode &= entry.path.stat().st_mode  # Its URL may hold a password.
        if stanzas:
            self._write(own, "\n".join(stanzas.values()).encode(), mode)

    def add_vendor_repository(self, vendor: VendorRepository) -> None:
        """As the one entry for that repository. An older one, with another key, would break apt."""
        name, url = vendor.name, vendor.url
        own = self._directory / f"sources.list.d/tfrig-{name}.sources"
        place = "/".join(url.rstrip("/").split("/")[-3:])
        for entry in list(entries(self._directory)):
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

    def _give_access(self, vendor: VendorRepository, ca_bundle: str | None) -> None:
        """For every later run of apt too, which would otherwise fail on this repository."""
        name, url = f"tfrig-{vendor.name}", urlsplit(vendor.url)
        words = dict(zip(("login", "password"), (vendor.login or "").split(":", 1)))
        if any(re.search(r"\s", word) for word in words.values()):
            message = f"The login in tfrig_mirrors.{vendor.name} has white space, which apt cannot store."
            raise TfrigError("bad-value", message, "Give the mirror a password or token with none.")
        login = f"machine {vendor.url}\n" + "".join(f"{key} {word}\n" for key, word in words.items() if word)
        self._write(self._directory / f"auth.conf.d/{name}.conf", login.encode() if vendor.login else None, 0o600)
        bundle = self._directory / f"keyrings/{name}.pem"
        setting = f'Acquire::https::{url.hostname}::CaInfo "{bundle}";\n'
        for path, text in {bundle: ca_bundle or "", self._directory / f"apt.conf.d/90{name}": setting}.items():
            self._write(path, text.encode() if ca_bundle and url.scheme == "https" else None)


def debian_mirror(directory: Path = Path("/etc/apt")) -> str | None:
    """The mirror that this host's apt uses. Cloud images name a file that lists mirrors."""
    for entry in entries(directory):
        is_debians = "main" in entry.areas and (not entry.key or "debian-archive" in entry.key)
        for url in entry.urls if is_debians and set(entry.suites) & set(DEBIAN_SUITES) else ():
            listing = Path(url.partition("mirror+file:")[2])
            if found := re.search(r"^https?://\S+", listing.read_text() if listing.is_file() else url, re.MULTILINE):
                return found[0].rstrip("/")
    return None


def _stanza(url: str, suite: str, areas: str, key: str) -> str:
    fields = {"Types": "deb", "URIs": url, "Suites": suite, "Components": areas, "Signed-By": key}
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
