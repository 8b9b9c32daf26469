"""What a host is, and whether it can use a plan or a lock."""

import re

from ...module_utils.common.lock import Needs, Stack
from ..base.versions import at_least, parts
from ..catalog.loader import Catalog
from ..config.hardware import Gpu, Hardware
from ..config.request import Request
from .model import Cause, Refusal, cause
from .rocm import amd_gpus

#: NVIDIA's first architecture that any release of TensorFlow can use.
OLDEST_CAPABILITY = "3.0"


def usable_gpus(hardware: Hardware) -> list[Gpu]:
    """Return the NVIDIA GPUs, less those that are older than TensorFlow itself and only drive a screen."""
    return [gpu for gpu in hardware.nvidia_gpus if not gpu.arch or at_least(gpu.arch, OLDEST_CAPABILITY)]


def capabilities_of(hardware: Hardware) -> list[str]:
    """Return the compute capabilities of the usable NVIDIA GPUs, oldest first."""
    return sorted({gpu.arch for gpu in usable_gpus(hardware) if gpu.arch}, key=parts)


def gpus_of(stack: Stack, needs: Needs, hardware: Hardware) -> list[Gpu]:
    """Return the GPUs that an environment uses, declared ones included."""
    if stack.accelerator == "cuda":
        return usable_gpus(hardware)
    return [gpu for gpu in hardware.amd_gpus if gpu.arch in needs.gfx]


def visible_gpus(stack: Stack, needs: Needs, hardware: Hardware) -> list[Gpu]:
    """Return the GPUs on which an environment is checked."""
    return [gpu for gpu in gpus_of(stack, needs, hardware) if gpu.present and gpu.visible]


def device_count(gpus: list[Gpu]) -> int:
    """Return how many devices a process must see on these GPUs.

    Of MIG slices it gets only one. A GPU in MIG mode that has no slice is no device.
    """
    if any(gpu.mig and gpu.slices != 0 for gpu in gpus):
        return 1
    return sum(not gpu.mig for gpu in gpus) or min(1, len(gpus))


def accelerator_for(request: Request, hardware: Hardware, catalog: Catalog) -> str:
    """Return the accelerator that was asked for, or for `auto` the best that the hardware has."""
    if request.accelerator != "auto":
        return request.accelerator
    if usable_gpus(hardware):
        return "cuda"
    return "rocm" if hardware.amd_gpus and amd_gpus(hardware, request.gfx_override, catalog) else "cpu"


def lock_class(accelerator: str, hardware: Hardware, is_built: bool) -> str:
    """Return the class of the hosts that share a lock.

    ROCm's packages differ by OS release, and a wheel that is built uses AVX-512 where it can.
    """
    words = [hardware.hardware_class]
    if is_built and "avx512vl" in hardware.cpu_flags:
        words.append("avx512")
    if accelerator == "rocm":
        words.append(re.sub(r"\W", "", hardware.os, flags=re.ASCII))
    return "-".join(words)


def host_refusal(request: Request, hardware: Hardware, catalog: Catalog) -> Refusal | None:
    """Return why no release and no lock can work on this host, if that is so."""
    if hardware.system in ("macos", "windows"):
        return Refusal(cause(hardware.system))
    if hardware.glibc is None:
        return Refusal(cause("no-glibc", os=hardware.os))
    accelerator = accelerator_for(request, hardware, catalog)
    if accelerator == "rocm" and hardware.system == "wsl2":
        return Refusal(cause("rocm-on-wsl"))
    if accelerator == "rocm" and hardware.amd_gpus and not any(gpu.arch for gpu in hardware.amd_gpus):
        return Refusal(cause("gfx-unknown", ids=[gpu.pci_id or "?" for gpu in hardware.amd_gpus]))
    unknown = [gpu.pci_id or "?" for gpu in hardware.nvidia_gpus if not gpu.arch]
    if accelerator == "cuda" and unknown:
        if hardware.nvidia_driver:
            return Refusal(cause("gpu-unknown", ids=unknown))
        return Refusal(_no_driver(hardware, "a current NVIDIA driver"))
    return None


def unmet_need(stack: Stack, needs: Needs, hardware: Hardware) -> Cause | None:
    """Return the first need of a plan or a lock that this host does not meet."""
    about = {"tensorflow": stack.tensorflow}
    if missing := [flag for flag in needs.cpu_flags if flag not in hardware.cpu_flags]:
        return cause("cpu-flag-missing", flags=missing, **about)
    if not at_least(hardware.glibc or "0", needs.glibc):
        return cause("glibc-too-old", needed=needs.glibc, found=hardware.glibc, **about)
    present = [gpu for gpu in gpus_of(stack, needs, hardware) if gpu.present]
    if stack.accelerator == "rocm" and present:
        if needs.lacks:
            return cause("rocm-incomplete", libraries=needs.lacks, rocm=stack.components["rocm"], os=hardware.os)
        return amdgpu_trouble(present, hardware)
    if needs.nvidia_driver and hardware.nvidia_driver:
        if not at_least(hardware.nvidia_driver, needs.nvidia_driver):
            about.update(cuda=stack.components["cuda"], place=hardware.driver_owner or "", ptx="")
            return cause("driver-too-old", needed=needs.nvidia_driver, found=hardware.nvidia_driver, **about)
    elif needs.nvidia_driver and present:
        return _no_driver(hardware, f"NVIDIA driver {needs.nvidia_driver} or newer", needs.nvidia_driver)
    return None


def amdgpu_trouble(gpus: list[Gpu], hardware: Hardware) -> Cause | None:
    """Return why this user cannot reach these AMD GPUs, if that is so."""
    if hardware.kfd == "open" and all(gpu.driven for gpu in gpus):
        return None
    if hardware.container:
        return cause("kfd-in-container")
    return cause("kfd-denied" if hardware.kfd == "denied" else "no-amdgpu")


def host_warnings(request: Request, stack: Stack, needs: Needs, hardware: Hardware) -> list[Cause]:
    """Return the warnings for this one host, beyond those of its class."""
    warnings = []
    used = gpus_of(stack, needs, hardware)
    if stack.accelerator != "cpu" and not any(gpu.present for gpu in used):
        driver = f"NVIDIA driver {needs.nvidia_driver} or newer" if needs.nvidia_driver else "the amdgpu driver"
        warnings.append(cause("no-gpu-checked", driver=driver))
    elif hidden := [gpu for gpu in used if not gpu.visible]:
        kind = "no-gpu-visible" if len(hidden) == len(used) else "gpus-hidden"
        variable = "CUDA_VISIBLE_DEVICES" if stack.accelerator == "cuda" else "ROCR_VISIBLE_DEVICES or its like"
        warnings.append(cause(kind, variable=variable, hidden=len(hidden), total=len(used)))
    if request.accelerator != "cpu":
        by_accelerator = {"cuda": hardware.nvidia_gpus, "rocm": hardware.amd_gpus}
        for gpu in by_accelerator.get(stack.accelerator, hardware.gpus):
            if gpu not in used:
                warnings.append(cause("gpu-ignored", vendor=gpu.vendor.upper(), arch=gpu.arch or gpu.pci_id))
    return warnings


def _no_driver(hardware: Hardware, driver: str, needed: str | None = None) -> Cause:
    return cause(
        "driver-missing", driver=driver, needed=needed, place=hardware.driver_owner, trouble=hardware.driver_trouble
    )
