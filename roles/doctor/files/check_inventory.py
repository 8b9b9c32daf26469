"""What a Python has, found without importing TensorFlow. It runs on that Python, 3.6 or later."""

import glob
import importlib.machinery
import json
import os
import pathlib
import pkgutil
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


def checks(task: Task) -> Checks:
    """Yield the check `inventory`."""
    yield "inventory", lambda: inventory(task["directory"])


def inventory(directory: str) -> Dict[str, Any]:
    """Return this Python's version, packages and GPU libraries, and the variables that affect them."""
    library_path = os.environ.get("LD_LIBRARY_PATH", "")
    entries = [entry for entry in os.environ.get("TFRIG_PYTHONPATH", "").split(os.pathsep) if entry]
    foreign = {entry: other for entry in entries for other in [other_python(entry)] if other}
    entries = [entry for entry in entries if entry not in foreign]
    hiding = shadows([directory, *entries] if directory else entries)
    sys.path[1:1] = entries  # Nothing is imported from here on.
    return {
        "foreign_paths": foreign,
        "shadows": hiding,
        "python": "{}.{}".format(*sys.version_info),
        "executable": sys.executable,
        "library_path": library_path,
        "rocm": rocm_version(),
        "gfx_override": os.environ.get("HSA_OVERRIDE_GFX_VERSION", ""),
        "legacy_keras": os.environ.get("TF_USE_LEGACY_KERAS", "").lower() in ("1", "true"),
        "packages": packages(),
        "modules": sorted({each.name for each in pkgutil.iter_modules(sys.path[1:])}),
        "conda": conda_packages(),
        "libraries": gpu_libraries(library_path),
    }


def other_python(entry: str) -> str:
    """Return the series of Python for which a directory of packages was made, unless it is this one."""
    own = "{}.{}".format(*sys.version_info)
    compiled = (path for depth in ("*.so", "*/*.so", "*/*/*.so") for path in glob.glob(f"{glob.escape(entry)}/{depth}"))
    series = {f"3.{minor}" for path in compiled for minor in re.findall(r"\.cpython-3(\d+)", path)}
    series = series or set(re.findall(r"/python(\d\.\d+)(?=/|$)", entry))
    return "" if own in series else min(series, default="")


def shadows(directories: List[str]) -> Dict[str, str]:
    """Return the modules in these directories that hide one of Python's or an installed one, each with its path."""
    found: Dict[str, str] = {}
    for directory in directories:
        if directory in sys.path or glob.glob(f"{glob.escape(directory)}/*.*-info/METADATA"):
            continue  # Packages were installed here, to be used in place of the others.
        for __, name, is_package in pkgutil.iter_modules([directory]):
            hidden = importlib.machinery.PathFinder.find_spec(name, sys.path[1:])
            if hidden and hidden.origin and not hidden.origin.startswith(directory + os.sep + name):
                found.setdefault(name, os.path.join(directory, name if is_package else f"{name}.py"))
    return found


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
                entry = {"version": metadata.get("Version"), "needs": needs, "installer": installer}
                is_patched = os.path.exists(os.path.join(os.path.dirname(path), "PATCHED"))
                found.setdefault(package, {**entry, "patched": is_patched, "origin": origin_of(os.path.dirname(path))})
    return found


def origin_of(info: str) -> Dict[str, Any]:
    """Return the direct_url.json of a package. One that `setup.py develop` has installed gets the like of it."""
    directory = os.path.dirname(info)
    for project in (directory, os.path.dirname(directory)):
        if info.endswith(".egg-info") and os.path.exists(os.path.join(project, "setup.py")):
            return {"url": pathlib.Path(project).as_uri(), "dir_info": {"editable": True}}
    try:
        return dict(json.loads(_read_text(os.path.join(info, "direct_url.json"))))
    except ValueError:
        return {}


def conda_packages() -> Dict[str, str]:
    """Return the version of each package, if this is a conda environment."""
    records = glob.glob(os.path.join(glob.escape(sys.prefix), "conda-meta", "*-*-*.json"))
    return {name: version for name, version, __ in (os.path.basename(path).rsplit("-", 2) for path in records)}


def _read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            return stream.read()
    except OSError:
        return ""
