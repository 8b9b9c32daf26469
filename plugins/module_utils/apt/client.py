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
from ..common.text import Setting, text
from . import dpkg

LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock")
#: The kernel's `struct flock`: a lock's type, whence, start and length, and its holder's pid.
FLOCK = struct.Struct("hhqqi4x")
CONTENDED = re.compile(r"Could not get lock|Unable to (lock|acquire)")
SYSTEM_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
USUAL_OPTIONS = (
    "--quiet",
    "--yes",
    "--no-install-recommends",
    "-oAPT::Get::AutomaticRemove=false",
    "-oAPT::Get::Purge=false",
    "-oDpkg::Options::=--force-confold",
)


class Offer(NamedTuple):
    """One version of a package in one of apt's sources."""

    name: str
    version: str
    url: str


def lock_holder(locks: tuple[str, ...] = LOCKS) -> str | None:
    """Return a phrase that names a process which has one of apt's locks, or None if all are free."""
    for path in filter(os.path.exists, locks):
        with open(path, "rb") as stream:
            answer = fcntl.fcntl(stream, fcntl.F_GETLK, FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
        kind, *__, pid = FLOCK.unpack(answer)
        if kind != fcntl.F_UNLCK:
            name = read_text(Path(f"/proc/{pid}/comm")) or "unknown"
            return f"process {pid} ({name}) holds {path}"
    return None


class Apt(Data):
    """Runs apt's programs with the site's proxy and certificates, once no other process is using apt."""

    #: How long to wait for another user of apt, in seconds.
    timeout: float
    proxy: str | None = field(default=None, repr=False)
    #: The certificates of the site's own authorities, as PEM.
    certificates: str | None = field(default=None, repr=False)
    locks: tuple[str, ...] = LOCKS
    options: tuple[str, ...] = ()
    #: Open files that apt-get keeps open too, for as long as it runs.
    inherited: tuple[int, ...] = ()

    @property
    def ca_bundle(self) -> str | None:
        """The site's certificates and the system's together, since apt reads only one file."""
        return self.certificates and f"{self.certificates}\n{read_text(SYSTEM_CERTIFICATES)}\n"

    @contextlib.contextmanager
    def with_certificates(self) -> Iterator[Apt]:
        """Yield an apt that trusts the site's certificates too."""
        with tempfile.NamedTemporaryFile(suffix=".pem") as bundle:
            os.fchmod(bundle.fileno(), 0o644)  # apt downloads as another user.
            Path(bundle.name).write_text(self.ca_bundle or "")
            if self.ca_bundle:
                yield replace(self, options=("-o", f"Acquire::https::CaInfo={bundle.name}"))
            else:
                yield self

    def wait(self) -> None:
        """Wait until no process has one of apt's locks. Refuse after `timeout` seconds."""
        deadline = time.monotonic() + self.timeout
        while holder := lock_holder(self.locks):
            if time.monotonic() > deadline:
                message = f"apt is still in use after {self.timeout:.0f} s: {holder}."
                fix = text("Let it finish and run again, or raise ", Setting("apt_timeout"), ".")
                raise TfrigError("apt-locked", message, fix)
            time.sleep(1)

    def damage(self) -> str:
        """Return what dpkg or apt says of unfinished installs and unmet dependencies, or an empty string."""
        self.wait()
        unfinished = commands.output("dpkg", "--audit")
        status, unmet = self.get("check")
        return last_lines(unfinished or unmet, 3) if unfinished or status else ""

    def update(self) -> list[str]:
        """Update apt's lists, and return its first errors and warnings.

        They stop nothing: one broken repository fails the update, and the driver's may be whole.
        """
        if damage := self.damage():  # Installing on top of someone's unfinished work would make its faults ours.
            fix = "Run: sudo dpkg --configure -a && sudo apt-get --fix-broken install"
            raise TfrigError("dpkg-broken", f"The package system needs repair first: {damage}", fix)
        return re.findall(r"^[EW]: .*", self.get("update").output, re.MULTILINE)[:2]

    def get(self, *arguments: str, directory: Path | None = None) -> commands.Result:
        """Run apt-get, in `directory` if one is given. Its output comes back without secrets."""
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), self.proxy) if self.proxy else {}
        command = ("apt-get", *self.options, *USUAL_OPTIONS, *arguments)
        for __ in range(5):  # Another can take the lock between our look and apt's.
            self.wait()
            status, output = commands.run(*command, variables=proxies, cwd=directory, pass_fds=self.inherited)
            if not (status and CONTENDED.search(output)):
                break
        return commands.Result(status, redact(output))

    def download(self, name: str, version: str, target: Path) -> bool:
        """Fetch one version of a package as the file `target`. Return False if no source has it."""
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            if self.get("download", f"{name}={version}", directory=Path(scratch)).status:
                return False
            package = next(Path(scratch).glob("*.deb"), None)
            if package:
                package.rename(target)
            return package is not None

    def mark(self, verb: str, names: list[str]) -> None:
        """Run apt-mark with a verb such as `hold` on these packages."""
        if names:
            self.wait()
            status, output = commands.run("apt-mark", verb, *names)
            if status:
                raise TfrigError("apt-failed", f"apt-mark {verb} failed: {last_lines(output, 2)}", "Run again.")

    def hold_only(self, names: list[str]) -> None:
        """Put these packages on hold, and release all others."""
        held = dpkg.held()
        self.mark("hold", sorted(set(names) - set(held)))
        self.mark("unhold", sorted(set(held) - set(names)))

    def offers(self, pattern: re.Pattern[str]) -> list[Offer]:
        """Return each version that the sources have of the packages whose names match."""
        names = list(filter(pattern.match, self._cache("pkgnames").split()))
        rows = re.findall(r"^ *(\S+) \| +(\S+) \| (\S+) .*Packages$", self._cache("madison", *names), re.MULTILINE)
        return [Offer(*row) for row in rows]

    def has(self, name: str) -> bool:
        """Return whether apt has a version of this package that it could install."""
        return bool(re.search(rf"^{re.escape(name)}:\n.*\n  Candidate: \d", self._cache("policy", name), re.MULTILINE))

    def _cache(self, *arguments: str) -> str:
        return commands.run("apt-cache", *self.options, *arguments).output
