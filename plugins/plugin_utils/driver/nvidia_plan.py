"""What to do about a host's NVIDIA driver: a pure function of its state, its environments' needs and the settings."""

import re
from dataclasses import replace

from ...module_utils.common.driver import Choice, NvidiaFacts, NvidiaPlan
from ...module_utils.common.errors import TfrigError
from ..base.versions import at_least, parts
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..resolver.host_constraints import usable_gpus
from .amdgpu_plan import UNDO_FIRST, with_amdgpu
from .nvidia_packages import HEADERS, choices, kernel_packages, misfit, offers, secure_boot_refusal, subnet_manager


def is_managed(hardware: Hardware, mode: str) -> bool:
    gpus = [gpu for gpu in usable_gpus(hardware) if gpu.present or mode == "image"]
    return bool(gpus) and mode != "keep" and not hardware.driver_owner


def with_best_driver(hardware: Hardware, mode: str, source: str, installed: str | None, catalog: Catalog) -> Hardware:
    """The hardware that environments are planned for: with the best driver that `mode` allows it to get."""
    hardware = with_amdgpu(hardware, mode)
    if not is_managed(hardware, mode):
        return hardware
    have = hardware.nvidia_driver or installed
    versions = [have] if have and (mode == "auto" or not misfit(hardware, have, None, catalog)) else []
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
    if facts.interrupted:
        return NvidiaPlan(UNDO_FIRST, floor)
    image = mode == "image"
    plan = NvidiaPlan(
        "",
        floor,
        fabric=hardware.nvswitch,
        infiniband=hardware.nvswitch_over_infiniband,
        desktop=facts.desktop,
        image=image,
    )
    works, kernel = (None, None) if image else (hardware.nvidia_driver, facts.kernel)
    if works and at_least(works, floor):
        plan = replace(plan, source=source if any(offers(hardware, source, catalog)) else "")
        return _fabric(plan, works, hardware, facts) if hardware.nvswitch else None
    have = facts.libraries or (None if image else facts.loaded) or works
    fault = have and _fault(have, floor, hardware, facts, catalog)
    if have and not fault:
        if facts.runfile or (facts.libraries and (facts.on_disk or _has_module_package(facts))):
            return _repair_plan(plan, have, hardware, facts)
        if any(offer[1] == parts(have)[0] for offer in offers(hardware, source, catalog)):
            name, ways = choices(hardware, floor, source, facts, kernel, catalog, keep=parts(have)[0])
            if mode != "auto" and not facts.jobs:  # The archive may have dropped that branch.
                other, more = choices(hardware, floor, source, facts, kernel, catalog)
                plan, ways = replace(plan, replaces=True), ways + (more if other == name else [])
            return replace(plan, reason=f"Driver {have} is there in part, and gets the rest", choices=ways, source=name)
        fault = "only a part of it is there, and tfrig knows no packages for the rest"
    if have and mode == "auto":
        message = f"This host has driver {have}, but {fault}."
        raise TfrigError("driver-broken", message, "Set tfrig_driver: upgrade to replace it with packages.")
    if have and facts.jobs:
        message = f"The driver is not replaced while jobs use the GPU: {', '.join(facts.jobs[:5])}."
        raise TfrigError("gpu-busy", message, "Run again when they have ended.")
    name, ways = choices(hardware, floor, source, facts, kernel, catalog)
    reason = f"NVIDIA driver {ways[0].branch} gets installed from the source {name}"
    reason += f", in place of {have}" if have else ""
    return replace(plan, reason=reason, choices=ways, source=name, replaces=bool(have), remove_runfile=facts.runfile)


def _fault(have: str, floor: str, hardware: Hardware, facts: NvidiaFacts, catalog: Catalog) -> str | None:
    """Why only another driver will do."""
    if facts.runfile and facts.on_disk != have:
        return "it is from NVIDIA's runfile, and does not work"
    return misfit(hardware, have, facts.is_open, catalog) if at_least(have, floor) else f"it needs {floor} or newer"


def _has_module_package(facts: NvidiaFacts) -> bool:
    return bool(_signed_modules(facts)) or any(re.search(r"(?<!no)-dkms", name) for name in facts.packages)


