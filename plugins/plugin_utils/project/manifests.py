"""The files in which people write a project's needs: pyproject.toml, setup.cfg and Pipfile."""

import configparser
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...module_utils.common.formatting import truncate
from ..base.collection import read_toml
from ..base.packaging_compat import canonicalize_name
from ..catalog.wheel import PACKAGES
from .entries import entry_line
from .model import USUAL_INDEX, Index, Line, Project, index_at, refused
from .pip_file import PipReader, checked_hashes
from .poetry_sources import PoetrySources
from .uv_sources import UvSources

OPTIONAL = "Only the main dependencies are installed, and not"
UNUSED_UV_SETTINGS = ("override-dependencies", "index-strategy")


def read_pyproject(path: Path, project: Project) -> None:
    data = read_toml(project.text_of(path))
    table, tools = data.get("project", {}), data.get("tool", {})
    poetry, uv = tools.get("poetry", {}), tools.get("uv", {})
    listed = tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", [])
    sources = _Sources(path, data, project)
    first_line = len(project.lines)
    if "dependencies" not in table and "dependencies" in poetry:
        sources.poetry.add_dependencies()
    else:
        if listed:
            for file in [listed] if isinstance(listed, str) else listed:
                PipReader(project).read(path.parent / file, named_by=f"its name from {path.name}")
        elif not table or "dependencies" in table.get("dynamic", ()):
            fix = "Give tfrig_requirements the file that does, or put the project's directory in tfrig_packages."
            raise refused(f"{path} does not list the project's dependencies.", fix)
        for text in _strings(table.get("dependencies", [])):
            project.add(Line(text, f"dependencies in {path.name}", path.parent))
        project.lines[first_line:] = [each for line in project.lines[first_line:] for each in sources.lines_for(line)]
    for text in _strings(uv.get("constraint-dependencies", [])):
        project.add(Line(text, f"constraint-dependencies in {path.name}", path.parent, "constraint"))
    if pythons := table.get("requires-python"):
        project.pythons = pythons, f"requires-python in {path.name}"
    groups = (table.get("optional-dependencies", {}), data.get("dependency-groups", {}), poetry.get("group", {}))
    project.note(OPTIONAL, *(name for group in groups for name in group), *poetry.get("extras", {}))
    if "dev-dependencies" in poetry or "dev-dependencies" in uv:
        project.note(OPTIONAL, "dev-dependencies")
    project.note("These parts have no effect here", *(key for key in uv if key in UNUSED_UV_SETTINGS))


def read_sources_of(path: Path, project: Project, extras: Collection[str]) -> None:
    """Add where the dependencies of a project that is itself installed come from. Its wheel will only name them."""
    data = read_toml(project.text_of(path))
    table, poetry = data.get("project", {}), data.get("tool", {}).get("poetry", {})
    sources = _Sources(path, data, project, extras)
    texts = list(_strings(table.get("dependencies", [])))
    for extra, optional in table.get("optional-dependencies", {}).items():
        if canonicalize_name(extra) in extras:
            texts += _strings(optional)
    if "dependencies" not in table:  # Its backend works them out, so any package with a source may be among them.
        selected = [names for extra, names in poetry.get("extras", {}).items() if canonicalize_name(extra) in extras]
        texts += [name for names in selected for name in names]
        for name, entry in poetry.get("dependencies", {}).items():
            if not (isinstance(entry, dict) and entry.get("optional")):
                texts.append(name)
        if not table or "dependencies" in table.get("dynamic", ()):
            texts += sources.uv.names
    for text in texts:
        line = Line(text, f"dependencies in {path.parent.name}/{path.name}", path.parent)
        for each in sources.lines_for(line):
            if each.text != text:
                project.add(each)


class _Sources:
    """What uv's, Poetry's and PDM's tables in a pyproject.toml say about the places of its packages."""

    def __init__(self, path: Path, data: dict[str, Any], project: Project, extras: Collection[str] = ()) -> None:
        tools = data.get("tool", {})
        self.uv = UvSources(path, data, project, extras)
        self.poetry = PoetrySources(path, tools.get("poetry", {}), project)
        for source in tools.get("pdm", {}).get("source", ()):
            kind = "first" if source["name"] == "pypi" else "extra"
            index = index_at(source["url"], path.parent, kind, is_flat=source.get("type") == "find_links")
            project.indexes.append(index)
        project.sources.append(self.lines_for)

    def lines_for(self, line: Line) -> list[Line]:
        lines = self.uv.lines_for(line)
        return self.poetry.lines_for(line) if lines == [line] else lines


def _strings(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise TypeError("the dependencies are not a list of strings")
    return value


def read_setup_cfg(path: Path, project: Project) -> None:
    parser, pip = configparser.ConfigParser(interpolation=None), PipReader(project)
    parser.read_string(project.text_of(path))
    listed = parser.get("options", "install_requires").strip()
    if listed.startswith("file:"):
        for file in listed.removeprefix("file:").split(","):
            pip.read(path.parent / file.strip(), named_by=f"its name from {path.name}")
    else:
        for text in listed.splitlines() if "\n" in parser["options"]["install_requires"] else listed.split(";"):
            pip.line(text.partition(" #")[0], f"install_requires in {path.name}", path.parent)
    if pythons := parser.get("options", "python_requires", fallback=""):
        project.pythons = pythons, f"python_requires in {path.name}"
    project.note(OPTIONAL, *dict(parser).get("options.extras_require", ()))


def read_pipfile(path: Path, project: Project) -> None:
    data = read_toml(project.text_of(path))
    settings = {"sources": data.get("source", []), "requires": data.get("requires", {})}
    add_pipenvs(path, data["packages"], data.get("dev-packages", {}), settings, project)
    project.prereleases = bool(data.get("pipenv", {}).get("allow_prereleases"))


def add_pipenvs(
    path: Path, packages: dict[str, Any], for_development: dict[str, Any], settings: dict[str, Any], project: Project
) -> None:
    """A library may name its TensorFlow only among the packages for development."""
    own = {} if packages.keys() & set(PACKAGES) else {x: y for x, y in for_development.items() if x in PACKAGES}
    indexes: dict[str, Index] = {}
    for source in settings["sources"]:  # Pipenv takes a package from the first source, unless it names another.
        url = re.sub(r"\$([A-Z_][A-Z0-9_]*)", r"${\1}", source["url"])
        index = index_at(url, path.parent, "last" if indexes else "first")
        indexes[source.get("name", "")] = index
        project.indexes.append(index)
    for name, given in (packages | own).items():
        entry = {"version": given} if isinstance(given, str) else given
        place = f"{name} in {path.name}"
        hashes = checked_hashes(entry.get("hashes", ()), place)
        editable = bool(entry.get("editable"))
        project.add(Line(entry_line(name, entry), place, path.parent, hashes=hashes, editable=editable))
        if "index" in entry:
            project.pin(name, _pipenvs_index(entry["index"], indexes, place))
    if for_development.keys() - own.keys():
        project.note(OPTIONAL, "dev-packages")
    if python := settings["requires"].get("python_version") or settings["requires"].get("python_full_version"):
        project.pythons = f"=={python}.*", f"requires in {path.name}"


def _pipenvs_index(name: str, indexes: dict[str, Index], place: str) -> Index:
    if name in indexes:
        return indexes[name]
    if name == "pypi":
        return USUAL_INDEX
    if "://" in name:
        return Index(name, "explicit")
    message = f"{place} comes from the index {truncate(name)}, which that file does not define."
    raise refused(message, "Add a [[source]] table with that name and its url.")
