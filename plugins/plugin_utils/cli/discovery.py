"""Finds a directory's own dependency file."""

import re
import shlex
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from ..project.formats import read_file
from ..project.model import Project

#: Maps each lock of another tool to the file from which it was made, and whose place it takes.
LOCKS = {
    "uv.lock": "pyproject.toml",
    "poetry.lock": "pyproject.toml",
    "pylock.toml": "pyproject.toml",
    "Pipfile.lock": "Pipfile",
}
#: The usual names of dependency files. Of files that agree, the first is taken.
NAMES = (*LOCKS, "environment.yml", "environment.yaml", "requirements.txt", "pyproject.toml", "Pipfile", "setup.cfg")
#: Two files often hold only the settings of tools. They count only where these patterns show dependencies.
SIGNS = {"pyproject.toml": r"(?m)^\s*(dependencies\s*=|\[tool\.poetry\.dependencies)", "setup.cfg": "install_requires"}


def dependency_file(directory: Path) -> Path | None:
    """Return the directory's dependency file. Of several, return one that asks for all that the others ask for."""
    files = _candidates(directory)
    if len(files) < 2:
        return files[0] if files else None
    contents = {path: _contents(path) for path in files}
    for path in files:
        if all(contents[path] >= other for other in contents.values()):
            return path
    message = f"{directory} has several dependency files, which disagree: {', '.join(path.name for path in files)}."
    raise TfrigError("bad-value", message, f"Name one, as in `tfrig install -r {shlex.quote(files[0].name)}`.")


def _candidates(directory: Path) -> list[Path]:
    """Return the files of the usual names that list dependencies, or else any such as requirements-gpu.txt."""
    present = [directory / name for name in NAMES if (directory / name).is_file()]
    superseded = {LOCKS.get(path.name) for path in present}
    files = [path for path in present if path.name not in superseded and _lists_dependencies(path)]
    return files or sorted(path for path in directory.glob("requirements*.txt") if path.is_file())


def _lists_dependencies(path: Path) -> bool:
    return bool(re.search(SIGNS.get(path.name, ""), Project().text_of(path)))


def _contents(path: Path) -> set[object]:
    """Return what a file asks for, in a form that can be compared with another file's."""
    project = Project()
    try:
        read_file(path, project)
    except TfrigError:
        return {path}  # It agrees with no other file, and its fault is reported once the user names it.
    # A file that lacks another's indexes would take strangers' packages of the same names.
    indexes = [*project.indexes, *(pin.index for pin in project.pins)]
    places = {("index", index.place) for index in indexes if index.place}
    return {*places, *(_comparable(line.text) for line in project.lines)}


def _comparable(line: str) -> object:
    """Return a line so that it equals other spellings of it. A path or a URL is no requirement, and stays text."""
    try:
        return Requirement(line)
    except InvalidRequirement:
        return canonicalize_name("".join(line.split()))
