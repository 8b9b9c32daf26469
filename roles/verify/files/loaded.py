"""Where this process's shared libraries came from."""

import ctypes
import os
import re
from typing import List, Optional

#: NVIDIA's libraries, less the driver's own.
STACK_LIBRARY = re.compile(r"lib(cu(dart|dnn|blas|fft|rand|solver|sparse|pti)|nccl|nv(JitLink|rtc|infer|shmem))")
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


def is_inside(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(folder) + os.sep)


def mapped() -> List[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        return sorted({line[line.index("/") :].rstrip("\n") for line in maps if "/" in line})


def strangers(generation: str) -> List[str]:
    """Loaded GPU libraries that are not the generation's."""
    return [
        path for path in mapped() if STACK_LIBRARY.match(os.path.basename(path)) and not is_inside(path, generation)
    ]
