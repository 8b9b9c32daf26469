"""Short digests that change when a local file or a project's directory does. `tfrig run` compares them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator

#: A build backend takes a project's dependencies and scripts from these files at its top.
METADATA_FILE = re.compile(r"pyproject\.toml|setup\.(py|cfg)|hatch\.toml|.*\.(txt|in)")
LARGEST_METADATA_FILE = 1_000_000
#: No reader accepts a larger lock or dependency file.
LARGEST_TEXT = 20_000_001
COMPILED_SOURCE = re.compile(r".*\.(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|cuh|inl|pyx|pxd|pxi)")
#: Tools leave these in a project, at any depth or at its top. No wheel is built from them.
GENERATED = re.compile(r"\.(git|hg|tox|nox|venv.*|\w+_cache|ipynb_checkpoints)|__pycache__|.*\.egg-info")
GENERATED_AT_THE_TOP = ("build", "dist", "locks", "tfrig.yml")


def content_stamp(path: str) -> str:
    """Return the sha256 of a text file, or "" if it cannot be read."""
    try:
        with open(path, "rb") as stream:
            return hashlib.sha256(stream.read(LARGEST_TEXT)).hexdigest()
    except OSError:
        return ""


def file_stamp(path: str) -> str:
    """Return a stamp of a file of any size, without reading it. Every write moves a file's ctime."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def tree_stamp(directory: str) -> str:
    """Return a stamp of every file below `directory`, apart from those that tools generate."""
    return _digest(f"{path} {file_stamp(path)}" for path in files_below(directory))


def compiled_stamp(directory: str) -> str:
    """Return a stamp of the C, C++ and Cython below `directory`."""
    return _digest(f"{path} {file_stamp(path)}" for path in files_below(directory) if COMPILED_SOURCE.fullmatch(path))


def metadata_stamp(directory: str) -> str:
    """Return a stamp of the files that declare a project's dependencies and scripts."""
    entries = [*_entries(directory), *_entries(os.path.join(directory, "requirements"))]
    files = (entry for entry in entries if METADATA_FILE.fullmatch(entry.name) and entry.is_file())
    small = (entry.path for entry in files if entry.stat().st_size <= LARGEST_METADATA_FILE)
    return _digest(f"{path} {content_stamp(path)}" for path in small)


def layout_stamp(directory: str) -> str:
    """Return a stamp of a project's metadata and of the names of its top-level modules and packages."""
    entries = [*_entries(directory), *_entries(os.path.join(directory, "src"))]
    modules = [entry.path for entry in entries if _is_importable(entry)]
    return _digest([metadata_stamp(directory), *modules])


#: A venv's record lists each kind of stamp under its key here.
STAMPS: dict[str, Callable[[str], str]] = {
    "content": content_stamp,
    "file": file_stamp,
    "tree": tree_stamp,
    "metadata": metadata_stamp,
    "compiled": compiled_stamp,
}


def _is_importable(entry: os.DirEntry[str]) -> bool:
    return entry.name.endswith(".py") or os.path.exists(os.path.join(entry, "__init__.py"))


def files_below(top: str) -> Iterator[str]:
    """Yield the files of a project, outside any venv. Links are followed, but to each directory only once."""
    waiting = [top]
    seen = {os.path.realpath(top)}
    while waiting:
        directory = waiting.pop()
        for entry in _entries(directory):
            if GENERATED.fullmatch(entry.name) or (directory == top and entry.name in GENERATED_AT_THE_TOP):
                continue
            if not entry.is_dir():
                yield entry.path
                continue
            real = os.path.realpath(entry)
            if real not in seen and not os.path.exists(f"{real}/pyvenv.cfg"):
                seen.add(real)
                waiting.append(entry.path)


def _entries(directory: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError:
        return []


def _digest(lines: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(os.fsencode(line) + b"\0")
    return digest.hexdigest()
