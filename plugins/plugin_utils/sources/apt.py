"""Finds the files of a plan in signed apt repositories. A lock then holds their hashes, so hosts need no key."""

import base64
import binascii
import fnmatch
import gzip
import hashlib
import lzma
import posixpath
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from ...module_utils.apt import dpkg
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.client import Client, gone
from ..base.collection import COLLECTION, missing_package
from ..catalog.loader import Repository
from .clients import Sources

#: The forms of an index, smallest first.
INDEXES: dict[str, Callable[[bytes], bytes]] = {".xz": lzma.decompress, ".gz": gzip.decompress, "": bytes}
ARMOUR = re.compile(rb"-----BEGIN PGP PUBLIC KEY BLOCK-----\r?\n(?:[\w-]+:.*\n)*([\w+/=\s]+?)\n(?:=.{4}\s+)?-----END")
SAFE_PATH = re.compile(r"(\w[\w.+~-]*/)*\w[\w.+~-]*", re.ASCII)


class AptRepository:
    def __init__(self, repository: Repository, sources: Sources) -> None:
        self._repository, self._scratch = repository, sources.scratch
        self._client = Client(sources.network([repository.source]), repository.source)
        self.url = f"{self._client.base}/{repository.path}".rstrip("/")
        self._directory = f"{self.url}/dists/{repository.suite}" if repository.suite else self.url
        self.login = self._client.login

    def find(self, name: str, pattern: str, component: str) -> LockedFile:
        """The newest version of a package that matches `pattern`."""
        record = self._record(name, pattern)
        path = posixpath.normpath(posixpath.join(self._repository.path, record.get("Filename", "..")))
        if not (SAFE_PATH.fullmatch(path) and record.get("SHA256") and record.get("Size", "").isdigit()):
            raise self._distrusted("repository-damaged", f"gives {name} no sha256, or a path outside itself")
        version = record["Version"].rpartition(":")[2]
        return LockedFile(
            name, version, component, self._repository.source, path, int(record["Size"]), record["SHA256"]
        )

    def has(self, name: str) -> bool:
        return name in self._index

    def with_dependencies(
        self, names: Iterable[str], without: Collection[str], component: str
    ) -> tuple[list[LockedFile], list[list[str]]]:
        """Also gives what they need and this repository does not have, each as its alternatives."""
        found, outside, waiting = {}, [], list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found[name] = self.find(name, "*", component)
                for need in self._record(name, "*").get("Depends", "").split(","):
                    options = re.findall(r"(?:^|\|)\s*([a-z0-9][a-z0-9.+-]*)", need)
                    if options and set(options).isdisjoint(without):
                        inside = list(filter(self.has, options))
                        waiting += inside[:1]
                        outside += [] if inside else [options]
        return list(found.values()), outside

    def _record(self, name: str, pattern: str) -> dict[str, str]:
        records = [dict(re.findall(r"^(\w+): *(.*)", stanza, re.MULTILINE)) for stanza in self._index.get(name, [])]
        records = [record for record in records if fnmatch.fnmatchcase(record.get("Version", ""), pattern)]
        if not records:
            raise gone(self._repository.source, f"The repository at {self._directory} lacks {name} {pattern}.")
        newest = _newest([record["Version"] for record in records])
        return next(record for record in records if record["Version"] == newest)

    def trusted_key(self) -> bytes:
        """The repository's key, once its index has shown a signature with a pinned fingerprint."""
        self._release()
        return (self._scratch / "keyring.gpg").read_bytes()

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """Each package's stanzas."""
        index: dict[str, list[str]] = {}
        for stanza in self._index_text().split("\n\n"):
            if name := re.search(r"^Package: *(\S+)", stanza, re.MULTILINE):
                index.setdefault(name[1], []).append(stanza)
        return index

    def _index_text(self) -> str:
        section = re.search(r"^SHA256:\s*\n((?: .*\n?)*)", self._release(), re.MULTILINE)
        listed = re.findall(r"^ +(\w+) +\d+ +(?:\./)?(\S+)", section[1] if section else "", re.MULTILINE)
        hashes = {name: digest for digest, name in listed}
        name = f"{self._repository.area}/binary-amd64/Packages" if self._repository.area else "Packages"
        for suffix, decompress in INDEXES.items():
            if name + suffix in hashes and (content := self._get_if_there(name + suffix)) is not None:
                if hashlib.sha256(content).hexdigest() != hashes[name + suffix]:
                    raise self._distrusted("bad-signature", f"has a {name + suffix} that its signature does not cover")
                return decompress(content).decode(errors="replace")
        raise self._distrusted("repository-damaged", f"has no {name} with a signed sha256")

    def _release(self) -> str:
        """Only what the signature covers: a signed file can carry other text before and after."""
        signed, text = self._scratch / "signed", self._scratch / "Release"
        text.unlink(missing_ok=True)
        if (inline := self._get_if_there("InRelease")) is not None:
            signed.write_bytes(inline)
            self._check_signature([f"--output={text}", str(signed)])
        else:
            text.write_bytes(self._get("Release"))
            signed.write_bytes(self._get_if_there("Release.gpg") or b"")
            self._check_signature([str(signed), str(text)])
        return text.read_text(errors="replace")

    def _check_signature(self, arguments: list[str]) -> None:
        if not (gpgv := shutil.which("gpgv")):
            message = "The controller lacks gpgv, which checks the signatures of apt repositories."
            fix = "Install it: apt install gpgv, or on macOS brew install gnupg."
            raise TfrigError("controller-package-missing", message, fix)
        key, keyring = self._repository.key, self._scratch / "keyring.gpg"
        keyring.write_bytes(_dearmoured(self._key()))
        command = [gpgv, f"--homedir={self._scratch}", f"--keyring={keyring}", "--status-fd=1", *arguments]
        status = subprocess.run(command, capture_output=True, errors="replace", check=False).stdout
        signers = set(re.findall(r"^\[GNUPG:\] VALIDSIG .* (\w{40})$", status, re.MULTILINE))
        pinned = self._repository.fingerprints
        if not signers.isdisjoint(pinned) and not re.search(r"^\[GNUPG:\] (BADSIG|REVKEYSIG)", status, re.MULTILINE):
            return
        if others := (signers or set(re.findall(r"^\[GNUPG:\] NO_PUBKEY (\w+)", status, re.MULTILINE))) - set(pinned):
            raise TfrigError(
                "key-changed",
                f"The repository at {self._directory} is signed by the key {', '.join(sorted(others))}, "
                f"and tfrig trusts only {', '.join(pinned)}, from its {posixpath.basename(key)}.",
                "If the vendor has announced a new key, upgrade the tfrig.stack collection. If not, distrust this "
                f"source and set tfrig_mirrors.{self._repository.source} to another.",
            )
        raise self._distrusted("bad-signature", "has no valid signature")

    def _key(self) -> bytes:
        place, __, name = self._repository.key.rpartition(":")
        if place == "catalog":
            return (COLLECTION / "catalog" / name).read_bytes()
        return self._get(name, self._client.base if place == "source" else None)

    def _get(self, name: str, directory: str | None = None) -> bytes:
        def attempt() -> bytes:
            with self._client.open(f"{directory or self._directory}/{name}", {}) as response:
                return self._client.read(response)

        return self._client.retrying(attempt)

    def _get_if_there(self, name: str) -> bytes | None:
        try:
            return self._get(name)
        except TfrigError as error:
            if error.problem.code != "file-gone":
                raise
            return None

    def _distrusted(self, code: str, fault: str) -> TfrigError:
        fix = f"A mirror may be in the middle of an update: try again, or set tfrig_mirrors.{self._repository.source}."
        return TfrigError(code, f"The repository at {self._directory} {fault}.", fix)


def _newest(versions: list[str]) -> str:
    """A controller that was set up without python-debian goes on working where it has dpkg."""
    try:
        from debian.debian_support import Version  # noqa: PLC0415
    except ImportError:
        if len(versions) > 1 and not shutil.which("dpkg"):
            raise missing_package("python-debian") from None
        return dpkg.newest(versions)
    return max(versions, key=Version)


def _dearmoured(key: bytes) -> bytes:
    """gpgv reads only the binary form of a key."""
    try:
        return b"".join(map(base64.b64decode, ARMOUR.findall(key))) or key
    except binascii.Error:
        return b""
