"""The user's own packages, from the settings `packages` and `requirements` together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.text import PerAdapter, Setting, Text, join, text
from ..base.packaging_compat import InvalidSpecifier, Requirement, SpecifierSet, canonicalize_name
from ..base.phrases import AMONG_PACKAGES
from ..catalog.wheel import PACKAGES
from ..project.formats import read_directory, read_file
from ..project.model import USUAL_INDEX, Index, IndexPin, Line, Project, PythonRange, index_at, is_url
from ..project.pip_file import PipReader
from . import values
from .records.table import SETTINGS
from .requirements import GitLine, OwnLine, parse_git_line, parse_own_line, parse_requirement

NAMES_SHOWN = 20
NIGHTLY = re.compile(r"tf-nightly(-.*)?")


@dataclass
class Packages:
    """The user's lines, sorted by where their packages come from, and the options that came with them."""

    #: These lines name a package of an index. They are kept by their kind, and those for TensorFlow under `tensorflow`.
    named: dict[str, list[Requirement]] = field(default_factory=dict)
    git: set[GitLine] = field(default_factory=set)
    own: set[OwnLine] = field(default_factory=set)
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

    def lines(self, kind: str) -> tuple[str, ...]:
        """Return the normalized lines of one kind, sorted and each once."""
        return tuple(sorted({str(line) for line in self.named.get(kind, ())}))


def parse_packages(given: dict[str, Any]) -> Packages:
    """Read the packages and the dependency files that an environment's settings name."""
    project = _read_project(given)
    found = Packages(prereleases=project.prereleases)
    given_lines = len(project.lines)
    for number, line in enumerate(_lines_with_their_sources(project)):
        if git := parse_git_line(line):
            found.git.add(git)
        elif own := parse_own_line(line):
            _add_own(own, found, project, is_implied=number >= given_lines)
        else:
            _add_named(line, found)
    found.indexes = tuple(dict.fromkeys(project.indexes))
    found.index_pins = tuple(dict.fromkeys([*_chosen_indexes(given), *project.pins]))
    found.no_index = project.no_index
    found.files = project.files
    if project.pythons:
        found.pythons = _normalized(project.pythons)
        found.places["python"] = project.pythons.place
    found.notes = tuple(_warning(sentence, things) for sentence, things in project.notes.items())
    return found


def _read_project(given: dict[str, Any]) -> Project:
    """Read the listed packages, and then each dependency file. The files' ranges of Python all hold."""
    project = Project()
    for line in SETTINGS["packages"].read(given):
        PipReader(project).line(line, AMONG_PACKAGES, Path(given.get("directory", ".")))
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
    known = {(line.text, line.directory) for line in project.lines}
    direct: list[Line] = []
    for lines_for in project.sources:
        for line in named:
            direct += lines_for(line)
    for line in dict.fromkeys(direct):
        if (line.text, line.directory) not in known:
            project.add(line)


def _add_own(own: OwnLine, found: Packages, project: Project, is_implied: bool) -> None:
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


def _add_named(line: Line, found: Packages) -> None:
    requirement = parse_requirement(line)
    _refuse_nightly(requirement, line)
    kind = "tensorflow" if requirement.name in PACKAGES else line.kind
    found.named.setdefault(kind, []).append(requirement)
    found.places.setdefault(str(requirement), line.place)
    if line.hashes:
        found.hashes[str(requirement)] = line.hashes


def _refuse_nightly(requirement: Requirement, line: Line) -> None:
    if not NIGHTLY.fullmatch(requirement.name) or line.kind == "constraint":
        return
    message = text(
        f"{requirement.name} (", line.place, ") is a second TensorFlow, with other code in the same package."
    )
    fix = text(
        "Remove it, and choose a release with ",
        Setting("tensorflow"),
        ". For a nightly build, give its wheel to ",
        Setting("wheel"),
        ".",
    )
    raise TfrigError("packages-overlap", message, fix)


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
    return Problem("requirements-note", text(f"{sentence}: ", listed, "."), fix)
