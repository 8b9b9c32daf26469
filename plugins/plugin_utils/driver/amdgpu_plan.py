"""What to do about AMD's kernel driver and who may use it. Pure, as the plan for NVIDIA's is."""

from dataclasses import replace

from ...module_utils.common.driver import AmdgpuFacts, AmdgpuPlan
from ...module_utils.common.errors import TfrigError
from ..catalog.loader import Catalog
from ..config.hardware import Gpu, Hardware
from ..resolver.host_constraints import amdgpu_trouble
from .nvidia_packages import HEADERS, kernel_packages

UNDO_FIRST = "A change to the driver was cut off, and gets undone first"


def is_managed(hardware: Hardware, mode: str) -> bool:
    return mode != "keep" and hardware.system == "linux" and not hardware.container


def with_amdgpu(hardware: Hardware, mode: str) -> Hardware:
    """The hardware that environments are planned for."""
    if not (hardware.amd_gpus and is_managed(hardware, mode)):
        return hardware
    return replace(hardware, kfd="open", gpus=tuple(replace(gpu, driven=True) for gpu in hardware.gpus))


def needs_attention(gpus: list[Gpu], hardware: Hardware, mode: str, users: tuple[str, ...]) -> bool:
    present = [gpu for gpu in gpus if gpu.present]
    has_work = bool(gpus) if mode == "image" else bool(present and (users or amdgpu_trouble(present, hardware)))
    return is_managed(hardware, mode) and has_work


def plan_amdgpu(
    gpus: list[Gpu], hardware: Hardware, rocm: str, mode: str, facts: AmdgpuFacts, catalog: Catalog
) -> AmdgpuPlan | None:
    """The kernel's own driver comes first. AMD's replaces it only once that is loaded and has left the card alone."""
    plan = AmdgpuPlan("", facts.users, image=mode == "image")
    if facts.interrupted:
        return replace(plan, reason=UNDO_FIRST)
    if plan.image:  # Nothing can show whether the kernel's would do.
        return None if facts.dkms else _dkms(plan, hardware, rocm, facts, catalog)
    if hardware.kfd and all(gpu.driven for gpu in gpus if gpu.present):
        if facts.denied_users:
            return replace(plan, reason=f"/dev/kfd gets opened to {', '.join(facts.denied_users)}")
        if hardware.kfd == "denied":
            message = "This user cannot open /dev/kfd, through which ROCm reaches the GPU."
            raise TfrigError("gpu-denied", message, "Add this user to tfrig_gpu_users, or run in a job that has a GPU.")
        return None
    if facts.on_disk and facts.changed_since_boot:
        return replace(plan, reason="The amdgpu driver is installed, and not in use yet", has_steps=False)
    if facts.dkms and facts.on_disk and facts.loaded:
        message = f"AMD's driver {facts.dkms} is loaded, and is not bound to the GPU."
        raise TfrigError("driver-broken", message, "`sudo dmesg | grep -i amdgpu` shows what it has against the card.")
    if facts.loaded or facts.dkms:
        return _dkms(plan, hardware, rocm, facts, catalog)
    if hardware.os.startswith("debian"):
        choices = [["firmware-amd-graphics"]]
    else:  # Ubuntu's kernels for clouds keep the module in a package apart.
        kernels = [] if facts.on_disk else dict.fromkeys((facts.boot_kernel, facts.kernel))
        following = [f"linux-modules-extra-{line}" for line in facts.kernel_lines if kernels]
        exact = ["linux-firmware", *(f"linux-modules-extra-{kernel}" for kernel in kernels)]
        choices = [exact + following, exact]
    return replace(plan, reason="The kernel's own amdgpu driver gets its firmware, and is loaded", choices=choices)


def _dkms(plan: AmdgpuPlan, hardware: Hardware, rocm: str, facts: AmdgpuFacts, catalog: Catalog) -> AmdgpuPlan:
    release = catalog.rocm.release(rocm) or catalog.rocm.releases[-1]
    if not release.amdgpu or hardware.os not in catalog.rocm.suites:
        message = f"tfrig knows no package of AMD's driver for ROCm {rocm} on {hardware.os}."
        raise TfrigError("driver-unavailable", message, "Boot a newer kernel, or install amdgpu-dkms yourself.")
    if facts.secure_boot and not facts.key_enrolled:
        raise TfrigError(
            "secure-boot",
            "The kernel's own amdgpu will not do, and Secure Boot would reject AMD's, which is built on this host.",
            "Boot a newer kernel, turn Secure Boot off, or enrol DKMS's key as docs/drivers.md says.",
        )
    headers = kernel_packages(HEADERS, facts, None if plan.image else facts.kernel)
    choices = [["amdgpu-dkms", *each] for each in headers if each]
    return replace(plan, reason=f"AMD's driver {release.amdgpu} gets installed", choices=choices, dkms=release.amdgpu)
