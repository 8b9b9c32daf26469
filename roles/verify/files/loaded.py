"""Loads shared libraries, and tells where they came from."""

import ctypes
import glob
import importlib
import os
import re
from typing import Any, Dict, List, Optional, Tuple

from runner import NotCheckedError, require

#: NVIDIA's libraries, less the driver's own, and AMD's.
STACK_LIBRARY = re.compile(
    r"lib(cu(dart|dnn|blas|fft|rand|solver|sparse|pti)|nccl|nv(JitLink|rtc|infer|shmem)"
    r"|amdhip64|amd_comgr|hsa-runtime|MIOpen|rccl|(roc|hip)(blas|fft|rand|solver|sparse))"
)
RTLD_DI_LINKMAP = 2


class LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("name", ctypes.c_char_p))


def path_of(soname: str) -> Optional[str]:
    """The file that answers to `soname`, if it is loaded."""
    try:
        library = ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return None
    link = ctypes.POINTER(LinkMap)()
    ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), RTLD_DI_LINKMAP, ctypes.byref(link))
    return os.fsdecode(link.contents.name)


def is_inside(path: str, directory: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(directory) + os.sep)


def mapped() -> List[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        return sorted({line[line.index("/") :].rstrip("\n") for line in maps if "/" in line})


def has_driver() -> bool:
    """Return whether NVIDIA's driver can be loaded, even where it has no GPU for this process."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def lacks_driver(error: Exception, task: Dict[str, Any]) -> bool:
    """Whether something failed to load only because this host has no GPU, and so no driver."""
    return "libcuda.so.1: cannot open" in str(error) and not task["gpu_count"]


def tensorflow(task: Dict[str, Any]) -> Any:
    try:
        return importlib.import_module("tensorflow")
    except ImportError as error:
        if lacks_driver(error, task):
            raise NotCheckedError("this wheel links the driver's libcuda.so.1, and this host has no driver") from error
        raise


def load_all(sonames: List[str], task: Dict[str, Any]) -> List[str]:
    """Gives those that are there, and link the driver which this host lacks."""
    faults, waiting = [], []
    for soname in sonames:
        try:
            ctypes.CDLL(soname)
        except OSError as error:
            if lacks_driver(error, task):
                waiting.append(soname)
            else:
                faults.append(f"{soname} does not load ({error})")
    faults += [f"{path} was loaded in place of our own" for path in foreign_libraries(task["generation"])]
    require(not faults, "; ".join(faults))
    return waiting


def foreign_libraries(generation: str) -> List[str]:
    """Return the loaded GPU libraries that stand in for one of the generation's own.

    A library that the generation lacks is the host's business, and so is another major version beside ours.
    """
    patterns = ("cuda/lib64/*", "rocm/lib/*", "lib/python*/site-packages/nvidia/*/lib/*")
    paths = (path for each in patterns for path in glob.glob(os.path.join(glob.escape(generation), each)))
    own = {name_and_major(path) for path in paths}
    stack = [path for path in mapped() if STACK_LIBRARY.match(os.path.basename(path))]
    ours = [path for path in stack if is_inside(path, generation)]
    unused = {name for name, __ in own} - {name_and_major(path)[0] for path in ours}
    return [x for x in stack if x not in ours and (name_and_major(x) in own or name_and_major(x)[0] in unused)]


def name_and_major(path: str) -> Tuple[str, str]:
    name, __, version = os.path.basename(path).partition(".so")
    return name, version[1:].partition(".")[0]
