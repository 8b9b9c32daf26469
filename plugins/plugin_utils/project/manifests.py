"""The files in which people write what a Python project needs: pyproject.toml and setup.cfg."""

import configparser
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...module_utils.common.text import Setting, text
from ..base.collection import read_toml
from ..base.packaging_compat import canonicalize_name
from .model import GIVE_REQUIREMENTS, NO_EFFECT, NOT_MAIN, Line, Project, PythonRange, bad_file, index_at
from .pip_file import PipReader
from .poetry_sources import PoetrySources
from .uv_sources import UvSources

UNUSED_UV_SETTINGS = ("override-dependencies", "index-strategy")


class _Sources:
    """What uv's, Poetry's and PDM's tables in a pyproject.toml say about the places of its packages.

    Making one adds their indexes and pins to `project`.
    """

    def __init__(self, path: Path, data: dict[str, Any], project: Project, extras: Collection[str] = ()) -> None:
        self.uv = UvSources(path, data, project, extras)
        self.poetry = PoetrySources(path, _tool(data, "poetry"), project)
        for source in _tool(data, "pdm").get("source", ()):
            kind = "first" if source["name"] == "pypi" else "extra"
            index = index_at(source["url"], path.parent, kind, is_flat=source.get("type") == "find_links")
            project.indexes.append(index)
        project.sources.append(self.lines_for)

    def lines_for(self, line: Line) -> list[Line]:
        """Return the lines that stand for one requirement, by uv's sources or else by Poetry's."""
        lines = self.uv.lines_for(line)
        return self.poetry.lines_for(line) if lines == [line] else lines


def read_pyproject(path: Path, project: Project) -> None:
    """Add the main dependencies of a pyproject.toml to the project, with their sources, constraints and Pythons."""
    data = read_toml(project.text_of(path))
    table = data.get("project", {})
    sources = _Sources(path, data, project)
    if "dependencies" not in table and "dependencies" in _tool(data, "poetry"):
        sources.poetry.add_dependencies()
    else:
        _add_dependencies(path, data, sources, project)
    for constraint in _strings(_tool(data, "uv").get("constraint-dependencies", [])):
        project.add(Line(constraint, f"constraint-dependencies in {path.name}", path.parent, kind="constraint"))
    if table.get("requires-python"):
        project.pythons = PythonRange(table["requires-python"], f"requires-python in {path.name}")
    _note_unused_parts(data, project)


def _add_dependencies(path: Path, data: dict[str, Any], sources: _Sources, project: Project) -> None:
    """Add the dependencies of the `[project]` table, and those of the files from which setuptools takes them."""
    table = data.get("project", {})
    files = _tool(data, "setuptools").get("dynamic", {}).get("dependencies", {}).get("file", [])
    if not files and _has_dynamic_dependencies(table):
        fix = text(
            GIVE_REQUIREMENTS, " the file that does, or put the project's directory in ", Setting("packages"), "."
        )
        raise bad_file(f"{path} does not list the project's dependencies.", fix)
    if isinstance(files, str):
        files = [files] if files else []
    first = len(project.lines)
    for file in files:
        PipReader(project).read(path.parent / file, named_by=f"its name from {path.name}")
    for dependency in _strings(table.get("dependencies", [])):
        project.add(Line(dependency, f"dependencies in {path.name}", path.parent))
    project.lines[first:] = [sourced for line in project.lines[first:] for sourced in sources.lines_for(line)]


def _note_unused_parts(data: dict[str, Any], project: Project) -> None:
    poetry = _tool(data, "poetry")
    uv = _tool(data, "uv")
    project.note(NOT_MAIN, *data.get("project", {}).get("optional-dependencies", {}))
    project.note(NOT_MAIN, *data.get("dependency-groups", {}))
    project.note(NOT_MAIN, *poetry.get("group", {}), *poetry.get("extras", {}))
    if "dev-dependencies" in poetry or "dev-dependencies" in uv:
        project.note(NOT_MAIN, "dev-dependencies")
    project.note(NO_EFFECT, *(key for key in uv if key in UNUSED_UV_SETTINGS))


def read_sources_of(path: Path, project: Project, extras: Collection[str]) -> None:
    """Add where the dependencies of a project that is itself installed come from. Its wheel will only name them."""
    data = read_toml(project.text_of(path))
    table = data.get("project", {})
    sources = _Sources(path, data, project, extras)
    dependencies = list(_strings(table.get("dependencies", [])))
    for extra, optional in table.get("optional-dependencies", {}).items():
        if canonicalize_name(extra) in extras:
            dependencies += _strings(optional)
    if "dependencies" not in table:  # Its backend works them out, so any package with a source may be among them.
        dependencies += _names_in_poetry_table(_tool(data, "poetry"), extras)
        if _has_dynamic_dependencies(table):
            dependencies += sources.uv.names
    for dependency in dependencies:
        line = Line(dependency, f"dependencies in {path.parent.name}/{path.name}", path.parent)
        for sourced in sources.lines_for(line):
            if sourced.text != dependency:
                project.add(sourced)


def _names_in_poetry_table(poetry: dict[str, Any], extras: Collection[str]) -> list[str]:
    """Return the packages of the chosen extras, and then those that are not optional."""
    names: list[str] = []
    for extra, packages in poetry.get("extras", {}).items():
        if canonicalize_name(extra) in extras:
            names += packages
    for name, entry in poetry.get("dependencies", {}).items():
        if not (isinstance(entry, dict) and entry.get("optional")):
            names.append(name)
    return names


def _has_dynamic_dependencies(table: dict[str, Any]) -> bool:
    return not table or "dependencies" in table.get("dynamic", ())


def _tool(data: dict[str, Any], name: str) -> dict[str, Any]:
    table: dict[str, Any] = data.get("tool", {}).get(name, {})
    return table


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise TypeError("the dependencies are not a list of strings")
    return value


def read_setup_cfg(path: Path, project: Project) -> None:
    """Add the `install_requires` and the `python_requires` of a setup.cfg to the project."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(project.text_of(path))
    pip = PipReader(project)
    written = parser.get("options", "install_requires")
    listed = written.strip()
    if listed.startswith("file:"):
        for file in listed.removeprefix("file:").split(","):
            pip.read(path.parent / file.strip(), named_by=f"its name from {path.name}")
    else:
        lines = listed.splitlines() if "\n" in written else listed.split(";")
        for line in lines:
            pip.line(line.partition(" #")[0], f"install_requires in {path.name}", path.parent)
    pythons = parser.get("options", "python_requires", fallback="")
    if pythons:
        project.pythons = PythonRange(pythons, f"python_requires in {path.name}")
    if parser.has_section("options.extras_require"):
        project.note(NOT_MAIN, *parser["options.extras_require"])
