"""What a Python has, found without importing TensorFlow. It runs on that Python, 3.6 or later."""

import glob
import json
import os
import re
import sys
from email.parser import HeaderParser
from typing import Any, Callable, Dict, Iterator, List, Tuple

GPU_LIBRARY = re.compile(r"lib((cu|nccl|nv)\w*\.so\.[\d.]+|(amd|hsa|hip|roc|rccl|MIOpen)[\w-]*\.so[\d.]*)$")
USUAL_DIRS = ("/usr/local/cuda*/lib64", "/usr/local/cuda*/extras/CUPTI/lib64", "/usr/lib/*-linux-gnu", "/opt/rocm*/lib")
#: Below a directory of packages.
WHEEL_DIRS = ("nvidia/*/lib", "_rocm_sdk_*/lib", "_rocm_sdk_core/lib/rocm_sysdeps/lib")
ROCM_HEADER = "tensorflow/include/external/local_config_rocm/rocm/rocm/rocm_config.h"


def checks(_task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    yield "inventory", inventory


def inventory() -> str:
    library_path = os.environ.get("LD_LIBRARY_PATH", "")
    patterns = [
        glob.escape(directory) for directory in (*library_path.split(":"), os.path.join(sys.prefix, "lib")) if directory
    ]
    patterns += [os.path.join(glob.escape(directory), inner) for directory in sys.path for inner in WHEEL_DIRS]
    libraries: Dict[str, List[str]] = {}
    for directory in (directory for pattern in (*patterns, *USUAL_DIRS) for directory in sorted(glob.glob(pattern))):
        for path in sorted(glob.glob(os.path.join(glob.escape(directory), "lib*.so*"))):
            if GPU_LIBRARY.match(os.path.basename(path)):
                libraries.setdefault(os.path.basename(path), []).append(directory)
    found = {"python": "{}.{}".format(*sys.version_info), "executable": sys.executable, "library_path": library_path}
    rocm = re.search(
        r"TF_ROCM_VERSION (\d+)", "".join(_text(os.path.join(directory, ROCM_HEADER)) for directory in sys.path)
    )
    found["rocm"] = f"{int(rocm.group(1)) // 10000}.{int(rocm.group(1)) // 100 % 100}" if rocm else ""
    found["gfx_override"] = os.environ.get("HSA_OVERRIDE_GFX_VERSION", "")
    return json.dumps({**found, "packages": packages(), "libraries": libraries})


def packages() -> Dict[str, Dict[str, Any]]:
    """The first of each name on the path, as an import would find it."""
    found: Dict[str, Dict[str, Any]] = {}
    for directory in sys.path:
        for name in ("*.dist-info/METADATA", "*.egg-info/PKG-INFO"):
            for path in glob.glob(os.path.join(glob.escape(directory), name)):
                metadata = HeaderParser().parsestr(_text(path))
                package = re.sub(r"[-_.]+", "-", metadata.get("Name", "")).lower()
                needs = metadata.get_all("Requires-Dist", []) if "tensorflow" in package else []
                installer = _text(os.path.join(os.path.dirname(path), "INSTALLER")).strip()
                found.setdefault(package, {"version": metadata.get("Version"), "needs": needs, "installer": installer})
    return found


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            return stream.read()
    except OSError:
        return ""
