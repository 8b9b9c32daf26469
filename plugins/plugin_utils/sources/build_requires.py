"""Locks what it takes to build the packages that have no wheel."""

from __future__ import annotations

import re
import tarfile
import zipfile
from pathlib import Path

from ...module_utils.common.lock import LockedFile
from .clients import Sources
from .pypi import PypiWant, Target, pypi_files, read_toml, resolve_packages

#: For a package that names none. Older setuptools asks for wheel only once the build has begun.
USUAL_TOOLS = ["setuptools", "wheel"]
PYPROJECT = re.compile(r"[^/]+/pyproject\.toml")


def build_tools(
    packages: list[LockedFile], preferred: dict[str, str], target: Target, sources: Sources
) -> list[LockedFile]:
    """One set of wheels for all of `packages`."""
    if not packages:
        return []
    sources.fetch(packages)
    requirements = {line for file in packages for line in _declared(sources.cache.path(file))}
    pins = resolve_packages(PypiWant([*USUAL_TOOLS, *sorted(requirements)], {}, preferred, {}), target, sources)
    return pypi_files(pins, dict.fromkeys(pins, "build_tool"), target, sources)


def _declared(archive: Path) -> list[str]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as package:
            found = [package.read(name) for name in package.namelist() if PYPROJECT.fullmatch(name)]
    else:
        with tarfile.open(archive) as tar:
            streams = (tar.extractfile(member) for member in tar if PYPROJECT.fullmatch(member.name))
            found = [stream.read() for stream in streams if stream]
    return [line for text in found for line in read_toml(text.decode()).get("build-system", {}).get("requires", [])]
