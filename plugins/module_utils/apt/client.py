"""The host's apt. Only the driver is installed through it."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import struct
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Iterator, NamedTuple

from ..common import commands
from ..common.data import Data, field
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import read_text
from ..common.redaction import redact
from . import dpkg

LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock")
FLOCK = struct.Struct("hhqqi4x")
CONTENDED = re.compile(r"Could not get lock|Unable to (lock|acquire)")
SYSTEM_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
USUAL = (
    "--quiet",
    "--yes",
    "--no-install-recommends",
    "-oAPT::Get::AutomaticRemove=false",
    "-oAPT::Get::Purge=false",
    "-oDpkg::Options::=--force-confold",
)


class Offer(NamedTuple):
    name: str
    version: str
    url: str


def lock_holder(locks: tuple[str, ...] = LOCKS) -> str | None:
    for path in filter(os.path.exists, locks):
        with open(path, "rb") as stream:
            answer = FLOCK.unpack(fcntl.fcntl(stream, fcntl.F_GETLK, FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0)))
        if answer[0] != fcntl.F_UNLCK:
            name = Path(f"/proc/{answer[4]}/comm")
            return f"process {answer[4]} ({name.read_text().strip() if name.exists() else 'unknown'}) holds {path}"
    return None


class Apt(Data):
    #: How long to wait for another user of apt, in seconds.
    timeout: float
    proxy: str | None = field(default=None, repr=False)
    #: Of the site's certificate authorities.
    certificates: str | None = field(default=None, repr=False)
    locks: tuple[str, ...] = LOCKS
    options: tuple[str, ...] = ()
    #: Open files that apt-get keeps open too, for as long as it runs.
    inherited: tuple[int, ...] = ()

    @property
    def ca_bundle(self) -> str | None:
        """apt reads one file, in place of the system's."""
        return self.certificates and f"{self.certificates}\n{read_text(SYSTEM_CERTIFICATES)}\n"

    @contextlib.contextmanager
    def trusting(self) -> Iterator[Apt]:
        with tempfile.NamedTemporaryFile(suffix=".pem") as bundle:
            os.fchmod(bundle.fileno(), 0o644)  # apt downloads as another user.
            Path(bundle.name).write_text(self.ca_bundle or "")
            yield replace(self, options=("-o", f"Acquire::https::CaInfo={bundle.name}")) if self.ca_bundle else self

    def wait(self) -> None:
        deadline = time.monotonic() + self.timeout
        while holder := lock_holder(self.locks):
            if time.monotonic() > deadline:
                message = f"apt is still in use after {self.timeout:.0f} s: {holder}."
                raise TfrigError("apt-locked", message, "Let it finish and run again, or raise tfrig_apt_timeout.")
            time.sleep(1)

    def damage(self) -> str:
        self.wait()
        unfinished = commands.output("dpkg", "--audit")
        status, unmet = self.get("check")
        return last_lines(unfinished or unmet, 3) if unfinished or status else ""

    def update(self) -> list[str]:
        """Gives its troubles. One broken repository fails it, and ours may be whole."""
        if damage := self.damage():  # Installing on top of someone's unfinished work would make its faults ours.
            fix = "Run: sudo dpkg --configure -a && sudo apt-get --fix-broken install"
            raise TfrigError("dpkg-broken", f"The package system needs repair first: {damage}", fix)
        return re.findall(r"^[EW]: .*", self.get("update")[1], re.MULTILINE)[:2]

    def get(self, *arguments: str, directory: Path | None = None) -> tuple[int, str]:
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), self.proxy) if self.proxy else {}
        command = ("apt-get", *self.options, *USUAL, *arguments)
        for __ in range(5):  # Another can take the lock between our look and apt's.
            self.wait()
            status, text = commands.run(*command, variables=proxies, cwd=directory, pass_fds=self.inherited)
            if not (status and CONTENDED.search(text)):
                break
        return status, redact(text)

    def download(self, name: str, version: str, target: Path) -> bool:
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            if self.get("download", f"{name}={version}", directory=Path(scratch))[0]:
                return False
            return any(path.rename(target) for path in Path(scratch).glob("*.deb"))

    def mark(self, verb: str, names: list[str]) -> None:
        if names:
            self.wait()
            status, text = commands.run("apt-mark", verb, *names)
            if status:
                raise TfrigError("apt-failed", f"apt-mark {verb} failed: {last_lines(text, 2)}", "Run again.")

    def hold_only(self, names: list[str]) -> None:
        now = dpkg.held()
        self.mark("hold", sorted(set(names) - set(now)))
        self.mark("unhold", sorted(set(now) - set(names)))

    def offers(self, pattern: re.Pattern[str]) -> list[Offer]:
        """Each version that the sources have of the packages whose names match."""
        names = list(filter(pattern.match, self._cache("pkgnames").split()))
        rows = re.findall(r"^ *(\S+) \| +(\S+) \| (\S+) .*Packages$", self._cache("madison", *names), re.MULTILINE)
        return [Offer(*row) for row in rows]

    def has(self, name: str) -> bool:
        return bool(re.search(rf"^{re.escape(name)}:\n.*\n  Candidate: \d", self._cache("policy", name), re.MULTILINE))

    def _cache(self, *arguments: str) -> str:
        return commands.run("apt-cache", *self.options, *arguments)[1]
