"""The names of a project's optional sections of packages: its groups, such as `dev`, and its extras."""

from __future__ import annotations

GROUP = "group"
EXTRA = "extra"
#: The group that the command installs unless it is told not to.
DEV = "dev"


def section(kind: str, name: str) -> str:
    """Return the key under which a request and a lock know a group or an extra, such as `group:dev`."""
    return f"{kind}:{name}"


def kind_of(key: str) -> str:
    """Return `GROUP` or `EXTRA`."""
    return key.partition(":")[0]


def name_of(key: str) -> str:
    """Return the name that the user has given a section."""
    return key.partition(":")[2]


def described(key: str) -> str:
    """Return the words for a section in a message, such as `the group dev`."""
    return f"the {kind_of(key)} {name_of(key)}"
