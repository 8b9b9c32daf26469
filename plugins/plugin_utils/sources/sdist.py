"""What a source package needs in order to be built, as far as its files tell without being run."""

import configparser
import re
import tarfile
import zipfile
from dataclasses import dataclass
from datetime import date
from email.parser import HeaderParser
from pathlib import Path
from typing import NamedTuple

from ..base.collection import read_toml
from ..base.packaging_compat import InvalidRequirement, Requirement
from ..catalog.compiling import SourcePackage
from ..catalog.loader import shipped_catalog
from .setup_py import strings_given_as

BUILD_FILE = re.compile(r"[^/]+/(pyproject\.toml|setup\.py|setup\.cfg|PKG-INFO|([^/]+/)?[^/]+\.egg-info/requires\.txt)")
#: A setup.py that matches this may give other dependencies on another machine.
ASKS_ITS_SURROUNDINGS = re.compile(
    r"sys\.(version|platform|argv|hexversion)|version_info|platform\.|environ|getenv|PY[23]|os\.name|ImportError"
    r"|ModuleNotFoundError|find_spec|pkg_resources|subprocess|__version__\s*[<>]"
)
NAMES_DEPENDENCIES = re.compile(
    r"install[_-]requires|extras[_-]require|requires[_-]dist|\bpbr\b|setup\(\s*\*\*|,\s*\*\*"
)
NEEDS_A_COMPILER = re.compile(r"(?!.*/(tests?|docs?|examples?)/).*\.(c|cc|cpp|cxx|pyx)")
COMPILED_SOURCE = re.compile(r"(?!.*/(tests?|docs?|examples?)/).*\.(c|cc|cpp|cxx|pyx|pxd|h|hpp)")
INCLUDE = re.compile(rb"""(?:#\s*include|cdef extern from)\s*["<']+(\w+\.h)""")


@dataclass(frozen=True)
class SourceNeeds:
    """What the build of a source package needs."""

    #: The requirements in pyproject.toml, and the `setup_requires` of setup.py and setup.cfg.
    declared: list[str]
    #: The requirements that its files give away, such as by an import in setup.py.
    undeclared: list[str]
    has_c: bool
    #: The date of its newest file.
    day: date
    #: Whether one of its requirements has a bound that uv refuses.
    has_bad_bounds: bool = False


class _Contents(NamedTuple):
    """The names of an archive's members, the bytes of those that describe its build, and the date of the newest."""

    names: list[str]
    build_files: dict[str, bytes]
    day: date

    @property
    def texts(self) -> dict[str, str]:
        """The text of each build file, by its path below the archive's top directory."""
        return {name.partition("/")[2]: content.decode(errors="replace") for name, content in self.build_files.items()}


def needs_of(archive: Path) -> SourceNeeds:
    """Return what the source package in a zip or tar archive needs in order to be built."""
    contents = _read(archive)
    return needs_in(contents.texts, contents.names, contents.day)


def needs_in(texts: dict[str, str], names: list[str], day: date) -> SourceNeeds:
    """Return what a project needs in order to be built, from the texts of its build files and the names of all."""
    setup = texts.get("setup.py", "")
    build_system = read_toml(texts.get("pyproject.toml", "")).get("build-system", {})
    setup_requires = [*strings_given_as("setup_requires", setup), *_setup_requires(texts.get("setup.cfg", ""))]
    declared = [*build_system.get("requires", []), *filter(_is_requirement, setup_requires)]
    signs = shipped_catalog().compiling.undeclared
    undeclared = {line for pattern, line in signs.items() if re.search(pattern, setup, re.MULTILINE)}
    compiled = list(filter(NEEDS_A_COMPILER.fullmatch, names))
    # A .pyx file needs Cython unless its translation, which has the same stem, lies beside it.
    stems = {name.rpartition(".")[0] for name in names if not name.endswith(".pyx")}
    if any(name.endswith(".pyx") and name.removesuffix(".pyx") not in stems for name in compiled):
        undeclared.add("cython")
    recorded = [line.strip() for name in texts if name.endswith("requires.txt") for line in texts[name].splitlines()]
    has_bad_bounds = any(line[:1].isalnum() and not _is_requirement(line) for line in recorded)
    return SourceNeeds(declared, sorted(undeclared), has_c=bool(compiled), day=day, has_bad_bounds=has_bad_bounds)


