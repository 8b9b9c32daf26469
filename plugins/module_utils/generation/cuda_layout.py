"""A generation's `cuda` directory, laid out like NVIDIA's toolkit whichever packages its files came in."""

from __future__ import annotations

import re

from ..common.errors import TfrigError
from ..common.lock import Lock
from ..common.names import SHARED_LIBRARY
from ..store.unpack import NVRTC
from . import launcher
from .link_tree import Tree

CUDA = launcher.CUDA_DIR
LAYOUT = (
    (SHARED_LIBRARY, "lib64"),
    (re.compile(r"/bin/(ptxas|nvlink)$"), "bin"),
    (re.compile(r"/libdevice[^/]*\.bc$"), "nvvm/libdevice"),
)
#: These belong to the host's driver, and must match its kernel module.
DRIVER_LIBRARY = re.compile(r"lib(cuda|nvidia-[\w-]+)\.so")
STATIC_RUNTIME = re.compile(r"/lib(cudart_static|cudadevrt|culibos)\.a$")
#: Where TensorFlow's own headers look for CUDA's.
TENSORFLOW_INCLUDES = "third_party/gpus/cuda/include"


def add_libraries(tree: Tree, paths: list[str], sonames: list[str]) -> None:
    """One directory holds every GPU library and nothing else, so that only they are on LD_LIBRARY_PATH."""
    names = {}
    for path in paths:
        name = path.rpartition("/")[2]
        for pattern, place in LAYOUT:
            if pattern.search(path) and not DRIVER_LIBRARY.match(name):
                tree.alias(f"{CUDA}/{place}/{name}", path)
                names[name] = path
    for soname in (*sonames, NVRTC):  # Some packages leave this link to ldconfig, or to another package.
        for name in sorted(name for name in names if name.startswith(f"{soname}.")):
            tree.alias(f"{CUDA}/lib64/{soname}", names[name])


def add_compiler(tree: Tree, paths: list[str], libraries: list[str], lock: Lock) -> None:
    """nvcc, with the headers and the names for the linker that a CUDA_HOME is expected to have."""
    programs = sorted((path for path in paths if path.endswith("/bin/nvcc")), key=len)
    if not programs:
        raise TfrigError("install-failed", "The packages of nvcc hold no nvcc.", "Please report this message.")
    directory = tree.directory / CUDA
    options = [
        f"--compiler-bindir={tree.directory / launcher.HOST_COMPILER}",
        f"-I{directory}/include",
        f"-L{directory}/lib64",
    ]
    tree.write(
        f"{CUDA}/bin/nvcc", launcher.program(tree.directory, lock, programs[0], *options).encode(), executable=True
    )
    own = tuple(path.rpartition("/")[0] for path in paths if path.endswith("/cuda_runtime.h"))
    for path in [*(path for path in paths if path.startswith(own)), *libraries]:
        top, is_header, rest = path.partition("/include/")
        if is_header and not rest.endswith((".py", ".pyc")):
            name = rest.partition("/")[0]
            tree.alias(f"{CUDA}/include/{name}", f"{top}/include/{name}")
            tree.alias(f"{CUDA}/include/{TENSORFLOW_INCLUDES}/{name}", f"{top}/include/{name}")
    for path in filter(STATIC_RUNTIME.search, paths):
        tree.alias(f"{CUDA}/lib64/{path.rpartition('/')[2]}", path)
    for soname in lock.runtime.libraries:
        tree.alias(f"{CUDA}/lib64/{soname.partition('.so')[0]}.so", f"{CUDA}/lib64/{soname}")
