"""Comparisons of dotted versions."""

from __future__ import annotations

import re
from functools import cache

from .packaging_compat import Requirement, SpecifierSet, Version


@cache
def parsed(version: str) -> Version:
    return Version(version)


@cache
def within(version: str, bounds: str) -> bool:
    """Whether `version` is in a range such as `>=11,<12`."""
    return SpecifierSet(bounds).contains(parsed(version))


def parts(version: str) -> tuple[int, ...]:
    return parsed(version).release


def shortened(version: str, count: int) -> str:
    return ".".join(version.split(".")[:count])


def agree(one: str, other: str) -> bool:
    """Whether the shorter is the start of the longer: `8.9` agrees with `8.9.4.25`."""
    return all(a == b for a, b in zip(parts(one), parts(other), strict=False))


def at_least(version: str, floor: str) -> bool:
    """A short version stands for its whole series: driver `535` is at least `535.54.03`."""
    return parts(version) >= parts(floor)[: len(parts(version))]


def is_version(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,6})*", text))


def violates(pins: dict[str, str], bound: str) -> bool:
    """Whether `pins` has the package, in a version that a line such as `numpy<2` excludes."""
    line = Requirement(bound)
    return bool(pins.get(line.name)) and not line.specifier.contains(pins[line.name], prereleases=True)
