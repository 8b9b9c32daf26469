"""The user's own packages, from the settings `packages` and `requirements` together."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.sections import EXTRA, GROUP, kind_of, name_of, section
from ...module_utils.common.text import PerAdapter, Setting, Text, join, text
from ..base.packaging_compat import InvalidSpecifier, Requirement, SpecifierSet, canonicalize_name
from ..base.phrases import AMONG_PACKAGES
from ..project.formats import read_directory, read_file
from ..project.model import (
    RENAMED,
    SAYS_WHICH_TENSORFLOW,
    USUAL_INDEX,
    Index,
    IndexPin,
    Line,
    Project,
    PythonRange,
    index_at,
    is_url,
)
from ..project.pip_file import PipReader
from . import values
from .line_changes import Changes
from .records.table import SETTINGS
from .requirements import GitLine, OwnLine, parse_git_line, parse_own_line
from .sections import Section, no_such_section

NAMES_SHOWN = 20
#: The key of the main dependencies among the sections.
MAIN = ""
OWN_DIRECTORY = re.compile(r"\./?(?:\[(?P<extras>[\w\s.,-]*)\])?")


@dataclass
class Lines:
    """The lines of the main dependencies, or of one group or extra, sorted by where their packages come from."""

    #: These lines name a package of an index. They are kept by their kind. Those for TensorFlow are under `tensorflow`,
    #: and those for another system's or a nightly TensorFlow under `other tensorflow`.
    named: dict[str, list[Requirement]] = field(default_factory=dict)
    git: set[GitLine] = field(default_factory=set)
    own: set[OwnLine] = field(default_factory=set)

    def of_kind(self, kind: str) -> tuple[str, ...]:
        """Return the normalized lines of one kind, sorted and each once."""
        return tuple(sorted({str(line) for line in self.named.get(kind, ())}))

    def frozen(self, fault: Problem | None = None) -> Section:
        """Return the requirements and the constraints as a request holds them."""
        return Section(
            packages=self.of_kind("requirement"),
            git=tuple(sorted(self.git, key=str)),
            own=tuple(sorted(self.own, key=str)),
            constraints=self.of_kind("constraint"),
            fault=fault,
        )


@dataclass
class Packages:
    """The user's lines, and the options that came with them."""

    #: The main dependencies under `MAIN`, and each group and extra under its key.
    sections: dict[str, Lines]
    faults: dict[str, Problem] = field(default_factory=dict)
    #: This says where each requirement stands, and under `python` where the range of Pythons does.
    places: dict[str, Text] = field(default_factory=dict)
    #: This has the hashes that the file of each requirement may have.
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    indexes: tuple[Index, ...] = ()
    index_pins: tuple[IndexPin, ...] = ()
    no_index: bool = False
    pythons: str = ""
    prereleases: bool = False
    notes: tuple[Problem, ...] = ()
    files: dict[Path, str] = field(default_factory=dict)

    @property
    def main(self) -> Lines:
        return self.sections[MAIN]


def parse_packages(given: dict[str, Any]) -> Packages:
    """Read the packages and the dependency files that an environment's settings name."""
    project = _read_project(given)
    _give_extras_to_the_directory(project)
    changes = Changes.of(project)
    sections = {key: Lines() for key in (MAIN, *sorted(project.sections))}
    found = Packages(sections, project.faults, prereleases=project.prereleases)
    given_lines = len(project.lines)
    for number, line in enumerate(_lines_with_their_sources(project)):
        with project.in_section(kind_of(line.section), name_of(line.section)) if line.section else nullcontext():
            _add(line, found, project, changes, is_implied=number >= given_lines)
    found.indexes = tuple(dict.fromkeys(project.indexes))
    found.index_pins = tuple(dict.fromkeys([*_chosen_indexes(given), *project.pins]))
    found.no_index = project.no_index
    found.files = project.files
    if project.pythons:
        found.pythons = _normalized(project.pythons)
        found.places["python"] = project.pythons.place
    found.notes = tuple(_warning(sentence, things) for sentence, things in project.notes.items())
    return found


def _add(line: Line, found: Packages, project: Project, changes: Changes, is_implied: bool) -> None:
    """Add one line to its section. `is_implied` says that the sources of a project's directory have led to it."""
    lines = found.sections[line.section]
    if line.kind in ("requirement", "constraint") and changes.replaces_direct(line):
        return
    if git := parse_git_line(line):
        lines.git.add(git)
    elif own := parse_own_line(line):
        _add_own(own, lines, project, is_implied)
    else:
        for kind, requirement, origin in changes.applied_to(line):
            lines.named.setdefault(kind, []).append(requirement)
            found.places.setdefault(str(requirement), origin.place)
            if origin.hashes:
                found.hashes[str(requirement)] = origin.hashes


def _give_extras_to_the_directory(project: Project) -> None:
    """Add the chosen extras that no file lists to the line for the project's own directory, or refuse them.

    Only the build of that directory tells which extras it has.
    """
    unlisted = [name for name in project.chosen_extras if section(EXTRA, name) not in project.sections]
    if not unlisted:
        return
    for position, line in enumerate(project.lines):
        found = OWN_DIRECTORY.fullmatch(line.text)
        if found and not line.section:
            extras = sorted({*re.findall(r"[\w.-]+", found["extras"] or ""), *unlisted})
            project.lines[position] = replace(line, text=f".[{','.join(extras)}]")
            return
    raise no_such_section(EXTRA, unlisted[0], project.sections)


