"""A generation's `cuda` and `rocm` directories, laid out like the vendors' own whichever packages the files came in."""

from __future__ import annotations

import re
from shlex import quote

from ..common.errors import TfrigError
from ..common.lock import SHARED_LIBRARY, Lock
from . import launcher
from .driver_names import DRIVER_NAMES, library_that_needs
from .link_tree import Tree

CUDA = launcher.CUDA_DIR
#: Which files go into which directory below `cuda`.
LAYOUT = (
    (SHARED_LIBRARY, "lib64"),
    (re.compile(r"/bin/(ptxas|nvlink)$"), "bin"),
    (re.compile(r"/libdevice[^/]*\.bc$"), "nvvm/libdevice"),
)
#: These belong to the host's driver, and must match its kernel module.
DRIVER_LIBRARY = re.compile(r"lib(cuda|nvidia-[\w-]+)\.so")
#: What nvcc's packages add. The stub is for the linker alone, and its directory is never on LD_LIBRARY_PATH.
TOOLKIT_LAYOUT = (
    (re.compile(r"/lib(cudart_static|cudadevrt|culibos)\.a$"), "lib64"),
    (re.compile(r"/stubs/libcuda\.so$"), "lib64/stubs"),
    (re.compile(r"/bin/(bin2c|fatbinary|nvlink|nvprune)$"), "bin"),
    (re.compile(r"/bin/crt/link\.stub$"), "bin/crt"),
)
REAL_COMPILER = "opt/nvcc/bin/x86_64-conda-linux-gnu-g++"
#: Gives nvcc the generation's host compiler, unless the caller names another.
OUR_COMPILER = 'case " $*" in *" -ccbin"* | *" --compiler-bindir"*) ;; *) set -- {} "$@" ;; esac'
#: Where TensorFlow's own headers look for CUDA's.
TENSORFLOW_INCLUDES = "third_party/gpus/cuda/include"
ROCM = launcher.ROCM_DIR
#: Directories that are like /opt/rocm themselves: in AMD's packages, and in its wheels.
TOP = re.compile(r"(.*/(?:opt/rocm[^/]*|_rocm_sdk_\w+))/([^/]+)")
#: Whole directories come too, since rocBLAS and others look for their kernels beside themselves.
IN_LIB = re.compile(r".*/(?:opt/rocm[^/]*/lib|_rocm_sdk_\w+/lib(?:/rocm_sysdeps/lib)?|usr/lib/x86_64-linux-gnu)/[^/]+")
#: Of the packages that replace the system's, nothing else may hide the host's own.
BORROWED = re.compile(r"opt/[^/]+/lib/lib(drm|drm_amdgpu|numa|elf|dw|atomic|quadmath|xml2|iconv)\.so\.\d+$")
#: Where XLA looks for the linker and for the device libraries.
XLA_DIRS = {"llvm": "/bin/ld.lld", "amdgcn": "/bitcode/ocml.bc"}


def add_libraries(tree: Tree, paths: list[str], sonames: list[str]) -> None:
    """Link CUDA's libraries, ptxas and libdevice into `cuda`.

    One directory holds every GPU library and nothing else, so that only they are on LD_LIBRARY_PATH.
    """
    names = {}
    for path in paths:
        name = path.rpartition("/")[2]
        for pattern, place in LAYOUT:
            if pattern.search(path) and not DRIVER_LIBRARY.match(name):
                tree.alias(f"{CUDA}/{place}/{name}", path)
                names[name] = path
    # Some packages leave the link for the soname to ldconfig, or to another package.
    for soname in sonames:
        for name in sorted(name for name in names if name.startswith(f"{soname}.")):
            tree.alias(f"{CUDA}/lib64/{soname}", names[name])
    # Some libraries open each other by unversioned names.
    versioned = [name for name in names if ".so." in name]
    for name in sorted(versioned, key=len):
        tree.alias(f"{CUDA}/lib64/{name.partition('.so.')[0]}.so", names[name])


def add_driver_names(tree: Tree) -> None:
    """Write the stubs that give the driver's libraries their unversioned names."""
    for name, soname in DRIVER_NAMES.items():
        tree.write(f"{launcher.DRIVER_NAMES_DIR}/{name}", library_that_needs(soname))


def add_nvcc(tree: Tree, paths: list[str], libraries: list[str], lock: Lock) -> None:
    """Add nvcc to `cuda`, with the headers and the libraries that a CUDA_HOME is expected to have."""
    programs = sorted((path for path in paths if path.endswith("/bin/nvcc")), key=len)
    if not programs:
        raise TfrigError("install-failed", "The packages of nvcc hold no nvcc.", "Please report this message.")
    directory = tree.directory / CUDA
    # nvcc adds the two variables to its own directories, and tells them to CMake.
    places = {"INCLUDES": f'"-I{directory}/include"', "LIBRARIES": f'"-L{directory}/lib64" "-L{directory}/lib64/stubs"'}
    lines = [f"export {name}={quote(value)}" for name, value in places.items()]
    lines.append(OUR_COMPILER.format(quote(f"--compiler-bindir={tree.directory / launcher.HOST_COMPILER}")))
    script = launcher.program(tree.directory, lock, programs[0], first="\n".join(lines))
    tree.write(f"{CUDA}/bin/nvcc", script.encode(), executable=True)
    script = launcher.program(tree.directory, lock, REAL_COMPILER, first=launcher.TRUST_LIBRARIES)
    tree.write(launcher.HOST_COMPILER, script.encode(), executable=True)
    header_dirs = tuple(path.rpartition("/")[0] for path in paths if path.endswith("/cuda_runtime.h"))
    own_headers = [path for path in paths if path.startswith(header_dirs)]
    _add_headers(tree, own_headers + libraries)
    for pattern, place in TOOLKIT_LAYOUT:
        for path in filter(pattern.search, paths):
            tree.alias(f"{CUDA}/{place}/{path.rpartition('/')[2]}", path)


def _add_headers(tree: Tree, paths: list[str]) -> None:
    """Link the headers among these files into cuda/include, and to where TensorFlow's own headers look for them."""
    for path in paths:
        top, is_header, rest = path.partition("/include/")
        if is_header and not rest.endswith((".py", ".pyc")):
            name = rest.partition("/")[0]
            tree.alias(f"{CUDA}/include/{name}", f"{top}/include/{name}")
            tree.alias(f"{CUDA}/include/{TENSORFLOW_INCLUDES}/{name}", f"{top}/include/{name}")


def add_rocm(tree: Tree, paths: list[str]) -> None:
    """Link ROCm's files into `rocm`, which is laid out like /opt/rocm."""
    for name, ending in XLA_DIRS.items():
        candidates = sorted((path for path in paths if path.endswith(ending)), key=len)
        if candidates:
            tree.alias(f"{ROCM}/{name}", candidates[-1][: -len(ending)])
    matches = (IN_LIB.match(path) or BORROWED.match(path) for path in paths)
    in_lib = {found[0] for found in matches if found}
    names = {path.rpartition("/")[2]: path for path in sorted(in_lib) if (tree.directory / path).exists()}
    for name, path in names.items():
        tree.alias(f"{ROCM}/lib/{name}", path)
    for name in sorted(names, key=len):  # TensorFlow opens these names, which only packages for developers have.
        if ".so." in name and not BORROWED.match(names[name]):
            tree.alias(f"{ROCM}/lib/{name.partition('.so.')[0]}.so", names[name])
    for top, child in sorted({found.groups() for found in map(TOP.match, paths) if found}):
        if child not in ("lib", "__pycache__"):
            tree.alias(f"{ROCM}/{child}", f"{top}/{child}")
