"""Takes the first of a plan's choices that gives a fitting driver, by what apt's simulation would install."""

from __future__ import annotations

import os
import re

from ..apt import dpkg
from ..apt.client import Apt, Offer
from ..apt.solver import ObjectionError, Solver, kernels_in, next_kernel, refusal
from ..apt.sources import AptSources
from ..common.driver import Choice, NvidiaPlan, Simulation, VendorRepository
from ..common.text import Setting, text
from .nvidia_facts import DRIVER_NAME, boot_kernel, branch_of, has_held_modules, kernel_lines

#: Debian's and Ubuntu's helpers, which have versions of their own and go with the driver.
HELPERS = re.compile(
    r"(nvidia-(kernel-common|support|installer-cleanup)|glx-alternative-nvidia)$|linux-signatures-nvidia-"
)
#: These work with any branch, or stay behind when it is replaced.
BRANCHLESS = re.compile(r"linux-|nvidia-(settings|modprobe|persistenced|xconfig)|libxnvctrl|.*firmware")
MODULE_PACKAGE = re.compile(r"linux-(modules|objects)-nvidia-|nvidia-.*(dkms|kernel-source)")
NVIDIAS_REPOSITORY = re.compile(r"/cuda/repos/|/var/(nvidia-driver-local|cuda)-repo")


def is_driver(name: str, version: str) -> bool:
    """Return whether a package is a part of NVIDIA's driver, or a helper that goes with it."""
    return bool(branch_of(name, version) or HELPERS.match(name))


class Chooser:
    """Tries the choices of a plan against the packages that apt has on this host."""

    def __init__(self, plan: NvidiaPlan, apt: Apt, sources: AptSources, vendor: VendorRepository | None) -> None:
        self._plan = plan
        self._apt = apt
        self._sources = sources
        #: The kernel's metapackages that an earlier run has held.
        self.released: list[str] = []
        if has_held_modules():
            for line in kernel_lines(dpkg.installed()):
                self.released += [f"linux-{line}", f"linux-image-{line}", f"linux-headers-{line}"]
        self._solver = Solver(apt, is_driver, self.released)
        self._offers = apt.offers(DRIVER_NAME)
        #: The offers of the source that the plan names.
        self._own = [offer for offer in self._offers if _is_from(offer, vendor)]
        self._needs_pin = bool(vendor) or self._own != self._offers

    def choose(self, troubles: list[str]) -> tuple[Choice, Simulation]:
        """Return the first choice that works, and what apt would do for it. `troubles` are those of `Apt.update`."""
        objections = []
        for choice in self._plan.choices:
            try:
                return choice, self._try(choice)
            except ObjectionError as objection:
                objections.append(objection)
        fix = text("Upgrade the kernel and reboot, check apt's sources, or change ", Setting("driver_source"), ".")
        raise refusal(objections, troubles, "a driver that fits", fix)

    def _try(self, choice: Choice) -> Simulation:
        if not choice.version:
            self._pin(choice)
        arguments = [*choice.packages, *self._displaced(choice)]
        if self._plan.desktop and not choice.version:  # Ubuntu's driver recommends what a laptop with two GPUs needs.
            arguments.insert(0, "--install-recommends")
        simulation = self._solver.solve(arguments)
        version = self._version(choice, simulation)
        if choice.fabric:
            simulation = self._solver.solve([*simulation.arguments, self._fabric_manager(choice, version)])
        kernels = kernels_in(self._solver.installed_after(simulation))
        optional = [pattern.format(kernel=kernel) for pattern in choice.optional for kernel in kernels]
        if available := [name for name in optional if self._apt.has(name)]:
            simulation = self._solver.solve([*simulation.arguments, *available])
        self._check_next_kernel(choice, simulation)
        return simulation

    def _check_next_kernel(self, choice: Choice, simulation: Simulation) -> None:
        """Object if the kernel of the next boot would get neither a module nor the headers to build one."""
        if not choice.per_kernel:
            return
        kernel = next_kernel(simulation, boot_kernel())
        package = choice.per_kernel.format(kernel=kernel)
        has_own_headers = not choice.signed and os.path.exists(f"/lib/modules/{kernel}/build")
        if package not in self._solver.installed_after(simulation) and not has_own_headers:
            raise ObjectionError(f"the next boot's kernel would lack {package}")

    def _pin(self, choice: Choice) -> None:
        """Pin the driver's packages to the newest version of the branch in the plan's source.

        NVIDIA's repository has every version, and many names that the distribution has too.
        """
        first = choice.packages[0]
        fitting = [
            offer.version
            for offer in self._own
            if offer.name == first and branch_of(first, offer.version) == choice.branch
        ]
        if not fitting:
            raise ObjectionError(f"there is no {first} of branch {choice.branch}")
        if self._needs_pin:
            self._sources.pin(_newest_revisions(self._own, dpkg.upstream(dpkg.newest(fitting))))
        else:
            self._sources.pin({})

    def _displaced(self, choice: Choice) -> list[str]:
        """Return apt's arguments that remove modules of another branch or flavour. Not all declare a conflict."""
        if not self._plan.replaces:
            return []
        arguments = []
        for name, version in self._solver.installed.items():
            if name in choice.packages or not MODULE_PACKAGE.match(name) or not re.search(r"-\d{3}\b", name):
                continue
            branch = branch_of(name, version)
            is_open = "-open" in name
            if branch and (branch != choice.branch or is_open != choice.is_open):
                arguments.append(f"{name}-")
        return arguments

    def _version(self, choice: Choice, simulation: Simulation) -> str:
        """Return the version of the driver that the simulation brings. Object if it is too old, or of another branch.

        A transitional package keeps its own version and brings a later branch, so the newest package counts.
        """
        versions = []
        for name, packaged in self._solver.installed_after(simulation).items():
            is_concerned = name in simulation.install or name in choice.packages or name.startswith("libnvidia-compute")
            if is_concerned and branch_of(name, packaged) and not BRANCHLESS.match(name):
                versions.append(dpkg.upstream(packaged))
        version = dpkg.newest(versions) or choice.version or ""
        if not version.startswith(f"{choice.branch}.") or dpkg.is_older(version, self._plan.floor):
            raise ObjectionError(f"{' '.join(choice.packages[:1])} would bring driver {version}")
        return version

    def _fabric_manager(self, choice: Choice, version: str) -> str:
        """Return apt's argument for the fabric manager, which must have the very version of the driver."""
        offered = _newest_revisions(self._offers, version)
        offered.update(_newest_revisions(self._own, version))
        name = next((name for name in choice.fabric if name in offered), None)
        if not name:
            raise ObjectionError(f"no fabric manager has version {version}")
        return f"{name}={offered[name]}"


def _is_from(offer: Offer, vendor: VendorRepository | None) -> bool:
    """Return whether an offer comes from the vendor's repository or, with no vendor, from the distribution."""
    if vendor:
        return offer.url.startswith(vendor.url)
    return not NVIDIAS_REPOSITORY.search(offer.url)


def _newest_revisions(offers: list[Offer], version: str) -> dict[str, str]:
    """Return by name each package's newest revision of one version of the driver."""
    revisions: dict[str, list[str]] = {}
    for offer in offers:
        if dpkg.upstream(offer.version) == version:
            revisions.setdefault(offer.name, []).append(offer.version)
    return {name: dpkg.newest(found) for name, found in revisions.items()}