def _read_project(given: dict[str, Any]) -> Project:
    """Read the listed packages, and then each dependency file. The files' ranges of Python all hold."""
    project = Project(chosen_extras=SETTINGS["extras"].read(given))
    directory = Path(given.get("directory", "."))
    for line in SETTINGS["packages"].read(given):
        PipReader(project).line(line, AMONG_PACKAGES, directory)
    for key, kind in (("overrides", "override"), ("exclude", "exclude")):
        for line in SETTINGS[key].read(given):
            PipReader(project).line(line, text("an entry of ", Setting(key)), directory, kind)
    for name, lines in SETTINGS["groups"].read(given).items():
        with project.in_section(GROUP, name):
            for line in lines:
                PipReader(project).line(line, text("an entry of ", Setting(f"groups.{name}")), directory)
        if fault := project.faults.get(section(GROUP, name)):
            raise TfrigError.of(fault)
    for file in SETTINGS["requirements"].read(given):
        earlier = project.pythons
        read_file(Path(file), project)
        latest = project.pythons
        if latest is None:
            project.pythons = earlier
        elif earlier and latest != earlier:
            bounds = f"{earlier.bounds},{latest.bounds}"
            project.pythons = PythonRange(bounds, text(earlier.place, " and ", latest.place))
    return project


def _lines_with_their_sources(project: Project) -> Iterator[Line]:
    """Yield the project's lines, to which the caller may add those of a directory's own pyproject.toml.

    A package that one file gives a path or URL must come from there, whichever file names it. So such lines follow.
    """
    done = 0
    while done < len(project.lines):
        yield project.lines[done]
        done += 1
        if done == len(project.lines):
            _add_direct_lines(project)


def _add_direct_lines(project: Project) -> None:
    """Add the lines with a path or a URL that the project's sources give its plain requirements."""
    named = [line for line in project.lines if line.kind == "requirement" and "@" not in line.text]
    known = {(line.text, line.directory, line.section) for line in project.lines}
    direct: list[Line] = []
    for lines_for in project.sources:
        for line in named:
            direct += lines_for(line)
    for line in dict.fromkeys(direct):
        if (line.text, line.directory, line.section) not in known:
            project.add(line)


def _add_own(own: OwnLine, found: Lines, project: Project, is_implied: bool) -> None:
    """Add a wheel or a directory, and read the sources of a directory that is new.

    `is_implied` says that another project's sources name it. Those may lead in a circle.
    """
    extras = {canonicalize_name(extra) for extra in re.findall(r"[\w.-]+", own.extras)}
    same_place = [other for other in found.own if other.place == own.place]
    is_covered = any(other.extras == own.extras or not extras for other in same_place if not other.marker)
    if is_implied and is_covered:
        return
    if same_place:
        own = replace(own, origin=same_place[0].origin)
    if own not in found.own:
        found.own.add(own)
        if own.is_directory:
            read_directory(Path(own.place), project, extras)


def _chosen_indexes(given: dict[str, Any]) -> list[IndexPin]:
    """Return the pins of the setting `package_indexes`, which win over those of the project's files."""
    directory = Path(given.get("directory", "."))
    pins = []
    for name, value in SETTINGS["package_indexes"].read(given).items():
        subject = Setting(f"package_indexes.{name}")
        place = values.string(subject, value)
        if place.lower() == "default":
            index = USUAL_INDEX
        elif is_url(place) or "/" in place:
            index = index_at(place, directory.absolute(), "explicit")
        else:
            raise values.bad_value(subject, place, "Give an index's URL or directory, or default for the usual index.")
        pins.append(IndexPin(canonicalize_name(name), index))
    return pins


def _normalized(pythons: PythonRange) -> str:
    try:
        return str(SpecifierSet(values.string(pythons.place, pythons.bounds)))
    except InvalidSpecifier as error:
        fix = 'Give a range of Pythons, such as ">=3.9,<3.12".'
        raise values.bad_value(pythons.place, pythons.bounds, fix) from error


def _warning(sentence: str, things: list[Text]) -> Problem:
    """Return the warning that says `sentence` of some parts of a dependency file."""
    distinct = list(dict.fromkeys(things))
    listed = join(", ", distinct[:NAMES_SHOWN])
    if len(distinct) > NAMES_SHOWN:
        listed = text(listed, f" and {len(distinct) - NAMES_SHOWN} more")
    add_it = PerAdapter(playbook=text("add it to ", Setting("packages")), command="add it with `tfrig add`")
    fix = text("Nothing needs to be done, unless your code needs it. Then ", add_it, ", or install it on the host.")
    if sentence in (RENAMED, SAYS_WHICH_TENSORFLOW):
        fix = "Nothing needs to be done."
    return Problem("requirements-note", text(f"{sentence}: ", listed, "."), fix)
