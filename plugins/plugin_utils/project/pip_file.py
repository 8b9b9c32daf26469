"""pip's requirements files, and the same lines where another file holds them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.redaction import hide
from ...module_utils.common.text import Text, text
from ..base.phrases import ON_THE_CONTROLLER
from .conda_lines import add_conda_line
from .listings import Listed, packages_listed
from .model import DEEPEST, Line, Project, at_sentence_start, bad_file, check_length, index_at, is_url

LONG_NAMES = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
}
#: These options name an index, each of its own kind.
INDEX_KINDS = {"--index-url": "first", "--extra-index-url": "extra", "--find-links": "links"}
#: These options ask for what tfrig does in any case: it checks every file by its hash, and prefers wheels.
NEEDLESS = ("--require-hashes", "--prefer-binary")
SWITCHES = (*NEEDLESS, "--pre", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--upgrade")
IGNORED = ("--trusted-host", "--no-binary", "--only-binary", "--use-feature", "--use-deprecated")
IGNORED_AFTER_A_PACKAGE = ("--global-option", "--install-option", "--config-settings")
WITH_A_VALUE = (*INDEX_KINDS, *IGNORED, *IGNORED_AFTER_A_PACKAGE)
FIRST_OPTION = re.compile(r"^-|\s--")
HASH = re.compile(r"--hash[ \t=]+(\w+):(\w+)")
STRONG_HASHES = ("sha256", "sha384", "sha512")
VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
#: `pip freeze` lists this package on Debian and Ubuntu, and no index has it.
PHANTOM = re.compile(r"pkg[-_]resources==0\.0\.0")


def expanded(typed: str, place: Text = "Your requirements file") -> str:
    """Replace each `${NAME}` by the value of that environment variable, and keep a URL's values out of messages.

    A URL is expanded only when it is used, so that no lock has the value, and a locked host needs none.
    """

    def value_of(found: re.Match[str]) -> str:
        name = found[1]
        if name not in os.environ:
            message = text(at_sentence_start(place), f" needs the variable {name}, which is not set.")
            raise bad_file(message, text("Export it", ON_THE_CONTROLLER, "."))
        return hide(os.environ[name]) if is_url(typed) else os.environ[name]

    return VARIABLE.sub(value_of, typed)


def checked_hashes(hashes: Iterable[str], place: Text) -> tuple[str, ...]:
    """Return the `algorithm:digest` pairs in lower case. Refuse an algorithm that pip would refuse too."""
    found = tuple(each.lower() for each in hashes)
    weak = {each.partition(":")[0] for each in found} - set(STRONG_HASHES)
    if weak:
        complaint = f" has a hash of the kind {truncate(min(weak))}, which cannot vouch for a file."
        fix = f"Give one of these kinds: {', '.join(STRONG_HASHES)}."
        raise bad_file(text(at_sentence_start(place), complaint), fix)
    return found


class PipReader:
    """Adds pip's lines and options to a project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._including: list[Path] = []
        self._done: set[tuple[Path, str]] = set()

    def read(self, path: Path, kind: str = "requirement", named_by: Text = "") -> None:
        """Add the lines of a file, and of those that it includes. `named_by` is the place that includes this one."""
        content = self._project.text_of(path, named_by)
        real = path.resolve()
        if real in self._including:
            raise bad_file(f"{path} includes itself.", text("Remove ", named_by, ", which leads back to it."))
        if len(self._including) == DEEPEST:
            message = text(named_by, f" is more than {DEEPEST} includes deep.")
            raise bad_file(message, "List the packages in fewer files.")
        if (real, kind) in self._done:
            return
        self._done.add((real, kind))
        self._including.append(real)
        listed = packages_listed(content, path.name)
        if listed is None:
            for number, line in _logical_lines(content.splitlines()):
                self.line(line, f"{path.name} line {number}", path.parent, kind)
        else:
            for package in listed:
                self._add_listed(package, path, kind)
        self._including.pop()

    def _add_listed(self, package: Listed, path: Path, kind: str) -> None:
        """Add one package of what `conda list` or `pip list` has printed."""
        place = f"{path.name} line {package.number}"
        if package.location:  # An index may have a stranger's package of its name.
            self._project.note("These were installed from directories, and are left out", package.name)
        elif package.is_from_conda:
            add_conda_line(Line(f"{package.name}={package.version}", place, path.parent), self._project)
        else:
            self.line(f"{package.name}=={package.version}", place, path.parent, kind)

    def line(self, typed: str, place: Text, directory: Path, kind: str = "requirement") -> None:
        """Add one line, which has a requirement, options, or both. A path in it starts at `directory`."""
        hashes = checked_hashes((f"{algorithm}:{digest}" for algorithm, digest in HASH.findall(typed)), place)
        typed = HASH.sub("", typed).strip()
        check_length(typed, place)
        requirement, options = _split_at_options(typed)
        editable = re.fullmatch(r"(?:-e|--editable)[\s=]*(.+)", options)
        if editable:
            requirement = editable[1].strip("\"'")
        else:
            for option, value in _options(options, place):
                self._apply_option(option, value, place, directory, kind)
        if not requirement or PHANTOM.fullmatch(requirement):
            return
        if "://" not in requirement:
            requirement = expanded(requirement, place)
        self._project.add(Line(requirement, place, directory, kind=kind, hashes=hashes, editable=bool(editable)))

    def _apply_option(self, option: str, value: str, place: Text, directory: Path, kind: str) -> None:
        if option in ("--requirement", "--constraint"):
            if "://" in value:
                message = text(at_sentence_start(place), " includes a file by its URL.")
                raise bad_file(message, "Download that file, and name its path.")
            included_kind = "constraint" if option == "--constraint" else kind
            self.read(directory / expanded(value, place), included_kind, named_by=place)
        elif option in INDEX_KINDS:
            self._project.indexes.append(index_at(value, directory, INDEX_KINDS[option]))
        elif option == "--no-index":
            self._project.no_index = True
        elif option == "--pre":
            self._project.prereleases = True
        elif option not in NEEDLESS:
            self._project.note("These options of pip have no effect here", text(f"{option} (", place, ")"))


