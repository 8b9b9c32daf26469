"""Other tools' locks. Their versions become the request, which is then locked for each class of hardware."""

import json
import os
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils.common.formatting import last_lines
from ..base.collection import find_uv, needed, read_toml
from ..base.packaging_compat import canonicalize_name
from .entries import entry_line
from .manifests import OPTIONAL, add_pipenvs
from .model import Index, Line, Project, index_at, refused
from .pip_file import STRONG_HASHES, PipReader


def read_pipfile_lock(path: Path, project: Project) -> None:
    data = json.loads(project.text_of(path))
    add_pipenvs(
        path, data["default"], data.get("develop", {}), {"sources": [], "requires": {}} | data["_meta"], project
    )


def read_pylock(path: Path, project: Project) -> None:
    library = needed("packaging.pylock", "packaging 26 or later")
    try:
        lock = library.Pylock.from_dict(read_toml(project.text_of(path)))
    except library.PylockValidationError as error:
        raise ValueError(error) from error
    groups = {"extras": frozenset(), "dependency_groups": frozenset(lock.default_groups or ())}
    for package in lock.packages:
        entry = {"version": str(package.version or "*"), "markers": str(package.marker or "")}
        if any(f"in {key}" in entry["markers"] for key in groups):
            if not package.marker.evaluate(groups, "lock_file"):
                project.note(OPTIONAL, package.name)
                continue
            entry["markers"] = ""
        if vcs := package.vcs:
            entry |= {"git": vcs.url or vcs.path, "ref": vcs.commit_id, "subdirectory": vcs.subdirectory}
        elif own := package.directory or package.archive:
            entry["path"] = own.path or own.url
        files = [file for file in (*(package.wheels or ()), package.sdist, package.archive) if file]
        hashes = tuple(f"{kind}:{file.hashes[kind]}" for file in files for kind in STRONG_HASHES if kind in file.hashes)
        place = f"{package.name} in {path.name}"
        if package.index:
            project.pin(package.name, index_at(package.index, path.parent, "explicit"), entry["markers"])
        elif files and not hashes and "path" not in entry:
            message = f"{place} has neither an index nor a strong hash, so nothing tells its file from a stranger's."
            raise refused(message, "Write the lock again, with sha256 hashes.")
        elif not (vcs or "path" in entry):
            _pin_to_its_directory(package, path.parent, project)
        editable = bool(package.directory and package.directory.editable)
        project.add(Line(entry_line(package.name, entry), place, path.parent, hashes=hashes, editable=editable))
    project.pythons = (str(lock.requires_python), f"requires-python in {path.name}") if lock.requires_python else None


def _pin_to_its_directory(package: Any, directory: Path, project: Project) -> None:
    """A pylock.toml may name a package's wheels by their paths."""
    paths = [directory / wheel.path for wheel in package.wheels or () if wheel.path]
    if paths and paths[0].is_file():
        project.pin(package.name, index_at(str(paths[0].parent), directory, "explicit", is_flat=True))


def read_uv_lock(path: Path, project: Project) -> None:
    """Only uv knows which of its packages hold under which markers."""
    data, pip = read_toml(project.text_of(path)), PipReader(project)
    if path.name != "uv.lock":
        raise refused(f"uv reads a lock only by the name uv.lock, and not as {path.name}.", "Rename it.")
    command = [find_uv(), "export", "--frozen", "--offline", "--no-config", "--no-python-downloads", "--no-cache"]
    command += ["--no-header", "--no-annotate", "--no-default-groups", "--no-emit-project"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    result = subprocess.run(command, cwd=path.parent, env=variables, capture_output=True, text=True, check=False)
    if result.returncode:
        raise refused(f"uv cannot read {path}: {last_lines(result.stderr, 3)}", "Run uv lock there.")
    for text in result.stdout.replace("\\\n", " ").splitlines():
        pip.line(text, f"{text.partition('==')[0] if '==' in text else 'A line'} in {path.name}", path.parent)
    for package in (package for package in data["package"] if "registry" in package["source"]):
        index = index_at(package["source"]["registry"], path.parent, "explicit")
        is_flat = index.is_local and not os.path.isdir(os.path.join(index.place, package["name"]))
        forks = " or ".join(f"({marker})" for marker in package.get("resolution-markers", ()))
        project.pin(package["name"], replace(index, is_flat=is_flat), forks)
    project.pythons = data["requires-python"], f"requires-python in {path.name}"
    groups = ("optional-dependencies", "dev-dependencies")
    own = [package for package in data["package"] if "." in package["source"].values()]
    project.note(OPTIONAL, *(name for package in own for key in groups for name in package.get(key, {})))


def read_poetry_lock(path: Path, project: Project) -> None:
    data, poetry = read_toml(project.text_of(path)), needed("poetry.core.constraints.version", "poetry-core")
    packages = [x for x in data["package"] if _is_main(x)]
    project.note(OPTIONAL, *(x["name"] for x in data["package"] if not _is_main(x)))
    has_markers, names = any("groups" in x for x in packages), [canonicalize_name(x["name"]) for x in packages]
    sure, counts = set(names) if has_markers else _unconditional(packages), Counter(names)
    for name, package in zip(names, packages, strict=True):
        markers, source = package.get("markers"), package.get("source", {})
        entry = {
            "version": package["version"],
            "markers": markers.get("main") if isinstance(markers, dict) else markers,
        }
        if source.get("type") == "git":
            entry |= {
                "git": source["url"],
                "ref": source["resolved_reference"],
                "subdirectory": source.get("subdirectory"),
            }
        elif source.get("type") == "legacy":
            project.pin(name, Index(source["url"], "explicit"), entry["markers"] or "")
        elif source:
            entry["path"] = source["url"]
        if counts[name] > 1 and not has_markers:
            project.note("The lock has several versions of these and no markers, so any may be taken", name)
            entry["version"] = "*"
        kind = "requirement" if name in sure or "git" in entry or "path" in entry else "constraint"
        editable = bool(package.get("develop"))
        project.add(Line(entry_line(name, entry), f"{name} in {path.name}", path.parent, kind, editable=editable))
    pythons = poetry.parse_constraint(data["metadata"]["python-versions"])
    ends = ((">=" if pythons.include_min else ">", pythons.min), ("<=" if pythons.include_max else "<", pythons.max))
    project.pythons = ",".join(f"{sign}{end}" for sign, end in ends if end), f"python-versions in {path.name}"


def _is_main(package: dict[str, Any]) -> bool:
    return "main" in package.get("groups", [package.get("category", "main")]) and not package.get("optional")


def _unconditional(packages: list[dict[str, Any]]) -> set[str]:
    """Before Poetry 2, only the edges have markers. What a marker may keep out is left for the resolver to reach."""
    edges = {
        canonicalize_name(package["name"]): {
            canonicalize_name(name): all(_is_conditional(x) for x in (need if isinstance(need, list) else [need]))
            for name, need in package.get("dependencies", {}).items()
        }
        for package in packages
    }
    waiting, sure = list(edges.keys() - {name for needs in edges.values() for name in needs}), set()
    while waiting:
        if (name := waiting.pop()) not in sure:
            sure.add(name)
            waiting += [other for other, is_conditional in edges.get(name, {}).items() if not is_conditional]
    return set(map(str, sure))


def _is_conditional(need: Any) -> bool:
    marker = need.get("markers", "") if isinstance(need, dict) else ""
    return bool(marker) and not (marker.startswith("extra ==") and " and " not in marker)
