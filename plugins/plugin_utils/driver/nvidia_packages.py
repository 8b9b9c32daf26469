"""Which branch, module flavour and packages of the NVIDIA driver suit a host. Pure, as the resolver is."""

from collections.abc import Iterator
from typing import Any

from ...module_utils.common.driver import Choice, KernelFacts, NvidiaFacts
from ...module_utils.common.errors import TfrigError
from ..base.versions import at_least
from ..catalog.loader import Catalog
from ..config.hardware import Gpu, Hardware
from ..resolver.host_constraints import usable_gpus

#: For a branch with no end yet.
CURRENT = 9999
FIRST_WITH_OPEN, FIRST_ONLY_OPEN = "7.5", "10.0"


def branch_range(gpu: Gpu, catalog: Catalog) -> tuple[int, int]:
    """The first and the last branch that drive it. A GPU that is newer than the catalog takes its newest row."""
    if gpu.arch and not at_least(gpu.arch, catalog.architectures[0].capability):
        return 0, 0
    row = (catalog.architecture(gpu.arch) if gpu.arch else None) or catalog.architectures[-1]
    return row.driver, catalog.read("drivers")["last_branch"].get(gpu.pci_id, row.last_driver or CURRENT)


def can_be_open(gpu: Gpu, catalog: Catalog) -> bool:
    return at_least(gpu.arch or "99", FIRST_WITH_OPEN) and gpu.pci_id not in catalog.read("drivers")["without_open"]


def offers(hardware: Hardware, source: str, catalog: Catalog) -> Iterator[tuple[str, int, bool]]:
    """Each source and branch that drives every GPU, best first, and whether its modules are the open ones."""
    drivers, gpus = catalog.read("drivers"), usable_gpus(hardware)
    all_can = all(can_be_open(gpu, catalog) for gpu in gpus)
    one_must = any(at_least(gpu.arch or "99", FIRST_ONLY_OPEN) for gpu in gpus)
    ranges = [branch_range(gpu, catalog) for gpu in gpus]
    for name, branches in drivers["offers"].get(hardware.os, {}).items() if hardware.arch == "x86_64" else ():
        for branch in branches if source in ("auto", name) and (all_can or not one_must) else ():
            if all(first <= branch <= last for first, last in ranges):
                yield name, branch, one_must or (all_can and branch >= drivers["open_from"])


def choices(
    hardware: Hardware, floor: str, source: str, facts: NvidiaFacts, kernel: str | None, catalog: Catalog
) -> tuple[str, list[Choice]]:
    """Those of the first source that has any. `kernel` is the running one, where that needs a module too."""
    fitting = [offer for offer in offers(hardware, source, catalog) if at_least(str(offer[1]), floor)]
    found: dict[str, list[Choice]] = {}
    for name, branch, is_open in fitting:
        recipe = next(
            each
            for each in catalog.read("drivers")["packages"]
            if each["source"] == name and each.get("branch", branch) == branch and each.get("open", is_open) == is_open
        )
        if recipe.get("fabric") or not hardware.nvswitch:
            found.setdefault(name, []).extend(_ways(recipe, branch, is_open, hardware, facts, kernel))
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
    """Lists to try. A metapackage brings what each later kernel needs. An old kernel's own may be gone."""
    lines = [line.replace("virtual", "generic") if "nvidia" in template else line for line in facts.kernel_lines]
    following = [*(template.format(kernel=line) for line in lines), *(f"linux-image-{x}" for x in facts.kernel_lines)]
    exact = [template.format(kernel=each) for each in dict.fromkeys(filter(None, (facts.boot_kernel, kernel)))]
    return [following + exact, following] if following else [exact]


def _ways(
    recipe: dict[str, Any], branch: int, is_open: bool, hardware: Hardware, facts: NvidiaFacts, kernel: str | None
) -> Iterator[Choice]:
    def named(templates: list[str]) -> list[str]:
        return [each.format(branch=branch, open="-open" if is_open else "", kernel="{kernel}") for each in templates]

    base = named(recipe["desktop" if facts.desktop else "headless"])
    fabric = named(recipe["fabric"]) if hardware.nvswitch else []
    if "signed" in recipe:
        # A later kernel's signed module needs a later driver, which is held. So the kernel waits with it.
        hold = [f"linux-{kind}{line}" for line in facts.kernel_lines for kind in ("", "image-", "headers-")]
        for modules in kernel_packages(named([recipe["signed"]])[0], facts, kernel):
            yield Choice(branch, base + modules, signed=True, hold=hold, fabric=fabric)
    for headers in kernel_packages("linux-headers-{kernel}", facts, kernel):
        yield Choice(
            branch, base + named(recipe.get("dkms", [])) + headers, fabric=fabric, in_step=recipe.get("in_step", [])
        )


def _no_offer(hardware: Hardware, floor: str, source: str, catalog: Catalog) -> TfrigError:
    gpus = usable_gpus(hardware)
    names = " and ".join(dict.fromkeys(f"compute capability {gpu.arch or 'unknown'}" for gpu in gpus))
    first, last = max(branch_range(gpu, catalog)[0] for gpu in gpus), min(branch_range(gpu, catalog)[1] for gpu in gpus)
    mixed = any(at_least(gpu.arch or "99", FIRST_ONLY_OPEN) for gpu in gpus) and not all(
        can_be_open(g, catalog) for g in gpus
    )
    if first > last or mixed:
        message = f"No one driver works for GPUs of {names}."
        return TfrigError("driver-unavailable", message, "Take the older card out, or lend it to a guest.")
    other = " Set tfrig_driver_source: auto." if source != "auto" and any(offers(hardware, "auto", catalog)) else ""
    message = f"tfrig knows no packages of driver {floor} or newer for {hardware.os} on {hardware.arch}, with {names}."
    return TfrigError("driver-unavailable", message, other.strip() or "Install one yourself, and tfrig will use it.")
