"""What a failure of roles/verify/files/check_preflight.py means, and what repairs it."""

import shlex
from dataclasses import dataclass

from ...module_utils.common.checks import TIMEOUT, Check
from ...module_utils.common.errors import Problem
from ...module_utils.common.text import Set, Text, text
from ..config.hardware import Hardware


@dataclass(frozen=True)
class Diagnosis:
    """The meaning of some of the ways in which the preflight fails."""

    #: The values of `Check.fault` that it explains. `cuda-N` is the status N of a call to the driver.
    faults: tuple[str, ...]
    code: str
    reason: str
    fix: Text
    #: Whether the driver itself is at fault. Under WSL2, that is the driver of Windows.
    blames_driver: bool = False


DMESG = "`sudo dmesg | grep -i nvrm` shows what the kernel has against it."
IN_A_CONTAINER = (
    "Start the container with its GPUs and the driver's libraries: --gpus all with Docker, a limit of nvidia.com/gpu "
    "on Kubernetes, or --nv with Apptainer. NVIDIA_DRIVER_CAPABILITIES must include compute."
)
DIAGNOSES = (
    Diagnosis(
        faults=("no-library",),
        code="driver-missing",
        reason="The NVIDIA driver's libcuda.so.1 is missing or broken",
        fix="Install the driver's compute libraries, or put their directory on LD_LIBRARY_PATH for this run.",
        blames_driver=True,
    ),
    Diagnosis(
        faults=("cuda-221",),
        code="driver-missing",
        reason="The NVIDIA driver lacks its PTX compiler, libnvidia-ptxjitcompiler.so.1",
        fix="Install it, in the driver's own version.",
        blames_driver=True,
    ),
    Diagnosis(
        faults=("cuda-100", "cuda-101", "too-few-gpus"),
        code="gpu-unseen",
        reason="CUDA does not find the GPUs that the driver lists",
        fix="Check CUDA_VISIBLE_DEVICES, and that this user may open /dev/nvidia*.",
    ),
    Diagnosis(
        faults=("cuda-34",),
        code="driver-broken",
        reason="The libcuda.so.1 that is found first is a CUDA toolkit's stub",
        fix="Take its directory `stubs` out of LD_LIBRARY_PATH and /etc/ld.so.conf.d.",
        blames_driver=True,
    ),
    Diagnosis(
        faults=("cuda-802",),
        code="fabric-not-ready",
        reason="The GPUs' NVSwitch fabric is not up",
        fix="Start nvidia-fabricmanager, in the driver's own version, on the machine that has the switches. "
        "`journalctl -u nvidia-fabricmanager` says why it has stopped.",
    ),
    Diagnosis(
        faults=("cuda-35", "cuda-803", "cuda-804"),
        code="driver-broken",
        reason="libcuda.so.1 is of another version than the kernel's NVIDIA module",
        fix="Reboot if the driver has been upgraded. Otherwise take the other libcuda, such as cuda-compat's, out of "
        "the loader's path.",
        blames_driver=True,
    ),
    Diagnosis(
        faults=("cuda-805", "cuda-806", "cuda-807", "cuda-808", "cuda-809"),
        code="gpu-busy",
        reason="CUDA's Multi-Process Service does not take this job",
        fix="Check CUDA_MPS_PIPE_DIRECTORY, and the service's log.",
    ),
    Diagnosis(
        faults=("cuda-2", "cuda-46", "gpu-full"),
        code="gpu-busy",
        reason="A GPU is full, held by another job, or closed to jobs by its compute mode",
        fix="Run again when it is free, or name the free GPUs in CUDA_VISIBLE_DEVICES.",
    ),
    Diagnosis(
        faults=("cuda-222",),
        code="driver-too-old",
        reason="The driver cannot read the PTX that this TensorFlow needs on the GPU",
        fix=text(
            Set("update", True), " to plan again for this driver. For a newer one, also ", Set("driver", "upgrade"), "."
        ),
        blames_driver=True,
    ),
    Diagnosis(
        faults=("cuda-209", "cuda-218"),
        code="gpu-known-fault",
        reason="The driver cannot compile this TensorFlow's PTX for the GPU",
        fix=text(Set("update", True), " to plan again, for what the wheels really hold."),
    ),
    Diagnosis(
        faults=("cuda-3", "cuda-304", "cuda-999"),
        code="driver-broken",
        reason="CUDA cannot reach the kernel's driver",
        fix=f"Check that /dev/nvidia-uvm is there: `sudo modprobe nvidia-uvm`, or reload it after a suspend. {DMESG}",
        blames_driver=True,
    ),
    Diagnosis(
        faults=(TIMEOUT,),
        code="driver-broken",
        reason="The NVIDIA driver does not answer",
        fix=f"{DMESG} A reboot may free it.",
        blames_driver=True,
    ),
)
ANY_OTHER = Diagnosis(faults=(), code="driver-broken", reason="A GPU does not compute", fix=DMESG, blames_driver=True)
#: The faults that, inside a container, come from how it was started.
CONTAINER_FAULTS = ("no-library", "too-few-gpus", "cuda-100", "cuda-221", "cuda-304", "cuda-999")


def preflight_problem(check: Check, hardware: Hardware) -> Problem:
    """Return the problem for a preflight that has failed, with the fix that suits this kind of host."""
    diagnosis = next((diagnosis for diagnosis in DIAGNOSES if check.fault in diagnosis.faults), ANY_OTHER)
    reason = diagnosis.reason
    fix = diagnosis.fix
    if diagnosis.code == "gpu-unseen" and any(gpu.mig and gpu.slices == 0 for gpu in hardware.gpus):
        reason = "MIG is on, and no slice of the GPU is there for this user"
        fix = "Create one with `sudo nvidia-smi mig -cgi PROFILE -C`, or turn MIG off with `sudo nvidia-smi -mig 0`."
    elif "libcuda.so.1: cannot open" in check.detail and hardware.driver_path:
        # Those are the loader's words. Only a Python that is not tfrig's misses a library in that directory.
        fix = f'Before Python starts: export LD_LIBRARY_PATH="$LD_LIBRARY_PATH":{shlex.quote(hardware.driver_path)}'
    elif hardware.container and check.fault in CONTAINER_FAULTS:
        fix = IN_A_CONTAINER
    elif hardware.system == "wsl2" and diagnosis.blames_driver:
        fix = "Install a current NVIDIA driver on Windows and none inside WSL2, and then run `wsl --shutdown`."
    return Problem(diagnosis.code, f"{reason}: {check.detail.rstrip('.')}.", fix)
