"""What a generation holds for programs that embed its Python, or that link TensorFlow's C API."""

from __future__ import annotations

import os
import re

from ..common.lock import Lock
from . import launcher
from .driver_names import DRIVER_NAMES, library_that_needs
from .link_tree import Tree

#: The start-up hook opens each file here in a Python that the launcher has not started.
OPENERS = "libexec/openers"
#: These are opened by other libraries of the stack, and not by TensorFlow.
OPENED_LATE = re.compile(r"lib(cudnn|nvrtc|nvJitLink|cublas|nvinfer)")
C_HEADER = "include/tensorflow/c/c_api.h"
PKG_CONFIG = """\
prefix=${{pcfiledir}}/../..
includedir=${{prefix}}/include
libdir=${{prefix}}/lib/tensorflow

Name: TensorFlow
Description: The C API in TensorFlow's wheel
Version: {version}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -Wl,-rpath,${{libdir}} -ltensorflow -ltensorflow_framework
"""


def add_openers(tree: Tree, lock: Lock) -> None:
    """Write for each library that LD_LIBRARY_PATH would find a stub, which loads it under that name.

    The loader reads that variable only when a process starts. It does find a library that is loaded already.
    """
    directories = [*launcher.library_dirs(lock), launcher.NATIVE_DIR, launcher.DRIVER_NAMES_DIR]
    search_path = ":".join(f"$ORIGIN/{os.path.relpath(directory, OPENERS)}" for directory in directories)
    stems = {soname.partition(".so")[0] for soname in lock.runtime.libraries}
    present = [path.name for name in launcher.library_dirs(lock) for path in (tree.directory / name).glob("lib*.so*")]
    names = {name for name in present if name.partition(".so")[0] in stems or OPENED_LATE.match(name)}
    names |= {*lock.runtime.linked, *lock.runtime.supplied}
    if lock.stack.accelerator == "cuda":
        names |= DRIVER_NAMES.keys()
    for name in sorted(names):
        tree.write(f"{OPENERS}/{name}", library_that_needs(name, search_path))


def add_c_api(tree: Tree, lock: Lock) -> None:
    """Give the C API its usual headers, libraries and pkg-config file, if the wheel holds it apart from Python."""
    package = f"{tree.packages}/tensorflow"
    libraries = {"libtensorflow": "libtensorflow_cc.so.2", "libtensorflow_framework": "libtensorflow_framework.so.2"}
    if not all((tree.directory / package / name).exists() for name in (C_HEADER, *libraries.values())):
        return
    for top in ("tensorflow", "tsl", "xla"):
        if (tree.directory / package / "include" / top).exists():
            tree.alias(f"include/{top}", f"{package}/include/{top}")
    for name, file in libraries.items():
        tree.alias(f"lib/tensorflow/{name}.so", f"{package}/{file}")
        tree.alias(f"lib/tensorflow/{file}", f"{package}/{file}")
    tree.write(f"{launcher.PKG_CONFIG_DIR}/tensorflow.pc", PKG_CONFIG.format(version=lock.stack.tensorflow).encode())
