"""Which branch, module flavour and packages of the NVIDIA driver suit a host. Pure, as the resolver is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils.common.driver import Choice, KernelFacts, NvidiaFacts
from ...module_utils.common.errors import TfrigError
from ..base.versions import at_least, parts, within
from ..catalog.loader import Catalog
from ..config.hardware import Gpu, Hardware
from ..resolver.host_constraints import usable_gpus

#: For a branch with no end yet.
CURRENT = 9999
FIRST_WITH_OPEN, FIRST_ONLY_OPEN = "7.5", "10.0"
HEADERS = "linux-headers-{kernel}"


def branch_range(gpu: Gpu, catalog: Catalog) -> tuple[int, int]:
    """The first and the last branch that drive it. A GPU that is newer than the catalog takes its newest row."""
    if gpu.arch and not at_least(gpu.arch, catalog.architectures[0].capability):
        return 0, 0
    row = (catalog.architecture(gpu.arch) if gpu.arch else None) or catalog.architectures[-1]
    return row.driver, catalog.read("drivers")["last_branch"].get(gpu.pci_id, row.last_driver or CURRENT)


def can_be_open(gpu: Gpu, catalog: Catalog) -> bool:
    return at_least(gpu.arch or "99", FIRST_WITH_OPEN) and gpu.pci_id not in catalog.read("drivers")["without_open"]


def must_be_open(gpu: Gpu) -> bool:
    return at_least(gpu.arch or "99", FIRST_ONLY_OPEN)


def misfit(hardware: Hardware, version: str, is_open: bool | None, catalog: Catalog) -> str | None:
    """Why this driver ignores one of the GPUs."""
    for gpu in (gpu for gpu in usable_gpus(hardware) if gpu.arch):
        (first, last), card = branch_range(gpu, catalog), f"a GPU of compute capability {gpu.arch}"
        if not first <= parts(version)[0] <= last:
            return f"{card} needs branch {f'{first} or later' if parts(version)[0] < first else f'{last} or earlier'}"
        if is_open is False and must_be_open(gpu):
            return f"its module is the closed one, and {card} needs the open one"
        if is_open and not at_least(gpu.arch or "", FIRST_WITH_OPEN):
            return f"its module is the open one, and {card} needs the closed one"
    return None


def offers(hardware: Hardware, source: str, catalog: Catalog) -> Iterator[tuple[str, int, bool]]:
    """Each source and branch that drives every GPU, best first, and whether its modules are the open ones."""
    drivers, gpus = catalog.read("drivers"), usable_gpus(hardware)
    all_can, one_must = all(can_be_open(gpu, catalog) for gpu in gpus), any(map(must_be_open, gpus))
    ranges = [branch_range(gpu, catalog) for gpu in gpus]
    for name, branches in drivers["offers"].get(hardware.os, {}).items() if hardware.arch == "x86_64" else ():
        for branch in branches if source in ("auto", name) and (all_can or not one_must) else ():
            if all(first <= branch <= last for first, last in ranges):
                yield name, branch, one_must or (all_can and branch >= drivers["open_from"])


def choices(
    hardware: Hardware,
    floor: str,
    source: str,
    facts: NvidiaFacts,
    kernel: str | None,
    catalog: Catalog,
    keep: int | None = None,
) -> tuple[str, list[Choice]]:
    """Those of the first source that has any. `kernel` is the running one, where that needs a module too.

    With `keep`, they complete the installed part of that branch.
    """
    fitting = [
        offer
        for offer in offers(hardware, source, catalog)
        if at_least(str(offer[1]), floor) and keep in (None, offer[1])
    ]
    found: dict[str, list[Choice]] = {}
    for name, branch, is_open in fitting:
        recipe = next(
            each
            for each in catalog.read("drivers")["packages"]
            if each["source"] == name
            and within(str(branch), each.get("branches", ""))
            and each.get("open", is_open) == is_open
        )
        if recipe.get("fabric") or not hardware.nvswitch:
            for server in _variants(hardware, facts, keep) if name == "ubuntu" else [""]:
                words = {"branch": branch, "open": "-open" if is_open else "", "server": server, "kernel": "{kernel}"}
                found.setdefault(name, []).extend(_ways(recipe, words, hardware, facts, kernel))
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
    return TfrigError(
        "secure-boot",
        f"Secure Boot is on and {why}, with a key that is not enrolled. The kernel rejects such a module.",
        "On Ubuntu, leave tfrig_driver_source at auto for signed modules. Otherwise turn Secure Boot off, or enrol "
        "a key: install dkms and mokutil, run `sudo dkms generate_mok; sudo mokutil --import /var/lib/dkms/mok.pub` "
        "(on Ubuntu, `sudo update-secureboot-policy --enroll-key`), reboot and choose Enroll MOK on the console.",
    )


def kernel_packages(template: str, facts: KernelFacts, kernel: str | None) -> list[list[str]]:
    """Lists to try. A metapackage brings what later kernels need. An old kernel's own package may be gone, and a
    kernel that was built on the host has none.
    """
    lines = [line.replace("virtual", "generic") if "nvidia" in template else line for line in facts.kernel_lines]
    following = [*(template.format(kernel=line) for line in lines), *(f"linux-image-{x}" for x in facts.kernel_lines)]
    exact = [template.format(kernel=each) for each in dict.fromkeys(filter(None, (facts.boot_kernel, kernel)))]
    return [following + exact, following, exact] if following else [exact, []]


def subnet_manager(hardware: Hardware) -> tuple[list[str], list[str]]:
    """What an HGX B200 needs beside the fabric manager, and the packages in which cloud kernels keep its modules."""
    if not hardware.nvswitch_over_infiniband:
        return [], []
    return ["nvlsm", "infiniband-diags"], ["linux-modules-extra-{kernel}"]


def _variants(hardware: Hardware, facts: NvidiaFacts, keep: int | None) -> list[str]:
    """Ubuntu's plain driver is for desktops. Only the -server one has a fabric manager, and 20.04 has no other."""
    if keep and any(f"-{keep}" in name for name in facts.packages):
        return ["-server" if any(f"-{keep}-server" in name for name in facts.packages) else ""]
    return ["", "-server"] if facts.desktop and not hardware.nvswitch else ["-server"]


