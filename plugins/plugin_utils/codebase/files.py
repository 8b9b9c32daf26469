"""Lists a project's own files, without its data, its environments and whatever git ignores."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Setting, text
from .git import unignored_files

SOURCE_ENDINGS = (".py", ".ipynb")
#: This matches the names of the files that can tell something about a project. The others are data.
TELLING = re.compile(
    r"(?i).*(\.(py|ipynb|pyx|so|md|rst|ya?ml|sh|h5|hdf5|keras)|dockerfile.*)|readme.*|install(\.txt)?|"
    r"(runtime|apt|packages|.*requirements?.*)\.txt|\.python-version|saved_model\.pb"
)
#: This matches the directories that hold others' code, or copies of the project's.
SKIPPED = re.compile(
    r"\.(?!(github|circleci|devcontainer|binder)$).*|__pycache__|node_modules|(site|dist)-packages|.*\.egg(-info)?"
)
#: A directory with one of these is a venv, a conda environment or a cache.
MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
#: The largest repositories that use TensorFlow have about 10,000 source files.
MOST_SOURCE_FILES = 100_000


def own_files(root: Path) -> Iterator[str]:
    """Yield the path from `root` of each file that is the project's own. No link to a directory is followed."""

    @cache
    def is_skipped(directory: str) -> bool:
        return bool(directory) and (is_skipped(os.path.dirname(directory)) or _is_foreign(root, directory))

    return (path for path in _all_files(root) if not is_skipped(os.path.dirname(path)))


def project_files(root: Path) -> list[str]:
    """Return the paths from `root` of the project's files that can tell something."""
    found = []
    sources = 0
    for path in own_files(root):
        name = os.path.basename(path)
        if TELLING.fullmatch(name):
            found.append(path)
            sources += name.endswith(SOURCE_ENDINGS)
        if sources > MOST_SOURCE_FILES:
            fix = text("Work in the directory of one project, or name its own directories in ", Setting("code"), ".")
            raise TfrigError("code-too-large", f"{root} has more than {MOST_SOURCE_FILES} source files.", fix)
    return sorted(found)


def _is_foreign(root: Path, directory: str) -> bool:
    """Return whether a directory holds an environment, a cache, or what setuptools has built."""
    if SKIPPED.fullmatch(os.path.basename(directory)) or re.fullmatch(r"build/(lib|bdist|temp)\b.*", directory):
        return True
    return any(os.path.lexists(root / directory / mark) for mark in MARKS_OF_AN_ENVIRONMENT)


def _all_files(root: Path) -> Iterator[str]:
    listed = unignored_files(root)
    if listed is None:
        yield from _walk(root)
        return
    submodules = _submodules(root)
    for path in listed:
        is_repository = path.endswith("/") or path in submodules  # git lists an inner one as a single entry.
        if not is_repository:
            yield path
        elif (root / path / ".git").exists():
            yield from (os.path.join(path, inner) for inner in _all_files(root / path))
        else:  # It has not been checked out. Its name is still that of one of the project's own modules.
            yield os.path.join(path, "__init__.so")


def _submodules(root: Path) -> list[str]:
    path = root / ".gitmodules"
    content = path.read_text("utf-8", "replace") if path.is_file() else ""
    return re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", content)


def _walk(root: Path) -> Iterator[str]:
    for place, directories, names in os.walk(root):
        directory = "" if place == str(root) else os.path.relpath(place, root)
        directories[:] = [name for name in directories if not _is_foreign(root, os.path.join(directory, name))]
        yield from (os.path.join(directory, name) for name in names)
