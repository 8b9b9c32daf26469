"""What a project's file says, in pip's terms."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils.common.errors import TfrigError, human_size, start_of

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
    hashes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Index:
    #: A URL, in which `${NAME}` is not expanded yet, or a directory.
    place: str = field(repr=False)
    #: `first` is asked in place of the usual index for what it has, `extra` beside it, and `links` is a plain list.
    kind: str


@dataclass
class Project:
    """Its readers fill it."""

    lines: list[Line] = field(default_factory=list)
    indexes: list[Index] = field(default_factory=list)
    #: A range, and where it stands.
    pythons: tuple[str, str] | None = None
    prereleases: bool = False
    #: What was not taken as it stands: a sentence -> the things of which it is true.
    notes: dict[str, list[str]] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    _bytes_read: int = 0

    def add(self, line: Line) -> None:
        if len(line.text) > LONGEST_LINE:
            raise refused(f"{line.place} has more than {LONGEST_LINE} characters: {start_of(line.text)}")
        if len(self.lines) == MOST_LINES:
            raise refused(f"{line.place} is past the limit of {MOST_LINES} requirements.")
        self.lines.append(line)

    def note(self, sentence: str, *things: str) -> None:
        for thing in things:
            self.notes.setdefault(sentence, []).append(start_of(thing))

    def text_of(self, path: Path, named_by: str = "") -> str:
        try:
            with path.open("rb") as stream:
                content = stream.read(LARGEST + 1 - self._bytes_read)
        except (OSError, ValueError) as error:
            usual = "Give tfrig_requirements a path on the controller: absolute, or from the inventory's directory."
            message = f"The requirements file {start_of(path.name)} in {path.parent} cannot be read"
            fix = f"Put it there, or remove {named_by}." if named_by else usual
            raise refused(f"{message}: {getattr(error, 'strerror', error)}.", fix) from error
        self.files.append(path)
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
