"""Builds the tree of one generation: hard links into the store, and the few files that are its own."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Collection

from ..common.components import CUDA_COMPONENTS, TOOLS
from ..common.errors import Problem, TfrigError
from ..common.lock import CONDA_PACKAGES, Lock
from ..common.text import Command, PerAdapter, text
from ..store.entries import Entry, Kind, entries_of
from ..store.manifest import Manifest
from ..store.store import Store
from . import compilers, conda_layout, embedding, gpu_layout, kernel, launcher, own_projects, pip_support
from .link_tree import Tree
from .overlaps import Overlaps

#: TensorFlow's C++ headers are three quarters of a generation's files. Unless another wheel adds some, one link serves.
HEADERS = "site-packages/tensorflow/include"
MPI_PROGRAM = re.compile(r"opt/mpi/bin/(mpirun|mpiexec|mpichversion|ompi_info)")
MPI_PACKAGE = re.compile(r"opt/mpi/(lib/python[\d.]+/site-packages/mpi4py[^/]*)")


def assemble(
    directory: Path, link: Path, lock: Lock, store: Store, programs: dict[str, str], without: Collection[Entry] = ()
) -> tuple[Tree, list[Problem]]:
    """Fill `directory`, and return its tree and warnings. `link` is the path under which it may go live."""
    tree = Tree(directory, lock.stack.python)
    interpreter, *entries = entries_of(lock)
    _add_python(tree, store.interpreter(lock), interpreter.main.version, lock)
    _add_activation(tree, link, lock, programs)
    pip_support.add_programs(tree, programs)
    for name, content in kernel.files(link, lock).items():
        tree.write(name, content.encode())
    unused = _unused_components(lock)
    entries = [entry for entry in entries if entry.main.component not in unused and entry not in without]
    wheels = {entry.main.name: store.path(entry) for entry in entries if entry.kind is Kind.WHEEL}
    listed = {entry: _manifest_of(entry, store) for entry in entries}
    wheel_files = {entry.main.name: listed[entry] for entry in entries if entry.kind is Kind.WHEEL}
    overlaps = Overlaps(lock, wheels, wheel_files, json.loads(programs["overlaps.json"]))
    placed: dict[str, list[str]] = defaultdict(list)
    with_headers = [name for name in wheels if name not in overlaps.left_out and (wheels[name] / HEADERS).is_dir()]
    for entry in entries:
        distribution = entry.main.name if entry.kind is Kind.WHEEL else ""
        is_installed = partial(overlaps.is_installed, distribution)
        as_a_whole = HEADERS if with_headers == [distribution] else ""
        placed[entry.main.component] += tree.add(entry, store.path(entry), listed[entry], is_installed, as_a_whole)
    own_projects.add_own_projects(tree, lock, wheels, programs)
    _lay_out_components(tree, placed, lock)
    embedding.add_openers(tree, lock)
    embedding.add_c_api(tree, lock)
    pip_support.add_limits(tree, lock)
    return tree, overlaps.warnings


def _manifest_of(entry: Entry, store: Store) -> Manifest:
    listed = Manifest.read(store.path(entry))
    if listed is None:
        fix = PerAdapter(
            playbook=f"Run the role tfrig.stack.{entry.main.component} before tfrig.stack.activate.",
            command=text("Run ", Command("install"), " again."),
        )
        raise TfrigError("component-missing", f"{entry.main.name} {entry.main.version} is not in the store.", fix)
    return listed


def _add_python(tree: Tree, interpreter: Path, version: str, lock: Lock) -> None:
    """Make the generation a venv of the store's interpreter, with the launcher as its Python."""
    tree.symlink(launcher.HIDDEN_PYTHON, str(interpreter))
    settings = f"home = {interpreter.parent}\ninclude-system-site-packages = false\nversion = {version}\n"
    tree.write("pyvenv.cfg", settings.encode())
    tree.write("bin/python", launcher.wrapper(tree.directory, lock).encode(), executable=True)
    tree.symlink("bin/python3", "python")
    tree.symlink(f"bin/{interpreter.name}", "python")


def _add_activation(tree: Tree, link: Path, lock: Lock, programs: dict[str, str]) -> None:
    """Write the script that activates the generation, for each shell."""
    tree.write("bin/activate", launcher.activate(tree.directory, link, lock).encode())
    for shell in launcher.ACTIVATE_IN:
        tree.write(f"bin/activate.{shell}", launcher.activate_in(shell, tree.directory, link).encode())
    tree.write(launcher.TRANSLATOR, programs["translate.py"].encode())


def _unused_components(lock: Lock) -> Collection[str]:
    """Return the components that stay out of the generation. The tools that compile go in for `compiler` or `mpi`."""
    if "compiler" in lock.stack.components or "mpi" in lock.stack.components:
        return ("installer",)
    return TOOLS


def _lay_out_components(tree: Tree, placed: dict[str, list[str]], lock: Lock) -> None:
    """Add the links and scripts through which libraries and programs are found. `placed` has each component's files."""
    if lock.stack.accelerator == "cuda":
        gpu_layout.add_driver_names(tree)
    libraries = [path for component in CUDA_COMPONENTS for path in placed[component]]
    gpu_layout.add_libraries(tree, libraries, lock.runtime.libraries)
    if "nvcc" in lock.stack.components:
        gpu_layout.add_nvcc(tree, placed["nvcc"], libraries, lock)
    gpu_layout.add_rocm(tree, placed["rocm"])
    if "compiler" in lock.stack.components:
        compilers.add_compiler(tree, [*placed["compiler"], *placed["cmake"]], lock)
    compilers.add_mpi_wrappers(tree, [*placed["mpi"], *placed["compiler"]], lock)
    _add_mpi(tree, placed["mpi"], lock)
    _add_linked(tree, [*placed["linked"], *placed["mpi"]], lock.runtime.linked)
    conda_layout.add_conda_packages(tree, placed[CONDA_PACKAGES], lock)


def _add_linked(tree: Tree, paths: list[str], names: dict[str, str]) -> None:
    """Give each library that a wheel links its soname. `names` maps each soname to the name of its file."""
    for soname, name in names.items():
        library = next((path for path in paths if path.endswith(f"/lib/{name}")), None)
        if library is None:
            continue
        tree.alias(f"{launcher.LINKED_DIR}/{soname}", library)
        # MPI looks for its own libraries beside the name by which it is opened, so the start-up hook opens it first.
        if library.startswith("opt/mpi/"):
            tree.alias(f"{launcher.LINKED_DIR}/first", library)


def _add_mpi(tree: Tree, paths: list[str], lock: Lock) -> None:
    """Put MPI's launchers into bin/, and mpi4py into site-packages."""
    for path in paths:
        if found := MPI_PROGRAM.fullmatch(path):
            tree.write(f"bin/{found[1]}", launcher.program(tree.directory, lock, path).encode(), executable=True)
        elif found := MPI_PACKAGE.match(path):
            tree.alias(found[1], found[0])
