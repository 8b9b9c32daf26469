"""Packages whose metadata pip took in their time and uv refuses, as that of pandas before 0.25 with `pytz>=2011k`."""

from __future__ import annotations

import re
from contextlib import suppress

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import LockedFile
from ..base.versions import parsed
from ..catalog.compiling import SourcePackage
from .clients import Sources
from .pypi import Target, on_one_line, pypi_files
from .sdist import recorded_dependencies, without_bad_bounds
from .wheel_index import requirements_of

#: This matches what uv writes of such a package.
UNPARSED = re.compile(r"Metadata for `([\w.-]+)` \(v([\w.+!]+)\) could not be parsed")


def mend_metadata(output: str, target: Target, sources: Sources) -> bool:
    """Read the newest file of each package that uv could not read, for its next run. Return whether there was one."""
    versions: dict[str, list[str]] = {}
    for name, version in UNPARSED.findall(on_one_line(output)):
        versions.setdefault(name, []).append(version)
    is_mended = False
    for name, refused in versions.items():
        version = max(refused, key=parsed)
        if (name, version) in sources.mended:
            continue
        with suppress(TfrigError):  # It is on another index.
            (file,) = pypi_files({name: version}, {}, target, sources)
            if package := _mended(file, sources):
                sources.mended[name, version] = package
                is_mended = True
    return is_mended


def _mended(file: LockedFile, sources: Sources) -> SourcePackage | None:
    if file.is_source:
        sources.fetch([file])
        return recorded_dependencies(sources.cache.path(file), file.name, file.version)
    lines = tuple(map(without_bad_bounds, requirements_of(file, sources)))
    extras = tuple(dict.fromkeys(re.findall(r"""extra\s*==\s*["']([\w.-]+)""", " ".join(lines))))
    return SourcePackage(file.name, file.version, lines, extras)
