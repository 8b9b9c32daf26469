"""The lines of `packages` in tfrig.yml: which package one names, and what adding it again makes of it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace

from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name

PLACE = re.compile(r"(?P<editable>(?:-e|--editable)[\s=]+)?(?P<place>.*?)(?:\[(?P<extras>[\w\s.,-]*)\])?")


@dataclass(frozen=True)
class PackageLine:
    """A line taken apart. It has either a package's `name`, or only a path or URL as its `place`."""

    name: str = ""
    extras: frozenset[str] = frozenset()
    #: Its versions, or `@ URL`.
    choice: str = ""
    marker: str = ""
    place: str = ""
    editable: bool = False

    @classmethod
    def of(cls, line: str) -> PackageLine:
        try:
            parsed = None if line.endswith(".whl") and "@" not in line else Requirement(line)
        except InvalidRequirement:
            parsed = None
        if parsed:
            choice = f" @ {parsed.url} " if parsed.url else str(parsed.specifier)
            return cls(parsed.name, frozenset(parsed.extras), choice, str(parsed.marker or ""))
        found = PLACE.fullmatch(line)
        if found is None:  # It has several lines, which the install refuses.
            return cls(place=line)
        extras = frozenset(re.findall(r"[\w.-]+", found["extras"] or ""))
        return cls(extras=extras, place=found["place"], editable=bool(found["editable"]))

    @property
    def identity(self) -> str:
        """A package's name, or else its path, or its URL less the revision."""
        if self.name:
            return canonicalize_name(self.name)
        return re.sub(r"(?<=\w)@[^/@]*$|/$", "", self.place) if "://" in self.place else os.path.normpath(self.place)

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
