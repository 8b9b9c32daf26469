"""The lines of one part of a project: its main dependencies, a group or an extra."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.sections import kind_of, name_of
from . import values
from .requirements import GitLine, OwnLine


@dataclass(frozen=True)
class Section:
    """The normalized lines of one part, sorted. TensorFlow's are not among them."""

    packages: tuple[str, ...] = ()
    git: tuple[GitLine, ...] = ()
    own: tuple[OwnLine, ...] = ()
    constraints: tuple[str, ...] = ()
    #: Why it cannot be installed. That is an error only for those who choose it.
    fault: Problem | None = field(default=None, compare=False)

    @classmethod
    def of_all(cls, sections: Iterable[Section]) -> Section:
        """Return the lines of several sections together, each once."""
        parts = list(sections)
        return cls(
            packages=tuple(sorted({line for part in parts for line in part.packages})),
            git=tuple(sorted({line for part in parts for line in part.git}, key=str)),
            own=tuple(sorted({line for part in parts for line in part.own}, key=str)),
            constraints=tuple(sorted({line for part in parts for line in part.constraints})),
        )

    def as_copies(self) -> Section:
        """Return the section with no directory editable."""
        return replace(self, own=tuple(replace(line, editable=False) for line in self.own))

    def to_data(self) -> list[str]:
        """Return the lines as a lock's request holds them."""
        return [*self.packages, *map(str, self.git), *map(str, self.own), *(f"-c {line}" for line in self.constraints)]


def no_such_section(kind: str, name: str, keys: Collection[str], owner: str = "This project") -> TfrigError:
    """Return the error for a group or an extra that is not among the sections with these keys."""
    names = sorted(name_of(key) for key in keys if kind_of(key) == kind)
    fix = f"{values.suggestion(name, names)}It has {', '.join(names) or 'none'}."
    return TfrigError("no-such-section", f"{owner} has no {kind} {truncate(name)}.", fix)
