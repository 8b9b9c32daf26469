"""One change to a host's packages, which is undone whole if any of it fails."""

from __future__ import annotations

import re
from pathlib import Path

from ..common import commands
from ..common.driver import VendorRepository
from ..common.errors import TfrigError, last_lines
from ..common.fs import read_text
from . import client as apt
from .sources import AptSources

HELD_TOO = "--allow-change-held-packages"


class AptChange:
    """`ours` matches the packages that are put back if the change has removed or replaced them."""

    def __init__(self, packages: apt.Apt, ours: re.Pattern[str]) -> None:
        self._apt, self._ours, self._sources = packages, ours, AptSources()
        self._update_said = ""

    def __enter__(self) -> AptChange:
        self._apt.check_state()
        self._before, self._was_held = apt.installed(), commands.output("apt-mark", "showhold").split()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, TfrigError):
            self._undo()

    @property
    def changed(self) -> bool:
        return apt.installed() != self._before

    @property
    def troubles(self) -> list[str]:
        """Of the last update of apt's lists."""
        return re.findall(r"^[EW]: .*", self._update_said, re.MULTILINE)[:2]

    def add_sources(self, vendor: VendorRepository | None, non_free: bool) -> None:
        if vendor:
            self._sources.add_vendor_repository(vendor)
        codename = re.search(r"^VERSION_CODENAME=(\w+)", read_text(Path("/etc/os-release")), re.MULTILINE)
        if non_free and codename:
            self._sources.add_non_free(codename[1])
        # One broken repository fails it, and ours may be whole. If ours is not, nothing will resolve.
        self._update_said = self._apt.get("update")[1]

    def objection(self, names: list[str]) -> str | None:
        status, said = self._apt.get("install", "--simulate", HELD_TOO, *names)
        return last_lines(said, 2) if status else None

    def download(self, names: list[str]) -> None:
        must("fetch the", self._apt.get("install", "--download-only", HELD_TOO, *names))

    def install(self, names: list[str]) -> None:
        must("install the", self._apt.get("install", HELD_TOO, *names))

    def _undo(self) -> None:
        before = self._before
        if not apt.lock_holder() and (now := apt.installed()) != before:
            self._apt.get("purge", HELD_TOO, *(now.keys() - before.keys()))
            now = apt.installed()
            gone = [name for name in before if now.get(name) != before[name] and self._ours.match(name)]
            exact = [f"{name}={before[name]}" if before[name] in self._apt.versions(name) else name for name in gone]
            self._apt.get("install", "--allow-downgrades", HELD_TOO, *exact)
            self._apt.mark("hold", [name for name in self._was_held if name in apt.installed()])
        self._sources.undo()


def must(verb: str, result: tuple[int, str]) -> None:
    if result[0]:
        errors = re.findall(r"^(?:Error!|E:|dpkg: error) .*", result[1], re.MULTILINE)[:3]
        message = f"Could not {verb} driver: {' | '.join(errors) or last_lines(result[1], 4)}{build_errors()}"
        raise TfrigError("driver-failed", message, "What was installed has been removed. Repair that, and run again.")


def build_errors() -> str:
    logs = "".join(
        read_text(x) for name in ("nvidia*", "amdgpu") for x in Path("/var/lib/dkms").glob(f"{name}/*/build/make.log")
    )
    error = re.search(r"^.*\b(error:|Error \d).*", logs, re.MULTILINE)
    return f" (DKMS said: {error[0].strip()})" if error else ""


def needs_root(reason: str) -> TfrigError:
    message = f"Setting up the GPU driver takes root, and {reason}."
    return TfrigError("root-needed", message, "Run with -K as a user who may use sudo. Only this step uses it.")
