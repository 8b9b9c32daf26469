"""Pipenv's Pipfile and Pipfile.lock, which describe a package in the same way."""

import json
import re
from pathlib import Path
from typing import Any

from ...module_utils.common.formatting import truncate
from ...module_utils.common.sections import DEV, GROUP
from ..base.collection import read_toml
from .entries import entry_line
from .model import USUAL_INDEX, Index, Line, Project, PythonRange, bad_file, index_at
from .pip_file import checked_hashes

#: Every other table of a Pipfile is a category of packages.
NO_CATEGORIES = ("source", "packages", "requires", "scripts", "pipenv", "_meta", "default")
#: The names that a Pipfile and its lock have for the group `dev`.
FOR_DEVELOPMENT = ("dev-packages", "develop")


def read_pipfile(path: Path, project: Project) -> None:
    """Add the packages, the sources and the Python of a Pipfile to the project."""
    data = read_toml(project.text_of(path))
    packages = data["packages"]
    indexes = _add_indexes(path, data.get("source", []), project)
    _add_packages(path, packages, indexes, project)
    _add_categories(path, data, indexes, project)
    _set_python(path, data.get("requires", {}), project)
    project.prereleases = bool(data.get("pipenv", {}).get("allow_prereleases"))


def read_pipfile_lock(path: Path, project: Project) -> None:
    """Add the pins, the sources and the Python of a Pipfile.lock to the project."""
    data = json.loads(project.text_of(path))
    packages = data["default"]
    indexes = _add_indexes(path, data["_meta"].get("sources", []), project)
    _add_packages(path, packages, indexes, project)
    _add_categories(path, data, indexes, project)
    _set_python(path, data["_meta"].get("requires", {}), project)


def _add_indexes(path: Path, sources: list[dict[str, Any]], project: Project) -> dict[str, Index]:
    """Add the sources as indexes, and return those by name. A package comes from the first, unless it names another."""
    indexes: dict[str, Index] = {}
    for source in sources:
        url = re.sub(r"\$([A-Z_][A-Z0-9_]*)", r"${\1}", source["url"])
        index = index_at(url, path.parent, "last" if indexes else "first")
        indexes[source.get("name", "")] = index
        project.indexes.append(index)
    return indexes


def _add_categories(path: Path, data: dict[str, Any], indexes: dict[str, Index], project: Project) -> None:
    """Add each category that has packages as a group."""
    for category, packages in data.items():
        if packages and category not in NO_CATEGORIES:
            with project.in_section(GROUP, DEV if category in FOR_DEVELOPMENT else category):
                _add_packages(path, packages, indexes, project)


def _add_packages(path: Path, packages: dict[str, Any], indexes: dict[str, Index], project: Project) -> None:
    for name, given in packages.items():
        entry = {"version": given} if isinstance(given, str) else given
        place = f"{name} in {path.name}"
        hashes = checked_hashes(entry.get("hashes", ()), place)
        editable = bool(entry.get("editable"))
        project.add(Line(entry_line(name, entry), place, path.parent, hashes=hashes, editable=editable))
        if "index" in entry:
            project.pin(name, _index_named(entry["index"], indexes, place))


def _index_named(name: str, indexes: dict[str, Index], place: str) -> Index:
    if name in indexes:
        return indexes[name]
    if name == "pypi":
        return USUAL_INDEX
    if "://" in name:
        return Index(name, "explicit")
    message = f"{place} comes from the index {truncate(name)}, which that file does not define."
    raise bad_file(message, "Add a [[source]] table with that name and its url.")


def _set_python(path: Path, requires: dict[str, Any], project: Project) -> None:
    python = requires.get("python_version") or requires.get("python_full_version")
    if python:
        project.pythons = PythonRange(f"=={python}.*", f"requires in {path.name}")
