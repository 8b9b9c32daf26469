"""The user's own packages, from `tfrig_packages` and `tfrig_requirements` together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ..base.packaging_compat import InvalidSpecifier, Requirement, SpecifierSet, canonicalize_name
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..project.formats import read_directory, read_file
from ..project.model import ENTRY, USUAL_INDEX, Index, IndexPin, Line, Project, index_at, is_url
from ..project.pip_file import PipReader
from . import values
from .requirements import GitLine, OwnLine, parse_git_line, parse_own_line, parse_requirement

#: Between the requirements of one string: a comma or space before a name, outside the brackets of extras.
SEPARATOR = r"(?<![;@,\s])(?<!^-e)[,\s]+(?=[A-Za-z])(?![^\[]*\])"
NAMES_SHOWN = 20
NIGHTLY = re.compile(r"tf-nightly(-.*)?")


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
    index_pins: tuple[IndexPin, ...] = ()
    no_index: bool = False
    pythons: str = ""
    prereleases: bool = False
    notes: tuple[Problem, ...] = ()
    files: dict[Path, str] = field(default_factory=dict)

    def lines(self, kind: str) -> tuple[str, ...]:
        return tuple(sorted(set(map(str, self.named.get(kind, ())))))


def parse_packages(given: dict[str, Any], catalog: Catalog) -> Packages:
    project = _read(given, catalog)
    found = Packages(prereleases=project.prereleases)
    given_lines = len(project.lines)
    for number, line in enumerate(_lines_with_their_sources(project)):
        if git := parse_git_line(line.text, line.place):
            found.git.add(git)
        elif own := parse_own_line(line):
            _add_own(own, found, project, is_implied=number >= given_lines)
        else:
            requirement = parse_requirement(line)
            _refuse_nightly(requirement, line)
            found.named.setdefault("tensorflow" if requirement.name in PACKAGES else line.kind, []).append(requirement)
            found.places.setdefault(str(requirement), line.place)
            found.hashes.update({str(requirement): line.hashes} if line.hashes else {})
    found.indexes = tuple(dict.fromkeys(project.indexes))
    found.index_pins = tuple(dict.fromkeys([*_chosen_indexes(given), *project.pins]))
    found.no_index = project.no_index
    found.files = project.files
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


def _lines_with_their_sources(project: Project) -> Iterator[Line]:
    """Yield the project's lines, to which the caller may add those of a directory's own pyproject.toml.

    A package that one file gives a path or URL must come from there, whichever file names it. So such lines follow.
    """
    done = 0
    while done < len(project.lines):
        yield project.lines[done]
        done += 1
        if done == len(project.lines):
            named = [line for line in project.lines if line.kind == "requirement" and "@" not in line.text]
            known = {(line.text, line.directory) for line in project.lines}
            direct = (each for sources in project.sources for line in named for each in sources(line))
            for line in dict.fromkeys(each for each in direct if (each.text, each.directory) not in known):
                project.add(line)


def _add_own(own: OwnLine, found: Packages, project: Project, is_implied: bool) -> None:
    """`is_implied` says that another project's sources name it. Those may lead in a circle."""
    extras = {canonicalize_name(extra) for extra in re.findall(r"[\w.-]+", own.extras)}
    same = [other for other in found.own if other.place == own.place]
    if is_implied and any(other.extras == own.extras or not extras for other in same if not other.marker):
        return
    own = replace(own, origin=same[0].origin) if same else own
    if own not in found.own:
        found.own.add(own)
        if own.is_directory:
            read_directory(Path(own.place), project, extras)


def _refuse_nightly(requirement: Requirement, line: Line) -> None:
    if NIGHTLY.fullmatch(requirement.name) and line.kind != "constraint":
        message = f"{requirement.name} ({line.place}) is a second TensorFlow, with other code in the same package."
        fix = (
            "Remove it, and choose a release with tfrig_tensorflow. For a nightly build, give its wheel to tfrig_wheel."
        )
        raise TfrigError("packages-overlap", message, fix)


def _chosen_indexes(given: dict[str, Any]) -> list[IndexPin]:
    """Return the pins of `tfrig_package_indexes`, which win over those of the project's files."""
    pins = []
    for name, value in values.mapping("tfrig_package_indexes", given.get("package_indexes", {})).items():
        place = values.text(f"tfrig_package_indexes.{name}", value)
        if place.lower() != "default" and not (is_url(place) or "/" in place):
            fix = "Give an index's URL or directory, or default for the usual index."
            raise values.bad_value(f"tfrig_package_indexes.{name}", place, fix)
        directory = Path(given.get("directory", "."))
        index = USUAL_INDEX if place.lower() == "default" else index_at(place, directory.absolute(), "explicit")
        pins.append(IndexPin(canonicalize_name(name), index))
    return pins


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
    for file in values.paths("tfrig_requirements", given.get("requirements", [])):
        earlier = project.pythons
        read_file(Path(file), project, catalog)
        if earlier and project.pythons and project.pythons != earlier:
            project.pythons = f"{earlier[0]},{project.pythons[0]}", f"{earlier[1]} and {project.pythons[1]}"
        project.pythons = project.pythons or earlier
    return project


def _range(bounds: str, place: str) -> str:
    try:
        return str(SpecifierSet(values.text(place, bounds)))
    except InvalidSpecifier as error:
        raise values.bad_value(place, bounds, 'Give a range of Pythons, such as ">=3.9,<3.12".') from error
