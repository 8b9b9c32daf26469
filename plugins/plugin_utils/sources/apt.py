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

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import CONTROLLER, PerAdapter, text
from ...module_utils.net.client import Client, GoneError, mirror_setting
from ..base.collection import COLLECTION
from ..catalog.loader import Repository
from .apt_index import PackageIndex, dependencies_of, signed_hashes
from .clients import Sources

#: The endings that an index may have, smallest form first, and how each is read.
DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {".xz": lzma.decompress, ".gz": gzip.decompress, "": bytes}
ARMOUR = re.compile(rb"-----BEGIN PGP PUBLIC KEY BLOCK-----\r?\n(?:[\w-]+:.*\n)*([\w+/=\s]+?)\n(?:=.{4}\s+)?-----END")
SAFE_PATH = re.compile(r"(\w[\w.+~-]*/)*\w[\w.+~-]*", re.ASCII)
#: These match lines of gpgv's status.
VALID_SIGNATURE = re.compile(r"^\[GNUPG:\] VALIDSIG .* (\w{40})$", re.MULTILINE)
BAD_SIGNATURE = re.compile(r"^\[GNUPG:\] (BADSIG|REVKEYSIG)", re.MULTILINE)
UNKNOWN_KEY = re.compile(r"^\[GNUPG:\] NO_PUBKEY (\w+)", re.MULTILINE)