def headers_included(archive: Path) -> set[str]:
    """Return the headers that the C, C++ and Cython of a source package include, and that it does not have itself."""
    contents = _read(archive, COMPILED_SOURCE)
    included = {name.decode() for content in contents.build_files.values() for name in INCLUDE.findall(content)}
    return included - {name.rpartition("/")[2] for name in contents.names}


def stated_dependencies(archive: Path, name: str, version: str) -> SourcePackage | None:
    """Return what a source package depends on, or None if only running its setup.py on the right Python would tell."""
    texts = _read(archive).texts
    metadata = HeaderParser().parsestr(texts.get("PKG-INFO", ""))
    is_fixed = "requires-dist" not in [field.lower() for field in metadata.get_all("Dynamic", [])]
    if is_fixed and metadata.get("Metadata-Version", "") >= "2.2":
        extras = tuple(map(_valid_extra, metadata.get_all("Provides-Extra", [])))
        return SourcePackage(name, version, tuple(metadata.get_all("Requires-Dist", [])), extras)
    pyproject = read_toml(texts.get("pyproject.toml", ""))
    backend = pyproject.get("build-system", {}).get("build-backend", "setuptools")
    if "setup.py" not in texts or "project" in pyproject or not backend.startswith("setuptools"):
        return None
    if not NAMES_DEPENDENCIES.search(texts["setup.py"] + texts.get("setup.cfg", "")):
        return SourcePackage(name, version, ())
    return None if ASKS_ITS_SURROUNDINGS.search(texts["setup.py"]) else recorded_dependencies(archive, name, version)


def recorded_dependencies(archive: Path, name: str, version: str) -> SourcePackage | None:
    """Return the dependencies in a source package's requires.txt, whose headings have the form `[EXTRA:MARKER]`."""
    recorded = [content for file, content in _read(archive).texts.items() if file.endswith("requires.txt")]
    if len(recorded) != 1:
        return None
    lines = []
    extras = []
    markers: list[str] = []
    for line in filter(None, map(str.strip, recorded[0].splitlines())):
        if line.startswith("["):
            extra, __, marker = line.strip("[]").partition(":")
            markers = [f"({marker})"] if marker else []
            if extra:
                extras.append(_valid_extra(extra))
                markers.append(f'extra == "{extras[-1]}"')
        else:
            mended = without_bad_bounds(line)
            lines.append(f"{mended}; {' and '.join(markers)}" if markers else mended)
    if not all(map(_is_requirement, lines)):
        return None
    return SourcePackage(name, version, tuple(lines), tuple(dict.fromkeys(extras)))


def without_bad_bounds(line: str) -> str:
    """Return a requirement as it is, or without its bounds if those are what is wrong with it, as in `>=3.`."""
    try:
        return str(Requirement(line))
    except InvalidRequirement:
        requirement, separator, marker = line.partition(";")
        return re.split(r"[\s(<>=!~]", requirement)[0] + separator + marker


def _valid_extra(name: str) -> str:
    """Return an extra's name as uv takes it. setuptools has allowed such names as `tensorflow with gpu`."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", name).strip("._-") or "unnamed"


def _setup_requires(setup_cfg: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(setup_cfg)
    except configparser.Error:
        return []  # Its build says what is wrong with it.
    written = parser.get("options", "setup_requires", fallback="")
    return [line.strip() for line in (written.splitlines() if "\n" in written else written.split(";"))]


def _is_requirement(line: str) -> bool:
    try:
        return not Requirement(line).url
    except InvalidRequirement:
        return False


def _read(archive: Path, wanted: re.Pattern[str] = BUILD_FILE) -> _Contents:
    return _read_zip(archive, wanted) if zipfile.is_zipfile(archive) else _read_tar(archive, wanted)


def _read_zip(archive: Path, wanted: re.Pattern[str]) -> _Contents:
    with zipfile.ZipFile(archive) as package:
        names = package.namelist()
        year = max(member.date_time[0] for member in package.infolist())
        build_files = {name: package.read(name) for name in names if wanted.fullmatch(name)}
    return _Contents(names, build_files, date(year, 1, 1))


def _read_tar(archive: Path, wanted: re.Pattern[str]) -> _Contents:
    with tarfile.open(archive) as package:
        names = package.getnames()
        day = date.fromtimestamp(max(member.mtime for member in package))
        build_files = {}
        for member in package:
            stream = package.extractfile(member) if wanted.fullmatch(member.name) else None
            if stream:
                build_files[member.name] = stream.read()
    return _Contents(names, build_files, day)
