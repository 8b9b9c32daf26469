"""Finds a host's hardware, with no driver and no root. Every function reads below `system`, normally `/`."""

from __future__ import annotations

import os
import platform
import re
import shutil
from pathlib import Path

from ..common.fs import read_text
from ..common.hardware import ProbedGpu, ProbedHardware
from . import kfd, nvidia_smi, site

#: The files and `$` variables that each runtime leaves. Kubernetes comes first, since any other may run its pods.
CONTAINER_MARKS = {
    "kubernetes": ("run/secrets/kubernetes.io", "dev/termination-log", "$KUBERNETES_SERVICE_HOST"),
    "apptainer": (".singularity.d",),
    "lxd": ("dev/lxd", "dev/incus", "dev/.lxc"),
    "podman": ("run/.containerenv",),
    "docker": (".dockerenv",),
}
PCI_DEVICES = "sys/bus/pci/devices/*"
NVIDIA = "0x10de"
MELLANOX = "0x15b3"
PCI_VENDORS = {NVIDIA: "nvidia", "0x1002": "amd"}
#: NVIDIA's first device ids of Blackwell and of an NVSwitch.
FIRST_BLACKWELL = "2900"
FIRST_NVSWITCH = "0x1a00"
#: The PCI class of NVSwitches.
OTHER_BRIDGE = "0x0680"
#: Among Mellanox's devices, only the bridge to NVSwitches has this PCI function.
BRIDGE_FUNCTION = ".3"
#: Display controllers and processing accelerators. NVSwitches and a card's sound function are neither.
PCI_CLASSES = ("0x03", "0x12")
CPU_VENDORS = {"GenuineIntel": "intel", "AuthenticAMD": "amd"}


def probe(system: Path = Path("/")) -> ProbedHardware:
    """Return the system, CPU, GPUs and drivers of this host."""
    arch = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine().lower(), platform.machine())
    if platform.system() != "Linux":
        return {"system": "macos" if platform.system() == "Darwin" else "windows", "arch": arch}
    release = dict(re.findall(r'^(\w+)="?([^"\n]*)', read_text(system / "etc/os-release"), re.MULTILINE))
    cpu = dict(re.findall(r"^(vendor_id|flags|Features)\s*: *(.*)", read_text(system / "proc/cpuinfo"), re.MULTILINE))
    answer = _ask_driver(system)
    cards = _pci_gpus(system)
    nvidia = _nvidia_gpus(system, answer, cards)
    runtime = _container_runtime(system)
    has_blackwell = any((gpu.get("pci_id") or "") >= FIRST_BLACKWELL for gpu in nvidia)
    infiniband = has_blackwell and _has_switch_bridge(system)
    return {
        "system": "wsl2" if _is_wsl(system) else "linux",
        "os": "-".join(filter(None, (release.get("ID", "linux"), release.get("VERSION_ID")))),
        "arch": arch,
        "glibc": _glibc(),
        "cpu_vendor": CPU_VENDORS.get(cpu.get("vendor_id", ""), "other"),
        "cpu_flags": sorted(cpu.get("flags", cpu.get("Features", "")).split()),
        "gpus": nvidia + _with_gfx_targets(system, [card for card in cards if card["vendor"] == "amd"]),
        "nvidia_driver": _driver_version(system, answer),
        "driver_trouble": answer.trouble,
        "driver_path": site.driver_path(system),
        "nvswitch_over_infiniband": infiniband,
        "nvswitch": infiniband or any(map(_is_nvswitch, system.glob(PCI_DEVICES))),
        "kfd": kfd.state(system),
        "container": runtime is not None,
        "container_runtime": runtime,
    }


def _nvidia_gpus(system: Path, answer: nvidia_smi.Answer, cards: list[ProbedGpu]) -> list[ProbedGpu]:
    """Return NVIDIA's GPUs, from the driver if it answers: it knows which of the cards this container or job has."""
    subsystems = {card["pci_id"]: card["subsystem"] for card in cards if "subsystem" in card}
    gpus = [gpu.copy() for gpu in answer.gpus]
    for gpu in gpus:
        if gpu["pci_id"] in subsystems:
            gpu["subsystem"] = subsystems[gpu["pci_id"]]
    if not gpus:
        gpus = _with_devices(system, [card for card in cards if card["vendor"] == "nvidia"])
    if not gpus and (system / site.WSL_LIBRARIES[1:] / "libcuda.so.1").exists():
        return [{"vendor": "nvidia", "arch": None}]
    return gpus


def _driver_version(system: Path, answer: nvidia_smi.Answer) -> str | None:
    """Return the version of a working NVIDIA driver. Without nvidia-smi, the loaded module tells it."""
    if answer.driver:
        return answer.driver
    has_device = (system / "dev/nvidiactl").exists()  # A container sees the module even when it was given no GPU.
    return loaded_module(system) if has_device and not answer.trouble else None


def _container_runtime(system: Path) -> str | None:
    """Return the name of the runtime in whose container this process runs, or None outside one."""
    for name, marks in CONTAINER_MARKS.items():
        if any(_has_mark(system, mark) for mark in marks):
            return name
    manager = read_text(system / "run/systemd/container") or read_text(system / "run/host/container-manager")
    if manager in ("", "wsl"):
        return None
    return "lxd" if manager == "lxc" else manager


