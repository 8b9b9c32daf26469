"""What a project's file says, in pip's terms."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import human_size, truncate
from ..base.packaging_compat import Marker, canonicalize_name

#: For a file and all that it includes. The locks of the largest projects have a few MB and a thousand packages.
LARGEST, MOST_LINES, DEEPEST = 20_000_000, 10_000, 30
#: Of one requirement, without its hashes.
LONGEST_LINE = 2_000
ENTRY = "an entry of tfrig_packages"


@dataclass(frozen=True)
class Line:
    #: It may hold a password.
    text: str = field(repr=False)
    #: Such as `requirements.txt line 3`.
    place: str
    #: Where a relative path in it starts.
    directory: Path
    #: `requirement`, `constraint`, or `conda` for a name that PyPI may not have.
    kind: str = "requirement"
    #: Each as `algorithm:digest`.
    hashes: tuple[str, ...] = ()
    editable: bool = False


@dataclass(frozen=True)
class Index:
    #: A URL, in which `${NAME}` is not expanded yet, or a directory. It is empty for the usual index.
    place: str = field(repr=False)
    #: When it is asked. `links` and then `extra` come before the usual index, `first` takes the usual one's place, and
    #: `last` comes after it. An `explicit` one serves only the packages that are pinned to it.
    kind: str
    #: Whether it is one list of files, and not a page for each package.
    is_flat: bool = False

    @property
    def is_local(self) -> bool:
        return bool(self.place) and not is_url(self.place)


USUAL_INDEX = Index("", "extra")


def is_url(text: str) -> bool:
    return "://" in text or text.startswith("${")


def index_at(place: str, directory: Path, kind: str, is_flat: bool = False) -> Index:
    """Return the index that a file in `directory` names by a URL or a path."""
    if place.startswith("file:"):
        place = unquote(re.sub(r"^file:(//)?", "", place))
    if not is_url(place):
        place = os.path.normpath(directory / os.path.expanduser(place))
    return Index(place, kind, is_flat or kind == "links")


@dataclass(frozen=True)
class IndexPin:
    """A package that comes from one index alone, wherever the marker holds."""

    name: str
    index: Index
    marker: str = ""


@dataclass
class Project:
    """Its readers fill it."""

    lines: list[Line] = field(default_factory=list)
    indexes: list[Index] = field(default_factory=list)
    pins: list[IndexPin] = field(default_factory=list)
    #: Each gives the lines that stand for a requirement, by the sources of one pyproject.toml.
    sources: list[Callable[[Line], list[Line]]] = field(default_factory=list)
    #: Whether only the `links` serve the user's packages.
    no_index: bool = False
    #: A range, and where it stands.
    pythons: tuple[str, str] | None = None
    prereleases: bool = False
    #: What was not taken as it stands: a sentence -> the things of which it is true.
    notes: dict[str, list[str]] = field(default_factory=dict)
    #: Each file that was read -> the sha256 of what it held.
    files: dict[Path, str] = field(default_factory=dict)
    _bytes_read: int = 0

    def add(self, line: Line) -> None:
        if len(line.text) > LONGEST_LINE:
            raise refused(f"{line.place} has more than {LONGEST_LINE} characters: {truncate(line.text)}")
        if len(self.lines) == MOST_LINES:
            raise refused(f"{line.place} is past the limit of {MOST_LINES} requirements.")
        self.lines.append(line)

    def pin(self, name: str, index: Index, marker: str = "") -> None:
        if marker:
            Marker(marker)  # A mistake is told with the file's name.
        self.pins.append(IndexPin(canonicalize_name(name), replace(index, kind="explicit"), marker))

    def note(self, sentence: str, *things: str) -> None:
        for thing in things:
            self.notes.setdefault(sentence, []).append(truncate(thing))

    def text_of(self, path: Path, named_by: str = "") -> str:
        try:
            with path.open("rb") as stream:
                content = stream.read(LARGEST + 1 - self._bytes_read)
        except (OSError, ValueError) as error:
            usual = "Give tfrig_requirements a path on the controller: absolute, or from the inventory's directory."
            message = f"The requirements file {truncate(path.name)} in {path.parent} cannot be read"
            fix = f"Put it there, or remove {named_by}." if named_by else usual
            raise refused(f"{message}: {getattr(error, 'strerror', error)}.", fix) from error
        self.files[path] = hashlib.sha256(content).hexdigest()
        self._bytes_read += len(content)
        if self._bytes_read > LARGEST:
            raise refused(f"{path} takes the requirements past the limit of {human_size(LARGEST)}.")
        # PowerShell's `pip freeze > requirements.txt` writes UTF-16. Any other odd byte can only be in a comment.
        text = content.decode(json.detect_encoding(content), errors="replace")
        if "\0" in text:
            raise refused(f"{path} is not a text file.")
        return text


def refused(message: str, fix: str = "Give tfrig_requirements the file that lists your packages.") -> TfrigError:
    return TfrigError("bad-value", message, fix)
