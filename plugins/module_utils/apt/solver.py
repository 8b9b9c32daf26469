"""Asks apt what an install would do, and objects unless it removes nothing but the driver."""

from __future__ import annotations

import re
from typing import Callable, Iterable

from ..common.driver import Simulation
from ..common.errors import TfrigError
from ..common.formatting import first_few, last_lines
from ..common.text import Text
from . import dpkg
from .client import Apt

#: apt is told to ignore holds. `Solver` checks those that count, on the simulation.
INSTALL = ("install", "--ignore-hold", "--allow-change-held-packages", "--allow-downgrades")
KERNEL_IMAGE = re.compile(r"linux-image-(?:unsigned-)?(\d.*?)(?:-unsigned)?")


class ObjectionError(Exception):
    """The reason why one way to install the driver will not do. Another may."""

    def __init__(self, reason: str, removed: list[str] | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        #: The packages that would be removed although they are no part of the driver.
        self.removed = removed or []


class Solver:
    """Simulates installs on this host.

    `is_driver` takes a package's name and version. A hold on such a package, or on one in `released`, is tfrig's own
    and is ignored.
    """

    def __init__(self, apt: Apt, is_driver: Callable[[str, str], bool], released: list[str]) -> None:
        self.apt = apt
        self.installed = dpkg.installed()
        self._driver = {name for name, version in self.installed.items() if is_driver(name, version)}
        self._users_holds = [name for name in dpkg.held() if name not in self._driver and name not in released]

    def solve(self, arguments: list[str]) -> Simulation:
        """Return what `apt-get install` would do. Object if it would remove other software or break a user's hold."""
        simulation = self._simulate(arguments)
        if others := sorted(set(simulation.remove) - self._driver):
            objection = ObjectionError(f"it would remove {first_few(others, 8)}", others)
            try:  # apt may remove a package that it could upgrade, unless that is named.
                simulation = self._simulate([*arguments, *others])
            except ObjectionError:
                raise objection from None
            if set(simulation.remove) - self._driver:
                raise objection
        touched = {*simulation.install, *simulation.remove}
        if held := [name for name in self._users_holds if name in touched]:
            raise ObjectionError(f"it would change {first_few(held, 8)}, which is on hold")
        return simulation

    def installed_after(self, simulation: Simulation) -> dict[str, str]:
        """Return by name the version of every package that the host would have after the simulated install."""
        versions = {**self.installed, **simulation.install}
        return {name: version for name, version in versions.items() if name not in simulation.remove}

    def _simulate(self, arguments: list[str]) -> Simulation:
        pinned = {name: f"{name}={self.installed[name]}" for name in self._users_holds if name in self.installed}
        arguments = [pinned.get(name, name) for name in arguments]
        status, output = self.apt.get(*INSTALL, "--simulate", *arguments)
        if status:
            causes = re.findall(r"^ (\S+ : .*)|^E: ((?:Unable to locate|Package|Version).*)", output, re.MULTILINE)
            raise ObjectionError(" | ".join(unmet or error for unmet, error in causes[:2]) or last_lines(output, 2))
        install = dict(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", output, re.MULTILINE))
        remove = [name for name in re.findall(r"^(?:Remv|Purg) (\S+)", output, re.MULTILINE) if name not in install]
        before = {name: self.installed.get(name) for name in (*install, *remove)}
        return Simulation(arguments=arguments, install=install, remove=remove, before=before)


def kernels_in(packages: Iterable[str]) -> list[str]:
    """Return the release of each kernel whose image is among the packages."""
    return [match[1] for match in map(KERNEL_IMAGE.fullmatch, packages) if match]


def next_kernel(simulation: Simulation, boot_kernel: str) -> str:
    """Return the kernel that would boot after the simulated install."""
    return dpkg.newest([boot_kernel, *kernels_in(simulation.install)])


def refusal(objections: list[ObjectionError], troubles: list[str], driver: str, fix: Text) -> TfrigError:
    """Return the error for a driver that apt can install in no way. `troubles` are those of `Apt.update`."""
    removed = next((objection.removed for objection in objections if objection.removed), None)
    if removed:
        message = f"Installing {driver} would remove {first_few(removed, 20)}, which is no part of the driver."
        return TfrigError("driver-would-remove", message, "Remove or upgrade that yourself, and run again.")
    distinct = list(dict.fromkeys(objection.reason for objection in objections))
    reasons = "; ".join(distinct[:4] + troubles)
    return TfrigError("driver-unavailable", f"apt cannot install {driver}: {reasons}.", fix)
