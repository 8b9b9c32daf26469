"""Other tools' locks. Their versions become the request, which is then locked for each class of hardware."""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils.common.formatting import last_lines
from ...module_utils.common.sections import EXTRA, GROUP
from ..base.collection import find_uv, importing, read_toml
from ..base.packaging_compat import canonicalize_name
from .entries import entry_line
from .model import Index, Line, Project, PythonRange, bad_file, index_at
from .pip_file import STRONG_HASHES, PipReader
from .poetry_ranges import pip_bounds

if TYPE_CHECKING:
    from packaging.pylock import Package

#: With these arguments uv prints its lock as pip's lines, and reads and fetches nothing else.
UV_EXPORT = (
    "export",
    "--frozen",
    "--offline",
    "--no-config",
    "--no-python-downloads",
    "--no-cache",
    "--no-header",
    "--no-annotate",
    "--no-default-groups",
    "--no-emit-project",
)
#: In the marker of a pylock.toml, this matches the test for a group or an extra.
IN_A_SECTION = re.compile(r"""["']([\w.-]+)["'] in (extras|dependency_groups)""")
#: These two markers are true and false everywhere.
ALWAYS = 'os_name != ""'
NEVER = 'os_name == ""'


def read_pylock(path: Path, project: Project) -> None:
    """Add the packages of a pylock.toml to the project. Those of its default groups are main dependencies."""
    with importing("packaging 26 or later"):
        from packaging.pylock import Pylock, PylockValidationError  # noqa: PLC0415

    try:
        lock = Pylock.from_dict(read_toml(project.text_of(path)))
    except PylockValidationError as error:
        raise ValueError(error) from error
    defaults = {("dependency_groups", name) for name in lock.default_groups or ()}
    for package in lock.packages:
        marker = str(package.marker or "")
        tested = {(variable, name) for name, variable in IN_A_SECTION.findall(marker)}
        if not tested:
            _add_pylock_package(package, marker, path, project)
        elif tested & defaults:
            _add_pylock_package(package, _marker_given(marker, defaults), path, project)
        for variable, name in sorted(tested - defaults):
            with project.in_section(EXTRA if variable == "extras" else GROUP, name):
                _add_pylock_package(package, _marker_given(marker, {(variable, name)}), path, project)
    project.pythons = None
    if lock.requires_python:
        project.pythons = PythonRange(str(lock.requires_python), f"requires-python in {path.name}")


def _marker_given(marker: str, chosen: set[tuple[str, str]]) -> str:
    """Return what is left of a marker once it is known which groups and extras are chosen."""
    if IN_A_SECTION.fullmatch(marker):
        return ""
    return IN_A_SECTION.sub(lambda test: ALWAYS if (test[2], test[1]) in chosen else NEVER, marker)


def _add_pylock_package(package: Package, marker: str, path: Path, project: Project) -> None:
    entry: dict[str, Any] = {"version": str(package.version or "*"), "markers": marker}
    vcs = package.vcs
    own = package.directory or package.archive
    if vcs:
        entry |= {"git": vcs.url or vcs.path, "ref": vcs.commit_id, "subdirectory": vcs.subdirectory}
    elif own:
        entry["path"] = own.path or getattr(own, "url", None)
    files = [file for file in (*(package.wheels or ()), package.sdist, package.archive) if file]
    hashes = tuple(f"{kind}:{file.hashes[kind]}" for file in files for kind in STRONG_HASHES if kind in file.hashes)
    place = f"{package.name} in {path.name}"
    if package.index:
        project.pin(package.name, index_at(package.index, path.parent, "explicit"), marker)
    elif files and not hashes and "path" not in entry:
        message = f"{place} has neither an index nor a strong hash, so nothing tells its file from a stranger's."
        raise bad_file(message, "Write the lock again, with sha256 hashes.")
    elif not (vcs or own):
        _pin_to_its_directory(package, path.parent, project)
    editable = bool(package.directory and package.directory.editable)
    project.add(Line(entry_line(package.name, entry), place, path.parent, hashes=hashes, editable=editable))


def _pin_to_its_directory(package: Package, directory: Path, project: Project) -> None:
    """Pin a package to the directory of its wheels, if the pylock.toml names them by their paths."""
    paths = [directory / wheel.path for wheel in package.wheels or () if wheel.path]
    if paths and paths[0].is_file():
        project.pin(package.name, index_at(str(paths[0].parent), directory, "explicit", is_flat=True))


def read_uv_lock(path: Path, project: Project) -> None:
    """Add the packages of a uv.lock to the project, each pinned to its index."""
    data = read_toml(project.text_of(path))
    main = _exported_by_uv(path)
    _add_exported(main, path, project)
    for kind, name in _sections_of_uv_lock(data):
        with project.in_section(kind, name):
            exported = _exported_by_uv(path, f"--{kind}={name}")
            _add_exported([line for line in exported if line not in main], path, project)
    for package in data["package"]:
        if "registry" in package["source"]:
            _pin_to_its_registry(package, path.parent, project)
    project.pythons = PythonRange(data["requires-python"], f"requires-python in {path.name}")