def _ways(
    recipe: dict[str, Any], words: dict[str, Any], hardware: Hardware, facts: NvidiaFacts, kernel: str | None
) -> Iterator[Choice]:
    def named(templates: list[str]) -> list[str]:
        return [each.format(**words) for each in templates]

    needed, optional = subnet_manager(hardware)
    base = named(recipe["desktop" if facts.desktop else "headless"]) + needed
    fabric = named(recipe["fabric"]) if hardware.nvswitch else []
    way = Choice(words["branch"], base, fabric=fabric, is_open=bool(words["open"]), optional=optional)
    if "signed" in recipe:
        # A later kernel's signed module needs a later driver, which is held. So the kernel waits with it.
        hold = [f"linux-{kind}{line}" for line in facts.kernel_lines for kind in ("", "image-", "headers-")]
        template = recipe["signed"].format(**words)
        for modules in kernel_packages(template, facts, kernel):
            yield replace(way, packages=base + modules, signed=True, hold=hold, per_kernel=template)
    for headers in kernel_packages(HEADERS, facts, kernel):
        yield replace(way, packages=base + named(recipe.get("dkms", [])) + headers, per_kernel=HEADERS)


def _no_offer(hardware: Hardware, floor: str, source: str, catalog: Catalog) -> TfrigError:
    gpus = usable_gpus(hardware)
    names = " and ".join(dict.fromkeys(f"compute capability {gpu.arch or 'unknown'}" for gpu in gpus))
    first, last = max(branch_range(gpu, catalog)[0] for gpu in gpus), min(branch_range(gpu, catalog)[1] for gpu in gpus)
    mixed = any(map(must_be_open, gpus)) and not all(can_be_open(g, catalog) for g in gpus)
    if first > last or mixed:
        message = f"No one driver works for GPUs of {names}."
        return TfrigError("driver-unavailable", message, "Take the older card out, or lend it to a guest.")
    other = " Set tfrig_driver_source: auto." if source != "auto" and any(offers(hardware, "auto", catalog)) else ""
    message = f"tfrig knows no packages of driver {floor} or newer for {hardware.os} on {hardware.arch}, with {names}."
    return TfrigError("driver-unavailable", message, other.strip() or "Install one yourself, and tfrig will use it.")
