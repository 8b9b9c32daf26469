"""Finds a directory's own dependency file."""

import re
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ..base.packaging_compat import canonicalize_name
from ..catalog.loader import shipped_catalog
from ..project.formats import read_file
from ..project.model import Project

#: A lock -> the file from which it was made. Of files that agree, the first is taken.
LOCKS = {"uv.lock": "pyproject.toml", "poetry.lock": "pyproject.toml", "pylock.toml": "pyproject.toml"}
LOCKS["Pipfile.lock"] = "Pipfile"
OTHERS = ("environment.yml", "environment.yaml", "requirements.txt", "pyproject.toml", "Pipfile", "setup.cfg")
#: These two often hold only the settings of tools.
SIGNS = {"pyproject.toml": r"(?m)^\s*(dependencies\s*=|\[tool\.poetry\.dependencies)", "setup.cfg": "install_requires"}


def dependency_file(directory: Path) -> Path | None:
    """One that has all that the others have will do."""
    present = [directory / name for name in (*LOCKS, *OTHERS) if (directory / name).is_file()]
    superseded = {LOCKS.get(path.name) for path in present}
    files = [x for x in present if x.name not in superseded and re.search(SIGNS.get(x.name, ""), Project().text_of(x))]
    files = files or sorted(path for path in directory.glob("requirements*.txt") if path.is_file())
    if len(files) < 2:
        return next(iter(files), None)
    lines = {path: _lines(path) for path in files}
    if whole := next((path for path in files if all(lines[path] >= other for other in lines.values())), None):
        return whole
    message = f"{directory} has several dependency files, which disagree: {', '.join(path.name for path in files)}."
    raise TfrigError("bad-value", message, f"Name one, as in `tfrig install -r {files[0].name}`.")


def _lines(path: Path) -> set[str]:
    try:
        read_file(path, project := Project(), shipped_catalog())
    except TfrigError:
        return {str(path)}  # It agrees with no other, and says its fault once it is named.
    places = {index.place for index in (*project.indexes, *(pin.index for pin in project.pins))}
    own_indexes = {
        f"index {place}" for place in places if place
    }  # A file that lacks them would take strangers' packages.
    return own_indexes | {canonicalize_name(re.sub(r"\s", "", line.text)) for line in project.lines}