class AptRepository:
    """One repository. Nothing in it is believed unless a key with a pinned fingerprint has signed it."""

    def __init__(self, repository: Repository, sources: Sources) -> None:
        self._repository = repository
        self._scratch = sources.scratch
        self._client = Client(sources.network([repository.source]), repository.source)
        self.url = f"{self._client.base}/{repository.path}".rstrip("/")
        self._directory = f"{self.url}/dists/{repository.suite}" if repository.suite else self.url
        self.login = self._client.login

    def find(self, name: str, pattern: str, component: str) -> LockedFile:
        """Return the file of a package's newest version that matches `pattern`."""
        record = self._newest_record(name, pattern)
        path = posixpath.normpath(posixpath.join(self._repository.path, record.get("Filename", "..")))
        if not (SAFE_PATH.fullmatch(path) and record.get("SHA256") and record.get("Size", "").isdigit()):
            raise self._distrusted("repository-damaged", f"gives {name} no sha256, or a path outside itself")
        return LockedFile(
            name=name,
            version=record["Version"].rpartition(":")[2],
            component=component,
            source=self._repository.source,
            file=path,
            size=int(record["Size"]),
            sha256=record["SHA256"],
        )

    def has(self, name: str) -> bool:
        """Return whether the repository has any version of a package."""
        return name in self._index

    def with_dependencies(
        self, names: Iterable[str], without: Collection[str], component: str
    ) -> tuple[list[LockedFile], list[list[str]]]:
        """Return the files of these packages and of all that they need, and the needs that the repository lacks.

        Each need is a list of alternatives. One that has an alternative in `without` is passed over.
        """
        files: dict[str, LockedFile] = {}
        unmet = []
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name in files:
                continue
            files[name] = self.find(name, "*", component)
            for alternatives in dependencies_of(self._newest_record(name, "*")):
                if not set(alternatives).isdisjoint(without):
                    continue
                if available := next(filter(self.has, alternatives), None):
                    waiting.append(available)
                else:
                    unmet.append(alternatives)
        return list(files.values()), unmet

    def trusted_key(self) -> bytes:
        """Return the repository's key, once its index has shown a signature with a pinned fingerprint."""
        self._signed_release()
        return (self._scratch / "keyring.gpg").read_bytes()

    def _newest_record(self, name: str, pattern: str) -> dict[str, str]:
        for record in self._index.records(name):
            if fnmatch.fnmatchcase(record["Version"], pattern):
                return record
        raise GoneError(self._repository.source, f"The repository at {self._directory} lacks {name} {pattern}.")

    @cached_property
    def _index(self) -> PackageIndex:
        return PackageIndex(self._index_text())

    def _index_text(self) -> str:
        hashes = signed_hashes(self._signed_release())
        stem = f"{self._repository.area}/binary-amd64/Packages" if self._repository.area else "Packages"
        for suffix, decompress in DECOMPRESSORS.items():
            name = stem + suffix
            content = self._get_if_there(name) if name in hashes else None
            if content is None:
                continue
            if hashlib.sha256(content).hexdigest() != hashes[name]:
                raise self._distrusted("bad-signature", f"has a {name} that its signature does not cover")
            return decompress(content).decode(errors="replace")
        raise self._distrusted("repository-damaged", f"has no {stem} with a signed sha256")

    def _signed_release(self) -> str:
        """Return only what the signature covers of the Release file, which can carry other text before and after."""
        signature = self._scratch / "signed"
        release = self._scratch / "Release"
        release.unlink(missing_ok=True)
        inline = self._get_if_there("InRelease")
        if inline is not None:
            signature.write_bytes(inline)
            self._check_signature([f"--output={release}", str(signature)])
        else:
            release.write_bytes(self._get("Release"))
            signature.write_bytes(self._get_if_there("Release.gpg") or b"")
            self._check_signature([str(signature), str(release)])
        return release.read_text(errors="replace")

    def _check_signature(self, arguments: list[str]) -> None:
        gpgv = shutil.which("gpgv")
        if not gpgv:
            message = text("There is no gpgv on ", CONTROLLER, ". It checks the signatures of apt repositories.")
            fix = "Install it: apt install gpgv, or on macOS brew install gnupg."
            raise TfrigError("controller-package-missing", message, fix)
        keyring = self._scratch / "keyring.gpg"
        keyring.write_bytes(_dearmoured(self._key()))
        command = [gpgv, f"--homedir={self._scratch}", f"--keyring={keyring}", "--status-fd=1", *arguments]
        status = subprocess.run(command, capture_output=True, errors="replace", check=False).stdout
        signers = set(VALID_SIGNATURE.findall(status))
        pinned = set(self._repository.fingerprints)
        if signers & pinned and not BAD_SIGNATURE.search(status):
            return
        other_keys = (signers or set(UNKNOWN_KEY.findall(status))) - pinned
        if other_keys:
            raise self._key_changed(other_keys)
        raise self._distrusted("bad-signature", "has no valid signature")

    def _key(self) -> bytes:
        """Return the key from where the catalog says: among its own files, at the source's top, or beside the index."""
        place, __, name = self._repository.key.rpartition(":")
        if place == "catalog":
            return (COLLECTION / "catalog" / name).read_bytes()
        return self._get(name, self._client.base if place == "source" else None)

    def _get(self, name: str, directory: str | None = None) -> bytes:
        return self._client.get(f"{directory or self._directory}/{name}")

    def _get_if_there(self, name: str) -> bytes | None:
        try:
            return self._get(name)
        except GoneError:
            return None

    def _key_changed(self, other_keys: set[str]) -> TfrigError:
        repository = self._repository
        message = (
            f"The repository at {self._directory} is signed by the key {', '.join(sorted(other_keys))}, "
            f"and tfrig trusts only {', '.join(repository.fingerprints)}, "
            f"from its {posixpath.basename(repository.key)}."
        )
        fix = text(
            "If the vendor has announced a new key, upgrade ",
            PerAdapter("the tfrig.stack collection", "tfrig"),
            ". If not, distrust this source and give ",
            mirror_setting(repository.source),
            " another.",
        )
        return TfrigError("key-changed", message, fix)

    def _distrusted(self, code: str, fault: str) -> TfrigError:
        setting = mirror_setting(self._repository.source)
        fix = text("A mirror may be in the middle of an update: try again, or change ", setting, ".")
        return TfrigError(code, f"The repository at {self._directory} {fault}.", fix)


def _dearmoured(key: bytes) -> bytes:
    """Return a key in its binary form, which is the only one that gpgv reads."""
    try:
        return b"".join(map(base64.b64decode, ARMOUR.findall(key))) or key
    except binascii.Error:
        return b""
