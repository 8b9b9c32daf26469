"""What a source package needs in order to be built, as far as its files tell without being run."""

import re
import tarfile
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ..base.collection import read_toml
from ..catalog.loader import shipped_catalog

DECLARING = re.compile(r"[^/]+/(pyproject\.toml|setup\.py)")
SETUP_REQUIRES = re.compile(r"""\bsetup_requires\s*=\s*\[((?:\s*["'][\w.<>=!~, -]+["']\s*,?)+)\s*\]""")
QUOTED = re.compile(r"""["']([^"']+)["']""")
COMPILED = re.compile(r"(?!.*/(tests?|docs?|examples?)/).*\.(c|cc|cpp|cxx|pyx)")


@dataclass(frozen=True)
class SourceNeeds:
    #: By pyproject.toml, and by a `setup_requires` that setup.py spells out.
    declared: list[str]
    undeclared: list[str]
    has_c: bool
    #: That of its newest file.
    day: date


def needs_of(archive: Path) -> SourceNeeds:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as package:
            names, year = package.namelist(), max(member.date_time[0] for member in package.infolist())
            found = {name: package.read(name) for name in names if DECLARING.fullmatch(name)}
            day = date(year, 1, 1)
    else:
        with tarfile.open(archive) as tar:
            names, day = tar.getnames(), date.fromtimestamp(max(member.mtime for member in tar))
            streams = ((member.name, tar.extractfile(member)) for member in tar if DECLARING.fullmatch(member.name))
            found = {name: stream.read() for name, stream in streams if stream}
    texts = {name.partition("/")[2]: content.decode(errors="replace") for name, content in found.items()}
    setup, stems = texts.get("setup.py", ""), {name.rpartition(".")[0] for name in names if not name.endswith(".pyx")}
    declared = list(read_toml(texts.get("pyproject.toml", "")).get("build-system", {}).get("requires", []))
    declared += [line for listed in SETUP_REQUIRES.findall(setup) for line in QUOTED.findall(listed)]
    signs = shipped_catalog().read("compiling")["undeclared"]
    undeclared = [line for pattern, line in signs.items() if re.search(pattern, setup, re.MULTILINE)]
    code = list(filter(COMPILED.fullmatch, names))
    undeclared += ["cython"] * any(name.endswith(".pyx") and name[:-4] not in stems for name in code)
    return SourceNeeds(declared, sorted(set(undeclared)), bool(code), day)
