"""Asks apt what an install would do, and objects unless it removes nothing but the driver."""

from __future__ import annotations

import re
from typing import Callable

from ..common.driver import Simulation
from ..common.errors import TfrigError
from ..common.formatting import first_few, last_lines
from . import dpkg
from .client import Apt

#: The holds that count are checked here, on the simulation.
INSTALL = ("install", "--ignore-hold", "--allow-change-held-packages", "--allow-downgrades")
KERNEL_IMAGE = re.compile(r"linux-image-(?:unsigned-)?(\d.*?)(?:-unsigned)?")


class ObjectionError(Exception):
    def __init__(self, reason: str, removed: list[str] | None = None) -> None:
        super().__init__(reason)
        #: What is no part of the driver, and would go.
        self.removed = removed or []


class Solver:
    """`is_driver` takes a package's name and version. Holds on those, and on `released`, stand in nobody's way."""

    def __init__(self, apt: Apt, is_driver: Callable[[str, str], bool], released: list[str]) -> None:
        self.apt, self.installed = apt, dpkg.installed()
        self._driver = {name for name, version in self.installed.items() if is_driver(name, version)}
        self.users_holds = [name for name in dpkg.held() if name not in self._driver and name not in released]

    def solve(self, arguments: list[str]) -> Simulation:
        simulation = self._simulate(arguments)
        if others := sorted(set(simulation.remove) - self._driver):
            objection = ObjectionError(f"it would remove {first_few(others, 8)}", others)
            try:  # apt may remove a package that it could upgrade, unless that is named.
                simulation = self._simulate([*arguments, *others])
            except ObjectionError:
                raise objection from None
            if set(simulation.remove) - self._driver:
                raise objection
        if held := [name for name in self.users_holds if name in (*simulation.install, *simulation.remove)]:
            raise ObjectionError(f"it would change {first_few(held, 8)}, which is on hold")
        return simulation

    def after(self, simulation: Simulation) -> dict[str, str]:
        return {
            name: x for name, x in {**self.installed, **simulation.install}.items() if name not in simulation.remove
        }

    def _simulate(self, arguments: list[str]) -> Simulation:
        kept = {name: f"{name}={self.installed[name]}" for name in self.users_holds if name in self.installed}
        arguments = [kept.get(name, name) for name in arguments]
        status, said = self.apt.get(*INSTALL, "--simulate", *arguments)
        if status:
            causes = re.findall(r"^ (\S+ : .*)|^E: ((?:Unable to locate|Package|Version).*)", said, re.MULTILINE)
            raise ObjectionError(" | ".join(map("".join, causes[:2])) or last_lines(said, 2))
        install = dict(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", said, re.MULTILINE))
        remove = [name for name in re.findall(r"^(?:Remv|Purg) (\S+)", said, re.MULTILINE) if name not in install]
        return Simulation(arguments, install, remove, {x: self.installed.get(x) for x in (*install, *remove)})


def next_kernel(simulation: Simulation, boot_kernel: str) -> str:
    return dpkg.newest([boot_kernel, *(x[1] for x in map(KERNEL_IMAGE.fullmatch, simulation.install) if x)])


def refusal(objections: list[ObjectionError], troubles: list[str], driver: str, fix: str) -> TfrigError:
    if removed := next((each.removed for each in objections if each.removed), None):
        message = f"Installing {driver} would remove {first_few(removed, 20)}, which is no part of the driver."
        return TfrigError("driver-would-remove", message, "Remove or upgrade that yourself, and run again.")
    reasons = list(dict.fromkeys(map(str, objections)))[:4] + troubles
    return TfrigError("driver-unavailable", f"apt cannot install {driver}: {'; '.join(reasons)}.", fix)
