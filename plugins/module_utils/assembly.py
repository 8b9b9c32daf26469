"""Builds the tree of one generation: hard links into the store, and the few files that are its own."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from . import launcher
from .entries import GPU_COMPONENTS, Entry, Kind, entries_of
from .installers import NEUTRAL_SHEBANG
from .manifest import Manifest
from .problems import TfrigError
from .store import Store

#: Where the files of a GPU component appear in the generation's CUDA folder.
CUDA_LAYOUT = (
    (re.compile(r"/lib(64)?/[^/]+\.so(\.\d+)*$"), "lib64"),
    (re.compile(r"/bin/(ptxas|nvlink)$"), "bin"),
    (re.compile(r"/libdevice[^/]*\.bc$"), "nvvm/libdevice"),
)
#: These belong to the host's driver, and must match its kernel module.
DRIVER_LIBRARY = re.compile(r"lib(cuda|nvidia-[\w-]+)\.so")


def assemble(folder: Path, environment: str, lock: dict[str, Any], store: Store) -> Manifest:
    tree = _Tree(folder, lock["stack"]["python"])
    interpreter = store.interpreter(lock)
    tree.symlink(launcher.HIDDEN_PYTHON, str(interpreter))
    tree.write(
        "pyvenv.cfg",
        f"home = {interpreter.parent}\ninclude-system-site-packages = false\n"
        f"version = {entries_of(lock)[0].main.version}\n".encode(),
    )
    tree.write("bin/python", launcher.wrapper(folder, lock).encode(), executable=True)
    tree.symlink("bin/python3", "python")
    tree.symlink(f"bin/{interpreter.name}", "python")
    tree.write("bin/activate", launcher.activate(folder, environment, lock).encode())
    tree.write(f"{tree.packages}/00-tfrig.pth", launcher.EXECUTABLE_PTH.encode())
    for entry in entries_of(lock):
        if entry.kind in (Kind.WHEEL, Kind.PACKAGE):
            placed = tree.add(entry, store.path(entry))
            if entry.main.component in GPU_COMPONENTS:
                _expose(tree, placed)
    return tree.manifest


def _expose(tree: _Tree, paths: list[str]) -> None:
    """One folder holds every GPU library and nothing else, so that only they are on LD_LIBRARY_PATH."""
    for path in paths:
        name = path.rpartition("/")[2]
        for pattern, place in CUDA_LAYOUT:
            if pattern.search(path) and not DRIVER_LIBRARY.match(name):
                folder = f"{launcher.CUDA_FOLDER}/{place}"
                tree.symlink(f"{folder}/{name}", os.path.relpath(path, folder))


class _Tree:
    """Where two packages bring the same path, the first in the lock keeps it."""

    def __init__(self, folder: Path, python: str) -> None:
        self.folder = folder
        self.packages = f"lib/python{python}/site-packages"
        self.manifest = Manifest()
        self._folders: set[str] = set()

    def write(self, relative: str, content: bytes, executable: bool = False) -> None:
        if path := self._claim(relative):
            Path(path).write_bytes(content)
            os.chmod(path, 0o755 if executable else 0o644)
            self.manifest.seal(relative, path)

    def symlink(self, relative: str, target: str) -> None:
        if path := self._claim(relative):
            os.symlink(target, path)
            self.manifest.links[relative] = target

    def add(self, entry: Entry, source: Path) -> list[str]:
        """Link a store entry in. Gives the paths that its files have here."""
        listed = Manifest.read(source)
        if listed is None:
            raise TfrigError(
                "component-missing",
                f"{entry.main.name} {entry.main.version} is not in the store.",
                f"Run the role tfrig.stack.{entry.main.component} before tfrig.stack.activate.",
            )
        placed = []
        for name in (*listed.files, *listed.links):
            relative = self._place(entry, name)
            placed.append(relative)
            if name in listed.links:
                self.symlink(relative, listed.links[name])
            elif relative.startswith("bin/") and (script := (source / name).read_bytes()).startswith(NEUTRAL_SHEBANG):
                self.write(relative, launcher.shebang(self.folder) + script[len(NEUTRAL_SHEBANG) :], executable=True)
            elif path := self._claim(relative):
                os.link(f"{source}/{name}", path)
                self.manifest.files[relative] = listed.files[name]
        return placed

    def _place(self, entry: Entry, name: str) -> str:
        if entry.kind is Kind.PACKAGE:
            return f"opt/{entry.main.name}/{name}"
        top, _, rest = name.partition("/")
        return f"{self.packages}/{rest}" if top == "site-packages" else name

    def _claim(self, relative: str) -> str | None:
        if relative in self.manifest.files or relative in self.manifest.links:
            return None
        parent = relative.rpartition("/")[0]
        if parent not in self._folders:
            (self.folder / parent).mkdir(parents=True, exist_ok=True)
            self._folders.add(parent)
        return f"{self.folder}/{relative}"
