"""pip's requirements files, and the same lines where another file holds them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...module_utils.common.formatting import truncate
from ...module_utils.common.redaction import hide
from .model import DEEPEST, LONGEST_LINE, Line, Project, index_at, is_url, refused

SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links"}
INDEXES = {"--index-url": "first", "--extra-index-url": "extra", "--find-links": "links"}
#: Every file is checked by hash, and wheels are preferred, in any case.
NEEDLESS = ("--require-hashes", "--prefer-binary")
FLAGS = (*NEEDLESS, "--pre", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--upgrade")
IGNORED = ("--trusted-host", "--no-binary", "--only-binary", "--use-feature", "--use-deprecated")
IGNORED_AFTER_A_PACKAGE = ("--global-option", "--install-option", "--config-settings")
HASH = re.compile(r"--hash[ \t=]+(\w+):(\w+)")
STRONG_HASHES = ("sha256", "sha384", "sha512")
VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
#: What `pip freeze` lists on Debian and Ubuntu, and no index has.
PHANTOM = re.compile(r"pkg[-_]resources==0\.0\.0")


def expanded(text: str, place: str = "Your requirements file") -> str:
    """A URL keeps its `${NAME}` until it is used, so that no lock has the value, and a locked host needs none."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise refused(f"{place} needs the variable {found[1]}, which is not set.", "Export it on the controller.")
        return hide(os.environ[found[1]]) if is_url(text) else os.environ[found[1]]

    return VARIABLE.sub(value, text)


def checked_hashes(hashes: Iterable[str], place: str) -> tuple[str, ...]:
    """Return the `algorithm:digest` pairs in lower case. Refuse an algorithm that pip would refuse too."""
    found = tuple(each.lower() for each in hashes)
    weak = {each.partition(":")[0] for each in found} - set(STRONG_HASHES)
    if weak:
        message = f"{place} has a hash of the kind {truncate(min(weak))}, which cannot vouch for a file."
        raise refused(message, f"Give one of these kinds: {', '.join(STRONG_HASHES)}.")
    return found


class PipReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._including: list[Path] = []
        self._done: set[tuple[Path, str]] = set()

    def read(self, path: Path, kind: str = "requirement", named_by: str = "") -> None:
        text, real = self._project.text_of(path, named_by), path.resolve()
        if real in self._including:
            raise refused(f"{path} includes itself.", f"Remove {named_by}, which leads back to it.")
        if len(self._including) == DEEPEST:
            raise refused(f"{named_by} is more than {DEEPEST} includes deep.", "List the packages in fewer files.")
        if (real, kind) not in self._done:
            self._done.add((real, kind))
            self._including.append(real)
            for number, line in _joined(text.splitlines()):
                self.line(line, f"{path.name} line {number}", path.parent, kind)
            self._including.pop()

    def line(self, text: str, place: str, directory: Path, kind: str = "requirement") -> None:
        hashes = checked_hashes((f"{algorithm}:{digest}" for algorithm, digest in HASH.findall(text)), place)
        text = HASH.sub("", text).strip()
        if len(text) > LONGEST_LINE:
            raise refused(f"{place} has more than {LONGEST_LINE} characters: {truncate(text)}")
        text, options = re.match(r"(.*?)\s*((?:^-|\s--).*|$)", text, re.DOTALL).groups()  # type: ignore[union-attr]
        if editable := re.fullmatch(r"(?:-e|--editable)[\s=]*(.+)", options):
            text, options = editable[1].strip("\"'"), ""
        for option, value in _options(options, place):
            self._option(option, value, place, directory, kind)
        if text and not PHANTOM.fullmatch(text):
            text = text if "://" in text else expanded(text, place)
            self._project.add(Line(text, place, directory, kind, hashes, editable=bool(editable)))

    def _option(self, option: str, value: str, place: str, directory: Path, kind: str) -> None:
        if option in ("--requirement", "--constraint"):
            if "://" in value:
                raise refused(f"{place} includes a file by its URL.", "Download that file, and name its path.")
            self.read(directory / expanded(value, place), "constraint" if option == "--constraint" else kind, place)
        elif option in INDEXES:
            self._project.indexes.append(index_at(value, directory, INDEXES[option]))
        elif option == "--no-index":
            self._project.no_index = True
        elif option == "--pre":
            self._project.prereleases = True
        elif option not in NEEDLESS:
            self._project.note("These options of pip have no effect here", f"{option} ({place})")


def _joined(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each with the number at which it starts, and with no comment."""
    pieces: list[str] = []
    for number, line in enumerate([*lines, ""], start=1):
        piece = re.sub(r"(^|\s)#.*", "", line).strip() if "#" in line else line.strip()
        pieces.append(piece.removesuffix("\\"))
        if not piece.endswith("\\"):
            if whole := " ".join(filter(None, pieces)):
                yield number - len(pieces) + 1, whole
            pieces = []


def _options(text: str, place: str) -> Iterator[tuple[str, str]]:
    unknown = refused(f"{place} has an option that pip does not take there: {truncate(text)}.", "Correct or remove it.")
    if included := re.fullmatch(r"(-[rc]|--requirement|--constraint)[\s=]*(.+)", text):  # Its path may hold spaces.
        yield SHORT.get(included[1], included[1]), included[2].strip("\"'")
        return
    try:
        words = iter(shlex.split(text))
    except ValueError:
        raise unknown from None
    for word in words:
        option, value = (SHORT[word[:2]], word[2:]) if word[:2] in SHORT else word.partition("=")[::2]
        value = "" if option in FLAGS else value or next(words, "")
        if not (option in FLAGS or (value and option in (*INDEXES, *IGNORED, *IGNORED_AFTER_A_PACKAGE))):
            raise unknown
        yield option, value
