"""What to do about a host's NVIDIA driver: a pure function of its state, its environments' needs and the settings."""

import re
from dataclasses import replace

from ...module_utils.common.driver import Choice, NvidiaFacts, NvidiaPlan
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Set, text
from ..base.versions import at_least, parts
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..resolver.host_constraints import usable_gpus
from .amdgpu_plan import UNDO_FIRST, with_amdgpu
from .nvidia_packages import HEADERS, choices, kernel_packages, misfit, offers, secure_boot_refusal, subnet_manager

#: Matches the package of a module's source. Ubuntu's `no-dkms` packages are those without one.
DKMS_PACKAGE = re.compile(r"(?<!no)-dkms")


def is_managed(hardware: Hardware, mode: str) -> bool:
    """Return whether tfrig may change the NVIDIA driver of this host."""
    gpus = [gpu for gpu in usable_gpus(hardware) if gpu.present or mode == "image"]
    return bool(gpus) and mode != "keep" and not hardware.driver_owner


def with_best_driver(hardware: Hardware, mode: str, source: str, installed: str | None, catalog: Catalog) -> Hardware:
    """Return the hardware that environments are planned for: with the best driver that `mode` allows it to get."""
    hardware = with_amdgpu(hardware, mode)
    if not is_managed(hardware, mode):
        return hardware
    installed = hardware.nvidia_driver or installed
    versions = []
    if installed and (mode == "auto" or not misfit(hardware, installed, None, catalog)):
        versions.append(installed)
    if not installed or mode != "auto":
        versions += [str(offer.branch) for offer in offers(hardware, source, catalog)]
    # With nothing on offer, the driver's own refusal says more than that of each environment would.
    return replace(hardware, nvidia_driver=max(versions, key=parts, default="9999"))


def needs_attention(hardware: Hardware, floor: str, mode: str) -> bool:
    """Return whether the host must be asked about its driver. One that works and is new enough is left alone."""
    is_sufficient = hardware.nvidia_driver and at_least(hardware.nvidia_driver, floor)
    return is_managed(hardware, mode) and (not is_sufficient or hardware.nvswitch or mode == "image")


def plan_driver(
    hardware: Hardware, floor: str, mode: str, source: str, facts: NvidiaFacts, catalog: Catalog
) -> NvidiaPlan | None:
    """Return what gives the host a working driver of version `floor` or newer, or None if all is well."""
    if facts.interrupted:
        return NvidiaPlan(UNDO_FIRST, floor)
    plan = NvidiaPlan(
        reason="",
        floor=floor,
        fabric=hardware.nvswitch,
        infiniband=hardware.nvswitch_over_infiniband,
        desktop=facts.desktop,
        image=mode == "image",
    )
    # What runs on the machine that makes an image says nothing of the image.
    working = None if plan.image else hardware.nvidia_driver
    loaded = None if plan.image else facts.loaded
    if working and at_least(working, floor):
        plan = replace(plan, source=source if any(offers(hardware, source, catalog)) else "")
        return _fabric(plan, working, hardware, facts) if hardware.nvswitch else None
    installed = facts.libraries or loaded or working
    if not installed:
        return _installation(plan, None, hardware, source, facts, catalog)
    fault = _fault(installed, floor, hardware, facts, catalog)
    if not fault:
        if facts.runfile or (facts.libraries and (facts.on_disk or _has_module_package(facts))):
            return _repair_plan(plan, installed, hardware, facts)
        if any(offer.branch == parts(installed)[0] for offer in offers(hardware, source, catalog)):
            return _completion(plan, installed, hardware, mode, source, facts, catalog)
        fault = "only a part of it is there, and tfrig knows no packages for the rest"
    if mode == "auto":
        message = f"This host has driver {installed}, but {fault}."
        raise TfrigError("driver-broken", message, text(Set("driver", "upgrade"), " to replace it with packages."))
    if facts.jobs:
        message = f"The driver is not replaced while jobs use the GPU: {', '.join(facts.jobs[:5])}."
        raise TfrigError("gpu-busy", message, "Run again when they have ended.")
    return _installation(plan, installed, hardware, source, facts, catalog)


def _installation(
    plan: NvidiaPlan, installed: str | None, hardware: Hardware, source: str, facts: NvidiaFacts, catalog: Catalog
) -> NvidiaPlan:
    """Return the plan that installs a whole driver, in place of the installed one if there is one."""
    kernel = None if plan.image else facts.kernel
    name, ways = choices(hardware, plan.floor, source, facts, kernel, catalog)
    reason = f"NVIDIA driver {ways[0].branch} gets installed from the source {name}"
    if installed:
        reason += f", in place of {installed}"
    return replace(
        plan, reason=reason, choices=ways, source=name, replaces=bool(installed), remove_runfile=facts.runfile
    )


def _completion(
    plan: NvidiaPlan, installed: str, hardware: Hardware, mode: str, source: str, facts: NvidiaFacts, catalog: Catalog
) -> NvidiaPlan:
    """Return the plan that adds the missing packages of a driver which is there in part."""
    kernel = None if plan.image else facts.kernel
    name, ways = choices(hardware, plan.floor, source, facts, kernel, catalog, keep=parts(installed)[0])
    if mode != "auto" and not facts.jobs:  # The archive may have dropped that branch, so others may replace it.
        plan = replace(plan, replaces=True)
        other_name, other_ways = choices(hardware, plan.floor, source, facts, kernel, catalog)
        if other_name == name:
            ways += other_ways
    return replace(plan, reason=f"Driver {installed} is there in part, and gets the rest", choices=ways, source=name)


