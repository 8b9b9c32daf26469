"""Other tools' locks. Their versions become the request, which is then locked for each class of hardware."""

from __future__ import annotations

import os
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils.common.formatting import last_lines
from ..base.collection import find_uv, importing, read_toml
from ..base.packaging_compat import canonicalize_name
from .entries import entry_line
from .model import NOT_MAIN, Index, Line, Project, PythonRange, bad_file, index_at
from .pip_file import STRONG_HASHES, PipReader

if TYPE_CHECKING:
    from packaging.pylock import Package

#: With these arguments uv prints the main dependencies of its lock as pip's lines, and reads and fetches nothing else.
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


def read_pylock(path: Path, project: Project) -> None:
    """Add the packages of a pylock.toml to the project, apart from those of extras and of optional groups."""
    with importing("packaging 26 or later"):
        from packaging.pylock import Pylock, PylockValidationError  # noqa: PLC0415

    try:
        lock = Pylock.from_dict(read_toml(project.text_of(path)))
    except PylockValidationError as error:
        raise ValueError(error) from error
    chosen = {"extras": frozenset[str](), "dependency_groups": frozenset(lock.default_groups or ())}
    for package in lock.packages:
        marker = str(package.marker or "")
        if package.marker and any(f"in {key}" in marker for key in chosen):
            if not package.marker.evaluate(chosen, "lock_file"):
                project.note(NOT_MAIN, package.name)
                continue
            marker = ""
        _add_pylock_package(package, marker, path, project)
    project.pythons = None
    if lock.requires_python:
        project.pythons = PythonRange(str(lock.requires_python), f"requires-python in {path.name}")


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
    """Add the main dependencies of a uv.lock to the project, each pinned to its index."""
    data = read_toml(project.text_of(path))
    pip = PipReader(project)
    for line in _exported_by_uv(path):
        name = line.partition("==")[0] if "==" in line else "A line"
        pip.line(line, f"{name} in {path.name}", path.parent)
    for package in data["package"]:
        if "registry" in package["source"]:
            _pin_to_its_registry(package, path.parent, project)
    project.pythons = PythonRange(data["requires-python"], f"requires-python in {path.name}")
    for package in data["package"]:
        if "." in package["source"].values():  # This is the project itself.
            project.note(NOT_MAIN, *package.get("optional-dependencies", {}), *package.get("dev-dependencies", {}))


def _exported_by_uv(path: Path) -> list[str]:
    """Return a uv.lock as pip's lines. Only uv knows which of its packages apply under which markers."""
    if path.name != "uv.lock":
        raise bad_file(f"uv reads a lock only by the name uv.lock, and not as {path.name}.", "Rename it.")
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    command = [find_uv(), *UV_EXPORT]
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
    """Add the main packages of a poetry.lock to the project. One that a marker may keep out becomes a constraint."""
    data = read_toml(project.text_of(path))
    packages = [package for package in data["package"] if _is_main(package)]
    project.note(NOT_MAIN, *(package["name"] for package in data["package"] if not _is_main(package)))
    has_markers = any("groups" in package for package in packages)
    counts = Counter[str](canonicalize_name(package["name"]) for package in packages)
    required = set(counts) if has_markers else _unconditional(packages)
    for package in packages:
        name = canonicalize_name(package["name"])
        entry = _poetry_entry(package)
        source = package.get("source", {})
        if source.get("type") == "legacy":
            project.pin(name, Index(source["url"], "explicit"), entry["markers"] or "")
        if counts[name] > 1 and not has_markers:
            project.note("The lock has several versions of these and no markers, so any may be taken", name)
            entry["version"] = "*"
        kind = "requirement" if name in required or "git" in entry or "path" in entry else "constraint"
        editable = bool(package.get("develop"))
        project.add(Line(entry_line(name, entry), f"{name} in {path.name}", path.parent, kind=kind, editable=editable))
    project.pythons = PythonRange(_outer_bounds(data["metadata"]["python-versions"]), f"python-versions in {path.name}")


def _poetry_entry(package: dict[str, Any]) -> dict[str, Any]:
    """Return a package of a poetry.lock as the table that `entry_line` takes."""
    markers = package.get("markers")
    entry = {"version": package["version"], "markers": markers.get("main") if isinstance(markers, dict) else markers}
    source = package.get("source", {})
    if source.get("type") == "git":
        entry |= {"git": source["url"], "ref": source["resolved_reference"], "subdirectory": source.get("subdirectory")}
    elif source and source.get("type") != "legacy":
        entry["path"] = source["url"]
    return entry


def _outer_bounds(constraint: str) -> str:
    """Return the lowest and the highest version that a constraint of Poetry's allows, as a range of pip's."""
    with importing("poetry-core"):
        from poetry.core.constraints.version import parse_constraint  # noqa: PLC0415

    allowed: Any = parse_constraint(constraint)  # Each kind of constraint has these attributes, but not their base.
    bounds = []
    if allowed.min:
        bounds.append(f">={allowed.min}" if allowed.include_min else f">{allowed.min}")
    if allowed.max:
        bounds.append(f"<={allowed.max}" if allowed.include_max else f"<{allowed.max}")
    return ",".join(bounds)


def _is_main(package: dict[str, Any]) -> bool:
    groups = package.get("groups", [package.get("category", "main")])
    return "main" in groups and not package.get("optional")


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
