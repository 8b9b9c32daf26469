"""What it takes to build the packages of a lock that have no wheel."""

import re
import tarfile
import zipfile
from pathlib import Path

from ...module_utils.common.lock import LockedFile
from ..base.collection import read_toml
from ..base.packaging_compat import Requirement
from ..catalog.loader import Catalog, shipped_catalog
from ..config.hardware import Hardware
from ..sources.clients import Sources
from ..sources.conda import PLATFORMS, CondaWant, conda_files
from ..sources.own_packages import OwnIndexes
from ..sources.pypi import PypiWant, Target, pypi_files, resolve_packages

#: For a package that names none. Older setuptools asks for wheel only once the build has begun.
USUAL_TOOLS = ["setuptools", "wheel"]
#: The last with pkg_resources, which many a setup.py imports.
OLD_ENOUGH = {"setuptools": "81.0.0"}
DECLARING = re.compile(r"[^/]+/(pyproject\.toml|setup\.py)")
SETUP_REQUIRES = re.compile(r"""\bsetup_requires\s*=\s*\[((?:\s*["'][\w.<>=!~, -]+["']\s*,?)+)\s*\]""")
QUOTED = re.compile(r"""["']([^"']+)["']""")
COMPILED = re.compile(r"(?!.*/(tests?|docs?|examples?)/).*\.(c|cc|cpp|cxx|pyx)")


def build_tools(
    packages: list[LockedFile], preferred: dict[str, str], target: Target, sources: Sources, indexes: OwnIndexes
) -> list[LockedFile]:
    """One set of wheels for all of `packages`."""
    if not packages:
        return []
    sources.fetch(packages)
    requirements = {line for file in packages for line in _declared(sources.cache.path(file))}
    for line, bound in shipped_catalog().read("platform")["build_bounds"].items():
        known = Requirement(line)
        requirements |= {bound for file in packages if file.name == known.name and file.version in known.specifier}
    pins = resolve_packages(
        PypiWant([*USUAL_TOOLS, *sorted(requirements)], {}, {**OLD_ENOUGH, **preferred}, {}), target, sources
    )
    return pypi_files(pins, dict.fromkeys(pins, "build_tool"), target, sources, indexes.adopt)


def _declared(archive: Path) -> list[str]:
    """By pyproject.toml, and by a `setup_requires` that setup.py spells out."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as package:
            found = {name: package.read(name) for name in package.namelist() if DECLARING.fullmatch(name)}
    else:
        with tarfile.open(archive) as tar:
            streams = ((member.name, tar.extractfile(member)) for member in tar if DECLARING.fullmatch(member.name))
            found = {name: stream.read() for name, stream in streams if stream}
    lines = []
    for name, text in ((name, content.decode(errors="replace")) for name, content in found.items()):
        if name.endswith(".toml"):
            lines += read_toml(text).get("build-system", {}).get("requires", [])
        else:
            lines += [line for listed in SETUP_REQUIRES.findall(text) for line in QUOTED.findall(listed)]
    return lines


def compiler_for(
    files: list[LockedFile], kept: list[LockedFile], hardware: Hardware, catalog: Catalog, sources: Sources
) -> list[LockedFile]:
    """None where no source package holds C or C++."""
    platform = catalog.read("platform")
    packages = (file for file in files if file.is_source and file.name not in platform["optional_extensions"])
    if not any(COMPILED.fullmatch(name) for file in packages for name in _members(sources.cache.path(file))):
        return []
    specs = tuple(f"{x} {pin}.*".format(platform=PLATFORMS[hardware.arch]) for x, pin in platform["compiler"].items())
    same = [file for file in kept if file.component == "compiler"]
    return same or conda_files([CondaWant("compiler", specs, solve=True)], hardware, sources)


def _members(archive: Path) -> list[str]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as package:
            return package.namelist()
    with tarfile.open(archive) as tar:
        return tar.getnames()
