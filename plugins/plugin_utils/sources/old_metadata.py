"""Wheels whose metadata pip took in their time and uv refuses, as that of pandas before 0.25 with `pytz>=2011k`."""

from __future__ import annotations

import re
from contextlib import suppress

from ...module_utils.common.errors import TfrigError
from ..base.packaging_compat import InvalidRequirement, Requirement
from ..base.versions import parsed
from ..catalog.compiling import SourcePackage
from .clients import Sources
from .pypi import Target, on_one_line, pypi_files
from .wheel_index import requirements_of

#: This matches what uv writes of such a wheel.
UNPARSED = re.compile(r"Metadata for `([\w.-]+)` \(v([\w.+!]+)\) could not be parsed")


def mend_metadata(output: str, target: Target, sources: Sources) -> bool:
    """Read the newest wheel of each package that uv could not read, for its next run. Return whether there was one."""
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
            lines = tuple(map(_valid, requirements_of(file, sources)))
            extras = tuple(dict.fromkeys(re.findall(r"""extra\s*==\s*["']([\w.-]+)""", " ".join(lines))))
            sources.mended[name, version] = SourcePackage(name, version, lines, extras)
            is_mended = True
    return is_mended


def _valid(line: str) -> str:
    """Return a requirement as it is, or without its bounds if those are what is wrong with it."""
    try:
        return str(Requirement(line))
    except InvalidRequirement:
        requirement, separator, marker = line.partition(";")
        return re.split(r"[\s(<>=!~]", requirement)[0] + separator + marker
