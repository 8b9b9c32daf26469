"""What a generation holds for the packages that come from the user's directories and repositories."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..common.file_sources import file_source
from ..common.lock import Lock, LockedFile
from ..store.manifest import Manifest
from .link_tree import Tree
from .pip_support import without_bytecode
from .python_code import is_module, top_level_name


def add_own_projects(tree: Tree, lock: Lock, entries: dict[str, Path], programs: dict[str, str]) -> None:
    """Tell pip where each came from, and lead each editable one with compiled parts back to its directory.

    `entries` has the store entry of each Python package, by its name.
    """
    editable_at = {project.origin: project.editable_at for project in lock.projects}
    for file in lock.files:
        directory = editable_at.get(file.origin)
        if file.name not in entries or not (directory or file_source(file.source).is_commit):
            continue
        listed = Manifest.read(entries[file.name]) or Manifest()
        inside = [name.partition("/")[2] for name in listed.files if name.startswith("site-packages/")]
        info = next(name.partition("/")[0] for name in inside if name.endswith(".dist-info/METADATA"))
        source = {"url": Path(directory).as_uri(), "dir_info": {"editable": True}} if directory else _repository(file)
        tree.write(f"{tree.packages}/{info}/direct_url.json", json.dumps(source).encode())
        if directory and file.is_source:
            tops = {top_level_name(name) for name in inside if is_module(name) and not name.startswith("__pycache__")}
            places = {top: place for top in sorted(tops) for place in _directories_with(top, Path(directory))[:1]}
            line = without_bytecode(f"import _tfrig_editable; _tfrig_editable.install({places!a})")
            tree.write(f"{tree.packages}/_tfrig_editable.py", programs["editable.py"].encode())
            tree.write(f"{tree.packages}/__editable__.{file.name}.pth", line.encode())


def _repository(file: LockedFile) -> dict[str, object]:
    """Return the direct_url.json of a package from git, by which `pip freeze` names its commit."""
    place, __, subdirectory = file.origin[len("git+") :].partition("#subdirectory=")
    source: dict[str, object] = {
        "url": place.partition("@")[0],
        "vcs_info": {"vcs": "git", "commit_id": file.file.partition("/")[0]},
    }
    return {**source, "subdirectory": subdirectory} if subdirectory else source


def _directories_with(module: str, project: Path) -> list[str]:
    """Return the directories of a project in which a top-level module or package lies, the likeliest first."""
    candidates = [project / "src", project, *sorted(project.glob("[!.]*"))]
    return [
        str(directory)
        for directory in candidates
        if directory.name != "build"
        and (os.path.isdir(directory / module) or os.path.isfile(directory / f"{module}.py"))
    ]
