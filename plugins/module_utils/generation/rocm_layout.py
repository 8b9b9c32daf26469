"""A generation's `rocm` directory, laid out like /opt/rocm whichever packages its files came in."""

from __future__ import annotations

import re

from . import launcher
from .link_tree import Tree

ROCM = launcher.ROCM_DIR
#: Directories that are like /opt/rocm themselves: in AMD's packages, and in its wheels.
TOP = re.compile(r"(.*/(?:opt/rocm[^/]*|_rocm_sdk_\w+))/([^/]+)")
#: Whole directories come too, since rocBLAS and others look for their kernels beside themselves.
IN_LIB = re.compile(r".*/(?:opt/rocm[^/]*/lib|_rocm_sdk_\w+/lib(?:/rocm_sysdeps/lib)?|usr/lib/x86_64-linux-gnu)/[^/]+")
#: Of the packages that replace the system's, nothing else may hide the host's own.
BORROWED = re.compile(r"opt/[^/]+/lib/lib(drm|drm_amdgpu|numa|elf)\.so\.\d+$")
#: Where XLA looks for the linker and for the device libraries.
XLA_DIRS = {"llvm": "/bin/ld.lld", "amdgcn": "/bitcode/ocml.bc"}


def add_rocm(tree: Tree, paths: list[str]) -> None:
    for name, ending in XLA_DIRS.items():
        for path in sorted((path for path in paths if path.endswith(ending)), key=len)[-1:]:
            tree.alias(f"{ROCM}/{name}", path[: -len(ending)])
    in_lib = {found[0] for path in paths if (found := IN_LIB.match(path) or BORROWED.match(path))}
    names = {path.rpartition("/")[2]: path for path in sorted(in_lib) if (tree.directory / path).exists()}
    for name, path in names.items():
        tree.alias(f"{ROCM}/lib/{name}", path)
    for name in sorted(names, key=len):  # TensorFlow opens these names, which only packages for developers have.
        if ".so." in name and not BORROWED.match(names[name]):
            tree.alias(f"{ROCM}/lib/{name.partition('.so.')[0]}.so", names[name])
    for top, child in sorted({found.groups() for found in map(TOP.match, paths) if found}):
        if child not in ("lib", "__pycache__"):
            tree.alias(f"{ROCM}/{child}", f"{top}/{child}")
