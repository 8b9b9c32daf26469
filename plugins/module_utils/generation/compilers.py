"""The programs of a generation that compile: GCC, CMake, and MPI's wrappers around GCC."""

from __future__ import annotations

import os
import re
from shlex import quote

from ..common.lock import Lock
from . import launcher
from .link_tree import Tree

GCC_PROGRAM = re.compile(
    r"opt/compiler/bin/\w+-conda-linux-gnu-(gcc|g\+\+|cc|c\+\+|cpp|ar|as|ld|nm|ranlib|strip|readelf)"
)
DRIVERS = ("gcc", "g++", "cc", "c++", "cpp")
CMAKE_PROGRAM = re.compile(r"opt/cmake/bin/(cmake|ctest|make)")
MPI_WRAPPERS = {"mpicc": ("CC", "cc"), "mpicxx": ("CXX", "c++")}
#: MPI's own wrappers split their own path at a space. This one knows only -show, and no C++ bindings.
PLAIN_MPI_WRAPPER = """\
mpi={mpi} plain="$MPICH_{variable} -DMPICH_SKIP_MPICXX -DOMPI_SKIP_MPICXX"
[ "$1" != -show ] || exec printf '%s -I"%s/include" -L"%s/lib" -lmpi\\n' "$plain" "$mpi" "$mpi"
exec $plain -I"$mpi/include" "$@" -L"$mpi/lib" -Xlinker -rpath="$mpi/lib" -lmpi"""
#: It holds only crypt.h, and not the headers of what GCC itself needs.
HEADERS = "libexec/include"
OP_STANDARD = 'case "$*" in *site-packages/tensorflow/include*) set -- "$@" -std={} ;; esac'


def add_compiler(tree: Tree, paths: list[str], lock: Lock) -> None:
    """A package of the user's that has one of these programs keeps it."""
    tree.alias(f"{HEADERS}/crypt.h", "opt/compiler/include/crypt.h")
    options = ["-idirafter", str(tree.directory / HEADERS)]
    if "nvcc" in lock.stack.components:
        cuda = tree.directory / launcher.CUDA_DIR
        options += ["-idirafter", f"{cuda}/include", f"-L{cuda}/lib64", f"-L{cuda}/lib64/stubs"]
        options.append("-L=/usr/lib64")  # Its own glibc comes before that of nvcc's GCC, whose directories CMake adds.
    for path in paths:
        if found := GCC_PROGRAM.fullmatch(path) or CMAKE_PROGRAM.fullmatch(path):
            is_driver = found[1] in DRIVERS
            lines = [launcher.TRUST_LIBRARIES] if is_driver and found[1] != "cpp" else []
            if found[1].endswith("++") and lock.runtime.op_standard:
                lines.append(OP_STANDARD.format(quote(lock.runtime.op_standard)))
            script = launcher.program(tree.directory, lock, path, *options * is_driver, first="\n".join(lines))
            tree.write(f"bin/{found[1]}", script.encode(), executable=True)


def add_mpi_wrappers(tree: Tree, paths: list[str], lock: Lock) -> None:
    """They would split a compiler's path at its spaces, so they get its name. A lock with no GCC uses the host's."""
    gcc = {found[1]: path.rpartition("/")[2] for path in paths if (found := GCC_PROGRAM.fullmatch(path))}
    for program, (variable, usual) in MPI_WRAPPERS.items():
        if f"opt/mpi/bin/{program}" in paths:
            name = usual if "compiler" in lock.stack.components else gcc.get(usual, usual)
            lines = [f'export {x}_{variable}="${{{x}_{variable}-{name}}}"' for x in ("MPICH", "OMPI")]
            lines += [launcher.last_in("PATH", str(tree.directory / "opt/compiler/bin"))] * bool(gcc)
            if " " in os.path.realpath(tree.directory):
                lines.append(PLAIN_MPI_WRAPPER.format(mpi=quote(str(tree.directory / "opt/mpi")), variable=variable))
            script = launcher.program(tree.directory, lock, f"opt/mpi/bin/{program}", first="\n".join(lines))
            tree.write(f"bin/{program}", script.encode(), executable=True)