def _fault(installed: str, floor: str, hardware: Hardware, facts: NvidiaFacts, catalog: Catalog) -> str | None:
    """Return why only another driver will do, or None if the installed one can be made to work."""
    if facts.runfile and facts.on_disk != installed:
        return "it is from NVIDIA's runfile, and does not work"
    if not at_least(installed, floor):
        return f"it needs {floor} or newer"
    return misfit(hardware, installed, facts.is_open, catalog)


def _has_module_package(facts: NvidiaFacts) -> bool:
    return bool(_signed_modules(facts)) or any(DKMS_PACKAGE.search(name) for name in facts.packages)


def _repair_plan(plan: NvidiaPlan, installed: str, hardware: Hardware, facts: NvidiaFacts) -> NvidiaPlan | None:
    """Return what brings a new enough driver into use. A reboot is named only where it would change something."""
    if facts.on_disk != installed:
        reason = f"Kernel {facts.boot_kernel} gets its module of driver {installed}"
        return replace(plan, reason=reason, choices=_modules(installed, facts))
    if plan.image:
        return None
    if facts.secure_boot and not (facts.loaded or _signed_modules(facts) or facts.signature == "enrolled"):
        _check_signature(installed, facts)
    if facts.conflicting and not facts.blacklisted:
        return replace(plan, reason=f"{facts.conflicting} has the card, and gets blacklisted")
    if facts.loaded not in (None, installed):
        reason = f"Driver {installed} is installed, and the kernel still runs {facts.loaded}"
        return replace(plan, reason=reason, has_steps=False)
    if {facts.is_open, facts.loaded_is_open} == {True, False}:
        reason = f"The {'open' if facts.is_open else 'closed'} module is installed, and the kernel still runs the other"
        return replace(plan, reason=reason, has_steps=False)
    if facts.changed_since_boot and not facts.loaded:
        return replace(plan, reason=f"Driver {installed} is installed, and not loaded yet", has_steps=False)
    raise _broken(installed, hardware, facts)


def _broken(installed: str, hardware: Hardware, facts: NvidiaFacts) -> TfrigError:
    """Return the error for a driver that does not work, although nothing is wrong with its packages."""
    if facts.loaded:
        state = "is loaded"
    elif facts.conflicting:
        state = f"is kept out by {facts.conflicting}"
    else:
        state = "did not load at boot"
    message = f"NVIDIA driver {installed} is installed, and its module {state}."
    if hardware.driver_trouble:
        message += f" nvidia-smi says: {hardware.driver_trouble}"
    fix = "Its packages are in order. `sudo dmesg | grep -i nvrm` shows what the kernel has against it or the card."
    return TfrigError("driver-broken", message, fix)


def _check_signature(installed: str, facts: NvidiaFacts) -> None:
    """Refuse a module that Secure Boot rejects, since its key is not enrolled or it has no signature."""
    if not facts.key_enrolled:
        raise secure_boot_refusal(f"the module of driver {installed} was built on this host")
    if facts.signature == "none":
        message = (
            f"Secure Boot is on and the module of driver {installed} is not signed. The kernel rejects such a module."
        )
        package = next((name for name in facts.packages if DKMS_PACKAGE.search(name)), "its DKMS package")
        fix = f"The key of DKMS is enrolled, so build it again: sudo apt-get install --reinstall {package}"
        raise TfrigError("secure-boot", message, fix)


def _signed_modules(facts: NvidiaFacts) -> str | None:
    """Return the start of the names of Ubuntu's module packages, if the host has one of those."""
    found = (re.match(r"linux-modules-nvidia-\d+(-server)?(-open)?", name) for name in facts.packages)
    return next((match[0] for match in found if match), None)


def _modules(installed: str, facts: NvidiaFacts) -> list[Choice]:
    """Return the ways to give the kernel its missing module, of the same kind as the host has had."""
    signed = _signed_modules(facts)
    if facts.secure_boot and not (signed or facts.key_enrolled):
        raise secure_boot_refusal(f"the module of driver {installed} is built on this host")
    template = f"{signed}-{{kernel}}" if signed else HEADERS
    return [
        Choice(parts(installed)[0], names, signed=bool(signed), version=installed, per_kernel=template)
        for names in kernel_packages(template, facts, None)
    ]


def _fabric(plan: NvidiaPlan, driver: str, hardware: Hardware, facts: NvidiaFacts) -> NvidiaPlan | None:
    """Return what gives the host a running fabric manager of the driver's version, or None if it has one.

    With another version, or none, every CUDA program fails with error 802.
    """
    versions = {version for name, version in facts.packages.items() if name.startswith("nvidia-fabricmanager")}
    if facts.fabric_active and versions in (set(), {driver}):
        return None
    if versions == {driver} and (facts.has_subnet_manager or not plan.infiniband):
        return replace(plan, reason="The fabric manager gets started")
    branch = parts(driver)[0]
    required, optional = subnet_manager(hardware)
    names = [f"nvidia-fabricmanager-{branch}", "nvidia-fabricmanager"]
    choice = Choice(branch, required, fabric=names, version=driver, optional=optional)
    return replace(plan, reason=f"The fabric manager gets the driver's version, {driver}", choices=[choice])
