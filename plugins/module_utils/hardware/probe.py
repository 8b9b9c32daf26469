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

#: A runtime -> the files and variables that it leaves. A pod may be run by any of those after it.
CONTAINER_MARKS = {
    "kubernetes": ("run/secrets/kubernetes.io", "dev/termination-log", "$KUBERNETES_SERVICE_HOST"),
    "apptainer": (".singularity.d",),
    "lxd": ("dev/lxd", "dev/incus", "dev/.lxc"),
    "podman": ("run/.containerenv",),
    "docker": (".dockerenv",),
}
#: NVIDIA's first device id of Blackwell, and the function of Mellanox's that only the bridge to NVSwitches has.
FIRST_BLACKWELL, BRIDGE_FUNCTION = "2900", ".3"
PCI_VENDORS = {"0x10de": "nvidia", "0x1002": "amd"}
#: Display controllers and processing accelerators. NVSwitches and a card's sound function are neither.
PCI_CLASSES = ("0x03", "0x12")
CPU_VENDORS = {"GenuineIntel": "intel", "AuthenticAMD": "amd"}


def probe(system: Path = Path("/")) -> ProbedHardware:
    arch = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine().lower(), platform.machine())
    if platform.system() != "Linux":
        return {"system": "macos" if platform.system() == "Darwin" else "windows", "arch": arch}
    release = dict(re.findall(r'^(\w+)="?([^"\n]*)', read_text(system / "etc/os-release"), re.MULTILINE))
    cpu = dict(re.findall(r"^(vendor_id|flags|Features)\s*: *(.*)", read_text(system / "proc/cpuinfo"), re.MULTILINE))
    answer = _ask_driver(system)
    cards = _pci_gpus(system)
    # The driver knows which GPUs this container or job may use; sysfs lists all that are plugged in.
    subsystems = {card["pci_id"]: card["subsystem"] for card in cards if "subsystem" in card}
    nvidia = [gpu.copy() for gpu in answer.gpus]
    for gpu in (gpu for gpu in nvidia if gpu["pci_id"] in subsystems):
        gpu["subsystem"] = subsystems[gpu["pci_id"]]
    nvidia = nvidia or _with_devices(system, [card for card in cards if card["vendor"] == "nvidia"])
    if not nvidia and (system / site.WSL_LIBRARIES[1:] / "libcuda.so.1").exists():
        nvidia = [{"vendor": "nvidia", "arch": None}]
    # For hosts with a driver but no nvidia-smi. A container sees the module even when it was given no GPU.
    has_device = (system / "dev/nvidiactl").exists()
    bridges = (
        device for device in system.glob("sys/bus/pci/devices/*") if read_text(device / "class").startswith("0x0680")
    )
    runtime = _container_runtime(system)
    infiniband = any((gpu.get("pci_id") or "") >= FIRST_BLACKWELL for gpu in nvidia) and _has_switch_bridge(system)
    return {
        "system": "wsl2" if _is_wsl(system) else "linux",
        "os": "-".join(filter(None, (release.get("ID", "linux"), release.get("VERSION_ID")))),
        "arch": arch,
        "glibc": _glibc(),
        "cpu_vendor": CPU_VENDORS.get(cpu.get("vendor_id", ""), "other"),
        "cpu_flags": sorted(cpu.get("flags", cpu.get("Features", "")).split()),
        "gpus": nvidia + _with_gfx_targets(system, [card for card in cards if card["vendor"] == "amd"]),
        "nvidia_driver": answer.driver or (loaded_module(system) if has_device and not answer.trouble else None),
        "driver_trouble": answer.trouble,
        "driver_path": site.driver_path(system),
        "nvswitch_over_infiniband": infiniband,
        "nvswitch": infiniband
        or any(
            read_text(device / "vendor") == "0x10de" and read_text(device / "device") >= "0x1a00" for device in bridges
        ),
        "kfd": kfd.state(system),
        "container": runtime is not None,
        "container_runtime": runtime,
    }


