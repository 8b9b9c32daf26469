"""The lines of `packages` in tfrig.yml: which package one names, and what adding it again makes of it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace

from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name

#: A line that `packaging` cannot parse: a path or a URL, which pip lets have -e before it and extras after it.
PLACE = re.compile(r"(?P<editable>(?:-e|--editable)[\s=]+)?(?P<place>.*?)(?:\[(?P<extras>[\w\s.,-]*)\])?")


@dataclass(frozen=True)
class PackageLine:
    """One line, taken apart. It has either a package's `name`, or only a path or URL as its `place`."""

    name: str = ""
    extras: frozenset[str] = frozenset()
    #: The specifier of its versions, or `@ URL`.
    choice: str = ""
    marker: str = ""
    place: str = ""
    editable: bool = False

    @classmethod
    def of(cls, line: str) -> PackageLine:
        """Parse a line as pip takes it."""
        if parsed := _requirement(line):
            choice = f" @ {parsed.url} " if parsed.url else str(parsed.specifier)
            return cls(
                name=parsed.name, extras=frozenset(parsed.extras), choice=choice, marker=str(parsed.marker or "")
            )
        found = PLACE.fullmatch(line)
        if found is None:  # It has several lines, which the install refuses.
            return cls(place=line)
        extras = frozenset((found["extras"] or "").replace(",", " ").split())
        return cls(extras=extras, place=found["place"], editable=bool(found["editable"]))

    @property
    def identity(self) -> str:
        """What lines for one package have in common: its name, or else its path, or its URL without the revision."""
        if self.name:
            return canonicalize_name(self.name)
        if "://" in self.place:
            return re.sub(r"(?<=\w)@[^/@]*$|/$", "", self.place)
        return os.path.normpath(self.place)

    def merged_with(self, new: PackageLine) -> PackageLine:
        """Return this line with the extras of both. Its versions and its marker stay unless `new` gives others."""
        return replace(
            self,
            extras=self.extras | new.extras,
            choice=new.choice or self.choice,
            marker=new.marker or self.marker,
            place=new.place if "://" in new.place else self.place,
            editable=self.editable or new.editable,
        )

    def __str__(self) -> str:
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        if self.place:
            return f"{'-e ' if self.editable else ''}{self.place}{extras}"
        line = f"{self.name}{extras}{self.choice}"
        return f"{line}; {self.marker}" if self.marker else line.strip()


def _requirement(line: str) -> Requirement | None:
    """Return the line as a requirement, or None if it is a path or a URL."""
    if line.endswith(".whl") and "@" not in line:  # The name of a wheel's file would pass for that of a package.
        return None
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None
