"""Finds a directory's own dependency file."""

import contextlib
import re
import shlex
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import head_of
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from ..project.formats import read_file
from ..project.model import Project

#: Maps each lock of another tool to the file from which it was made, and whose place it takes.
LOCKS = {
    "uv.lock": "pyproject.toml",
    "poetry.lock": "pyproject.toml",
    "pylock.toml": "pyproject.toml",
    "Pipfile.lock": "Pipfile",
}
#: The usual names of dependency files, in any case. Of files that agree, the first is taken.
NAMES = (*LOCKS, "environment.yml", "environment.yaml", "requirements.txt", "pyproject.toml", "Pipfile", "setup.cfg")
#: Two files often hold only the settings of tools. They count only where these patterns show dependencies.
SIGNS = {
    "pyproject.toml": r"(?m)^\s*(dependencies\s*=|\[(tool\.poetry\.dep|project\.optional-dep|dependency-groups))",
    "setup.cfg": "install_requires",
}
#: Where none of the usual names is there, the first of these patterns that matches any file gives the candidates.
FALLBACKS = (
    r"requirements?/(base|main|common|default|core|prod|production|runtime|requirements)\.txt",
    r"requirements(?!.*(dev|test|doc|lint)).*\.txt",
    r"setup\.py",
    r"(?!.*(dev|test|doc|lint))(.*requirements?.*\.(txt|in|pip)|requirements?/.*\.txt)",
    r"(.*environment.*|(conda|.*[-_.])?env([-_.].*)?|(.*[-_.])?conda([-_.].*)?)\.ya?ml",
)
#: A conda environment comes to its dependencies within this many bytes.
START_OF_AN_ENVIRONMENT = 10_000
#: This matches every file that may list dependencies.
LIKELY = re.compile("|".join([r".*requirements?.*\.(txt|in|pip)", *FALLBACKS]), re.IGNORECASE)


def dependency_file(directory: Path, readme: str = "") -> tuple[Path, str] | None:
    """Return the directory's dependency file, and why it is that one.

    Of several, that is one which asks for all that the others ask for. Where they disagree, it is the one that the
    README names first, or else the first by its name. One that lacks another's indexes is never taken.
    """
    files = _candidates(directory)
    if len(files) < 2:
        return (files[0], "the project's own list") if files else None
    contents = {path: _contents(path) for path in files}
    for path in files:
        if all(contents[path] >= other for other in contents.values()):
            return path, "it has all that the project's other lists have"
    readable = [path for path in files if path not in contents[path]] or files
    indexes = {each for content in contents.values() for each in content if isinstance(each, tuple)}
    readable = [path for path in readable if contents[path] >= indexes] if indexes else readable
    if not readable:
        names = [str(path.relative_to(directory)) for path in files]
        message = f"{directory} has several dependency files, which name different indexes: {', '.join(names)}."
        raise TfrigError("bad-value", message, f"Name one, as in `tfrig install -r {shlex.quote(names[0])}`.")
    for lead in (r"(-r|-f|--file|--requirement)[ =]+(\./)?", r"\b"):  # A command counts before a mention.
        found = {path: re.search(lead + re.escape(path.name), readme) for path in readable}
        named = {path: match.start() for path, match in found.items() if match}
        if named:
            return min(named, key=named.__getitem__), "the project's lists disagree, and the README takes this one"
    return readable[0], "the project's lists disagree, and this is the most exact kind"


def files_passed_over(directory: Path, taken: Path | None) -> list[str]:
    """Return the names of the other files that may list dependencies, apart from those that `taken` includes."""
    project = Project()
    if taken:
        with contextlib.suppress(TfrigError):
            read_file(taken, project)
    return [name for name in _file_names(directory) if LIKELY.fullmatch(name) and directory / name not in project.files]


def _candidates(directory: Path) -> list[Path]:
    """Return the files of the usual names that list dependencies, or else the likeliest of any other name."""
    names = _file_names(directory)
    present = {usual: directory / name for usual in NAMES for name in reversed(names) if name.lower() == usual.lower()}
    superseded = {LOCKS.get(usual) for usual in present}
    files = [path for usual, path in present.items() if usual not in superseded and _lists_dependencies(usual, path)]
    has_main_packages = any(_contents(path) or path.name != "pyproject.toml" for path in files)
    if has_main_packages or (files and "setup.py" not in names):
        return files
    for pattern in FALLBACKS:
        if matching := [directory / name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]:
            return matching
    return []


def _file_names(directory: Path) -> list[str]:
    """Return the paths of the files in a directory and in its `requirements`, with those in lower case first."""
    paths = [*directory.glob("*"), *directory.glob("[Rr]equirement*/*")]
    files = (path for path in paths if path.is_file() and not _is_other_yaml(path))
    return sorted((str(path.relative_to(directory)) for path in files), key=str.swapcase)


def _is_other_yaml(path: Path) -> bool:
    """Return whether a file is YAML with none of the usual names, and no conda environment, as env_config.yml is."""
    if path.suffix not in (".yml", ".yaml") or path.name.lower() in NAMES:
        return False
    return b"dependencies:" not in head_of(path, START_OF_AN_ENVIRONMENT).replace(b"\0", b"")


def _lists_dependencies(usual_name: str, path: Path) -> bool:
    content = Project().text_of(path)
    is_left_to_setup_py = usual_name == "pyproject.toml" and re.search(
        r"""dynamic\s*=[^\]]*["']dependencies""", content
    )
    if is_left_to_setup_py and "tool.setuptools.dynamic" not in content and "tool.poetry" not in content:
        return False
    return bool(re.search(SIGNS.get(usual_name, ""), content))


def _contents(path: Path) -> set[object]:
    """Return what a file asks for, in a form that can be compared with another file's."""
    project = Project()
    try:
        read_file(path, project)
    except TfrigError:
        return {path}  # It agrees with no other file, and its fault is reported once the user names it.
    # A file that lacks another's indexes would take strangers' packages of the same names.
    indexes = [*project.indexes, *(pin.index for pin in project.pins)]
    places = {("index", index.place) for index in indexes if index.place}
    return {*places, *(_comparable(line.text) for line in project.lines if not line.section)}


def _comparable(line: str) -> object:
    """Return a line so that it equals other spellings of it. A path or a URL is no requirement, and stays text."""
    try:
        return Requirement(line)
    except InvalidRequirement:
        return canonicalize_name("".join(line.split()))
