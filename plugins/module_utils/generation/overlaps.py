"""Two distributions may bring different code for one module. One of them is then left out, or the lock is refused."""

from __future__ import annotations

import itertools
from collections import defaultdict
from pathlib import Path

from ..common.errors import Problem, TfrigError
from ..common.lock import Lock
from ..store.manifest import Manifest
from .python_code import STRAY, code_of, is_module, top_level_name

PACKAGES = "site-packages/"


class Overlaps:
    """Decides whose files a generation gets.

    `wheels` maps each distribution to its directory in the store, and `listed` to its manifest. `serves` is
    catalog/overlaps.yml.
    """

    def __init__(
        self, lock: Lock, wheels: dict[str, Path], listed: dict[str, Manifest], serves: dict[str, list[str]]
    ) -> None:
        self._lock = lock
        self._wheels = wheels
        self._serves = {lock.stack.package if name == "tensorflow" else name: each for name, each in serves.items()}
        #: For each distribution of which only the metadata is installed, the one that serves in its place.
        self.left_out: dict[str, str] = {}
        self._modules = {name: _modules_in(manifest) for name, manifest in listed.items()}
        #: For each distribution, its stubs and stray files that give way to another's real code, less their endings.
        self._yielding: dict[str, set[str]] = defaultdict(set)
        contested = {path: self._code_by_owner(path, owners) for path, owners in self._differing().items()}
        for path, code in contested.items():
            self._resolve(path, code)
        for path, code in contested.items():
            if any(code[name] for name in code if name not in self.left_out):
                for name in code:
                    if not code[name]:
                        self._yielding[name].add(_module_key(path))

    def is_installed(self, distribution: str, path: str) -> bool:
        """Return whether a file of a distribution's store entry goes into the generation."""
        if distribution in self.left_out:
            return path.startswith(PACKAGES) and path.split("/")[1].endswith(".dist-info")
        yielding = self._yielding.get(distribution)
        return not (yielding and _module_key(path[len(PACKAGES) :]) in yielding)

    @property
    def warnings(self) -> list[Problem]:
        """A warning for each distribution that is left out."""
        return [
            Problem(
                "package-left-out",
                f"{name} and {winner} bring different code for one package. Only that of {winner} is installed.",
                "It serves both, so nothing needs to be done.",
            )
            for name, winner in sorted(self.left_out.items())
        ]

    def _differing(self) -> dict[str, list[str]]:
        """Return the owners of each module for which distributions bring different files."""
        owners = defaultdict(list)
        for name, modules in self._modules.items():
            for path in modules:
                owners[path].append(name)
        return {path: names for path, names in owners.items() if self._files_differ(path, names)}

    def _files_differ(self, path: str, owners: list[str]) -> bool:
        return len({self._modules[owner][path] for owner in owners}) > 1

    def _code_by_owner(self, path: str, owners: list[str]) -> dict[str, str]:
        """Return each owner's code for a module. That of a stub or a stray file is empty."""
        return {
            owner: "" if self._is_stray(owner, path) else code_of(self._wheels[owner] / PACKAGES / path)
            for owner in owners
        }

    def _is_stray(self, distribution: str, path: str) -> bool:
        """Return whether a module was shipped by mistake. `tools` is no stray in a distribution with no other."""
        others = (name for name in map(top_level_name, self._modules[distribution]) if not STRAY.fullmatch(name))
        return bool(STRAY.fullmatch(top_level_name(path))) and any(others)

    def _resolve(self, path: str, code: dict[str, str]) -> None:
        """Leave out owners until those that remain agree. A third one may serve two that cannot serve each other."""
        with_code = [owner for owner in code if code[owner]]
        pairs = [(one, other) for one, other in itertools.combinations(with_code, 2) if code[one] != code[other]]
        for pair in pairs:
            winner = self._winner(*pair)
            if winner and self.left_out.keys().isdisjoint(pair):
                self.left_out.update({name: winner for name in pair if name != winner})
        for pair in pairs:
            if self.left_out.keys().isdisjoint(pair):
                raise self._refusal(path, *pair)

    def _winner(self, one: str, other: str) -> str | None:
        """Return which of two distributions serves in the other's place, or None if neither can.

        Where each serves the other, the one that the user has named wins, and else the first in the catalog.
        """
        pair = {one, other}
        able = [name for name, served in self._serves.items() if name in pair and pair.intersection(served)]
        named = [name for name in able if name in self._lock.named_packages]
        return next(iter(named or able), None)

    def _refusal(self, path: str, one: str, other: str) -> TfrigError:
        message = (
            f"{one} and {other} bring different code for the package {top_level_name(path)}, as in {path}. "
            "A mix of the two would be neither, so nothing was switched."
        )
        fix = "Remove one of them, or the package that needs it, or give each an environment of its own."
        return TfrigError("packages-overlap", message, fix)


def _modules_in(manifest: Manifest) -> dict[str, str]:
    """Return the sha256 of each module of a store entry, by its path below site-packages."""
    files = manifest.files
    modules = [path for path in files if path.startswith(PACKAGES) and is_module(path)]
    return {path[len(PACKAGES) :]: files[path][1] for path in modules}


def _module_key(path: str) -> str:
    """Return the same text for a module and its bytecode."""
    directory, __, name = path.replace("__pycache__/", "").rpartition("/")
    return f"{directory}/{name.partition('.')[0]}" if name.endswith((".py", ".pyc", ".so")) else path
