"""The wheels that have been built, in the controller's cache. Each has a directory that is named by its recipe."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from ...module_utils.common.errors import not_none
from ...module_utils.common.file_sources import BUILT
from ...module_utils.common.fs import (
    digest_of,
    explained_os_errors,
    locked,
    read_json,
    remove,
    sha256_of,
    write_atomically,
)
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Setting
from ...module_utils.net.cache import CACHE_DIR
from ..catalog.loader import Catalog
from ..config.request import Request
from ..resolver.build_recipe import Recipe
from ..sources.clients import Sources
from ..sources.own_files import local_copy
from .custom import read_wheel


def with_hashes(recipe: Recipe, request: Request) -> Recipe:
    """Return the recipe with the hashes of the request's local files, so that a changed source is built anew."""
    asked = request.build
    if asked.source and "://" not in asked.source:
        path = local_copy(Setting("build.source"), asked.source, asked.source_sha256, None)
        recipe = replace(recipe, source_sha256=asked.source_sha256 or sha256_of(path))
    if "/" in asked.bazel:
        recipe = replace(recipe, bazel=sha256_of(local_copy(Setting("build.bazel"), asked.bazel, "", None)))
    return recipe


class BuiltWheels:
    """The built wheels in the controller's cache, by their recipes."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def directory(self, recipe: Recipe) -> Path:
        return self._sources.cache.directory.with_name("builds") / digest_of(asdict(recipe))

    def find(self, recipe: Recipe) -> LockedFile | None:
        """Return the wheel of a recipe, if it has been built and is intact."""
        record = read_json(self.directory(recipe) / "wheel.json")
        if not (isinstance(record, dict) and "file" in record):
            return None
        file = LockedFile(**record["file"])
        return file if self._sources.cache.has_intact(file) else None

    @contextlib.contextmanager
    def exclusive(self, recipe: Recipe) -> Iterator[None]:
        """Let one host of a class build a recipe. The others wait, and then find its wheel."""
        with explained_os_errors(CACHE_DIR), locked(self.directory(recipe) / "busy"):
            yield

    def add(self, recipe: Recipe, path: Path, catalog: Catalog) -> LockedFile:
        """Cache the wheel at `path`. That is in the recipe's directory, and stays as a second name of the file."""
        file = not_none(read_wheel(path, path.name, BUILT.name, catalog, self._sources).file)
        cached = self._sources.cache.path(file)
        with explained_os_errors(CACHE_DIR):
            cached.parent.mkdir(exist_ok=True)
            remove(cached)
            path.chmod(0o444)
            os.link(path, cached)
            record = {"file": asdict(file), "recipe": asdict(recipe)}
            write_atomically(self.directory(recipe) / "wheel.json", json.dumps(record, indent=1))
        return file