def _logical_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Join continued lines and drop comments. Yield each result with the number of the line at which it starts."""
    pieces: list[str] = []
    for number, line in enumerate([*lines, ""], start=1):
        if "#" in line:
            line = re.sub(r"(^|\s)#.*", "", line)
        piece = line.strip()
        pieces.append(piece.removesuffix("\\"))
        if piece.endswith("\\"):
            continue
        whole = " ".join(each for each in pieces if each)
        if whole:
            yield number - len(pieces) + 1, whole
        pieces = []


def _split_at_options(line: str) -> tuple[str, str]:
    """Return the requirement of a line and its options. Either may be empty."""
    found = FIRST_OPTION.search(line)
    if not found:
        return line, ""
    return line[: found.start()].rstrip(), line[found.start() :]


def _options(options: str, place: Text) -> Iterator[tuple[str, str]]:
    """Yield the long name and the value of each option. A switch has an empty value."""
    included = re.fullmatch(r"(-[rc]|--requirement|--constraint)[\s=]*(.+)", options)  # Its path may hold spaces.
    if included:
        yield LONG_NAMES.get(included[1], included[1]), included[2].strip("\"'")
        return
    try:
        words = iter(shlex.split(options))
    except ValueError:
        raise _unknown_option(options, place) from None
    for word in words:
        option, value = _name_and_value(word)
        if option in SWITCHES:
            yield option, ""
            continue
        value = value or next(words, "")
        if not value or option not in WITH_A_VALUE:
            raise _unknown_option(options, place)
        yield option, value


def _name_and_value(word: str) -> tuple[str, str]:
    """Split a word such as `-fDIR` or `--find-links=DIR`."""
    if word[:2] in LONG_NAMES:
        return LONG_NAMES[word[:2]], word[2:]
    name, __, value = word.partition("=")
    return name, value


def _unknown_option(options: str, place: Text) -> TfrigError:
    message = text(at_sentence_start(place), f" has an option that pip does not take there: {truncate(options)}.")
    return bad_file(message, "Correct or remove it.")