def _container_runtime(system: Path) -> str | None:
    for name, marks in CONTAINER_MARKS.items():
        if any(os.environ.get(mark[1:]) if mark[0] == "$" else os.path.exists(system / mark) for mark in marks):
            return name
    told = read_text(system / "run/systemd/container") or read_text(system / "run/host/container-manager")
    return None if told in ("", "wsl") else {"lxc": "lxd"}.get(told, told)


def _has_switch_bridge(system: Path) -> bool:
    """An HGX B200 or B300. Only root may read a device's product data; others go by the bridge's four functions."""
    devices = [each for each in system.glob("sys/bus/pci/devices/*") if read_text(each / "vendor") == "0x15b3"]
    data = {device: read_text(device / "vpd") for device in (*devices, *system.glob("sys/class/infiniband/*/device"))}
    return any(
        "SW_MNG" in text if text else device.name.endswith(BRIDGE_FUNCTION) and not (device / "physfn").exists()
        for device, text in data.items()
    )


def _glibc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2] or None
    except (ValueError, OSError):
        return None


def _is_wsl(system: Path) -> bool:
    """A custom kernel may not say Microsoft, so its GPU device counts too."""
    return "microsoft" in read_text(system / "proc/sys/kernel/osrelease").lower() or (system / "dev/dxg").exists()


def find_nvidia_smi(system: Path = Path("/")) -> str | None:
    directories = [site.WSL_LIBRARIES, *os.get_exec_path(), "/usr/bin", "/usr/local/nvidia/bin", "/opt/bin"]
    return shutil.which("nvidia-smi", path=os.pathsep.join(str(system / name.lstrip("/")) for name in directories))


def _ask_driver(system: Path) -> nvidia_smi.Answer:
    program = find_nvidia_smi(system)
    return nvidia_smi.ask(program) if program else nvidia_smi.Answer()


def loaded_module(system: Path) -> str | None:
    found = re.search(r"^NVRM version:.*?\s(\d+(?:\.\d+)+)\s", read_text(system / "proc/driver/nvidia/version") + "\n")
    return found[1] if found else None


def _pci_gpus(system: Path) -> list[ProbedGpu]:
    gpus: list[ProbedGpu] = []
    for device in sorted(system.glob("sys/bus/pci/devices/*")):
        vendor = PCI_VENDORS.get(read_text(device / "vendor"))
        if vendor and read_text(device / "class").startswith(PCI_CLASSES):
            lent_to_a_guest = (device / "driver").resolve().name == "vfio-pci"
            if not lent_to_a_guest:
                gpus.append({"vendor": vendor, "arch": None, "pci_id": read_text(device / "device")[2:]})
                if read_text(device / "subsystem_vendor") == "0x10de":
                    gpus[-1]["subsystem"] = read_text(device / "subsystem_device")[2:]
    return gpus


def _with_devices(system: Path, cards: list[ProbedGpu]) -> list[ProbedGpu]:
    """With no nvidia-smi to ask, a container's device files tell how many of the cards it has."""
    own = cards[: len(list(system.glob("dev/nvidia[0-9]*"))) or None]
    visible = site.selected(os.environ.get("CUDA_VISIBLE_DEVICES"), [[] for __ in own])
    return _marked(own, visible)


def _marked(gpus: list[ProbedGpu], visible: list[int]) -> list[ProbedGpu]:
    return [gpu if position in visible else {**gpu, "visible": False} for position, gpu in enumerate(gpus)]


def _with_gfx_targets(system: Path, cards: list[ProbedGpu]) -> list[ProbedGpu]:
    """The driver's nodes stand for the cards of their kind: it hides those of other jobs, and shows each partition."""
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
    chosen = site.selected(next(filter(None, map(os.environ.get, names)), None), [uuids[each] for each in left])
    return _marked(nodes, [left[each] for each in chosen]) + [
        card for card in cards if all(node["pci_id"] != card["pci_id"] for node in nodes)
    ]
