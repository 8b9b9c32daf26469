"""The host's apt and dpkg. Only the driver is installed through them."""

from __future__ import annotations

import fcntl
import os
import re
import struct
import time
from pathlib import Path
from typing import Iterable

from ..common import commands
from ..common.data import Data, field
from ..common.errors import TfrigError, last_lines, redact

LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock")
FLOCK = struct.Struct("hhqqi4x")
CONTENDED = re.compile(r"Could not get lock|Unable to (lock|acquire)")


def installed() -> dict[str, str]:
    """Name -> version, of packages in any state but removed."""
    listing = commands.output("dpkg-query", "--show", r"--showformat=${db:Status-Status} ${Package} ${Version}\n")
    rows = (line.split() for line in listing.splitlines())
    return {row[1]: row[2] for row in rows if len(row) == 3 and row[0] not in ("config-files", "not-installed")}


def unmet(needs: Iterable[str]) -> list[str]:
    """Of lines such as `a | b`, those that no installed package is or provides. Without dpkg, nothing can tell."""
    listing = commands.output("dpkg-query", "--show", r"--showformat=${db:Status-Status}, ${Package}, ${Provides}\n")
    rows = (line.split(",") for line in listing.splitlines() if line.startswith("installed,"))
    present = {name.split()[0] for row in rows for name in row[1:] if name.strip()}
    return [need for need in needs if present and present.isdisjoint(need.split(" | "))]


def upstream(version: str) -> str:
    """`535.261.03` of `1:535.261.03-0ubuntu1`."""
    return re.split(r"[^\d.]", version.rpartition(":")[2])[0]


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
    locks: tuple[str, ...] = LOCKS

    def wait(self) -> None:
        deadline = time.monotonic() + self.timeout
        while holder := lock_holder(self.locks):
            if time.monotonic() > deadline:
                message = f"apt is still in use after {self.timeout:.0f} s: {holder}."
                raise TfrigError("apt-locked", message, "Let it finish and run again, or raise tfrig_apt_timeout.")
            time.sleep(1)

    def check_state(self) -> None:
        """Installing on top of someone's unfinished work would make its faults ours."""
        self.wait()
        unfinished = commands.output("dpkg", "--audit")
        status, unmet = self.get("check")
        if unfinished or status:
            message = f"The package system needs repair first: {last_lines(unfinished or unmet, 3)}"
            raise TfrigError(
                "dpkg-broken", message, "Run: sudo dpkg --configure -a && sudo apt-get --fix-broken install"
            )

    def get(self, *arguments: str) -> tuple[int, str]:
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), self.proxy) if self.proxy else {}
        options = ("--quiet", "--yes", "--no-install-recommends", "-o", "Dpkg::Options::=--force-confold")
        for __ in range(5):  # Another can take the lock between our look and apt's.
            self.wait()
            status, text = commands.run("apt-get", *options, *arguments, seconds=None, **proxies)
            if not (status and CONTENDED.search(text)):
                break
        return status, redact(text)

    def mark(self, verb: str, names: list[str]) -> None:
        if names:
            self.wait()
            status, text = commands.run("apt-mark", verb, *names)
            if status:
                raise TfrigError("apt-failed", f"apt-mark {verb} failed: {last_lines(text, 2)}", "Run again.")

    @staticmethod
    def versions(name: str) -> list[str]:
        """All that the sources offer."""
        return re.findall(r"^\s*\S+ \| (\S+) \|", commands.output("apt-cache", "madison", name), re.MULTILINE)

    @staticmethod
    def candidate(name: str) -> str:
        found = re.search(r"Candidate: (\d\S*)", commands.output("apt-cache", "policy", name))
        return found[1] if found else ""
