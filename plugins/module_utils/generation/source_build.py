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
from ..common.fs import locked, read_text, remove, sha256_of
from ..common.lock import Lock, LockedFile
from ..net.cache import Cache
from ..store import unpack
from ..store.entries import Entry, built_entries, entries_of
from ..store.store import Store
from .assemble import assemble

#: A compiler's or a linker's own line says most, then CMake's, and then Python's.
ERRORS = (
    re.compile(r"^(\S.*?:\d+(:\d+)?|\S*(gcc|g\+\+|cc1\w*)): (fatal )?error: .*|^\S+\.cu\(\d+\): error.*", re.MULTILINE),
    re.compile(r"\S+\.pyx:\d+:\d+: .*|cannot find (-l|/).*|undefined reference to .*|CMake Error.*\n.*"),
    re.compile(r"^(\w+(Error|Exception)|error): .*", re.MULTILINE),
)
LONGEST_ERROR = 300


def build_wheel(
    entry: Entry, lock: Lock, store: Store, cache: Cache, builds: Path, programs: dict[str, str]
) -> LockedFile:
    """It is left in the cache. Of a build that fails, the log stays."""
    directory = builds / entry.name.partition("-")[0]
    with locked(directory / "running"):
        remove(directory / "work")
        (directory / "work/env").mkdir(parents=True)
        try:
            with _without_spaces(directory / "work") as work:
                path = _build(entry, lock, store, cache, work, directory / "log", programs)
                file = replace(entry.main, source="build", file=path.name, origin="")
                file = replace(file, size=path.stat().st_size, sha256=sha256_of(path))
                with path.open("rb") as stream:
                    cache.add(file, stream)
        finally:
            remove(directory / "work")
    return file


def _build(
    entry: Entry, lock: Lock, store: Store, cache: Cache, work: Path, log: Path, programs: dict[str, str]
) -> Path:
    env, order, tools = work / "env", built_entries(lock), {file.name for file in entry.files[1:]}
    replaced = [x for x in entries_of(lock) if x.main.component == "tf_wheel" and x.main.name in tools]
    on_path = {**lock.stack.components, **({"compiler": ""} if entry.compiler else {})}
    with_compiler = replace(lock, stack=replace(lock.stack, components=on_path))
    assemble(env, env, with_compiler, store, programs, without=[*order[order.index(entry) :], *replaced])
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
            if subprocess.call(
                command, cwd=work, env=variables, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
            ):
                output = read_text(log)
                unpack.check_disk(entry, output, work)
                message = (
                    f"{entry.main.name} {entry.main.version} has no wheel, and does not build: {first_error(output)}"
                )
                fix = f"The whole log is {log}. Ask for a version that has a wheel, or for another tfrig_python."
                raise TfrigError("install-failed", message, fix)
    return next((work / "out").glob("*.whl"))


def _variables(entry: Entry, lock: Lock, work: Path) -> dict[str, str]:
    """Never the host's own compiler, and no path of this host in what is written: others of its class get the wheel."""
    own = {name: text.replace("@ENV@", f"{work}/env") for name, text in lock.builds[entry.main.name].variables.items()}
    if not entry.compiler:
        return {**own, "CC": "false", "CXX": "false"}
    (work / "settings.cmake").write_text("set(CMAKE_SKIP_BUILD_RPATH ON)\n")
    flags, cores = f"-O2 -g0 -ffile-prefix-map={work}=.", str(len(os.sched_getaffinity(0)))
    return {
        **own,
        **{"CC": "gcc", "CXX": "g++", "AR": "ar", "LDSHARED": "gcc -shared", "LDCXXSHARED": "g++ -shared"},
        **{"CFLAGS": flags, "CXXFLAGS": f"{flags} {own.get('CXXFLAGS', '')}", "LDFLAGS": "-s -Wl,--as-needed"},
        **{"CMAKE_TOOLCHAIN_FILE": f"{work}/settings.cmake", "MAKEFLAGS": f"-j{cores}", "MAX_JOBS": cores},
    }


@contextlib.contextmanager
def _without_spaces(directory: Path) -> Iterator[Path]:
    """Many a build splits paths at their spaces. The environment's hard links must stay on the store's disk."""
    if shlex.quote(str(directory)) == str(directory):
        yield directory
        return
    with tempfile.TemporaryDirectory(prefix="tfrig-") as name:
        Path(name, "env").symlink_to(directory / "env")
        yield Path(name)


def first_error(log: str) -> str:
    found = next(filter(None, (pattern.search(log) for pattern in ERRORS)), None)
    said = re.sub(r"^/.*?/(?=[^/:]+:\d)", "", found[0]) if found else log[-LONGEST_ERROR:]
    return " ".join(said.split())[:LONGEST_ERROR]
