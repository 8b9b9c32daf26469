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
#: The programs of GCC that take options for headers and libraries.
DRIVERS = ("gcc", "g++", "cc", "c++", "cpp")
CMAKE_PROGRAM = re.compile(r"opt/cmake/bin/(cmake|ctest|make)")
#: For each wrapper, the ending of the variables that name its compiler, and that compiler's usual name.
MPI_WRAPPERS = {"mpicc": ("CC", "cc"), "mpicxx": ("CXX", "c++")}
#: MPI's own wrappers split their own path at a space. This one knows only -show, and no C++ bindings.
PLAIN_MPI_WRAPPER = """\
mpi={mpi} plain="$MPICH_{variable} -DMPICH_SKIP_MPICXX -DOMPI_SKIP_MPICXX"
[ "$1" != -show ] || exec printf '%s -I"%s/include" -L"%s/lib" -lmpi\\n' "$plain" "$mpi" "$mpi"
exec $plain -I"$mpi/include" "$@" -L"$mpi/lib" -Xlinker -rpath="$mpi/lib" -lmpi"""
#: This directory holds only crypt.h, and not the headers of the libraries that GCC itself needs.
HEADERS = "libexec/include"
OP_STANDARD = 'case "$*" in *site-packages/tensorflow/include*) set -- "$@" -std={} ;; esac'
#: A source package's build may name the host's own directories, whose glibc is not the compiler's. They are dropped.
WITHOUT_THE_HOSTS_FILES = """\
[ -z "$TFRIG_BUILDING" ] || for word; do
    shift
    case $word/ in
        -I/usr/include/* | -I/usr/local/include/* | -L/usr/lib/ | -L/usr/lib64/ | -L/usr/local/lib/) ;;
        -L/usr/lib/*-linux-gnu/) ;;
        *) set -- "$@" "$word" ;;
    esac
done"""


def add_compiler(tree: Tree, paths: list[str], lock: Lock) -> None:
    """Put the programs of GCC and CMake into bin/. A package of the user's that has one of them keeps it."""
    tree.alias(f"{HEADERS}/crypt.h", "opt/compiler/include/crypt.h")
    driver_options = ["-idirafter", str(tree.directory / HEADERS)]
    if "nvcc" in lock.stack.components:
        cuda = tree.directory / launcher.CUDA_DIR
        driver_options += ["-idirafter", f"{cuda}/include", f"-L{cuda}/lib64", f"-L{cuda}/lib64/stubs"]
        # Its own glibc comes before that of nvcc's GCC, whose directories CMake adds.
        driver_options.append("-L=/usr/lib64")
    for path in paths:
        found = GCC_PROGRAM.fullmatch(path) or CMAKE_PROGRAM.fullmatch(path)
        if not found:
            continue
        name = found[1]
        options = driver_options if name in DRIVERS else []
        lines = [WITHOUT_THE_HOSTS_FILES] if name in DRIVERS else []
        if name in DRIVERS and name != "cpp":
            lines.append(launcher.TRUST_LIBRARIES)
        if name.endswith("++") and lock.runtime.op_standard:
            lines.append(OP_STANDARD.format(quote(lock.runtime.op_standard)))
        script = launcher.program(tree.directory, lock, path, *options, first="\n".join(lines))
        tree.write(f"bin/{name}", script.encode(), executable=True)


def add_mpi_wrappers(tree: Tree, paths: list[str], lock: Lock) -> None:
    """Put mpicc and mpicxx into bin/. They use the lock's GCC, or the host's if the lock has none."""
    gcc_programs = {found[1]: os.path.basename(found[0]) for found in map(GCC_PROGRAM.fullmatch, paths) if found}
    for program, (variable, usual) in MPI_WRAPPERS.items():
        if f"opt/mpi/bin/{program}" not in paths:
            continue
        # The wrappers would split a compiler's path at its spaces, so they get its name.
        name = usual if "compiler" in lock.stack.components else gcc_programs.get(usual, usual)
        lines = [f'export {mpi}_{variable}="${{{mpi}_{variable}-{name}}}"' for mpi in ("MPICH", "OMPI")]
        if gcc_programs:
            lines.append(launcher.last_in("PATH", str(tree.directory / "opt/compiler/bin")))
        if " " in os.path.realpath(tree.directory):
            lines.append(PLAIN_MPI_WRAPPER.format(mpi=quote(str(tree.directory / "opt/mpi")), variable=variable))
        script = launcher.program(tree.directory, lock, f"opt/mpi/bin/{program}", first="\n".join(lines))
        tree.write(f"bin/{program}", script.encode(), executable=True)
