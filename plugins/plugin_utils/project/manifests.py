"""The files in which people write what a Python project needs: pyproject.toml and setup.cfg."""

import configparser
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...module_utils.common.sections import EXTRA, section
from ...module_utils.common.text import Setting, text
from ..base.collection import read_toml
from ..base.packaging_compat import canonicalize_name
from .model import GIVE_REQUIREMENTS, NO_EFFECT, Line, Project, PythonRange, bad_file, index_at
from .pip_file import PipReader
from .poetry_sources import PoetrySources
from .section_tables import SectionTables
from .uv_sources import UvSources

#: These lists of uv's settings hold lines of another kind than requirements.
UV_LINES = {
    "constraint-dependencies": "constraint",
    "override-dependencies": "override",
    "exclude-dependencies": "exclude",
}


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
    """Add a pyproject.toml to the project: its dependencies, extras and groups, their sources, and its Pythons."""
    data = read_toml(project.text_of(path))
    table = data.get("project", {})
    uv = _tool(data, "uv")
    sources = _Sources(path, data, project, project.chosen_extras)
    if "dependencies" not in table and "dependencies" in _tool(data, "poetry"):
        sources.poetry.add_dependencies()
    else:
        _add_dependencies(path, data, sources, project)
    _add_sections(path, data, sources, project)
    for key, kind in UV_LINES.items():
        for typed in _strings(uv.get(key, [])):
            project.add(Line(typed, f"{key} in {path.name}", path.parent, kind=kind))
    if table.get("requires-python"):
        project.pythons = PythonRange(table["requires-python"], f"requires-python in {path.name}")
    if "index-strategy" in uv:
        project.note(NO_EFFECT, "index-strategy")


def _add_dependencies(path: Path, data: dict[str, Any], sources: _Sources, project: Project) -> None:
    """Add the dependencies of the `[project]` table, and those of the files from which setuptools takes them."""
    table = data.get("project", {})
    files = _dynamic_files(_tool(data, "setuptools").get("dynamic", {}).get("dependencies", {}))
    has_only_groups = not table and "dependency-groups" in data
    if not files and _has_dynamic_dependencies(table) and not has_only_groups:
        fix = text(
            GIVE_REQUIREMENTS, " the file that does, or put the project's directory in ", Setting("packages"), "."
        )
        raise bad_file(f"{path} does not list the project's dependencies.", fix)
    _add_listed(table.get("dependencies", []), files, f"dependencies in {path.name}", path, sources, project)


def _add_sections(path: Path, data: dict[str, Any], sources: _Sources, project: Project) -> None:
    """Add the extras and the groups, in the standard tables and in those of setuptools, uv, PDM and Poetry."""
    tables = SectionTables(data)
    in_files = _tool(data, "setuptools").get("dynamic", {}).get("optional-dependencies", {})
    for kind, name in tables.names:
        if kind == EXTRA and sources.uv.is_for_its_own_sources(name):
            project.sections.add(section(kind, name))
            continue
        with project.in_section(kind, name):
            place = f"the {kind} {name} in {path.name}"
            _add_listed(tables.lines(kind, name, place), [], place, path, sources, project)
    for name, entry in in_files.items():
        with project.in_section(EXTRA, name):
            _add_listed([], _dynamic_files(entry), "", path, sources, project)
    sources.poetry.add_sections()


def _add_listed(listed: object, files: list[str], place: str, path: Path, sources: _Sources, project: Project) -> None:
    """Add a list of requirements and the lines of some files, each as its source has it."""
    first = len(project.lines)
    for file in files:
        PipReader(project).read(path.parent / file, named_by=f"its name from {path.name}")
    for dependency in _strings(listed):
        if dependency.startswith("-e"):  # PDM's groups may have such lines.
            PipReader(project).line(dependency, place, path.parent)
        else:
            project.add(Line(dependency, place, path.parent))
    project.lines[first:] = [sourced for line in project.lines[first:] for sourced in sources.lines_for(line)]


def _dynamic_files(entry: dict[str, Any]) -> list[str]:
    """Return the files that an entry of `[tool.setuptools.dynamic]` names."""
    files = entry.get("file") or []
    return [files] if isinstance(files, str) else files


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
    """Add the `install_requires`, the extras and the `python_requires` of a setup.cfg to the project."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(project.text_of(path))
    _add_option(parser.get("options", "install_requires"), f"install_requires in {path.name}", path, project)
    pythons = parser.get("options", "python_requires", fallback="")
    if pythons:
        project.pythons = PythonRange(pythons, f"python_requires in {path.name}")
    if parser.has_section("options.extras_require"):
        for name, written in parser["options.extras_require"].items():
            with project.in_section(EXTRA, name):
                _add_option(written, f"the extra {name} in {path.name}", path, project)


def _add_option(written: str, place: str, path: Path, project: Project) -> None:
    """Add the requirements that one option of a setup.cfg lists, or those of the files that it names."""
    pip = PipReader(project)
    listed = written.strip()
    if listed.startswith("file:"):
        for file in listed.removeprefix("file:").split(","):
            pip.read(path.parent / file.strip(), named_by=f"its name from {path.name}")
        return
    lines = listed.splitlines() if "\n" in written else listed.split(";")
    for line in lines:
        if not line.startswith("#"):
            pip.line(line.partition(" #")[0], place, path.parent)


def read_setup_py(path: Path, project: Project) -> None:
    """Add the project of a setup.py itself, editable. Its build tells its dependencies when it is locked."""
    project.text_of(path)
    if path.name != "setup.py":
        raise bad_file(f"{path} is a program, and no setup.py.")
    project.add(Line(".", path.name, path.parent, editable=True))
