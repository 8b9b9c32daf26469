"""What dpkg knows of a host's packages. Those of a foreign architecture are named as apt names them: `libc6:i386`."""

from __future__ import annotations

import re
from functools import cmp_to_key
from typing import Iterable, NamedTuple

from ..common import commands

#: The statuses of a package that has been removed.
ABSENT = ("config-files", "not-installed")


class State(NamedTuple):
    """A package's status in dpkg's words, such as `installed` or `half-configured`, and its version."""

    status: str
    version: str


def states() -> dict[str, State]:
    """Return the state of every package that dpkg knows, by its name."""
    columns = r"--showformat=${Package} ${Architecture} ${db:Status-Status} ${Version}\n"
    native = ("all", commands.output("dpkg", "--print-architecture"))
    found = {}
    for line in commands.output("dpkg-query", "--show", columns).splitlines():
        row = line.split()
        if len(row) == 4:
            package, architecture, status, version = row
            name = package if architecture in native else f"{package}:{architecture}"
            found[name] = State(status, version)
    return found


def installed() -> dict[str, str]:
    """Return by name the version of every package that has not been removed, even if it is only half installed."""
    return {name: state.version for name, state in states().items() if state.status not in ABSENT}


def held() -> list[str]:
    """Return the names of the packages that are on hold."""
    return commands.output("apt-mark", "showhold").split()


def automatic() -> list[str]:
    """Return the names of the packages that apt has installed only because others depend on them."""
    return commands.output("apt-mark", "showauto").split()


def unmet(needs: Iterable[str]) -> list[str]:
    """Return the needs, such as `a | b`, that no installed package is or provides. Without dpkg, return none."""
    listing = commands.output("dpkg-query", "--show", r"--showformat=${db:Status-Status}, ${Package}, ${Provides}\n")
    present: set[str] = set()
    for line in listing.splitlines():
        status, *names = line.split(",")
        if status == "installed":
            present.update(name.split()[0] for name in names if name.strip())
    if not present:
        return []
    return [need for need in needs if present.isdisjoint(need.split(" | "))]


def upstream(version: str) -> str:
    """Return the maker's part of a Debian version: `535.261.03` of `1:535.261.03-0ubuntu1`."""
    return re.split(r"[^\d.]", version.rpartition(":")[2])[0]


def is_older(one: str, other: str) -> bool:
    """Return whether dpkg sorts the first version before the second."""
    return commands.succeeds("dpkg", "--compare-versions", one, "lt", other)


def newest(versions: Iterable[str]) -> str:
    """Return the version that dpkg sorts last, or an empty string if there is none."""
    order = cmp_to_key(lambda one, other: -1 if is_older(str(one), str(other)) else 1)
    return max(sorted(set(versions)), key=order, default="")
