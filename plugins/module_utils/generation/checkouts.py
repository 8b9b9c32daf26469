"""The environments of projects on this machine. Two checkouts may have one name, and each gets its own.

A link beside an environment's generations leads to the venv of the checkout that has it.
"""

from __future__ import annotations

import os
from pathlib import Path

from ..common.fs import digest_of, link_atomically, read_link, read_text
from ..store.root import Root

PROJECT_FILE = "tfrig.yml"
HASH_LENGTH = 6
#: A stem of this length, a dash and the hash are as long as a name may be.
LONGEST_STEM = 33


def project_of(root: Root, environment: str) -> str | None:
    """Return the directory of the checkout that has this environment, or None if no project made it."""
    return os.path.dirname(_venv_of(root, environment)) or None


def _venv_of(root: Root, environment: str) -> str:
    return read_link(root.venv_link(environment))


def suffixed(name: str, by: str) -> str:
    """Return the name with a short hash of `by`, cut to the length that an environment's name may have."""
    return f"{name[:LONGEST_STEM]}-{digest_of(by)[:HASH_LENGTH]}"


def name_in(root: Root, name: str, venv: str) -> str:
    """Return the name of the environment for the checkout with this venv.

    The first checkout gets the plain name. An environment that no project has made is never taken.
    """
    project = os.path.dirname(venv)
    longer = suffixed(name, project)
    for owned in sorted(path.name for path in root.path.glob(f"generations/{name[:LONGEST_STEM]}*")):
        owner = project_of(root, owned)
        if owner == project and owned in (name, longer):
            return owned
        # A checkout that has moved keeps the hash of its first place.
        has_our_stem = owned == name or owned[:-HASH_LENGTH] == longer[:-HASH_LENGTH]
        if not (has_our_stem and owner):
            continue
        if _venv_of(root, owned) == venv or _has_moved(owner, root.link(owned), venv):
            return owned
    return longer if root.generations(name).exists() else name


def _has_moved(owner: str, link: Path, venv: str) -> bool:
    """Return whether the checkout at `owner` has moved to where `venv` is. A copy leaves the original in its place."""
    follows_link = f"tfrig = {link}" in read_text(Path(venv, "pyvenv.cfg")).splitlines()
    return follows_link and not Path(owner, PROJECT_FILE).exists()


def claim(root: Root, name: str, venv: str) -> str:
    """Reserve an environment for the checkout with this venv, and return its name."""
    root.create()
    with root.guard():
        environment = name_in(root, name, venv)
        link_atomically(root.venv_link(environment), venv)
        return environment
