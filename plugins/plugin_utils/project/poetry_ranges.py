"""Poetry's constraints on versions as pip's, which have no `||`."""

from __future__ import annotations

import itertools
from typing import Any

from ..base.collection import importing

#: A gap between two ranges is written as at most this many exclusions.
MOST_EXCLUSIONS = 30


def pip_bounds(constraint: str) -> str:
    """Return the bounds that allow the same versions. Where pip cannot exclude a gap, they start above it."""
    with importing("poetry-core"):
        from poetry.core.constraints.version import parse_constraint  # noqa: PLC0415
    # Each kind of constraint has the attributes that are used here, but their base class does not.
    ranges: list[Any] = list(parse_constraint(constraint).flatten())
    if not ranges:
        raise ValueError(f"no version meets {constraint}")
    lowest = ranges[0]
    exclusions: list[str] = []
    for below, above in itertools.pairwise(ranges):
        gap = _exclusions_between(below, above)
        if gap is None:
            lowest = above
            exclusions = []
        else:
            exclusions += gap
    highest = ranges[-1]
    bounds = []
    if lowest.min:
        bounds.append(f">={lowest.min}" if lowest.include_min else f">{lowest.min}")
    bounds += exclusions
    if highest.max:
        bounds.append(f"<={highest.max}" if highest.include_max else f"<{highest.max}")
    return ",".join(bounds)


def _exclusions_between(below: Any, above: Any) -> list[str] | None:
    """Return the `!=` bounds that cover the gap between two ranges, or None if no few of them do."""
    if below.max.without_devrelease() == above.min:  # Poetry ends a range before the pre-releases of its limit.
        return [f"!={above.min}"]
    if below.include_max or not above.include_min:
        return None
    start = (below.max.major, below.max.minor or 0, below.max.patch or 0)
    end = (above.min.major, above.min.minor or 0, above.min.patch or 0)
    # The gap is made of whole series: first of those that share most of their numbers with its end.
    exclusions = []
    position = list(start)
    for level in range(len(end)):
        if position[level] == end[level]:
            continue
        if any(position[level + 1 :]):
            return None
        series = range(position[level], end[level])
        if len(series) > MOST_EXCLUSIONS:
            return None
        exclusions += ["!=" + ".".join(map(str, (*end[:level], number, "*"))) for number in series]
        position[level] = end[level]
    return exclusions