def _repair_plan(plan: NvidiaPlan, have: str, hardware: Hardware, facts: NvidiaFacts) -> NvidiaPlan | None:
    """The libraries are new enough. A reboot is named only where it would change something."""
    if facts.on_disk != have:
        return replace(
            plan, reason=f"Kernel {facts.boot_kernel} gets its module of driver {have}", choices=_modules(have, facts)
        )
    if plan.image:
        return None
    if facts.secure_boot and not (facts.loaded or _signed_modules(facts) or facts.signature == "enrolled"):
        _check_signature(have, facts)
    if facts.conflicting and not facts.blacklisted:
        return replace(plan, reason=f"{facts.conflicting} has the card, and gets blacklisted")
    if facts.loaded not in (None, have):
        return replace(
            plan, reason=f"Driver {have} is installed, and the kernel still runs {facts.loaded}", has_steps=False
        )
    if {facts.is_open, facts.loaded_is_open} == {True, False}:
        reason = f"The {'open' if facts.is_open else 'closed'} module is installed, and the kernel still runs the other"
        return replace(plan, reason=reason, has_steps=False)
    if facts.changed_since_boot and not facts.loaded:
        return replace(plan, reason=f"Driver {have} is installed, and not loaded yet", has_steps=False)
    absence = f"is kept out by {facts.conflicting}" if facts.conflicting else "did not load at boot"
    said = f" nvidia-smi says: {hardware.driver_trouble}" if hardware.driver_trouble else ""
    message = f"NVIDIA driver {have} is installed, and its module {'is loaded' if facts.loaded else absence}.{said}"
    fix = "Its packages are in order. `sudo dmesg | grep -i nvrm` shows what the kernel has against it or the card."
    raise TfrigError("driver-broken", message, fix)


def _check_signature(have: str, facts: NvidiaFacts) -> None:
    if not facts.key_enrolled:
        raise secure_boot_refusal(f"the module of driver {have} was built on this host")
    if facts.signature == "none":
        message = f"Secure Boot is on and the module of driver {have} is not signed. The kernel rejects such a module."
        package = next((name for name in facts.packages if re.search(r"(?<!no)-dkms", name)), "its DKMS package")
        fix = f"The key of DKMS is enrolled, so build it again: sudo apt-get install --reinstall {package}"
        raise TfrigError("secure-boot", message, fix)


def _signed_modules(facts: NvidiaFacts) -> str | None:
    """The start of the names of Ubuntu's module packages, where the host has one."""
    found = (re.match(r"linux-modules-nvidia-\d+(-server)?(-open)?", name) for name in facts.packages)
    return next((each[0] for each in found if each), None)


def _modules(have: str, facts: NvidiaFacts) -> list[Choice]:
    """For a kernel that came without one: the same kind as the host has had."""
    signed = _signed_modules(facts)
    if facts.secure_boot and not (signed or facts.key_enrolled):
        raise secure_boot_refusal(f"the module of driver {have} is built on this host")
    template = f"{signed}-{{kernel}}" if signed else HEADERS
    return [
        Choice(parts(have)[0], names, bool(signed), version=have, per_kernel=template)
        for names in kernel_packages(template, facts, None)
    ]


def _fabric(plan: NvidiaPlan, driver: str, hardware: Hardware, facts: NvidiaFacts) -> NvidiaPlan | None:
    """With another version than the driver's, or none, every CUDA program fails with error 802."""
    versions = {version for name, version in facts.packages.items() if name.startswith("nvidia-fabricmanager")}
    if facts.fabric_active and versions in (set(), {driver}):
        return None
    if versions == {driver} and (facts.has_subnet_manager or not plan.infiniband):
        return replace(plan, reason="The fabric manager gets started")
    branch, (needed, optional) = parts(driver)[0], subnet_manager(hardware)
    names = [f"nvidia-fabricmanager-{branch}", "nvidia-fabricmanager"]
    choice = Choice(branch, needed, fabric=names, version=driver, optional=optional)
    return replace(plan, reason=f"The fabric manager gets the driver's version, {driver}", choices=[choice])
