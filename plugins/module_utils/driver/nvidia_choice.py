"""Takes the first of a plan's choices that gives a fitting driver, by what apt's simulation would install."""

from __future__ import annotations

import os
import re

from ..apt import dpkg
from ..apt.client import Apt, Offer
from ..apt.solver import KERNEL_IMAGE, ObjectionError, Solver, next_kernel, refusal
from ..apt.sources import AptSources
from ..common.driver import Choice, NvidiaPlan, Simulation, VendorRepository
from .nvidia_facts import DRIVER_NAME, KERNEL_LINE, boot_kernel, branch_of, has_held_modules

#: Debian's and Ubuntu's helpers, which have versions of their own and go with the driver.
HELPERS = re.compile(
    r"(nvidia-(kernel-common|support|installer-cleanup)|glx-alternative-nvidia)$|linux-signatures-nvidia-"
)
#: These work with any branch, or stay behind when it is replaced.
BRANCHLESS = re.compile(r"linux-|nvidia-(settings|modprobe|persistenced|xconfig)|libxnvctrl|.*firmware")
MODULE_PACKAGE = re.compile(r"linux-(modules|objects)-nvidia-|nvidia-.*(dkms|kernel-source)")
NVIDIAS_REPOSITORY = re.compile(r"/cuda/repos/|/var/(nvidia-driver-local|cuda)-repo")


def is_driver(name: str, version: str) -> bool:
    return bool(branch_of(name, version) or HELPERS.match(name))


class Chooser:
    def __init__(self, plan: NvidiaPlan, apt: Apt, sources: AptSources, vendor: VendorRepository | None) -> None:
        self._plan, self._apt, self._sources = plan, apt, sources
        lines = [x[1] for x in map(KERNEL_LINE.match, dpkg.installed()) if x]
        #: The kernel's metapackages that an earlier run has held.
        self.released = [f"linux-{kind}{x}" for x in lines for kind in ("", "image-", "headers-") if has_held_modules()]
        self._solver, self._offers = Solver(apt, is_driver, self.released), apt.offers(DRIVER_NAME)
        self._own = [
            offer
            for offer in self._offers
            if (offer.url.startswith(vendor.url) if vendor else not NVIDIAS_REPOSITORY.search(offer.url))
        ]
        self._needs_pin = bool(vendor) or self._own != self._offers

    def choose(self, troubles: list[str]) -> tuple[Choice, Simulation]:
        objections = []
        for choice in self._plan.choices:
            try:
                return choice, self._try(choice)
            except ObjectionError as objection:
                objections.append(objection)
        fix = "Upgrade the kernel and reboot, check apt's sources, or set tfrig_driver_source to another."
        raise refusal(objections, troubles, "a driver that fits", fix)

    def _try(self, choice: Choice) -> Simulation:
        if not choice.version:
            self._pin(choice)
        arguments = [*choice.packages, *self._displaced(choice)]
        simulation = self._solver.solve([*(["--install-recommends"] if self._is_desktop(choice) else []), *arguments])
        version = self._version(choice, simulation)
        if choice.fabric:
            simulation = self._solver.solve([*simulation.arguments, self._fabric_manager(choice, version)])
        kernels = [x[1] for x in map(KERNEL_IMAGE.fullmatch, self._solver.after(simulation)) if x]
        if extras := list(filter(self._apt.has, (each.format(kernel=x) for each in choice.optional for x in kernels))):
            simulation = self._solver.solve([*simulation.arguments, *extras])
        kernel = next_kernel(simulation, boot_kernel())
        needed = choice.per_kernel and choice.per_kernel.format(kernel=kernel)
        has_own_headers = not choice.signed and os.path.exists(f"/lib/modules/{kernel}/build")
        if needed and needed not in self._solver.after(simulation) and not has_own_headers:
            raise ObjectionError(f"the next boot's kernel would lack {needed}")
        return simulation

    def _is_desktop(self, choice: Choice) -> bool:
        """Ubuntu's driver recommends what a laptop with two GPUs needs."""
        return self._plan.desktop and not choice.version

    def _pin(self, choice: Choice) -> None:
        """NVIDIA's repository has every version, and many names that the distribution has too."""
        first = choice.packages[0]
        fitting = [x.version for x in self._own if x.name == first and branch_of(first, x.version) == choice.branch]
        if not fitting:
            raise ObjectionError(f"there is no {first} of branch {choice.branch}")
        self._sources.pin(_at(self._own, dpkg.upstream(dpkg.newest(fitting))) if self._needs_pin else {})

    def _displaced(self, choice: Choice) -> list[str]:
        """Modules of another branch or flavour, not all of which conflict with the new ones."""
        return [
            f"{name}-"
            for name, version in self._solver.installed.items()
            if self._plan.replaces and MODULE_PACKAGE.match(name) and name not in choice.packages
            if re.search(r"-\d{3}\b", name) and branch_of(name, version)
            if branch_of(name, version) != choice.branch or ("-open" in name) != choice.is_open
        ]

    def _version(self, choice: Choice, simulation: Simulation) -> str:
        """A transitional package keeps its own version, and brings a later branch."""
        after = self._solver.after(simulation)
        names = [
            x for x in after if x in simulation.install or x in choice.packages or x.startswith("libnvidia-compute")
        ]
        found = dpkg.newest(
            dpkg.upstream(after[x]) for x in names if branch_of(x, after[x]) and not BRANCHLESS.match(x)
        )
        version = found or choice.version or ""
        if not version.startswith(f"{choice.branch}.") or dpkg.is_older(version, self._plan.floor):
            raise ObjectionError(f"{' '.join(choice.packages[:1])} would bring driver {version}")
        return version

    def _fabric_manager(self, choice: Choice, version: str) -> str:
        offered = {**_at(self._offers, version), **_at(self._own, version)}
        if not (name := next((name for name in choice.fabric if name in offered), None)):
            raise ObjectionError(f"no fabric manager has version {version}")
        return f"{name}={offered[name]}"


def _at(offers: list[Offer], version: str) -> dict[str, str]:
    """Each package's newest revision of one version of the driver."""
    fitting = [offer for offer in offers if dpkg.upstream(offer.version) == version]
    return {each.name: dpkg.newest(x.version for x in fitting if x.name == each.name) for each in fitting}
