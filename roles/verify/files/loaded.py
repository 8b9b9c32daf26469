"""Loads shared libraries, and tells where they came from."""

import ctypes
import glob
import importlib
import os
import re
from typing import Any, List, Optional, Tuple

from runner import NotCheckedError, Task, require

#: NVIDIA's libraries, less the driver's own, and AMD's.
STACK_LIBRARY = re.compile(
    r"lib(cu(dart|dnn|blas|fft|rand|solver|sparse|pti)|nccl|nv(JitLink|rtc|infer|shmem)"
    r"|amdhip64|amd_comgr|hsa-runtime|MIOpen|rccl|(roc|hip)(blas|fft|rand|solver|sparse))"
)
RTLD_DI_LINKMAP = 2


class LinkMap(ctypes.Structure):
    """The start of glibc's `struct link_map`."""

    _fields_ = (("address", ctypes.c_void_p), ("name", ctypes.c_char_p))


def path_of(soname: str) -> Optional[str]:
    """Return the file that answers to `soname`, if it is loaded."""
    try:
        library = ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return None
    link = ctypes.POINTER(LinkMap)()
    ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), RTLD_DI_LINKMAP, ctypes.byref(link))
    return os.fsdecode(link.contents.name)


def is_inside(path: str, directory: str) -> bool:
    """Return whether a path is below a directory, once the links of both are followed."""
    return os.path.realpath(path).startswith(os.path.realpath(directory) + os.sep)


def mapped() -> List[str]:
    """Return the files that are mapped into this process."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        return sorted({line[line.index("/") :].rstrip("\n") for line in maps if "/" in line})


def has_driver() -> bool:
    """Return whether NVIDIA's driver can be loaded, even where it has no GPU for this process."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def lacks_driver(error: Exception, task: Task) -> bool:
    """Return whether something failed to load only because this host has no GPU, and so no driver."""
    return "libcuda.so.1: cannot open" in str(error) and not task["gpu_count"]


def tensorflow(task: Task) -> Any:
    """Import TensorFlow, and return it. Skip the running check if the wheel links a driver that this host lacks."""
    try:
        return importlib.import_module("tensorflow")
    except ImportError as error:
        if lacks_driver(error, task):
            raise NotCheckedError("this wheel links the driver's libcuda.so.1, and this host has no driver") from error
        raise


def load_all(sonames: List[str], task: Task) -> List[str]:
    """Load libraries, and fail the running check if one does not load or a library of the host's stands in.

    Return those that cannot load only because they link the driver, which this host lacks.
    """
    faults = []
    needing_driver = []
    for soname in sonames:
        try:
            ctypes.CDLL(soname)
        except OSError as error:
            if lacks_driver(error, task):
                needing_driver.append(soname)
            else:
                faults.append(f"{soname} does not load ({error})")
    faults += [f"{path} was loaded in place of our own" for path in foreign_libraries(task["generation"])]
    require(not faults, "; ".join(faults))
    return needing_driver


def foreign_libraries(generation: str) -> List[str]:
    """Return the loaded GPU libraries that stand in for one of the generation's own.

    A library that the generation lacks is the host's business, and so is another major version beside ours.
    """
    patterns = ("cuda/lib64/*", "rocm/lib/*", "lib/python*/site-packages/nvidia/*/lib/*")
    paths = (path for pattern in patterns for path in glob.glob(os.path.join(glob.escape(generation), pattern)))
    installed = {name_and_major(path) for path in paths}
    stack = [path for path in mapped() if STACK_LIBRARY.match(os.path.basename(path))]
    ours = [path for path in stack if is_inside(path, generation)]
    unused = {name for name, __ in installed} - {name_and_major(path)[0] for path in ours}
    foreign = []
    for path in stack:
        name, major = name_and_major(path)
        if path not in ours and ((name, major) in installed or name in unused):
            foreign.append(path)
    return foreign


def name_and_major(path: str) -> Tuple[str, str]:
    """Return the name and the major version of a library, as `libcudnn` and `8` for libcudnn.so.8.9.7."""
    name, __, version = os.path.basename(path).partition(".so")
    return name, version[1:].partition(".")[0]
