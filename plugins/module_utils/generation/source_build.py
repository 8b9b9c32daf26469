"""Builds the wheel of a source package, in a copy of the environment that has its build tools too."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from ..common.errors import TfrigError
from ..common.file_sources import BUILT
from ..common.fs import locked, read_text, remove, sha256_of
from ..common.lock import CONDA_PACKAGES, Lock, LockedFile
from ..common.text import Set, Setting, text
from ..net.cache import Cache
from ..store import unpack
from ..store.entries import Entry, built_entries, entries_of
from ..store.store import Store
from . import conda_layout
from .assemble import assemble
from .launcher import NATIVE_DIR

#: A compiler's or a linker's own line says most, then CMake's, and then Python's.
ERRORS = (
    re.compile(r"^(\S.*?:\d+(:\d+)?|\S*(gcc|g\+\+|cc1\w*)): (fatal )?error: .*|^\S+\.cu\(\d+\): error.*", re.MULTILINE),
    re.compile(r"\S+\.pyx:\d+:\d+: .*|cannot find (-l|/).*|undefined reference to .*|CMake Error.*\n.*"),
    re.compile(r"^(\w+(Error|Exception)|error): .*", re.MULTILINE),
)
#: The directory before `file.c:12`, at the start of an error.
SOURCE_DIRECTORY = re.compile(r"^/.*?/(?=[^/:]+:\d)")
LONGEST_ERROR = 300


def build_wheel(
    entry: Entry, lock: Lock, store: Store, cache: Cache, builds: Path, programs: dict[str, str]
) -> LockedFile:
    """Build an entry's source package, put the wheel into the cache, and return it. A failed build leaves its log."""
    directory = builds / entry.name.partition("-")[0]
    with locked(directory / "running"):
        remove(directory / "work")
        (directory / "work/env").mkdir(parents=True)
        try:
            with _without_spaces(directory / "work") as work:
                path = _build(entry, lock, store, cache, work, directory / "log", programs)
                file = replace(entry.main, source=BUILT.name, file=path.name, origin="")
                file = replace(file, size=path.stat().st_size, sha256=sha256_of(path))
                with path.open("rb") as stream:
                    cache.add(file, stream)
        finally:
            remove(directory / "work")
    return file


def _build(
    entry: Entry, lock: Lock, store: Store, cache: Cache, work: Path, log: Path, programs: dict[str, str]
) -> Path:
    """Install the build tools into a new environment in `work`, build the package there, and return the wheel."""
    env = work / "env"
    _assemble_for_build(env, entry, lock, store, programs)
    installers = store.installers(lock, cache)
    source, *wheels = (str(installers.named(file, work)) for file in entry.files)
    uv = [str(installers.uv), "--no-config", "--offline", "--no-progress", "--color=never", "--cache-dir=uv"]
    commands = (
        [*uv, "pip", "install", "--quiet", "--no-index", "--no-deps", f"--python={env}/bin/python", *wheels],
        [*uv, "build", "--wheel", "--no-build-isolation", "--out-dir=out", f"--python={env}/bin/python", source],
    )
    variables = {**unpack.variables_for(entry, work), **_variables(entry, lock, work)}
    with log.open("wb") as stream:
        for command in commands:
            status = subprocess.call(
                command, cwd=work, env=variables, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
            )
            if status:
                output = read_text(log)
                unpack.check_disk(entry, output, work, store.root.named_by)
                raise _build_error(entry.main, output, log)
    return next((work / "out").glob("*.whl"))


def _assemble_for_build(env: Path, entry: Entry, lock: Lock, store: Store, programs: dict[str, str]) -> None:
    """Assemble the lock without the packages that are still to be built, and those that a build tool replaces."""
    order = built_entries(lock)
    unbuilt = order[order.index(entry) :]
    tools = {file.name for file in entry.files[1:]}
    replaced = [other for other in entries_of(lock) if other.main.component == "tf_wheel" and other.main.name in tools]
    components = dict(lock.stack.components)
    if entry.compiler:
        components["compiler"] = ""  # This puts GCC on PATH.
    build_lock = replace(lock, stack=replace(lock.stack, components=components))
    assemble(env, env, build_lock, store, programs, without=[*unbuilt, *replaced])


def _build_error(package: LockedFile, output: str, log: Path) -> TfrigError:
    message = f"{package.name} {package.version} has no wheel, and does not build: {first_error(output)}"
    fix = text(
        f"The whole log is {log}. Ask for a version that has a wheel, or change ",
        Setting("python"),
        ". To do without it, ",
        Set("exclude", [package.name]),
        ".",
    )
    return TfrigError("install-failed", message, fix)


def _variables(entry: Entry, lock: Lock, work: Path) -> dict[str, str]:
    """Return the environment of a build.

    Other hosts of the class get the wheel, so the build never uses this host's compiler, and records no path of it.
    """
    locked_variables = lock.builds[entry.main.name].variables
    own = {name: value.replace("@ENV@", f"{work}/env") for name, value in locked_variables.items()}
    if not entry.compiler:
        return {**own, "CC": "false", "CXX": "false"}
    (work / "settings.cmake").write_text("set(CMAKE_SKIP_BUILD_RPATH ON)\n")
    flags = f"-O2 -g0 -ffile-prefix-map={work}=."
    linker_flags = "-s -Wl,--as-needed"
    if CONDA_PACKAGES in lock.builds[entry.main.name].against:
        prefix = f"{work}/env/{conda_layout.PREFIX}"
        flags += f" -idirafter {prefix}/include"
        linker_flags += f" -L{work}/env/{NATIVE_DIR}"
        own.update(PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig", CMAKE_PREFIX_PATH=prefix)
    cores = str(len(os.sched_getaffinity(0)))
    return {
        **own,
        "TFRIG_BUILDING": "1",
        "CC": "gcc",
        "CXX": "g++",
        "AR": "ar",
        "LDSHARED": "gcc -shared",
        "LDCXXSHARED": "g++ -shared",
        "CFLAGS": flags,
        "CXXFLAGS": f"{flags} {own.get('CXXFLAGS', '')}",
        "LDFLAGS": linker_flags,
        "CMAKE_TOOLCHAIN_FILE": f"{work}/settings.cmake",
        "MAKEFLAGS": f"-j{cores}",
        "MAX_JOBS": cores,
    }


@contextlib.contextmanager
def _without_spaces(directory: Path) -> Iterator[Path]:
    """Yield a working directory whose path needs no quoting, since many builds split paths at their spaces.

    Its `env` leads into `directory`, because the environment's hard links must stay on the store's disk.
    """
    if shlex.quote(str(directory)) == str(directory):
        yield directory
        return
    with tempfile.TemporaryDirectory(prefix="tfrig-") as name:
        Path(name, "env").symlink_to(directory / "env")
        yield Path(name)


def first_error(log: str) -> str:
    """Return the line of a build's log that best explains its failure, or else the end of the log."""
    error = log[-LONGEST_ERROR:]
    for pattern in ERRORS:
        found = pattern.search(log)
        if found:
            error = SOURCE_DIRECTORY.sub("", found[0])
            break
    return " ".join(error.split())[:LONGEST_ERROR]
