"""What a Python has, found without importing TensorFlow. It runs on that Python, 3.6 or later."""

import glob
import json
import os
import re
import sys
from email.parser import HeaderParser
from typing import Any, Dict, List

from runner import Checks, Task

GPU_LIBRARY = re.compile(r"lib((cu|nccl|nv)\w*\.so\.[\d.]+|(amd|hsa|hip|roc|rccl|MIOpen)[\w-]*\.so[\d.]*)$")
USUAL_DIRS = ("/usr/local/cuda*/lib64", "/usr/local/cuda*/extras/CUPTI/lib64", "/usr/lib/*-linux-gnu", "/opt/rocm*/lib")
#: Wheels keep their GPU libraries in these, below a directory of packages.
WHEEL_DIRS = ("nvidia/*/lib", "_rocm_sdk_*/lib", "_rocm_sdk_core/lib/rocm_sysdeps/lib")
ROCM_HEADER = "tensorflow/include/external/local_config_rocm/rocm/rocm/rocm_config.h"


def checks(_task: Task) -> Checks:
    """Yield the check `inventory`."""
    yield "inventory", inventory


def inventory() -> str:
    """Return as JSON this Python's version, packages and GPU libraries, and the variables that affect them."""
    library_path = os.environ.get("LD_LIBRARY_PATH", "")
    found = {
        "python": "{}.{}".format(*sys.version_info),
        "executable": sys.executable,
        "library_path": library_path,
        "rocm": rocm_version(),
        "gfx_override": os.environ.get("HSA_OVERRIDE_GFX_VERSION", ""),
        "packages": packages(),
        "libraries": gpu_libraries(library_path),
    }
    return json.dumps(found)


def gpu_libraries(library_path: str) -> Dict[str, List[str]]:
    """Return the directories that hold each GPU library, whether or not the loader would look there."""
    searched = [*library_path.split(":"), os.path.join(sys.prefix, "lib")]
    patterns = [glob.escape(directory) for directory in searched if directory]
    patterns += [os.path.join(glob.escape(directory), inner) for directory in sys.path for inner in WHEEL_DIRS]
    patterns += USUAL_DIRS
    libraries: Dict[str, List[str]] = {}
    for pattern in patterns:
        for directory in sorted(glob.glob(pattern)):
            for path in sorted(glob.glob(os.path.join(glob.escape(directory), "lib*.so*"))):
                if GPU_LIBRARY.match(os.path.basename(path)):
                    libraries.setdefault(os.path.basename(path), []).append(directory)
    return libraries


def rocm_version() -> str:
    """Return the series of ROCm that TensorFlow's headers name, or an empty text if it was built without ROCm."""
    headers = "".join(_read_text(os.path.join(directory, ROCM_HEADER)) for directory in sys.path)
    found = re.search(r"TF_ROCM_VERSION (\d+)", headers)
    if not found:
        return ""
    number = int(found.group(1))
    return f"{number // 10000}.{number // 100 % 100}"


def packages() -> Dict[str, Dict[str, Any]]:
    """Return each package's version and installer, and TensorFlow's requirements. The first on the path counts."""
    found: Dict[str, Dict[str, Any]] = {}
    for directory in sys.path:
        for name in ("*.dist-info/METADATA", "*.egg-info/PKG-INFO"):
            for path in glob.glob(os.path.join(glob.escape(directory), name)):
                metadata = HeaderParser().parsestr(_read_text(path))
                package = re.sub(r"[-_.]+", "-", metadata.get("Name", "")).lower()
                needs = metadata.get_all("Requires-Dist", []) if "tensorflow" in package else []
                installer = _read_text(os.path.join(os.path.dirname(path), "INSTALLER")).strip()
                found.setdefault(package, {"version": metadata.get("Version"), "needs": needs, "installer": installer})
    return found


def _read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            return stream.read()
    except OSError:
        return ""
