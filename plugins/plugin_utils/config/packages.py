"""The user's own packages, from `tfrig_packages` and `tfrig_requirements` together."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, first_few
from ..base.packaging_compat import InvalidSpecifier, Requirement, SpecifierSet
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..project.formats import read_file
from ..project.model import ENTRY, Index, Project
from ..project.pip_file import PipReader
from . import values
from .requirements import GitLine, OwnLine, parse_git_line, parse_own_line, parse_requirement

#: Between the requirements of one string: a comma or space before a name, outside the brackets of extras.
SEPARATOR = r"(?<![;@,\s])(?<!^-e)[,\s]+(?=[A-Za-z])(?![^\[]*\])"
NAMES_SHOWN = 20


@dataclass
class Packages:
    #: By the kind of their line. Those that name TensorFlow are under `tensorflow`.
    named: dict[str, list[Requirement]] = field(default_factory=dict)
    git: set[GitLine] = field(default_factory=set)
    own: set[OwnLine] = field(default_factory=set)
    #: A requirement -> where it stands.
    places: dict[str, str] = field(default_factory=dict)
    #: A requirement -> the hashes that its file may have.
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    indexes: tuple[Index, ...] = ()
    pythons: str = ""
    prereleases: bool = False
    notes: tuple[Problem, ...] = ()
    files: tuple[Path, ...] = ()

    def lines(self, kind: str) -> tuple[str, ...]:
        return tuple(sorted(set(map(str, self.named.get(kind, ())))))


def parse_packages(given: dict[str, Any], catalog: Catalog) -> Packages:
    project = _read(given, catalog)
    found = Packages(
        indexes=tuple(dict.fromkeys(project.indexes)), prereleases=project.prereleases, files=tuple(project.files)
    )
    for line in project.lines:
        if git := parse_git_line(line.text, line.place):
            found.git.add(git)
        elif own := parse_own_line(line):
            found.own.add(own)
        else:
            requirement = parse_requirement(line)
            found.named.setdefault("tensorflow" if requirement.name in PACKAGES else line.kind, []).append(requirement)
            found.places.setdefault(str(requirement), line.place)
            found.hashes.update({str(requirement): line.hashes} if line.hashes else {})
    if project.pythons:
        found.pythons = _range(*project.pythons)
        found.places["python"] = project.pythons[1]
    fix = (
        "Nothing needs to be done, unless your code needs it. Then add it to tfrig_packages, or install it on the host."
    )
    found.notes = tuple(
        Problem("requirements-note", f"{sentence}: {first_few(list(dict.fromkeys(things)), NAMES_SHOWN)}.", fix)
        for sentence, things in project.notes.items()
    )
    return found


def _read(given: dict[str, Any], catalog: Catalog) -> Project:
    project, listed = Project(), given.get("packages", [])
    separator = r"\n" if isinstance(listed, str) and ";" in listed else SEPARATOR
    for item in (
        [] if str(listed).lower() in ("none", "null", "false") else values.items("tfrig_packages", listed, separator)
    ):
        if re.match(r"-(?!e|-editable)|.*\n", text := values.text(ENTRY, item)):
            raise values.bad_value(
                ENTRY, text, "Write each package as pip takes it, and options in tfrig_requirements."
            )
        PipReader(project).line(text, ENTRY, Path(given.get("directory", ".")))
    if "requirements" in given:
        read_file(Path(values.text("tfrig_requirements", given["requirements"])), project, catalog)
    return project


def _range(bounds: str, place: str) -> str:
    try:
        return str(SpecifierSet(values.text(place, bounds)))
    except InvalidSpecifier as error:
        raise values.bad_value(place, bounds, 'Give a range of Pythons, such as ">=3.9,<3.12".') from error
