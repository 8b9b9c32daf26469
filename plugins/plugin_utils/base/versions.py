"""Comparisons of dotted versions. `packaging` is imported late, since `tfrig --help` imports this module."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version


@cache
def parsed(version: str) -> Version:
    """Return a version as an object that can be compared. The result is cached, since plans compare many."""
    from packaging.version import Version  # noqa: PLC0415

    return Version(version)


@cache
def within(version: str, bounds: str) -> bool:
    """Return whether `version` is in a range such as `>=11,<12`."""
    return _parsed_range(bounds).contains(parsed(version))


@cache
def _parsed_range(bounds: str) -> SpecifierSet:
    from packaging.specifiers import SpecifierSet  # noqa: PLC0415

    return SpecifierSet(bounds)


def normalized_range(bounds: str) -> str:
    """Return a range with no spaces, and with its lower bounds first. Raise ValueError if it is not a range."""
    clauses = [str(clause) for clause in _parsed_range(bounds)]
    return ",".join(sorted(clauses, key=lambda clause: (not clause.startswith(">"), clause)))


def parts(version: str) -> tuple[int, ...]:
    """Return the numbers of a version's release: `(2, 15, 0)` for `2.15.0.post1`."""
    return parsed(version).release


def shortened(version: str, count: int) -> str:
    """Return the first `count` parts of a dotted version."""
    return ".".join(version.split(".")[:count])


def next_series(version: str) -> str:
    """Return the series after a version's own: `1.24` for `1.23.5`."""
    major, minor = (*parts(version), 0)[:2]
    return f"{major}.{minor + 1}"


def agree(one: str, other: str) -> bool:
    """Return whether the shorter version is the start of the longer: `8.9` agrees with `8.9.4.25`."""
    return all(left == right for left, right in zip(parts(one), parts(other), strict=False))


def at_least(version: str, floor: str) -> bool:
    """Return whether `version` reaches `floor`. A short version stands for its series: `535` reaches `535.54.03`."""
    return parts(version) >= parts(floor)[: len(parts(version))]


def is_version(text: str) -> bool:
    """Return whether `text` is made only of numbers with dots between them."""
    return bool(re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,6})*", text))


def violates(pins: dict[str, str], bound: str) -> bool:
    """Return whether `pins` has the package, in a version that a line such as `numpy<2` excludes."""
    from packaging.requirements import Requirement  # noqa: PLC0415

    requirement = Requirement(bound)
    pinned = pins.get(requirement.name)
    if not pinned:
        return False
    return not requirement.specifier.contains(pinned, prereleases=True)
