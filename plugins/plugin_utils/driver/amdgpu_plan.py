"""What to do about AMD's kernel driver, and about who may use it."""

from dataclasses import replace

from ...module_utils.common.driver import AmdgpuFacts, AmdgpuPlan
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Setting, text
from ..catalog.loader import Catalog
from ..config.hardware import Gpu, Hardware
from ..resolver.host_constraints import amdgpu_trouble
from .nvidia_packages import HEADERS, kernel_packages

UNDO_FIRST = "A change to the driver was cut off, and gets undone first"


def is_managed(hardware: Hardware, mode: str) -> bool:
    """Return whether tfrig may change the AMD driver of this host."""
    return mode != "keep" and hardware.system == "linux" and not hardware.container


def with_amdgpu(hardware: Hardware, mode: str) -> Hardware:
    """Return the hardware that environments are planned for: with a working AMD driver, if tfrig may set one up."""
    if not (hardware.amd_gpus and is_managed(hardware, mode)):
        return hardware
    return replace(hardware, kfd="open", gpus=tuple(replace(gpu, driven=True) for gpu in hardware.gpus))


def needs_attention(gpus: list[Gpu], hardware: Hardware, mode: str, users: tuple[str, ...]) -> bool:
    """Return whether the host must be asked about its AMD driver."""
    if not is_managed(hardware, mode):
        return False
    if mode == "image":
        return bool(gpus)
    present = [gpu for gpu in gpus if gpu.present]
    return bool(present and (users or amdgpu_trouble(present, hardware)))


def plan_amdgpu(
    gpus: list[Gpu], hardware: Hardware, rocm: str, mode: str, facts: AmdgpuFacts, catalog: Catalog
) -> AmdgpuPlan | None:
    """Return what to do about the AMD driver, or None if all is well.

    The kernel's own driver comes first. AMD's replaces it only once that is loaded and has left the card alone.
    """
    plan = AmdgpuPlan("", facts.users, image=mode == "image")
    if facts.interrupted:
        return replace(plan, reason=UNDO_FIRST)
    if plan.image:  # Nothing can show whether the kernel's would do.
        return None if facts.dkms else _dkms(plan, hardware, rocm, facts, catalog)
    if hardware.kfd and all(gpu.driven for gpu in gpus if gpu.present):
        return _access(plan, hardware, facts)
    if facts.on_disk and facts.changed_since_boot:
        return replace(plan, reason="The amdgpu driver is installed, and not in use yet", has_steps=False)
    if facts.dkms and facts.on_disk and facts.loaded:
        message = f"AMD's driver {facts.dkms} is loaded, and is not bound to the GPU."
        raise TfrigError("driver-broken", message, "`sudo dmesg | grep -i amdgpu` shows what it has against the card.")
    if facts.loaded or facts.dkms:
        return _dkms(plan, hardware, rocm, facts, catalog)
    reason = "The kernel's own amdgpu driver gets its firmware, and is loaded"
    return replace(plan, reason=reason, choices=_firmware_and_modules(hardware, facts))


def _access(plan: AmdgpuPlan, hardware: Hardware, facts: AmdgpuFacts) -> AmdgpuPlan | None:
    """Return the plan that opens a working driver to the users, or None if they can all use it."""
    if facts.denied_users:
        return replace(plan, reason=f"/dev/kfd gets opened to {', '.join(facts.denied_users)}")
    if hardware.kfd == "denied":
        message = "This user cannot open /dev/kfd, through which ROCm reaches the GPU."
        fix = text("Add this user to ", Setting("gpu_users"), ", or run in a job that has a GPU.")
        raise TfrigError("gpu-denied", message, fix)
    return None


def _firmware_and_modules(hardware: Hardware, facts: AmdgpuFacts) -> list[list[str]]:
    """Return the lists of packages that could complete the kernel's own driver, in the order of trying."""
    if hardware.os.startswith("debian"):
        return [["firmware-amd-graphics"]]
    exact = ["linux-firmware"]
    following = []
    if not facts.on_disk:  # Ubuntu's kernels for clouds keep the module in a package apart.
        exact += [f"linux-modules-extra-{kernel}" for kernel in dict.fromkeys((facts.boot_kernel, facts.kernel))]
        following = [f"linux-modules-extra-{line}" for line in facts.kernel_lines]
    return [exact + following, exact]


def _dkms(plan: AmdgpuPlan, hardware: Hardware, rocm: str, facts: AmdgpuFacts, catalog: Catalog) -> AmdgpuPlan:
    """Return the plan that installs AMD's own driver, which DKMS builds on the host."""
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
    choices = [["amdgpu-dkms", *packages] for packages in headers if packages]
    return replace(plan, reason=f"AMD's driver {release.amdgpu} gets installed", choices=choices, dkms=release.amdgpu)