def _has_mark(system: Path, mark: str) -> bool:
    if mark.startswith("$"):
        return bool(os.environ.get(mark[1:]))
    return os.path.exists(system / mark)


def _is_nvswitch(device: Path) -> bool:
    return (
        read_text(device / "class").startswith(OTHER_BRIDGE)
        and read_text(device / "vendor") == NVIDIA
        and read_text(device / "device") >= FIRST_NVSWITCH
    )


def _has_switch_bridge(system: Path) -> bool:
    """Return whether the host has the InfiniBand bridge through which an HGX B200 or B300 manages its NVSwitches."""
    devices = [device for device in system.glob(PCI_DEVICES) if read_text(device / "vendor") == MELLANOX]
    devices += system.glob("sys/class/infiniband/*/device")
    return any(map(_is_switch_bridge, devices))


def _is_switch_bridge(device: Path) -> bool:
    if product_data := read_text(device / "vpd"):
        return "SW_MNG" in product_data
    # Only root may read a device's product data. Others go by the bridge's four functions.
    return device.name.endswith(BRIDGE_FUNCTION) and not (device / "physfn").exists()


def _glibc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2] or None
    except (ValueError, OSError):
        return None


def _is_wsl(system: Path) -> bool:
    """Return whether this is WSL2. A custom kernel may not say Microsoft, so its GPU device counts too."""
    return "microsoft" in read_text(system / "proc/sys/kernel/osrelease").lower() or (system / "dev/dxg").exists()


def find_nvidia_smi(system: Path = Path("/")) -> str | None:
    """Return the path of nvidia-smi, which WSL2 and some containers keep off the PATH."""
    directories = [site.WSL_LIBRARIES, *os.get_exec_path(), "/usr/bin", "/usr/local/nvidia/bin", "/opt/bin"]
    return shutil.which("nvidia-smi", path=os.pathsep.join(str(system / name.lstrip("/")) for name in directories))


def _ask_driver(system: Path) -> nvidia_smi.Answer:
    program = find_nvidia_smi(system)
    return nvidia_smi.ask(program) if program else nvidia_smi.Answer()


def loaded_module(system: Path) -> str | None:
    """Return the version of NVIDIA's module that the kernel has loaded, if it has one."""
    found = re.search(r"^NVRM version:.*?\s(\d+(?:\.\d+)+)\s", read_text(system / "proc/driver/nvidia/version") + "\n")
    return found[1] if found else None


def _pci_gpus(system: Path) -> list[ProbedGpu]:
    """Return every GPU that is plugged in, apart from those that are lent to a virtual machine."""
    gpus: list[ProbedGpu] = []
    for device in sorted(system.glob(PCI_DEVICES)):
        vendor = PCI_VENDORS.get(read_text(device / "vendor"))
        if not (vendor and read_text(device / "class").startswith(PCI_CLASSES)):
            continue
        if (device / "driver").resolve().name == "vfio-pci":
            continue
        gpu: ProbedGpu = {"vendor": vendor, "arch": None, "pci_id": read_text(device / "device")[2:]}
        if read_text(device / "subsystem_vendor") == NVIDIA:
            gpu["subsystem"] = read_text(device / "subsystem_device")[2:]
        gpus.append(gpu)
    return gpus


def _with_devices(system: Path, cards: list[ProbedGpu]) -> list[ProbedGpu]:
    """Return as many of the cards as there are device files, which is how a container shows its share."""
    device_count = len(list(system.glob("dev/nvidia[0-9]*")))
    own = cards[:device_count] if device_count else cards
    visible = site.selected(os.environ.get("CUDA_VISIBLE_DEVICES"), [[] for __ in own])
    return _marked(own, visible)


def _marked(gpus: list[ProbedGpu], visible: list[int]) -> list[ProbedGpu]:
    """Return the GPUs, with each whose position is not in `visible` marked as hidden."""
    return [gpu if position in visible else {**gpu, "visible": False} for position, gpu in enumerate(gpus)]


def _with_gfx_targets(system: Path, cards: list[ProbedGpu]) -> list[ProbedGpu]:
    """Return AMD's GPUs: the driver's nodes, and the cards of any kind that has no node.

    The nodes stand for the cards of their kind, since the driver hides those of other jobs and shows each partition.
    """
    nodes: list[ProbedGpu] = []
    uuids = []
    for node in sorted(system.glob("sys/class/kfd/kfd/topology/nodes/[0-9]*"), key=lambda path: int(path.name)):
        numbers = {key: int(value) for key, value in re.findall(r"(\w+) (\d+)", read_text(node / "properties"))}
        if version := numbers.get("gfx_target_version"):
            target = f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
            nodes.append({"vendor": "amd", "arch": target, "pci_id": f"{numbers.get('device_id', 0):04x}"})
            uuids.append([f"GPU-{numbers['unique_id']:016x}"] if numbers.get("unique_id") else [])
    # HIP numbers those that ROCr has left. It takes CUDA's variable where it has none of its own.
    left = site.selected(os.environ.get("ROCR_VISIBLE_DEVICES"), uuids)
    names = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL")
    hip_setting = next(filter(None, map(os.environ.get, names)), None)
    chosen = site.selected(hip_setting, [uuids[position] for position in left])
    visible = [left[number] for number in chosen]
    with_nodes = {node["pci_id"] for node in nodes}
    return _marked(nodes, visible) + [card for card in cards if card["pci_id"] not in with_nodes]
