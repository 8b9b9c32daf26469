"""Builds the wheel of a project's directory as it is now: a copy of its code, or an editable one that points to it."""

from __future__ import annotations

import os
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from email.parser import BytesHeaderParser
from pathlib import Path

from ...module_utils.common.data import Data, dumps, loads
from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.fs import digest_of, explained_os_errors, locked, read_text, write_atomically
from ...module_utils.common.lock import LockedFile, LockedProject
from ...module_utils.common.text import Setting
from ...module_utils.net.cache import CACHE_DIR
from ..base.packaging_compat import InvalidSpecifier, Requirement, SpecifierSet, Version, canonicalize_name
from ..base.stamps import compiled_stamp, layout_stamp, metadata_stamp, tree_stamp
from ..config.requirements import OwnLine
from .clients import Sources
from .directory_builds import OLDEST_PYTHON, build, pack
from .own_files import cached_copy
from .sdist import recorded_dependencies

#: This changes with the fields of `BuiltProject`, so that the cache's older records are not read.
RECORD_FORMAT = 2


class BuiltProject(Data):
    """The wheel of a directory, or its source package if it has compiled parts, and what it declares."""

    file: LockedFile
    requires: list[str]
    extras: list[str]
    #: The range of Pythons that it allows.
    pythons: str

    @property
    def locked(self) -> LockedProject:
        """What a lock holds of the directory."""
        return LockedProject(self.file.name, self.file.origin, self.requires)


def built_project(line: OwnLine, sources: Sources, python: str = "") -> BuiltProject:
    """Return the wheel of a directory, in the cache. It is built again whenever its source has changed."""
    return _cached_or_made(line, sources, python, lambda scratch: build(line, sources, python, scratch))


def editable_like(copy: LockedFile, line: OwnLine, sources: Sources, python: str) -> BuiltProject:
    """Return an editable wheel that is made from a bundle's copy of the project. It needs no build backend."""

    def make(scratch: Path) -> Path:
        with zipfile.ZipFile(sources.cache.path(copy)) as wheel:
            names = [name for name in wheel.namelist() if not name.endswith("/")]
            members = {name: wheel.read(name) for name in names if re.match(r"[^/]+\.(dist-info|data)/", name)}
        modules = {name.partition("/")[0] for name in names if name not in members}
        places = sorted({str(_directory_with(module, line)) for module in modules})
        members[f"__editable__.{copy.name}.pth"] = os.fsencode("".join(f"{place}\n" for place in places))
        return pack(members, scratch)

    return _cached_or_made(line, sources, python, make)


def _directory_with(module: str, line: OwnLine) -> Path:
    """Return the directory of the project in which a top-level module or package lies."""
    top = Path(line.place)
    for directory in (top / "src", top, *sorted(top.glob("[!.]*/"))):
        if directory.name != "build" and (directory / module).exists():
            return directory
    message = f"The bundle's {line.origin} has {module}, which is not in {top}. So it cannot be editable here."
    raise TfrigError("bundle-mismatch", message, "Make the bundle again, or name that directory without -e.")


def _cached_or_made(line: OwnLine, sources: Sources, python: str, make: Callable[[Path], Path]) -> BuiltProject:
    """Return the wheel that was last made of a directory. If that has changed since, have `make` write another."""
    key = digest_of([RECORD_FORMAT, line.place, line.editable, line.editable and python == OLDEST_PYTHON])
    record = sources.cache.directory.with_name("projects") / f"{key}.json"
    with explained_os_errors(CACHE_DIR), locked(record.with_suffix(".busy")):
        metadata = metadata_stamp(line.place)
        last_metadata, last_stamp, built = loads(read_text(record) or '["", "", null]')
        stamp = _stamp(line, built)
        is_cached = built is not None and sources.is_cached(built.file)
        if last_stamp != stamp or not is_cached:
            was_compiled = built is not None and built.file.is_source
            try:
                built = _add_to_cache(make(Path(tempfile.mkdtemp(dir=sources.scratch))), line, sources)
            except TfrigError:
                # A new script or data directory may confuse the backend. The editable wheel still leads to the code.
                if was_compiled or not (line.editable and is_cached and last_metadata == metadata):
                    raise
            if built.file.is_source != was_compiled:
                stamp = _stamp(line, built)
            write_atomically(record, dumps([metadata, stamp, built]))
    found: BuiltProject = replace(built, file=replace(built.file, origin=line.origin))
    return found


def _stamp(line: OwnLine, last: BuiltProject | None) -> str:
    """Return a stamp of all that the directory's wheel, or its source package, is made from."""
    if not line.editable:
        return tree_stamp(line.place)
    is_compiled = last is not None and last.file.is_source
    return layout_stamp(line.place) + (compiled_stamp(line.place) if is_compiled else "")


def _add_to_cache(built: Path, line: OwnLine, sources: Sources) -> BuiltProject:
    """Put a wheel or a source package into the cache, and return what its metadata says."""
    copy = cached_copy(Setting("packages"), str(built), "", sources)
    if built.suffix == ".whl":
        with zipfile.ZipFile(built) as wheel:
            content = wheel.read(copy.metadata_in(wheel.namelist()))
    else:
        with tarfile.open(built) as archive:
            content = not_none(archive.extractfile(f"{built.name.removesuffix('.tar.gz')}/PKG-INFO")).read()
    metadata = BytesHeaderParser().parsebytes(content)
    name = canonicalize_name(metadata["Name"])
    version = str(Version(metadata["Version"]))
    requires = metadata.get_all("Requires-Dist", [])
    extras = metadata.get_all("Provides-Extra", [])
    if built.suffix != ".whl" and not requires:  # The setuptools of an old Python writes them only into the egg-info.
        recorded = recorded_dependencies(built, name, version)
        requires = list(recorded.requires_dist) if recorded else []
    return BuiltProject(
        file=replace(copy, name=name, version=version, component="tf_wheel", origin=line.origin),
        requires=sorted({str(Requirement(each)) for each in requires}),
        extras=sorted(map(canonicalize_name, extras)),
        pythons=_range_of(metadata.get("Requires-Python", "")),
    )


def _range_of(pythons: str) -> str:
    try:
        return str(SpecifierSet(pythons))
    except InvalidSpecifier:  # Old projects write such things as >=3.6.*, which bind nobody.
        return ""
