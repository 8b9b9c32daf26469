"""Adds what the driver needs to apt's sources, through a backup that can undo it."""

from __future__ import annotations

import base64
import itertools
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator
from urllib.parse import urlsplit

from ..common.driver import VendorRepository
from ..common.errors import TfrigError
from ..common.fs import read_text
from ..common.text import Setting, text
from .backup import Backup

#: Where Debian keeps the driver, the tools that build it, and its firmware.
DEBIAN_AREAS = ("contrib", "non-free", "non-free-firmware")
DEBIAN_SUITES = ("bookworm", "trixie", "stable")
ONE_LINE = re.compile(r"^[ \t]*deb[ \t]+(?:\[([^\]]*)\][ \t]*)?(\S+)[ \t]+(\S+)([^#\n]*).*", re.MULTILINE)
STANZA = re.compile(r"(?:^.*\S.*(?:\n|$))+", re.MULTILINE)
DISABLED_NOTE = "# Disabled by tfrig, which has this repository in tfrig-{name}.sources:"


@dataclass(frozen=True)
class SourceEntry:
    """One line of a `.list` file, or one stanza of a `.sources` file."""

    path: Path
    #: The line or stanza as the file has it.
    raw: str
    urls: tuple[str, ...]
    suites: tuple[str, ...]
    areas: tuple[str, ...]
    key: str

    @property
    def is_debian_main(self) -> bool:
        """Whether it has the area `main`, and names no key but Debian's."""
        return "main" in self.areas and (not self.key or "debian-archive" in self.key)


def entries(directory: Path) -> Iterator[SourceEntry]:
    """Yield the enabled entries for binary packages in apt's directory, from the files that this user may read."""
    for path in [directory / "sources.list", *sorted(directory.glob("sources.list.d/*"))]:
        if not (path.is_file() and os.access(path, os.R_OK)):
            continue
        content = path.read_text(errors="surrogateescape")
        if path.suffix == ".list":
            yield from _one_line_entries(path, content)
        elif path.suffix == ".sources":
            yield from _stanza_entries(path, content)


def _one_line_entries(path: Path, content: str) -> Iterator[SourceEntry]:
    for line in ONE_LINE.finditer(content):
        options, url, suite, areas = line.groups()
        key = re.search(r"signed-by=(\S+)", options or "")
        yield SourceEntry(
            path=path, raw=line[0], urls=(url,), suites=(suite,), areas=tuple(areas.split()), key=key[1] if key else ""
        )


def _stanza_entries(path: Path, content: str) -> Iterator[SourceEntry]:
    """Parse deb822 by hand, since a host need not have python-debian."""
    for stanza in STANZA.findall(content):
        pairs = re.findall(r"^([\w-]+):[ \t]*(.*(?:\n[ \t].*)*)", stanza, re.MULTILINE)
        fields = {name.lower(): value for name, value in pairs}
        if "deb" in fields.get("types", "").split() and fields.get("enabled", "yes").strip() != "no":
            yield SourceEntry(
                path=path,
                raw=stanza,
                urls=tuple(fields.get("uris", "").split()),
                suites=tuple(fields.get("suites", "").split()),
                areas=tuple(fields.get("components", "").split()),
                key=fields.get("signed-by", ""),
            )