def _sections_of_uv_lock(data: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the kind and the name of each extra and group of the lock's own project."""
    sections = [(GROUP, name) for name in data.get("manifest", {}).get("dependency-groups", {})]
    for package in data["package"]:
        if "." in package["source"].values():
            sections += [(EXTRA, name) for name in package.get("optional-dependencies", {})]
            sections += [(GROUP, name) for name in package.get("dev-dependencies", {})]
    return sections


def _add_exported(lines: list[str], path: Path, project: Project) -> None:
    pip = PipReader(project)
    for line in lines:
        name = line.partition("==")[0] if "==" in line else "A line"
        pip.line(line, f"{name} in {path.name}", path.parent)


def _exported_by_uv(path: Path, *options: str) -> list[str]:
    """Return a uv.lock as pip's lines. Only uv knows which of its packages apply under which markers."""
    if path.name != "uv.lock":
        raise bad_file(f"uv reads a lock only by the name uv.lock, and not as {path.name}.", "Rename it.")
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    command = [find_uv(), *UV_EXPORT, *options]
    result = subprocess.run(command, cwd=path.parent, env=variables, capture_output=True, text=True, check=False)
    if result.returncode:
        raise bad_file(f"uv cannot read {path}: {last_lines(result.stderr, 3)}", "Run uv lock there.")
    return result.stdout.replace("\\\n", " ").splitlines()


def _pin_to_its_registry(package: dict[str, Any], directory: Path, project: Project) -> None:
    index = index_at(package["source"]["registry"], directory, "explicit")
    is_flat = index.is_local and not os.path.isdir(os.path.join(index.place, package["name"]))
    forks = " or ".join(f"({marker})" for marker in package.get("resolution-markers", ()))
    project.pin(package["name"], replace(index, is_flat=is_flat), forks)


def read_poetry_lock(path: Path, project: Project) -> None:
    """Add the packages of a poetry.lock to the project, with its groups and extras."""
    data = read_toml(project.text_of(path))
    in_group: dict[str, list[dict[str, Any]]] = {}
    for package in data["package"]:
        for group in package.get("groups", [package.get("category", "main")]):
            in_group.setdefault(group, []).append(package)
    main = in_group.pop("main", [])
    optional = [package for package in main if package.get("optional")]
    _add_poetry_packages([package for package in main if package not in optional], "main", path, project)
    for group, packages in in_group.items():
        with project.in_section(GROUP, group):
            _add_poetry_packages(packages, group, path, project)
    for extra, names in data.get("extras", {}).items():
        with project.in_section(EXTRA, extra):
            _add_poetry_extra(names, optional, path, project)
    project.pythons = PythonRange(pip_bounds(data["metadata"]["python-versions"]), f"python-versions in {path.name}")


def _add_poetry_extra(names: list[str], optional: list[dict[str, Any]], path: Path, project: Project) -> None:
    """Add the packages that an extra names. The other optional ones become constraints, for those that they need."""
    named = {canonicalize_name(name.split()[0]) for name in names}
    for package in optional:
        name = canonicalize_name(package["name"])
        entry = _poetry_entry(package, "main")
        entry["markers"] = re.sub(r'extra == "[^"]*"', ALWAYS, entry["markers"] or "")
        if entry["markers"] == ALWAYS:
            entry["markers"] = ""
        _pin_to_its_source(package, entry, project)
        is_direct = "git" in entry or "path" in entry
        if name in named or not is_direct:
            kind = "requirement" if name in named else "constraint"
            project.add(Line(entry_line(name, entry), f"{name} in {path.name}", path.parent, kind=kind))


def _add_poetry_packages(packages: list[dict[str, Any]], group: str, path: Path, project: Project) -> None:
    """Add the packages of one group. One that a marker may keep out becomes a constraint."""
    has_markers = any("groups" in package for package in packages)
    counts = Counter[str](canonicalize_name(package["name"]) for package in packages)
    required = set(counts) if has_markers else _unconditional(packages)
    for package in packages:
        name = canonicalize_name(package["name"])
        entry = _poetry_entry(package, group)
        _pin_to_its_source(package, entry, project)
        if counts[name] > 1 and not has_markers:
            project.note("The lock has several versions of these and no markers, so any may be taken", name)
            entry["version"] = "*"
        kind = "requirement" if name in required or "git" in entry or "path" in entry else "constraint"
        editable = bool(package.get("develop"))
        project.add(Line(entry_line(name, entry), f"{name} in {path.name}", path.parent, kind=kind, editable=editable))


def _pin_to_its_source(package: dict[str, Any], entry: dict[str, Any], project: Project) -> None:
    source = package.get("source", {})
    if source.get("type") == "legacy":
        project.pin(package["name"], Index(source["url"], "explicit"), entry["markers"] or "")


def _poetry_entry(package: dict[str, Any], group: str) -> dict[str, Any]:
    """Return a package of a poetry.lock as the table that `entry_line` takes."""
    markers = package.get("markers")
    entry = {"version": package["version"], "markers": markers.get(group) if isinstance(markers, dict) else markers}
    source = package.get("source", {})
    if source.get("type") == "git":
        entry |= {"git": source["url"], "ref": source["resolved_reference"], "subdirectory": source.get("subdirectory")}
    elif source and source.get("type") != "legacy":
        entry["path"] = source["url"]
    return entry


def _unconditional(packages: list[dict[str, Any]]) -> set[str]:
    """Return the packages that are reached from the top of the graph with no marker on the way.

    Before Poetry 2, only the edges have markers. What a marker may keep out is left for the resolver to reach.
    """
    edges: dict[str, dict[str, bool]] = {}
    for package in packages:
        needs = package.get("dependencies", {})
        edges[canonicalize_name(package["name"])] = {
            canonicalize_name(name): _is_conditional(need) for name, need in needs.items()
        }
    depended_on = {name for needs in edges.values() for name in needs}
    waiting = list(edges.keys() - depended_on)
    reached = set()
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting += [other for other, is_conditional in edges.get(name, {}).items() if not is_conditional]
    return reached


def _is_conditional(need: object) -> bool:
    """Return whether a dependency has a marker, in each of its forms, that does more than name an extra."""
    if isinstance(need, list):
        return all(map(_is_conditional, need))
    marker = need.get("markers", "") if isinstance(need, dict) else ""
    only_names_an_extra = marker.startswith("extra ==") and " and " not in marker
    return bool(marker) and not only_names_an_extra
