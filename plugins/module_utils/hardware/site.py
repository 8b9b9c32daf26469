"""What a site tells its jobs through their environment: where the driver's libraries are, and which GPUs are theirs."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Sequence

WSL_LIBRARIES = "/usr/lib/wsl/lib"
#: Where WSL2, Apptainer's --nv, GKE and Colab put the driver's libraries. The loader's cache may know none of them.
DRIVER_DIRECTORIES = (WSL_LIBRARIES, "/.singularity.d/libs", "/usr/local/nvidia/lib64", "/usr/lib64-nvidia")
DRIVER_LIBRARIES = ("libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libnvidia-ml.so.1")
#: The variables that reach the checks. No path to libraries or programs does: an environment must work without them.
VARIABLES = re.compile(
    r"(CUDA|HIP|ROCR)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|CUDA_DEVICE_ORDER|CUDA_MODULE_LOADING"
    r"|(CUDA_MPS|CUDA_CACHE|NCCL|RCCL|HSA|MIOPEN)_\w+"
)
#: What Lmod, Environment Modules and Slurm leave.
MODULE_SYSTEMS = ("etc/profile.d/*[Ll]mod*", "etc/profile.d/*modules*", "usr/share/lmod", "opt/*/lmod", "etc/slurm*")


def variables() -> dict[str, str]:
    """Return the variables of this process that choose or tune its GPUs."""
    return {name: value for name, value in os.environ.items() if VARIABLES.fullmatch(name)}


def has_modules(system: Path = Path("/")) -> bool:
    """Return whether this host has a module system or a batch system, so that jobs may name a module."""
    return "MODULESHOME" in os.environ or any(any(system.glob(pattern)) for pattern in MODULE_SYSTEMS)


def driver_path(system: Path = Path("/")) -> str | None:
    """Return the directories of the driver's libraries, as for LD_LIBRARY_PATH, or None to leave it to the loader."""
    library_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    directories = [directory.rstrip("/") for directory in library_path if re.fullmatch("/.+", directory)]
    directories += DRIVER_DIRECTORIES

    def directory_of(library: str) -> str | None:
        return next((directory for directory in directories if _is_usable(system / directory[1:] / library)), None)

    found = [directory_of(library) for library in DRIVER_LIBRARIES]
    if not found[0]:  # The others are of no use without libcuda.
        return None
    return ":".join(dict.fromkeys(filter(None, found)))


def _is_usable(library: Path) -> bool:
    """Return whether a library exists, and is neither a toolkit's stub nor one for 32 bits, as some sites list."""
    try:
        with library.open("rb") as stream:
            return stream.read(5) != b"\x7fELF\x01" and library.resolve().parent.name != "stubs"
    except OSError:
        return False


def selected(setting: str | None, devices: Sequence[Sequence[str]]) -> list[int]:
    """Return the positions that a variable such as CUDA_VISIBLE_DEVICES names. `devices` has the UUIDs of each.

    As the drivers do, it takes numbers and the unique start of a UUID, and ends at the first entry that is neither.
    """
    if setting is None:
        return list(range(len(devices)))
    found: list[int] = []
    for entry in setting.split(","):
        named = _named_by(entry.strip().lower(), devices, found)
        if len(named) != 1:
            break
        if named[0] not in found:
            found.append(named[0])
    return found


def _named_by(entry: str, devices: Sequence[Sequence[str]], taken: list[int]) -> list[int]:
    """Return the positions of all devices that one entry of such a variable could mean."""
    positions = range(len(devices))
    if not entry:
        return []
    if entry.isdecimal():
        return [int(entry)] if int(entry) in positions else []
    if not any(devices) and entry.startswith(("gpu-", "mig-")):  # With no UUID to compare, it is the next one.
        return [position for position in positions if position not in taken][:1]
    start = re.sub(r"^mig-(gpu-[^/]+)/.*", r"\1", entry)  # Before driver 470, a slice has no UUID.
    return [position for position in positions if any(uuid.lower().startswith(start) for uuid in devices[position])]
