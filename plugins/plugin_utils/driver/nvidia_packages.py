"""Which branch, module flavour and packages of the NVIDIA driver suit a host."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...module_utils.common.driver import Choice, KernelFacts, NvidiaFacts
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Set, Setting, text
from ..base.versions import at_least, parts, within
from ..catalog.gpus import DriverPackages
from ..catalog.loader import Catalog
from ..config.hardware import Gpu, Hardware
from ..resolver.host_constraints import usable_gpus

#: Stands for the last branch of a GPU whose support has no end yet.
CURRENT = 9999
#: The first compute capability that can use the open modules.
FIRST_WITH_OPEN = "7.5"
#: The first compute capability that can use only the open modules.
FIRST_ONLY_OPEN = "10.0"
HEADERS = "linux-headers-{kernel}"


class Offer(NamedTuple):
    """A branch of the driver at one source."""

    source: str
    branch: int
    #: Whether its open modules are taken.
    is_open: bool


def branch_range(gpu: Gpu, catalog: Catalog) -> tuple[int, int]:
    """Return the first and the last branch that drive a GPU. One that is newer than the catalog takes its last row."""
    if gpu.arch and not at_least(gpu.arch, catalog.architectures[0].capability):
        return 0, 0
    row = (catalog.architecture(gpu.arch) if gpu.arch else None) or catalog.architectures[-1]
    return row.driver, catalog.drivers.last_branch.get(gpu.pci_id or "", row.last_driver or CURRENT)


def can_be_open(gpu: Gpu, catalog: Catalog) -> bool:
    """Return whether a GPU can use the open modules. An unknown one counts as new."""
    return at_least(gpu.arch or "99", FIRST_WITH_OPEN) and gpu.pci_id not in catalog.drivers.without_open


def must_be_open(gpu: Gpu) -> bool:
    """Return whether a GPU can use only the open modules. An unknown one counts as new."""
    return at_least(gpu.arch or "99", FIRST_ONLY_OPEN)


def misfit(hardware: Hardware, version: str, is_open: bool | None, catalog: Catalog) -> str | None:
    """Return why this driver ignores one of the GPUs, or None if it drives them all."""
    for gpu in usable_gpus(hardware):
        if not gpu.arch:
            continue
        branch = parts(version)[0]
        first, last = branch_range(gpu, catalog)
        card = f"a GPU of compute capability {gpu.arch}"
        if branch < first:
            return f"{card} needs branch {first} or later"
        if branch > last:
            return f"{card} needs branch {last} or earlier"
        if is_open is False and must_be_open(gpu):
            return f"its module is the closed one, and {card} needs the open one"
        if is_open and not at_least(gpu.arch, FIRST_WITH_OPEN):
            return f"its module is the open one, and {card} needs the closed one"
    return None


def offers(hardware: Hardware, source: str, catalog: Catalog) -> Iterator[Offer]:
    """Yield each source and branch that drives every GPU, best first."""
    gpus = usable_gpus(hardware)
    all_can_be_open = all(can_be_open(gpu, catalog) for gpu in gpus)
    one_must_be_open = any(map(must_be_open, gpus))
    if hardware.arch != "x86_64" or (one_must_be_open and not all_can_be_open):
        return
    ranges = [branch_range(gpu, catalog) for gpu in gpus]
    for name, branches in catalog.drivers.offers.get(hardware.os, {}).items():
        if source not in ("auto", name):
            continue
        for branch in branches:
            if all(first <= branch <= last for first, last in ranges):
                is_open = one_must_be_open or (all_can_be_open and branch >= catalog.drivers.open_from)
                yield Offer(name, branch, is_open)


def choices(
    hardware: Hardware,
    floor: str,
    source: str,
    facts: NvidiaFacts,
    kernel: str | None,
    catalog: Catalog,
    keep: int | None = None,
) -> tuple[str, list[Choice]]:
    """Return the first source that has a fitting driver, and the ways to install one from it, best first.

    `kernel` is the running one, where that needs a module too. With `keep`, the ways complete the installed part of
    that branch.
    """
    found: dict[str, list[Choice]] = {}
    for offer in offers(hardware, source, catalog):
        if not at_least(str(offer.branch), floor) or keep not in (None, offer.branch):
            continue
        packages = _packages_of(offer, catalog)
        if hardware.nvswitch and not packages.fabric:
            continue
        for variant in _variants(offer, hardware, facts, keep):
            found.setdefault(offer.source, []).extend(_ways(packages, offer, variant, hardware, facts, kernel))
    if not found:
        raise _no_offer(hardware, floor, source, catalog)
    name, ways = next(iter(found.items()))
    ways.sort(key=lambda way: not way.signed)
    if facts.secure_boot and not facts.key_enrolled:
        ways = [way for way in ways if way.signed]
    if not ways:
        raise secure_boot_refusal(f"the driver from the source {name} is built on this host")
    return name, ways


def secure_boot_refusal(why: str) -> TfrigError:
    """Return the error for a module that Secure Boot would reject. `why` says that it is built on the host."""
    message = f"Secure Boot is on and {why}, with a key that is not enrolled. The kernel rejects such a module."
    fix = text(
        "On Ubuntu, leave ",
        Setting("driver_source"),
        " at auto for signed modules. Otherwise turn Secure Boot off, or enrol "
        "a key: install dkms and mokutil, run `sudo dkms generate_mok; sudo mokutil --import /var/lib/dkms/mok.pub` "
        "(on Ubuntu, `sudo update-secureboot-policy --enroll-key`), reboot and choose Enroll MOK on the console.",
    )
    return TfrigError("secure-boot", message, fix)


def kernel_packages(template: str, facts: KernelFacts, kernel: str | None) -> list[list[str]]:
    """Return the lists of packages that could give the kernels a module or headers, in the order of trying.

    A metapackage brings what later kernels need. An old kernel's own package may be gone, and a kernel that was
    built on the host has none.
    """
    lines = [line.replace("virtual", "generic") if "nvidia" in template else line for line in facts.kernel_lines]
    following = [template.format(kernel=line) for line in lines]
    following += [f"linux-image-{line}" for line in facts.kernel_lines]
    releases = dict.fromkeys(release for release in (facts.boot_kernel, kernel) if release)
    exact = [template.format(kernel=release) for release in releases]
    return [following + exact, following, exact] if following else [exact, []]


def subnet_manager(hardware: Hardware) -> tuple[list[str], list[str]]:
    """Return what an HGX B200 needs beside the fabric manager, and where cloud kernels keep its modules."""
    if not hardware.nvswitch_over_infiniband:
        return [], []
    return ["nvlsm", "infiniband-diags"], ["linux-modules-extra-{kernel}"]


def _packages_of(offer: Offer, catalog: Catalog) -> DriverPackages:
    return next(
        packages
        for packages in catalog.drivers.packages
        if packages.source == offer.source
        and within(str(offer.branch), packages.branches)
        and packages.open in (None, offer.is_open)
    )


def _variants(offer: Offer, hardware: Hardware, facts: NvidiaFacts, keep: int | None) -> list[str]:
    """Return the suffixes of the packages' names to try.

    Ubuntu's plain driver is for desktops. Only the -server one has a fabric manager, and 20.04 has no other.
    """
    if offer.source != "ubuntu":
        return [""]
    if keep and any(f"-{keep}" in name for name in facts.packages):
        return ["-server" if any(f"-{keep}-server" in name for name in facts.packages) else ""]
    return ["", "-server"] if facts.desktop and not hardware.nvswitch else ["-server"]


def _ways(
    packages: DriverPackages, offer: Offer, variant: str, hardware: Hardware, facts: NvidiaFacts, kernel: str | None
) -> Iterator[Choice]:
    """Yield the ways to install one variant of an offer: with signed modules, and then with a module built by DKMS."""

    def named(template: str) -> str:
        flavour = "-open" if offer.is_open else ""
        return template.format(branch=offer.branch, open=flavour, server=variant, kernel="{kernel}")

    required, optional = subnet_manager(hardware)
    base = [named(name) for name in (packages.desktop if facts.desktop else packages.headless)] + required
    fabric = [named(name) for name in packages.fabric] if hardware.nvswitch else []
    way = Choice(offer.branch, base, fabric=fabric, is_open=offer.is_open, optional=optional)
    if packages.signed:
        # A later kernel's signed module needs a later driver, which is held. So the kernel waits with it.
        hold = [f"linux-{kind}{line}" for line in facts.kernel_lines for kind in ("", "image-", "headers-")]
        template = named(packages.signed)
        for modules in kernel_packages(template, facts, kernel):
            yield replace(way, packages=base + modules, signed=True, hold=hold, per_kernel=template)
    dkms = [named(name) for name in packages.dkms]
    for headers in kernel_packages(HEADERS, facts, kernel):
        yield replace(way, packages=base + dkms + headers, per_kernel=HEADERS)


def _no_offer(hardware: Hardware, floor: str, source: str, catalog: Catalog) -> TfrigError:
    gpus = usable_gpus(hardware)
    names = " and ".join(dict.fromkeys(f"compute capability {gpu.arch or 'unknown'}" for gpu in gpus))
    ranges = [branch_range(gpu, catalog) for gpu in gpus]
    share_no_branch = max(first for first, __ in ranges) > min(last for __, last in ranges)
    share_no_module = any(map(must_be_open, gpus)) and not all(can_be_open(gpu, catalog) for gpu in gpus)
    if share_no_branch or share_no_module:
        message = f"No one driver works for GPUs of {names}."
        return TfrigError("driver-unavailable", message, "Take the older card out, or lend it to a guest.")
    message = f"tfrig knows no packages of driver {floor} or newer for {hardware.os} on {hardware.arch}, with {names}."
    if source != "auto" and any(offers(hardware, "auto", catalog)):
        return TfrigError("driver-unavailable", message, text(Set("driver_source", "auto"), "."))
    return TfrigError("driver-unavailable", message, "Install one yourself, and tfrig will use it.")
