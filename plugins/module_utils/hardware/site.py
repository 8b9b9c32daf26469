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
#: These reach the checks. Paths to libraries and programs do not, since an environment must work without them.
VARIABLES = re.compile(
    r"(CUDA|HIP|ROCR)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|CUDA_DEVICE_ORDER|CUDA_MODULE_LOADING"
    r"|(CUDA_MPS|CUDA_CACHE|NCCL|RCCL|HSA|MIOPEN)_\w+"
)
#: What Lmod, Environment Modules and Slurm leave.
MODULE_SYSTEMS = ("etc/profile.d/*[Ll]mod*", "etc/profile.d/*modules*", "usr/share/lmod", "opt/*/lmod", "etc/slurm*")


def variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if VARIABLES.fullmatch(name)}


def has_modules(system: Path = Path("/")) -> bool:
    """Whether jobs here may name a module."""
    return "MODULESHOME" in os.environ or any(any(system.glob(pattern)) for pattern in MODULE_SYSTEMS)


def driver_path(system: Path = Path("/")) -> str | None:
    """The directories of the driver's libraries, as for LD_LIBRARY_PATH. None where the loader must find them."""
    named = [each.rstrip("/") for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if re.fullmatch("/.+", each)]
    found = [
        next((each for each in (*named, *DRIVER_DIRECTORIES) if _is_usable(system / each[1:] / name)), None)
        for name in DRIVER_LIBRARIES
    ]
    return ":".join(dict.fromkeys(filter(None, found))) if found[0] else None


def _is_usable(library: Path) -> bool:
    """A toolkit's stub only serves the linker, and some sites list the 32-bit libraries first."""
    try:
        with library.open("rb") as stream:
            return stream.read(5) != b"\x7fELF\x01" and library.resolve().parent.name != "stubs"
    except OSError:
        return False


def selected(setting: str | None, devices: Sequence[Sequence[str]]) -> list[int]:
    """The positions that a variable such as CUDA_VISIBLE_DEVICES names. `devices` has the UUIDs of each.

    As the drivers do, it takes numbers and the unique start of a UUID, and ends at the first entry that is neither.
    """
    if setting is None:
        return list(range(len(devices)))
    found: list[int] = []
    for entry in (each.strip().lower() for each in setting.split(",")):
        if entry.isdecimal():
            named = [position for position in range(len(devices)) if position == int(entry)]
        elif not any(devices) and entry.startswith(("gpu-", "mig-")):  # With no UUID to compare, it is the next one.
            named = [position for position in range(len(devices)) if position not in found][:1]
        else:
            entry = re.sub(r"^mig-(gpu-[^/]+)/.*", r"\1", entry)  # Before driver 470, a slice has no UUID.
            named = [n for n, uuids in enumerate(devices) if entry and any(x.lower().startswith(entry) for x in uuids)]
        if len(named) != 1:
            break
        found += named if named[0] not in found else []
    return found
