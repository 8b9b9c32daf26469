"""Builds the wheel of a project's directory as it is now: a copy of its code, or an editable one that points to it."""

from __future__ import annotations

import configparser
import os
import re
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from email.parser import BytesHeaderParser
from pathlib import Path

from ...module_utils.common.data import Data, dumps, loads
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.fs import digest_of, explained_os_errors, locked, read_text, write_atomically
from ...module_utils.common.lock import LockedFile, LockedProject
from ...module_utils.common.text import Setting
from ...module_utils.store.manifest import SEALED_AT, walk
from ..base.packaging_compat import Requirement, parse_wheel_filename
from ..base.stamps import layout_stamp, metadata_stamp, tree_stamp
from ..config.requirements import OwnLine
from .clients import CACHE_DIR, Sources
from .own_files import cached_copy

#: The editable wheels of setuptools have a finder that this Python cannot read, unless they are made in its old way.
OLDEST_PYTHON = "3.6"
#: tfrig writes these into a project. Where that lists no packages, setuptools takes every directory for one.
OUR_DIRECTORIES = ("locks", "wheels")
#: A sitecustomize.py that tells setuptools which directories are no packages.
NO_PACKAGES = """\
import contextlib
with contextlib.suppress(ImportError, AttributeError):
    from setuptools.discovery import FlatLayoutPackageFinder
    FlatLayoutPackageFinder.DEFAULT_EXCLUDE += {!r}
"""
#: The bytes of each member of a wheel, by its name.
Members = dict[str, bytes]


class BuiltProject(Data):
    """The wheel of a directory, and the requirements that it declares."""

    file: LockedFile
    requires: list[str]

    @property
    def locked(self) -> LockedProject:
        """What a lock holds of the directory."""
        return LockedProject(self.file.name, self.file.origin, self.requires)


def built_project(line: OwnLine, sources: Sources, python: str = "") -> BuiltProject:
    """Return the wheel of a directory, in the cache. It is built again whenever its source has changed."""
    return _cached_or_made(line, sources, python, lambda scratch: _build(line, sources, python, scratch))


def editable_like(copy: LockedFile, line: OwnLine, sources: Sources, python: str) -> BuiltProject:
    """Return an editable wheel that is made from a bundle's copy of the project. It needs no build backend."""

    def make(scratch: Path) -> Path:
        with zipfile.ZipFile(sources.cache.path(copy)) as wheel:
            names = [name for name in wheel.namelist() if not name.endswith("/")]
            members = {name: wheel.read(name) for name in names if re.match(r"[^/]+\.(dist-info|data)/", name)}
        modules = {name.partition("/")[0] for name in names if name not in members}
        places = sorted({str(_directory_with(module, line)) for module in modules})
        members[f"__editable__.{copy.name}.pth"] = os.fsencode("".join(f"{place}\n" for place in places))
        return _pack(members, scratch)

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
    key = digest_of([line.place, line.editable, line.editable and python == OLDEST_PYTHON])
    record = sources.cache.directory.with_name("projects") / f"{key}.json"
    with explained_os_errors(CACHE_DIR), locked(record.with_suffix(".busy")):
        metadata = metadata_stamp(line.place)
        stamp = layout_stamp(line.place) if line.editable else tree_stamp(line.place)
        last_metadata, last_stamp, built = loads(read_text(record) or '["", "", null]')
        is_cached = built is not None and sources.is_cached(built.file)
        if last_stamp != stamp or not is_cached:
            try:
                built = _add_to_cache(make(Path(tempfile.mkdtemp(dir=sources.scratch))), sources)
            except TfrigError:
                # A new script or data directory may confuse the backend. The editable wheel still leads to the code.
                if not (line.editable and is_cached and last_metadata == metadata):
                    raise
            write_atomically(record, dumps([metadata, stamp, built]))
    return BuiltProject(replace(built.file, origin=line.origin), built.requires)


def _add_to_cache(wheel: Path, sources: Sources) -> BuiltProject:
    name, version = parse_wheel_filename(wheel.name)[:2]
    copy = cached_copy(Setting("packages"), str(wheel), "", sources)
    file = replace(copy, name=name, version=str(version), component="tf_wheel")
    with zipfile.ZipFile(wheel) as archive:
        metadata = BytesHeaderParser().parsebytes(archive.read(file.metadata_in(archive.namelist())))
    return BuiltProject(file, sorted({str(Requirement(line)) for line in metadata.get_all("Requires-Dist", [])}))


