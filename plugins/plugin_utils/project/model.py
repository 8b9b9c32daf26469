"""What a project's file says, in pip's terms."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import human_size, truncate
from ...module_utils.common.sections import section
from ...module_utils.common.text import PerAdapter, Setting, Text, parts_of, text
from ..base.packaging_compat import Marker, canonicalize_name
from ..base.phrases import AMONG_PACKAGES, PACKAGE_ENTRY

#: These limit a file together with all that it includes. The largest real locks have a few MB and a thousand packages.
LARGEST = 20_000_000
MOST_LINES = 10_000
DEEPEST = 30
#: This limits one requirement, without its hashes.
LONGEST_LINE = 2_000
#: A fix starts with these words where it asks for another dependency file.
GIVE_REQUIREMENTS = text("Give ", PerAdapter(playbook=Setting("requirements"), command="-r"))
#: The sentences of the notes that several formats have.
NO_EFFECT = "These parts have no effect here"
#: With these two nothing is missing from the environment.
RENAMED = "These packages have another name on PyPI"
SAYS_WHICH_TENSORFLOW = "These say which TensorFlow to install, and are left out themselves"


def at_sentence_start(place: Text) -> Text:
    """Return where a line stands, in the words with which a sentence about that line begins."""
    if place == AMONG_PACKAGES:
        return PACKAGE_ENTRY
    first, *rest = parts_of(place)
    if isinstance(first, str) and first.startswith(("an entry of ", "the group ", "the extra ")):
        return text(first[0].upper() + first[1:], *rest)
    return place


@dataclass(frozen=True)
class Line:
    """One requirement as pip would take it, and where it stands."""

    #: The text may hold a password.
    text: str = field(repr=False)
    #: This says where the line stands, as in `requirements.txt line 3`.
    place: Text
    #: A relative path in the line starts at this directory.
    directory: Path
    #: This is `requirement`, `constraint`, `override`, `exclude`, or `conda` for a name that PyPI may not have.
    kind: str = "requirement"
    #: Each hash is written as `algorithm:digest`.
    hashes: tuple[str, ...] = ()
    editable: bool = False
    #: The key of its group or extra. A main dependency has none.
    section: str = ""

    @property
    def subject(self) -> Text:
        """The words with which a sentence about this line begins."""
        return at_sentence_start(self.place)


@dataclass(frozen=True)
class Index:
    """An index of packages, or a list of files."""

    #: This is a URL, in which `${NAME}` is not expanded yet, or a directory. It is empty for the usual index.
    place: str = field(repr=False)
    #: The kind says when the index is asked. `links` and then `extra` come before the usual index, `first` takes the
    #: usual one's place, and `last` comes after it. An `explicit` one serves only the packages that are pinned to it.
    kind: str
    #: Whether it is one list of files, and not a page for each package.
    is_flat: bool = False

    @property
    def is_local(self) -> bool:
        return bool(self.place) and not is_url(self.place)


USUAL_INDEX = Index("", "extra")


def is_url(place: str) -> bool:
    """Return whether a place is a URL. One that starts with a variable counts as a URL."""
    return "://" in place or place.startswith("${")


def without_file_scheme(place: str) -> str:
    """Return the path of a `file:` URL, and any other place as it is."""
    if not place.startswith("file:"):
        return place
    return unquote(re.sub(r"^file:(//)?", "", place))


def index_at(place: str, directory: Path, kind: str, is_flat: bool = False) -> Index:
    """Return the index that a file in `directory` names by a URL or a path."""
    place = without_file_scheme(place)
    if not is_url(place):
        place = os.path.normpath(directory / os.path.expanduser(place))
    return Index(place, kind, is_flat or kind == "links")


@dataclass(frozen=True)
class IndexPin:
    """A package that comes from one index alone, wherever the marker is true."""

    name: str
    index: Index
    marker: str = ""


class PythonRange(NamedTuple):
    """The Pythons that a file allows, such as `>=3.9`, and where it says so."""

    bounds: str
    place: Text


@dataclass
class Project:
    """What the dependency files of one environment say. The reader of each format adds to it."""

    #: The extras that the user has chosen.
    chosen_extras: tuple[str, ...] = ()
    lines: list[Line] = field(default_factory=list)
    #: The keys of the groups and extras, also of those that have no line.
    sections: set[str] = field(default_factory=set)
    #: Why a group or an extra cannot be used. That matters only to those who choose it.
    faults: dict[str, Problem] = field(default_factory=dict)
    indexes: list[Index] = field(default_factory=list)
    pins: list[IndexPin] = field(default_factory=list)
    #: Each function gives the lines that stand for a requirement, by the sources of one pyproject.toml.
    sources: list[Callable[[Line], list[Line]]] = field(default_factory=list)
    #: Whether only the `links` serve the user's packages.
    no_index: bool = False
    pythons: PythonRange | None = None
    prereleases: bool = False
    #: This says what was not taken as it stands. Each key is a sentence, with the things of which it is true.
    notes: dict[str, list[Text]] = field(default_factory=dict)
    #: This has the sha256 of what each file held when it was read.
    files: dict[Path, str] = field(default_factory=dict)
    _bytes_read: int = 0
    _section: str = ""

    @contextmanager
    def in_section(self, kind: str, name: str) -> Iterator[None]:
        """Put the lines that are added in this block into a group or an extra. A mistake there becomes its fault."""
        key = section(kind, canonicalize_name(name))
        self.sections.add(key)
        self._section = key
        try:
            yield
        except TfrigError as error:
            self.faults.setdefault(key, error.problem)
        finally:
            self._section = ""

    def add(self, line: Line) -> None:
        """Add a line, unless it is too long or the project has too many."""
        check_length(line.text, line.place)
        if len(self.lines) == MOST_LINES:
            raise bad_file(text(line.subject, f" is past the limit of {MOST_LINES} requirements."))
        self.lines.append(replace(line, section=line.section or self._section))

    def pin(self, name: str, index: Index, marker: str = "") -> None:
        """Have a package come from this index alone."""
        if marker:
            Marker(marker)  # A mistake that is raised here is reported with the file's name.
        self.pins.append(IndexPin(canonicalize_name(name), replace(index, kind="explicit"), marker))

    def note(self, sentence: str, *things: Text) -> None:
        """Record, for a warning, that `sentence` is true of these things."""
        for thing in things:
            self.notes.setdefault(sentence, []).append(truncate(thing) if isinstance(thing, str) else thing)

    def text_of(self, path: Path, named_by: Text = "") -> str:
        """Read a file, and record its hash. `named_by` is the place that includes it, if the user did not name it."""
        try:
            with path.open("rb") as stream:
                content = stream.read(LARGEST + 1 - self._bytes_read)
        except (OSError, ValueError) as error:
            raise _unreadable(path, named_by, error) from error
        self.files[path] = hashlib.sha256(content).hexdigest()
        self._bytes_read += len(content)
        if self._bytes_read > LARGEST:
            raise bad_file(f"{path} takes the requirements past the limit of {human_size(LARGEST)}.")
        # PowerShell's `pip freeze > requirements.txt` writes UTF-16. Any other odd byte can only be in a comment.
        decoded = content.decode(json.detect_encoding(content), errors="replace")
        if "\0" in decoded:
            raise bad_file(f"{path} is not a text file.")
        return decoded.replace("\r\n", "\n").replace("\r", "\n")


def check_length(line: str, place: Text) -> None:
    """Refuse a line that is longer than any real requirement."""
    if len(line) > LONGEST_LINE:
        raise bad_file(text(at_sentence_start(place), f" has more than {LONGEST_LINE} characters: {truncate(line)}"))


def _unreadable(path: Path, named_by: Text, error: Exception) -> TfrigError:
    cause = getattr(error, "strerror", error)
    message = f"The requirements file {truncate(path.name)} in {path.parent} cannot be read: {cause}."
    if named_by:
        return bad_file(message, text("Put it there, or remove ", named_by, "."))
    where = PerAdapter(
        playbook=" a path on the controller: absolute, or from the inventory's directory.",
        command=" a path: absolute, or from the project's directory.",
    )
    return bad_file(message, text(GIVE_REQUIREMENTS, where))


def bad_file(message: Text, fix: Text = "") -> TfrigError:
    """Return the error for a dependency file that cannot be used. By default its fix is to name another file."""
    return TfrigError("bad-value", message, fix or text(GIVE_REQUIREMENTS, " the file that lists your packages."))
