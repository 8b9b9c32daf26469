"""What to do about a host's NVIDIA driver: a pure function of its state, its environments' needs and the settings."""

import re
from dataclasses import replace

from ...module_utils.common.driver import Choice, NvidiaFacts, NvidiaPlan
from ...module_utils.common.errors import TfrigError
from ..base.versions import at_least, parts
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..resolver.host_constraints import usable_gpus
from .amdgpu_plan import with_amdgpu
from .nvidia_packages import choices, kernel_packages, offers, secure_boot_refusal


def is_managed(hardware: Hardware, mode: str) -> bool:
    """Containers and WSL2 use their host's driver."""
    gpus = [gpu for gpu in usable_gpus(hardware) if gpu.present or mode == "image"]
    return bool(gpus) and mode != "keep" and hardware.system == "linux" and not hardware.container


def with_best_driver(hardware: Hardware, mode: str, source: str, installed: str | None, catalog: Catalog) -> Hardware:
    """The hardware that environments are planned for: with the best driver that `mode` allows it to get."""
    hardware = with_amdgpu(hardware, mode)
    if not is_managed(hardware, mode):
        return hardware
    have = hardware.nvidia_driver or installed
    versions = [have] if have else []
    if not have or mode != "auto":
        versions += [str(offer[1]) for offer in offers(hardware, source, catalog)]
    # With nothing on offer, the driver's own refusal says more than that of each environment would.
    return replace(hardware, nvidia_driver=max(versions, key=parts, default="9999"))


def needs_attention(hardware: Hardware, floor: str, mode: str) -> bool:
    """A working driver that is new enough is left alone."""
    is_sufficient = hardware.nvidia_driver and at_least(hardware.nvidia_driver, floor)
    return is_managed(hardware, mode) and (not is_sufficient or hardware.nvswitch or mode == "image")


def plan_driver(
    hardware: Hardware, floor: str, mode: str, source: str, facts: NvidiaFacts, catalog: Catalog
) -> NvidiaPlan | None:
    image, have = (
        mode == "image",
        facts.libraries or facts.loaded or (None if mode == "image" else hardware.nvidia_driver),
    )
    if not image and hardware.nvidia_driver and at_least(hardware.nvidia_driver, floor):
        return _fabric(hardware.nvidia_driver, floor, facts) if hardware.nvswitch else None
    is_broken_runfile = facts.runfile and facts.on_disk != have
    if have and at_least(have, floor) and not is_broken_runfile:
        return _repair_plan(have, floor, hardware, image, facts)
    if have and mode == "auto":
        what = f"driver {have} from NVIDIA's runfile, which does not work" if is_broken_runfile else f"driver {have}"
        message = f"This host has {what}, and needs {floor} or newer."
        raise TfrigError("driver-broken", message, "Set tfrig_driver: upgrade to replace it with packages.")
    if have and facts.jobs:
        message = f"The driver is not replaced while jobs use the GPU: {', '.join(facts.jobs[:5])}."
        raise TfrigError("gpu-busy", message, "Run again when they have ended.")
    name, ways = choices(hardware, floor, source, facts, None if image else facts.kernel, catalog)
    reason = f"NVIDIA driver {ways[0].branch} gets installed from the source {name}" + (
        f", in place of {have}" if have else ""
    )
    return NvidiaPlan(reason, floor, ways, name, bool(have), facts.runfile, hardware.nvswitch, image)


def _repair_plan(have: str, floor: str, hardware: Hardware, image: bool, facts: NvidiaFacts) -> NvidiaPlan | None:
    """The libraries are new enough. A reboot is named only where it would change something."""
    plan = NvidiaPlan("", floor, fabric=hardware.nvswitch, image=image)
    if facts.on_disk != have:
        return replace(
            plan, reason=f"Kernel {facts.boot_kernel} gets its module of driver {have}", choices=_modules(have, facts)
        )
    if image:
        return None
    if facts.conflicting and not facts.blacklisted:
        return replace(plan, reason=f"{facts.conflicting} has the card, and gets blacklisted")
    if facts.loaded not in (None, have):
        return replace(
            plan, reason=f"Driver {have} is installed, and the kernel still runs {facts.loaded}", has_steps=False
        )
    if facts.changed_since_boot and not facts.loaded:
        return replace(plan, reason=f"Driver {have} is installed, and not loaded yet", has_steps=False)
    if facts.secure_boot and not (facts.loaded or facts.key_enrolled or _signed_modules(facts)):
        raise secure_boot_refusal(f"the module of driver {have} was built on this host")
    absence = f"is kept out by {facts.conflicting}" if facts.conflicting else "did not load at boot"
    said = f" nvidia-smi says: {hardware.driver_trouble}" if hardware.driver_trouble else ""
    message = f"NVIDIA driver {have} is installed, and its module {'is loaded' if facts.loaded else absence}.{said}"
    fix = "Its packages are in order. `sudo dmesg | grep -i nvrm` shows what the kernel has against it or the card."
    raise TfrigError("driver-broken", message, fix)


def _signed_modules(facts: NvidiaFacts) -> str | None:
    """The start of the names of Ubuntu's module packages, where the host has one."""
    found = (re.match(r"linux-modules-nvidia-\d+(-server)?(-open)?", name) for name in facts.packages)
    return next((each[0] for each in found if each), None)


def _modules(have: str, facts: NvidiaFacts) -> list[Choice]:
    """For a kernel that came without one: the same kind as the host has had."""
    signed = _signed_modules(facts)
    if facts.secure_boot and not (signed or facts.key_enrolled):
        raise secure_boot_refusal(f"the module of driver {have} is built on this host")
    template = f"{signed}-{{kernel}}" if signed else "linux-headers-{kernel}"
    return [
        Choice(parts(have)[0], names, bool(signed), version=have) for names in kernel_packages(template, facts, None)
    ]


def _fabric(driver: str, floor: str, facts: NvidiaFacts) -> NvidiaPlan | None:
    """With another version than the driver's, or none, every CUDA program fails with error 802."""
    versions = {version for name, version in facts.packages.items() if name.startswith("nvidia-fabricmanager")}
    if facts.fabric_active and versions in (set(), {driver}):
        return None
    branch = parts(driver)[0]
    if versions == {driver}:
        return NvidiaPlan("The fabric manager gets started", floor, fabric=True)
    choice = Choice(branch, [], fabric=[f"nvidia-fabricmanager-{branch}", "nvidia-fabricmanager"], version=driver)
    return NvidiaPlan(f"The fabric manager gets the driver's version, {driver}", floor, [choice], fabric=True)
