"""Runs the build backend of a project's directory. The controller compiles nothing."""

from __future__ import annotations

import configparser
import gzip
import io
import os
import re
import sys
import tarfile
import tempfile
import zipfile
from datetime import date
from email.parser import BytesHeaderParser
from pathlib import Path

from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.fs import read_text
from ...module_utils.generation.source_build import first_error
from ...module_utils.store.manifest import SEALED_AT, walk
from ..base.stamps import COMPILED_SOURCE, files_below
from ..config.requirements import OwnLine
from .clients import Sources
from .sdist import needs_in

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
#: A setup.py often reads these files at the top of its project, and its source package often lacks them.
READ_BY_A_BUILD = re.compile(r"(requirements/)?[^/.][^/]*\.(txt|md|rst|in|cfg)|VERSION")
#: This matches what uv puts around the output of a build, which would pass for its first error.
UVS_OWN_WORDS = re.compile(r"^(error: .*|Using \w+ [\d.]+ .*|[ ×╰─▶├│]+(cause: )?)", re.MULTILINE)  # noqa: RUF001
LARGEST_ADDED = 20_000_000
BUILD_FILES = ("setup.py", "setup.cfg", "pyproject.toml")


def build(line: OwnLine, sources: Sources, python: str, scratch: Path) -> Path:
    """Return the path of the directory's wheel. If it has compiled parts, return that of its source package.

    The build runs where the directory is, as with pip. If it fails as it stands, it gets what its setup.py imports,
    and then a Python of the environment's series too.
    """
    builder = _Builder(line, sources, python, scratch)
    built = builder.wheel_or_source()
    if built is None and builder.add_undeclared_needs(sys.executable):
        built = builder.wheel_or_source()
    if built is None and python and builder.add_undeclared_needs(sources.python_like(python)):
        built = builder.wheel_or_source()
    if built is None:
        fix = "Mend its build, or remove that line and install the project with pip into a venv made with tfrig-venv."
        raise TfrigError("install-failed", f"The project {line.place} does not build: {builder.error}", fix)
    return built


class _Builder:
    """The tries at building one directory."""

    def __init__(self, line: OwnLine, sources: Sources, python: str, scratch: Path) -> None:
        self._line = line
        self._project = Path(line.place)
        self._sources = sources
        self._series = python
        self._scratch = scratch
        self._variables = _build_variables(self._project, scratch)
        #: The interpreter of a venv that has the build's needs. Without one, uv installs those that are declared.
        self._interpreter: str | None = None
        self._tried: list[str] = []
        self.error = ""

    def wheel_or_source(self) -> Path | None:
        """Try a wheel of pure Python, and then a source package. Return None, and set `error`, if neither is made."""
        output = Path(tempfile.mkdtemp(dir=self._scratch))
        wheel = self._wheel(output)
        if wheel and wheel.name.endswith("-none-any.whl"):
            return wheel
        names = [os.path.relpath(path, self._project) for path in files_below(self._line.place)]
        if not any(map(COMPILED_SOURCE.fullmatch, names)):
            if wheel:
                self.error = "its wheel is for one platform, and it has no C or C++ from which a host could build that."
            return None
        if not self._uv("build --no-sources --sdist", [f"--out-dir={output}", self._line.place]):
            return None
        wanted = [name for name in names if COMPILED_SOURCE.fullmatch(name) or READ_BY_A_BUILD.fullmatch(name)]
        return _completed(next(output.glob("*.tar.gz")), self._project, wanted)

    def add_undeclared_needs(self, python: str) -> bool:
        """Make a venv of this Python with what the build declares and imports. Return whether that is worth a try."""
        texts = {name: read_text(self._project / name) for name in BUILD_FILES}
        if python in self._tried or not texts["setup.py"]:
            return False
        self._tried.append(python)
        try:
            needs = needs_in(texts, [], date.today())
        except ValueError:  # The backend has said what is wrong with its pyproject.toml.
            return False
        venv = Path(tempfile.mkdtemp(dir=self._scratch))
        lines = ["setuptools<82", "wheel", *needs.declared, *needs.undeclared]
        self._interpreter = str(venv / "bin/python")
        is_made = not self._sources.uv([str(venv)], "venv", python=python).returncode
        return is_made and not self._sources.uv(["--", *lines], "pip install", python=self._interpreter).returncode

    def _wheel(self, output: Path) -> Path | None:
        if not self._line.editable:
            is_built = self._uv("build --no-sources --wheel", [f"--out-dir={output}", self._line.place])
            return next(output.glob("*.whl")) if is_built else None
        arguments = [f"--prefix={output / 'prefix'}", "--link-mode=copy", f"--editable={self._project.as_uri()}"]
        if self._series == OLDEST_PYTHON:
            arguments.append("--config-settings=editable_mode=compat")
        is_built = self._uv("pip install --no-sources --no-deps --no-installer-metadata --reinstall", arguments)
        return pack(_installed_members(output / "prefix"), output) if is_built else None

    def _uv(self, verb: str, arguments: list[str]) -> bool:
        """Run uv, and return whether it has succeeded. After the first build, it has the backend in its cache."""
        if self._interpreter:
            result = self._sources.uv(["--no-build-isolation", *arguments], verb, self._variables, self._interpreter)
        else:
            result = self._sources.uv(["--offline", *arguments], verb, self._variables)
            if result.returncode and "network" in result.stderr.lower():
                result = self._sources.uv(arguments, verb, self._variables)
        if result.returncode:
            self.error = first_error(UVS_OWN_WORDS.sub("", result.stderr.partition("\nhint: ")[0]))
        return not result.returncode


def _completed(sdist: Path, project: Path, wanted: list[str]) -> Path:
    """Write a source package again, with these further files of the project, and with bytes that depend on no clock."""
    members = {}
    with tarfile.open(sdist) as archive:
        for member in archive:
            if member.isfile():
                members[member.name] = (not_none(archive.extractfile(member)).read(), member.mode)
    top = sdist.name.removesuffix(".tar.gz")
    for name in wanted:
        if (project / name).is_file() and (project / name).stat().st_size <= LARGEST_ADDED:
            members.setdefault(f"{top}/{name}", ((project / name).read_bytes(), 0o644))
    with (
        gzip.GzipFile(sdist, "wb", compresslevel=1, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as archive,
    ):
        for name, (content, mode) in sorted(members.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            member.mode = 0o755 if mode & 0o100 else 0o644
            member.mtime = SEALED_AT
            archive.addfile(member, io.BytesIO(content))
    return sdist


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


def pack(members: Members, directory: Path) -> Path:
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
