"""Builds the tree of one generation: hard links into the store, and the few files that are its own."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Collection

from ..common.errors import Problem
from ..common.lock import TOOLS, Lock
from ..store.entries import CUDA_COMPONENTS, Entry, Kind, entries_of
from ..store.manifest import Manifest
from ..store.store import Store
from . import compilers, gpu_layout, kernel, launcher, pip_support
from .link_tree import Tree
from .overlaps import Overlaps

MPI_PROGRAM = re.compile(r"opt/mpi/bin/(mpirun|mpiexec|mpichversion|ompi_info)")
MPI_PACKAGE = re.compile(r"opt/mpi/(lib/python[\d.]+/site-packages/mpi4py[^/]*)")


def assemble(
    directory: Path, link: Path, lock: Lock, store: Store, programs: dict[str, str], without: Collection[Entry] = ()
) -> tuple[Manifest, list[Problem]]:
    """Fill `directory`, and return its manifest and warnings. `link` is the path under which it may go live."""
    tree = Tree(directory, lock.stack.python)
    interpreter, *entries = entries_of(lock)
    program = store.interpreter(lock)
    tree.symlink(launcher.HIDDEN_PYTHON, str(program))
    tree.write(
        "pyvenv.cfg",
        f"home = {program.parent}\ninclude-system-site-packages = false\n"
        f"version = {interpreter.main.version}\n".encode(),
    )
    tree.write("bin/python", launcher.wrapper(directory, lock).encode(), executable=True)
    tree.symlink("bin/python3", "python")
    tree.symlink(f"bin/{program.name}", "python")
    tree.write("bin/activate", launcher.activate(directory, link, lock).encode())
    for shell in launcher.ACTIVATE_IN:
        tree.write(f"bin/activate.{shell}", launcher.activate_in(shell, directory, link).encode())
    tree.write(launcher.TRANSLATOR, programs["translate.py"].encode())
    pip_support.add_programs(tree, programs)
    for name, text in kernel.files(link, lock).items():
        tree.write(name, text.encode())
    placed: dict[str, list[str]] = defaultdict(list)
    unused = ["installer", *([] if {"compiler", "mpi"} & lock.stack.components.keys() else TOOLS)]
    entries = [entry for entry in entries if entry.main.component not in unused and entry not in without]
    wheels = {entry.main.name: store.path(entry) for entry in entries if entry.kind is Kind.WHEEL}
    overlaps = Overlaps(lock, wheels, json.loads(programs["overlaps.json"]))
    for entry in entries:
        distribution = entry.main.name if entry.kind is Kind.WHEEL else ""
        placed[entry.main.component] += tree.add(entry, store.path(entry), partial(overlaps.is_installed, distribution))
    if lock.stack.accelerator == "cuda":
        gpu_layout.add_driver_names(tree)
    libraries = [path for component in CUDA_COMPONENTS for path in placed[component]]
    gpu_layout.add_libraries(tree, libraries, lock.runtime.libraries)
    if "nvcc" in lock.stack.components:
        gpu_layout.add_compiler(tree, placed["nvcc"], libraries, lock)
    gpu_layout.add_rocm(tree, placed["rocm"])
    if "compiler" in lock.stack.components:
        compilers.add_compiler(tree, [*placed["compiler"], *placed["cmake"]], lock)
    compilers.add_mpi_wrappers(tree, [*placed["mpi"], *placed["compiler"]], lock)
    _add_mpi(tree, placed["mpi"], lock)
    _add_linked(tree, [*placed["linked"], *placed["mpi"]], lock.runtime.linked)
    pip_support.add_limits(tree, lock)
    return tree.manifest, overlaps.warnings


def _add_linked(tree: Tree, paths: list[str], names: dict[str, str]) -> None:
    """MPI looks for its own libraries beside the name by which it is opened, so the start-up hook opens it first."""
    for soname, name in names.items():
        for path in [path for path in paths if path.endswith(f"/lib/{name}")][:1]:
            tree.alias(f"{launcher.LINKED_DIR}/{soname}", path)
            if path.startswith("opt/mpi/"):
                tree.alias(f"{launcher.LINKED_DIR}/first", path)


def _add_mpi(tree: Tree, paths: list[str], lock: Lock) -> None:
    for path in paths:
        if found := MPI_PROGRAM.fullmatch(path):
            tree.write(f"bin/{found[1]}", launcher.program(tree.directory, lock, path).encode(), executable=True)
        elif found := MPI_PACKAGE.match(path):
            tree.alias(found[1], found[0])