class AptSources:
    """Writes tfrig's files in apt's directory: sources, keys, logins and pins."""

    def __init__(self, backup: Backup, directory: Path = Path("/etc/apt")) -> None:
        self._backup = backup
        self._directory = directory

    def add(self, vendor: VendorRepository | None, non_free: bool, ca_bundle: str | None) -> None:
        """Add a vendor's repository, Debian's non-free areas, or both."""
        if vendor:
            self.add_vendor_repository(vendor)
            # These two also serve every later run of apt, which would otherwise fail on this repository.
            self._write_login(vendor)
            self._write_certificates(vendor, ca_bundle)
        codename = re.search(r"^VERSION_CODENAME=(\w+)", read_text(Path("/etc/os-release")), re.MULTILINE)
        if non_free and codename:
            self.add_non_free(codename[1])

    def pin(self, versions: dict[str, str]) -> None:
        """Make apt take these versions and no others, even if that is a downgrade. With none, remove the pins."""
        stanzas = [
            f"Package: {name}\nPin: version {version}\nPin-Priority: 1001\n"
            for name, version in sorted(versions.items())
        ]
        # Of two pins for a package the first counts, hence the file's name.
        self._backup.write(self._directory / "preferences.d/00-tfrig-driver", "\n".join(stanzas).encode() or None)

    def add_non_free(self, codename: str) -> None:
        """Add the missing areas beside each entry for Debian's `main`, with its key: apt refuses a second key."""
        own = self._directory / "sources.list.d/tfrig-non-free.sources"
        others = [entry for entry in entries(self._directory) if entry.path != own]
        suites = [release + ending for release in (codename, "stable") for ending in ("", "-updates", "-security")]
        stanzas = {}
        mode = 0o644
        for entry in others:
            if not entry.is_debian_main:
                continue
            for url, suite in itertools.product(entry.urls, entry.suites):
                missing = _missing_areas(others, url, suite)
                if missing and suite in suites:
                    stanzas[url, suite] = _stanza(url, suite, " ".join(missing), entry.key)
                    mode &= entry.path.stat().st_mode  # Its URL may hold a password.
        if stanzas:
            self._backup.write(own, "\n".join(stanzas.values()).encode(), mode)

    def add_vendor_repository(self, vendor: VendorRepository) -> None:
        """Add a repository and disable any other entry for it. An older entry, with another key, would break apt."""
        own = self._directory / f"sources.list.d/tfrig-{vendor.name}.sources"
        url_ending = "/".join(vendor.url.rstrip("/").split("/")[-3:])
        for entry in list(entries(self._directory)):
            if entry.path != own and any(url.rstrip("/").endswith(url_ending) for url in entry.urls):
                self._disable(entry, DISABLED_NOTE.format(name=vendor.name))
        keyring = self._directory / f"keyrings/tfrig-{vendor.name}.gpg"
        self._backup.write(keyring, base64.b64decode(vendor.key))
        signed_by = " ".join([str(keyring), *vendor.fingerprints])
        self._backup.write(own, _stanza(vendor.url, vendor.suite, vendor.area, signed_by).encode())

    def _disable(self, entry: SourceEntry, note: str) -> None:
        """Turn an entry into comments, below the note."""
        disabled = note + "\n" + re.sub(r"(?m)^(?=.)", "# ", entry.raw)
        content = entry.path.read_text(errors="surrogateescape")
        content = re.sub(f"(?m)^{re.escape(entry.raw)}", lambda _match: disabled, content, count=1)
        self._backup.write(entry.path, content.encode(errors="surrogateescape"))

    def _write_login(self, vendor: VendorRepository) -> None:
        path = self._directory / f"auth.conf.d/tfrig-{vendor.name}.conf"
        if not vendor.login:
            self._backup.write(path, None)
            return
        if re.search(r"\s", vendor.login):
            setting = Setting(f"mirrors.{vendor.name}")
            message = text("The login in ", setting, " has white space, which apt cannot store.")
            raise TfrigError("bad-value", message, "Give the mirror a password or token with none.")
        user, __, password = vendor.login.partition(":")
        fields = {"machine": vendor.url, "login": user, "password": password}
        content = "".join(f"{key} {value}\n" for key, value in fields.items() if value)
        self._backup.write(path, content.encode(), 0o600)

    def _write_certificates(self, vendor: VendorRepository, ca_bundle: str | None) -> None:
        url = urlsplit(vendor.url)
        bundle = self._directory / f"keyrings/tfrig-{vendor.name}.pem"
        configuration = self._directory / f"apt.conf.d/90tfrig-{vendor.name}"
        if ca_bundle and url.scheme == "https":
            self._backup.write(bundle, ca_bundle.encode())
            self._backup.write(configuration, f'Acquire::https::{url.hostname}::CaInfo "{bundle}";\n'.encode())
        else:
            self._backup.write(bundle, None)
            self._backup.write(configuration, None)


def debian_mirror(directory: Path = Path("/etc/apt")) -> str | None:
    """Return the URL of the mirror of Debian that this host's apt uses, if it uses one."""
    for entry in entries(directory):
        if not entry.is_debian_main or set(entry.suites).isdisjoint(DEBIAN_SUITES):
            continue
        for url in entry.urls:
            listing = Path(url.partition("mirror+file:")[2])  # Cloud images name a file that lists mirrors.
            candidates = listing.read_text() if listing.is_file() else url
            if found := re.search(r"^https?://\S+", candidates, re.MULTILINE):
                return found[0].rstrip("/")
    return None


def _missing_areas(sources: list[SourceEntry], url: str, suite: str) -> list[str]:
    present = {area for entry in sources if url in entry.urls and suite in entry.suites for area in entry.areas}
    return [area for area in DEBIAN_AREAS if area not in present]


def _stanza(url: str, suite: str, areas: str, key: str) -> str:
    fields = {"Types": "deb", "URIs": url, "Suites": suite, "Components": areas, "Signed-By": key}
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