def _build(line: OwnLine, sources: Sources, python: str, scratch: Path) -> Path:
    """Build the directory's wheel where the directory is, as pip does, and return the wheel's path."""
    output = scratch / "output"
    variables = _build_variables(Path(line.place), scratch)
    if line.editable:
        verb = "pip install --no-sources --no-deps --no-installer-metadata --reinstall"
        arguments = [f"--prefix={output}", "--link-mode=copy", f"--editable={Path(line.place).as_uri()}"]
        if python == OLDEST_PYTHON:
            arguments.append("--config-settings=editable_mode=compat")
    else:
        verb = "build --no-sources --wheel"
        arguments = [f"--out-dir={output}", line.place]
    result = sources.uv(["--offline", *arguments], verb, variables)  # After the first build, uv has the backend.
    if result.returncode:
        result = sources.uv(arguments, verb, variables)
    if result.returncode:
        raise _unbuildable(line, last_lines(result.stderr, 8))
    wheel = _pack(_installed_members(output), scratch) if line.editable else next(output.glob("*.whl"))
    if not wheel.name.endswith("-none-any.whl"):
        raise _unbuildable(line, "it has compiled parts")
    return wheel


def _build_variables(project: Path, scratch: Path) -> dict[str, str]:
    """Return the environment of a build. It has no compiler, and setuptools leaves and reuses nothing in `project`."""
    settings = scratch / "setuptools.cfg"
    base = str(scratch).replace("%", "%%")
    settings.write_text(f"[build]\nbuild_base = {base}/build\n[egg_info]\negg_base = {base}\n", "utf-8")
    variables = {
        "CC": "false",
        "CXX": "false",
        "SOURCE_DATE_EPOCH": str(SEALED_AT),
        "DIST_EXTRA_CONFIG": str(settings),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    ours = tuple(name for name in OUR_DIRECTORIES if _has_no_code(project / name))
    if ours:
        (scratch / "hook").mkdir()
        (scratch / "hook/sitecustomize.py").write_text(NO_PACKAGES.format(ours))
        variables["PYTHONPATH"] = str(scratch / "hook")
    return variables


def _has_no_code(directory: Path) -> bool:
    return directory.is_dir() and not any(directory.rglob("*.py"))


def _unbuildable(line: OwnLine, cause: str) -> TfrigError:
    fix = "Mend its build, or remove that line and install the project with pip into a venv made with tfrig-venv."
    return TfrigError("install-failed", f"The project {line.place} gives no wheel of pure Python: {cause}", fix)


def _installed_members(prefix: Path) -> Members:
    """Return what uv has installed below `prefix`, as the members of a wheel."""
    packages = next(prefix.glob("lib/python*/site-packages"))
    members = {name: Path(entry.path).read_bytes() for name, entry in walk(packages)}
    info = next(packages.glob("*.dist-info"))
    entry_points = configparser.ConfigParser(delimiters="=", interpolation=None)
    entry_points.optionxform = str  # type: ignore[method-assign, assignment]
    entry_points.read_string(read_text(info / "entry_points.txt"))
    groups = (group for group in ("console_scripts", "gui_scripts") if group in entry_points)
    generated = {name for group in groups for name in entry_points[group]}  # The host's installer writes these.
    for name, entry in walk(prefix):
        content = Path(entry.path).read_bytes()
        if name.startswith("bin/") and entry.name not in generated:
            script = re.sub(rb"\A#!(/bin/sh\n'''exec' .*\n' '''|.*python.*)\n", b"#!python\n", content)
            members[f"{info.stem}.data/scripts/{entry.name}"] = script
        elif not name.startswith(("bin/", "lib/python", ".lock")):
            members[f"{info.stem}.data/data/{name}"] = content
    return members


def _pack(members: Members, directory: Path) -> Path:
    """Write a wheel whose bytes depend on its members alone."""
    info = next(name.partition("/")[0] for name in members if name.endswith(".dist-info/WHEEL"))
    tag = BytesHeaderParser().parsebytes(members[f"{info}/WHEEL"]).get_all("Tag", [])[-1]
    record = "".join(f'"{name}",,\n' for name in sorted({*members, f"{info}/RECORD"}))
    path = directory / f"{info.removesuffix('.dist-info')}-{tag}.whl"
    with_record = members | {f"{info}/RECORD": record.encode()}
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in sorted(with_record.items()):
            mode = 0o100755 if ".data/scripts/" in name else 0o100644
            member = zipfile.ZipInfo(name)
            member.external_attr = mode << 16
            wheel.writestr(member, content)
    return path
