"""What a failure of roles/verify/files/check_preflight.py means, and what repairs it."""

import re
import shlex

from ...module_utils.common.errors import Problem
from ..config.hardware import Hardware

DMESG = "`sudo dmesg | grep -i nvrm` shows what the kernel has against it."
IN_A_CONTAINER = (
    "Start the container with its GPUs and the driver's libraries: --gpus all with Docker, a limit of nvidia.com/gpu "
    "on Kubernetes, or --nv with Apptainer. NVIDIA_DRIVER_CAPABILITIES must include compute."
)
#: A pattern of the failure -> the report's code, the cause and the fix. The first that matches counts.
CAUSES = {
    r"does not load": (
        "driver-missing",
        "The NVIDIA driver's libcuda.so.1 is missing or broken",
        "Install the driver's compute libraries, or put their directory on LD_LIBRARY_PATH for this run.",
    ),
    r"error 221\b": (
        "driver-missing",
        "The NVIDIA driver lacks its PTX compiler, libnvidia-ptxjitcompiler.so.1",
        "Install it, in the driver's own version.",
    ),
    r"error (100|101)\b|CUDA sees": (
        "gpu-unseen",
        "CUDA does not find the GPUs that the driver lists",
        "Check CUDA_VISIBLE_DEVICES, and that this user may open /dev/nvidia*.",
    ),
    r"error 34\b": (
        "driver-broken",
        "The libcuda.so.1 that is found first is a CUDA toolkit's stub",
        "Take its directory `stubs` out of LD_LIBRARY_PATH and /etc/ld.so.conf.d.",
    ),
    r"error 802\b": (
        "fabric-not-ready",
        "The GPUs' NVSwitch fabric is not up",
        "Start nvidia-fabricmanager, in the driver's own version, on the machine that has the switches. "
        "`journalctl -u nvidia-fabricmanager` says why it has stopped.",
    ),
    r"error (35|803|804)\b": (
        "driver-broken",
        "libcuda.so.1 is of another version than the kernel's NVIDIA module",
        "Reboot if the driver has been upgraded. Otherwise take the other libcuda, such as cuda-compat's, out of the "
        "loader's path.",
    ),
    r"error 80[5-9]\b": (
        "gpu-busy",
        "CUDA's Multi-Process Service does not take this job",
        "Check CUDA_MPS_PIPE_DIRECTORY, and the service's log.",
    ),
    r"error (2|46)\b|MiB free": (
        "gpu-busy",
        "A GPU is full, held by another job, or closed to jobs by its compute mode",
        "Run again when it is free, or name the free GPUs in CUDA_VISIBLE_DEVICES.",
    ),
    r"error 222\b": (
        "driver-too-old",
        "The driver cannot read the PTX that this TensorFlow needs on the GPU",
        "Set tfrig_update: true to plan again for this driver, or for a newer one with tfrig_driver: upgrade too.",
    ),
    r"error (209|218)\b": (
        "gpu-known-fault",
        "The driver cannot compile this TensorFlow's PTX for the GPU",
        "Set tfrig_update: true to plan again, for what the wheels really hold.",
    ),
    r"error (3|304|999)\b": (
        "driver-broken",
        "CUDA cannot reach the kernel's driver",
        f"Check that /dev/nvidia-uvm is there: `sudo modprobe nvidia-uvm`, or reload it after a suspend. {DMESG}",
    ),
    r"did not finish": ("driver-broken", "The NVIDIA driver does not answer", f"{DMESG} A reboot may free it."),
    r"": ("driver-broken", "A GPU does not compute", DMESG),
}
#: Inside a container, these come from how it was started.
CONTAINERS_OWN = re.compile(r"does not load|error (100|221|304|999)\b|CUDA sees")


def preflight_problem(detail: str, hardware: Hardware) -> Problem:
    code, reason, fix = next(cause for pattern, cause in CAUSES.items() if re.search(pattern, detail))
    if code == "gpu-unseen" and any(gpu.mig and gpu.slices == 0 for gpu in hardware.gpus):
        reason = "MIG is on, and no slice of the GPU is there for this user"
        fix = "Create one with `sudo nvidia-smi mig -cgi PROFILE -C`, or turn MIG off with `sudo nvidia-smi -mig 0`."
    elif "libcuda.so.1: cannot open" in detail and hardware.driver_path:  # Only a Python that is not ours misses it.
        fix = f'Before Python starts: export LD_LIBRARY_PATH="$LD_LIBRARY_PATH":{shlex.quote(hardware.driver_path)}'
    elif hardware.container and CONTAINERS_OWN.search(detail):
        fix = IN_A_CONTAINER
    elif hardware.system == "wsl2" and code.startswith("driver-"):
        fix = "Install a current NVIDIA driver on Windows and none inside WSL2, and then run `wsl --shutdown`."
    return Problem(code, f"{reason}: {detail.rstrip('.')}.", fix)
