"""The files in which people write a project's needs: pyproject.toml, setup.cfg and Pipfile."""

import configparser
from pathlib import Path
from typing import Any

from ..base.collection import needed, read_toml
from ..catalog.wheel import PACKAGES
from .model import Index, Line, Project, refused
from .pip_file import PipReader

OPTIONAL = "Only the main dependencies are installed, and not"
PIPFILE_MARKERS = (
    *("os_name", "sys_platform", "platform_machine", "platform_system", "platform_python_implementation"),
    *("python_version", "python_full_version", "implementation_name"),
)


def read_pyproject(path: Path, project: Project) -> None:
    data = read_toml(project.text_of(path))
    table, tools = data.get("project", {}), data.get("tool", {})
    poetry, uv = tools.get("poetry", {}), tools.get("uv", {})
    listed = tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", [])
    if "dependencies" not in table and "dependencies" in poetry:
        _poetry(path, poetry, project)
    elif listed:
        for file in [listed] if isinstance(listed, str) else listed:
            PipReader(project).read(path.parent / file, named_by=f"its name from {path.name}")
    elif not table or "dependencies" in table.get("dynamic", ()):
        fix = "Give tfrig_requirements the file that does, or put the project's directory in tfrig_packages."
        raise refused(f"{path} does not list the project's dependencies.", fix)
    else:
        _standard(path, table.get("dependencies", []), uv, project)
    if pythons := table.get("requires-python"):
        project.pythons = pythons, f"requires-python in {path.name}"
    project.indexes += [
        Index(x["url"], "extra") for x in (*poetry.get("source", ()), *uv.get("index", ())) if "url" in x
    ]
    groups = (table.get("optional-dependencies", {}), data.get("dependency-groups", {}), poetry.get("group", {}))
    project.note(OPTIONAL, *(name for group in groups for name in group), *poetry.get("extras", {}))
    project.note(OPTIONAL, *["dev-dependencies"] * any("dev-dependencies" in tool for tool in (poetry, uv)))
    project.note("These parts have no effect here", *(key for key in uv if key == "override-dependencies"))


def _standard(path: Path, dependencies: list[str], uv: dict[str, Any], project: Project) -> None:
    for text in _strings(dependencies):
        name = next((name for name in uv.get("sources", {}) if _names(text, name)), "")
        source, marker = uv["sources"][name] if name else {}, text.partition(";")[2]
        if isinstance(source, dict) and source.keys() & {"git", "path", "url"}:
            text = entry_line(name, {**source, "markers": marker})
        project.add(Line(text, f"dependencies in {path.name}", path.parent))
    for text in _strings(uv.get("constraint-dependencies", [])):
        project.add(Line(text, f"constraint-dependencies in {path.name}", path.parent, "constraint"))


def _strings(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise TypeError("the dependencies are not a list of strings")
    return value


def _names(text: str, name: str) -> bool:
    return text.lower().startswith(name.lower()) and text[len(name) : len(name) + 1] in " [<>=!~;"


def _poetry(path: Path, poetry: dict[str, Any], project: Project) -> None:
    factory, place = needed("poetry.core.factory", "poetry-core").Factory, f"tool.poetry.dependencies in {path.name}"
    for name, given in poetry["dependencies"].items():
        for each in given if isinstance(given, list) else [given]:
            dependency = factory.create_dependency(name, each, root_dir=path.parent)
            if name == "python":
                project.pythons = dependency.base_pep_508_name.partition("(")[2].rstrip(")"), place
            elif not dependency.is_optional():
                project.add(Line(dependency.to_pep_508(), place, path.parent))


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
    for name, given in (packages | own).items():
        entry = {"version": given} if isinstance(given, str) else given
        hashes = tuple(each.removeprefix("sha256:") for each in entry.get("hashes", ()))
        project.add(Line(entry_line(name, entry), f"{name} in {path.name}", path.parent, hashes=hashes))
    project.note(OPTIONAL, *["dev-packages"] * bool(for_development.keys() - own.keys()))
    project.indexes += [Index(each["url"], "extra") for each in settings["sources"] if each.get("name") != "pypi"]
    if python := settings["requires"].get("python_version") or settings["requires"].get("python_full_version"):
        project.pythons = f"=={python}.*", f"requires in {path.name}"


def entry_line(name: str, entry: dict[str, Any]) -> str:
    """pip's line for a table of Pipenv's or uv's."""
    name += f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    markers = [entry.get("markers"), *(f"{key} {entry[key]}" for key in PIPFILE_MARKERS if key in entry)]
    marker = " and ".join(f"({each})" for each in markers if each)
    if "git" in entry:
        revision = next((f"@{entry[key]}" for key in ("ref", "rev", "tag", "branch") if entry.get(key)), "")
        inner = f"#subdirectory={entry['subdirectory']}" if entry.get("subdirectory") else ""
        name += f" @ git+{entry['git'].removeprefix('git+')}{revision}{inner}"
    elif place := entry.get("path") or entry.get("file") or entry.get("url"):
        name += f" @ {place}"
    elif (version := entry.get("version", "*")) != "*":
        name += f"=={version}" if version[0].isdigit() else version
    return f"{name} ; {marker}" if marker else name
