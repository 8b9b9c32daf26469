"""Locks that version control has merged: their two sides, and the pins of both."""

from __future__ import annotations

from ...module_utils.common.lock import Lock, LockedFile, RequestData
from ..base.versions import parsed

#: Each marker starts a part of a conflict, whose lines belong to these sides.
MARKERS = {b"<<<<<<<": (0,), b"|||||||": (), b"=======": (1,), b">>>>>>>": (0, 1)}


def sides_of_conflicts(content: bytes) -> list[bytes]:
    """Return the text as each branch would have it, or an empty list if it has no conflict markers."""
    if b"\n<<<<<<< " not in content:
        return []
    sides: tuple[list[bytes], list[bytes]] = ([], [])
    owners: tuple[int, ...] = (0, 1)
    for line in content.splitlines(keepends=True):
        if line[:7] in MARKERS:
            owners = MARKERS[line[:7]]
            continue
        for owner in owners:
            sides[owner].append(line)
    return [b"".join(lines) for lines in sides]


def pins_of_all(sides: list[Lock], request: RequestData) -> Lock:
    """Return a lock to resolve from, with the Python packages of every side. Of two versions, the newer is kept.

    All else comes from the side whose settings are nearest to `request`, since those files only work as a set.
    """
    nearest = max(sides, key=lambda side: sum(side.request.get(key) == value for key, value in request.items()))
    packages: dict[str, LockedFile] = {}
    for side in sides:
        for file in filter(is_package, side.files):
            if file.name == side.stack.package and side is not nearest:
                continue
            if file.name not in packages or parsed(file.version) > parsed(packages[file.name].version):
                packages[file.name] = file
    others = dict.fromkeys(file for file in nearest.files if not is_package(file))
    return nearest.with_files([*others, *packages.values()])


def is_package(file: LockedFile) -> bool:
    """Return whether a file is a Python package that is installed with TensorFlow, and not a part of a component."""
    return file.component == "tf_wheel" and file.is_python
