"""What a source package needs in order to be built, as far as its files tell without being run."""

import re
import tarfile
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..base.collection import read_toml
from ..catalog.loader import shipped_catalog

BUILD_FILE = re.compile(r"[^/]+/(pyproject\.toml|setup\.py)")
SETUP_REQUIRES = re.compile(r"""\bsetup_requires\s*=\s*\[((?:\s*["'][\w.<>=!~, -]+["']\s*,?)+)\s*\]""")
QUOTED = re.compile(r"""["']([^"']+)["']""")
NEEDS_A_COMPILER = re.compile(r"(?!.*/(tests?|docs?|examples?)/).*\.(c|cc|cpp|cxx|pyx)")


@dataclass(frozen=True)
class SourceNeeds:
    """What the build of a source package needs."""

    #: The requirements in pyproject.toml, and those of a `setup_requires` that setup.py spells out.
    declared: list[str]
    #: The requirements that its files give away, such as by an import in setup.py.
    undeclared: list[str]
    has_c: bool
    #: The date of its newest file.
    day: date


class _Contents(NamedTuple):
    """The names of an archive's members, the bytes of those that describe its build, and the date of the newest."""

    names: list[str]
    build_files: dict[str, bytes]
    day: date


def needs_of(archive: Path) -> SourceNeeds:
    """Return what the source package in a zip or tar archive needs in order to be built."""
    contents = _read_zip(archive) if zipfile.is_zipfile(archive) else _read_tar(archive)
    texts = {name.partition("/")[2]: content.decode(errors="replace") for name, content in contents.build_files.items()}
    setup = texts.get("setup.py", "")
    build_system = read_toml(texts.get("pyproject.toml", "")).get("build-system", {})
    declared = list(build_system.get("requires", []))
    for listed in SETUP_REQUIRES.findall(setup):
        declared += QUOTED.findall(listed)
    signs = shipped_catalog().compiling.undeclared
    undeclared = {line for pattern, line in signs.items() if re.search(pattern, setup, re.MULTILINE)}
    compiled = list(filter(NEEDS_A_COMPILER.fullmatch, contents.names))
    # A .pyx file needs Cython unless its translation, which has the same stem, lies beside it.
    stems = {name.rpartition(".")[0] for name in contents.names if not name.endswith(".pyx")}
    if any(name.endswith(".pyx") and name.removesuffix(".pyx") not in stems for name in compiled):
        undeclared.add("cython")
    return SourceNeeds(declared=declared, undeclared=sorted(undeclared), has_c=bool(compiled), day=contents.day)


def _read_zip(archive: Path) -> _Contents:
    with zipfile.ZipFile(archive) as package:
        names = package.namelist()
        year = max(member.date_time[0] for member in package.infolist())
        build_files = {name: package.read(name) for name in names if BUILD_FILE.fullmatch(name)}
    return _Contents(names, build_files, date(year, 1, 1))


def _read_tar(archive: Path) -> _Contents:
    with tarfile.open(archive) as package:
        names = package.getnames()
        day = date.fromtimestamp(max(member.mtime for member in package))
        build_files = {}
        for member in package:
            stream = package.extractfile(member) if BUILD_FILE.fullmatch(member.name) else None
            if stream:
                build_files[member.name] = stream.read()
    return _Contents(names, build_files, day)
