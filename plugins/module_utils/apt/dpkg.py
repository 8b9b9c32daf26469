"""What dpkg knows of a host's packages. Those of a foreign architecture are named as apt names them: `libc6:i386`."""

from __future__ import annotations

import re
from functools import cmp_to_key
from typing import Iterable

from ..common import commands

ABSENT = ("config-files", "not-installed")


def states() -> dict[str, tuple[str, str]]:
    """Name -> status and version."""
    form = r"--showformat=${Package} ${Architecture} ${db:Status-Status} ${Version}\n"
    native = ("all", commands.output("dpkg", "--print-architecture"))
    rows = (line.split() for line in commands.output("dpkg-query", "--show", form).splitlines())
    return {row[0] if row[1] in native else ":".join(row[:2]): (row[2], row[3]) for row in rows if len(row) == 4}


def installed() -> dict[str, str]:
    """Name -> version, of packages in any state but removed."""
    return {name: version for name, (status, version) in states().items() if status not in ABSENT}


def held() -> list[str]:
    return commands.output("apt-mark", "showhold").split()


def unmet(needs: Iterable[str]) -> list[str]:
    """Of lines such as `a | b`, those that no installed package is or provides. Without dpkg, nothing can tell."""
    listing = commands.output("dpkg-query", "--show", r"--showformat=${db:Status-Status}, ${Package}, ${Provides}\n")
    rows = (line.split(",") for line in listing.splitlines() if line.startswith("installed,"))
    present = {name.split()[0] for row in rows for name in row[1:] if name.strip()}
    return [need for need in needs if present and present.isdisjoint(need.split(" | "))]


def upstream(version: str) -> str:
    """`535.261.03` of `1:535.261.03-0ubuntu1`."""
    return re.split(r"[^\d.]", version.rpartition(":")[2])[0]


def is_older(one: str, other: str) -> bool:
    return not commands.run("dpkg", "--compare-versions", one, "lt", other)[0]


def newest(versions: Iterable[str]) -> str:
    """Empty where there is none."""
    order = cmp_to_key(lambda one, other: -1 if is_older(str(one), str(other)) else 1)
    return max(sorted(set(versions)), key=order, default="")
