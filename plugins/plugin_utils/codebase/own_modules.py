"""Tells the imports of a project's own modules from those of other packages."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable, Iterable

from ...module_utils.common.code import dotted
from ..catalog.public_names import LIBRARIES

MODULE_ENDINGS = (".py", ".pyx", ".so")
#: Projects give these names to a backend or an example, and still mean the real package when they import one.
FRAMEWORKS = {"tensorflow", "keras", "torch", "jax", "theano", "mxnet", "onnx", "tensorboard", *LIBRARIES}
#: The standard library has lost these since Python 3.6.
FORMERLY_STANDARD = {
    "imp",
    "distutils",
    "asyncore",
    "asynchat",
    "cgi",
    "imghdr",
    "audioop",
    "pipes",
    "lib2to3",
    "parser",
}
STANDARD = {*sys.stdlib_module_names, *FORMERLY_STANDARD, "tomllib", "__main__"}


class OwnModules:
    """The modules among a project's files. `is_well_known` tells whether a package of others has a module's name."""

    def __init__(self, paths: Iterable[str], is_well_known: Callable[[str], bool]) -> None:
        self._is_well_known = is_well_known
        #: The file of each module and package, by its path without an ending. A plain directory has none.
        self._files: dict[str, str] = {}
        for path in paths:
            if path.endswith(MODULE_ENDINGS):
                directory, name = posixpath.split(path)
                stem = name.partition(".")[0]
                self._files[directory if stem == "__init__" else posixpath.join(directory, stem)] = path
                while directory:
                    self._files.setdefault(directory, "")
                    directory = posixpath.dirname(directory)
        #: The directories that have a module or a directory of each name.
        self._parents: dict[str, list[str]] = {}
        for path in self._files:
            directory, name = posixpath.split(path)
            self._parents.setdefault(name, []).append(directory)
        self._starts: dict[tuple[str, str], str | None] = {}

    def files_for(self, name: str, importer: str) -> list[str] | None:
        """Return the files that run when `importer` imports a name, outermost first, or None if it is not our own."""
        directory = posixpath.dirname(importer)
        parts = [part for part in dotted(name).split(".") if part]
        start: str | None = directory
        if name.startswith("."):
            for __ in range(len(name) - len(name.lstrip(".")) - 1):
                directory = posixpath.dirname(directory)
            start = directory
        else:
            start = self.start_of(parts[0], importer)
            if start is None:
                start = self._in_a_plain_directory(parts, importer)
        if start is None:
            return None
        paths = (posixpath.join(start, *parts[:count]) for count in range(1, len(parts) + 1))
        return [file for path in paths if (file := self._files.get(path))]

    def start_of(self, module: str, importer: str) -> str | None:
        """Return the directory from which a file takes a top-level module, or None if that is not the project's."""
        if module not in self._parents or module in STANDARD:
            return None
        directory = posixpath.dirname(importer)
        if (module, directory) not in self._starts:
            self._starts[module, directory] = self._search(module, directory)
        start = self._starts[module, directory]
        imports_itself = start is not None and self._files[posixpath.join(start, module)] == importer
        return (
            None if imports_itself and not importer.endswith("__init__.py") and self._is_well_known(module) else start
        )

    def _search(self, module: str, directory: str) -> str | None:
        """Look beside a script, above it, and then wherever a change of `sys.path` might lead."""
        near = [directory]
        while near[-1]:
            near.append(posixpath.dirname(near[-1]))
        places = [place for place in (*near, "src", "lib") if posixpath.join(place, module) in self._files]
        if module not in FRAMEWORKS:
            places += self._parents[module][:20]
        if not (module in FRAMEWORKS or self._is_well_known(module)):
            return places[0]
        for place in places:
            is_real = bool(self._files[posixpath.join(place, module)])  # A plain directory hides no package.
            is_in_a_package = bool(place and self._files[place])
            is_beside = place == directory and module not in FRAMEWORKS
            if is_real and (is_beside or not is_in_a_package):
                return place
        return None

    def _in_a_plain_directory(self, parts: list[str], importer: str) -> str | None:
        """Return where a directory without `__init__.py` has this very submodule, as `datasets/voc.py` may be."""
        if len(parts) < 2 or parts[0] in FRAMEWORKS or parts[0] in STANDARD:
            return None
        places = (posixpath.dirname(importer), *self._parents.get(parts[0], ())[:20])
        return next((place for place in places if posixpath.join(place, *parts[:2]) in self._files), None)
