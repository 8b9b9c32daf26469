"""Makes a project with compiled parts editable: its Python comes from its directory, and the rest from its build.

This runs on the environment's own Python, 3.6 or later, as the module `_tfrig_editable`.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from typing import Any, Dict, Optional

BUILT = os.path.dirname(__file__)


class EditableFinder:
    """Finds the modules of one project. `places` has the directory in which each of its top-level modules lies."""

    def __init__(self, places: Dict[str, str]) -> None:
        self._places = places

    def find_spec(self, name: str, *_: Any) -> Optional[ModuleSpec]:
        """Return a compiled or generated module as it was built, and any other from the source."""
        top = name.partition(".")[0]
        if top not in self._places:
            return None
        parents = name.split(".")[:-1]
        built = PathFinder.find_spec(name, [os.path.join(BUILT, *parents)])
        if built and isinstance(built.loader, ExtensionFileLoader):
            return built
        return PathFinder.find_spec(name, [os.path.join(self._places[top], *parents)]) or built


def install(places: Dict[str, str]) -> None:
    """Put the finder of a project before Python's own."""
    sys.meta_path.insert(0, EditableFinder(places))
