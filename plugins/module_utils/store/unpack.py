"""Turns cached files into the contents of a store entry, with the lock's own uv and micromamba and no network."""

from __future__ import annotations

import base64
import contextlib
import csv
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import disk_full, head_of, remove, sha256_of
from ..common.lock import LockedFile
from ..common.text import Text
from ..net.cache import Cache
from . import archives
from .entries import GPU_COMPONENTS, Entry, Kind
from .manifest import SEALED_AT, walk
from .root import ROOT_SETTING

#: The first line of a script in the store. A generation puts its own Python there.
NEUTRAL_SHEBANG = b"#!python\n"
UV_SHEBANG = re.compile(rb"\A#!(/bin/sh\n'''exec' .*/bin/python.*\n' '''|/.*/bin/python.*)\n")
RECORD_ROW = re.compile(r"([^,]+),sha256=([\w-]{43}),(\d+)", re.ASCII)
COMPILER_ERROR = re.compile(r"\S+:\d+:\d+: (fatal )?error: .*")
#: cuDNN 8.6 and 8.7 open it by this name, which NVIDIA's wheel lacks, and abort the process without it.
NVRTC = "libnvrtc.so"
FILES_IN_A_SHARE = 250
OFFICIAL_WHEELS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
#: Gives the same bytes on every host: no times and no paths. Python 3.6 knows only times, so it gets the sealed one.
#: Many packages ship files that are no valid Python, as test data.
COMPILER = f"""
import os, py_compile, sys
modes = getattr(py_compile, "PycInvalidationMode", None)
for name in sys.argv[2:]:
    path = os.path.join(sys.argv[1], name)
    os.utime(path, ({SEALED_AT}, {SEALED_AT}))
    try:
        py_compile.compile(path, None, name, True, -1, *([modes.CHECKED_HASH] if modes else []))
    except py_compile.PyCompileError:
        pass
"""


@dataclass(frozen=True)
class Installers:
    cache: Cache
    uv: Path
    micromamba: Path
    python: Path
    #: The wheel that stands for a source package.
    built: LockedFile | None = None

    def install(self, entry: Entry, target: Path, final: Path) -> None:
        """Fill `target`, which will be moved to `final`. The directory that holds it is free for other use."""
        scratch = target.parent
        methods: dict[Kind, Callable[[Entry, Path, Path], None]] = {
            Kind.TOOL: self._tool,
            Kind.PREFIX: partial(self._prefix, final),
            Kind.PACKAGE: self._package,
            Kind.ARCHIVE: self._archive,
            Kind.WHEEL: self._wheel,
        }
        methods[entry.kind](entry, target, scratch)
        archives.check_links(target, entry.main.basename)

    def _tool(self, entry: Entry, target: Path, _scratch: Path) -> None:
        name, archive = entry.main.name, self.cache.path(entry.main)
        program = target / "bin" / name
        program.parent.mkdir(parents=True)
        with program.open("wb") as stream:
            if entry.main.source == "pypi":
                with zipfile.ZipFile(archive) as wheel:
                    shutil.copyfileobj(wheel.open(f"{name}-{entry.main.version}.data/scripts/{name}"), stream)
            else:
                with tarfile.open(archive, "r|*") as package:
                    member = next(member for member in package if member.name == f"bin/{name}")
                    shutil.copyfileobj(package.extractfile(member), stream)  # type: ignore[arg-type]
        program.chmod(0o755)

    def _prefix(self, final: Path, entry: Entry, target: Path, scratch: Path) -> None:
        urls = [f"{self.named(file, scratch).as_uri()}#sha256:{file.sha256}" for file in entry.files]
        listing = scratch / "explicit.txt"
        listing.write_text("\n".join(["@EXPLICIT", *urls, ""]))
        options = ["--yes", "--quiet", "--offline", "--no-rc", "--no-pyc", "--root-prefix", str(scratch / "mamba")]
        options += ["--prefix", str(target), "--relocate-prefix", str(final), "--file", str(listing)]
        _run(entry, [str(self.micromamba), "create", *options], scratch)
        remove(target / "conda-meta")  # It holds times and scratch paths, and would make this pass for a conda env.
        for specs in target.glob("lib/gcc/*/*/specs"):  # It would tie all that GCC links to this entry's path.
            remove(specs)
        for headers in target.glob("*/sysroot/usr/include") if entry.main.component == "tf_build" else ():
            with contextlib.suppress(FileExistsError):  # Bazel allows only headers from the compiler's own directories.
                (headers / "crypt.h").symlink_to("../../../../include/crypt.h")
        if entry.python:
            python = target / self.python.relative_to(final) if entry.main.name == "python" else self.python
            _compile(python, entry, target / f"lib/python{entry.python}", scratch)

    def _package(self, entry: Entry, target: Path, scratch: Path) -> None:
        archive = self.named(entry.main, scratch)
        _run(entry, [str(self.micromamba), "package", "extract", str(archive), str(target)], scratch)

    def _archive(self, entry: Entry, target: Path, scratch: Path) -> None:
        for file in entry.files:
            if file.file.endswith(".whl"):
                archives.extract_mkl(self.cache.path(file), file.basename, target)
            else:
                archives.unpack(self.cache.path(file), file.basename, file.component, target, scratch)

    def _wheel(self, entry: Entry, target: Path, scratch: Path) -> None:
        wheel = self.built or entry.main
        links = [self.named(file, scratch) for file in ([self.built] if self.built else entry.files)]
        if not wheel.is_source:
            try:
                _repair(links[0], wheel)
            except zipfile.BadZipFile as error:
                raise archives.damaged(wheel.basename, error) from error
        # Without its repository, a package may give itself another version than the lock has.
        wanted = f"{wheel.name}=={wheel.version}"
        wanted = f"{wheel.name} @ {links[0].as_uri()}" if entry.main.source == "git" else wanted
        # The fetcher has just checked the hash. Asked to check it again, uv would unpack with one thread.
        command = [str(self.uv), "pip", "install", "--quiet", "--no-config", "--offline", "--no-index", "--no-deps"]
        command += ["--no-installer-metadata", "--link-mode=hardlink", "--cache-dir=uv"]
        command += ["--find-links=wheels", f"--python={self.python}", f"--prefix={target}"]
        _run(entry, [*command, wanted], scratch, self._compiler(entry))
        packages = target / "site-packages"
        next(target.glob("lib/python*/site-packages")).rename(packages)
        remove(target / ".lock")
        for library in sorted(packages.glob(f"nvidia/cuda_nvrtc/lib/{NVRTC}.*"))[:1]:
            if not library.with_name(NVRTC).exists():
                library.with_name(NVRTC).symlink_to(library.name)
        _neutralise_scripts(target, self.python)
        if entry.python:
            _compile(self.python, entry, packages, scratch)

    def _compiler(self, entry: Entry) -> dict[str, str]:
        """Never the host's own, and with no path in what it writes: a package must come out the same everywhere."""
        if not entry.compiler:
            return {"CC": "false", "CXX": "false"}
        programs = self.python.parents[2] / entry.compiler / "bin"
        c = next(programs.glob("*-conda-linux-gnu-gcc")).name
        names = {name: c[: -len("gcc")] + each for name, each in {"CC": "gcc", "CXX": "g++", "AR": "ar"}.items()}
        linkers = {"LDSHARED": f"{c} -shared", "LDCXXSHARED": f"{names['CXX']} -shared", "LDFLAGS": "-s"}
        headers = f"{self.python.parents[1]}/include:{programs.parent}/include"
        return {**names, **linkers, "PATH": f"{programs}:{os.defpath}", "CPATH": headers, "CFLAGS": "-O2 -g0"}

    def named(self, file: LockedFile, scratch: Path) -> Path:
        """The cached file under its real name, from which the installers learn what it is."""
        name = f"wheels/{file.basename}" if file.is_python else f"channel/{file.file}"
        link = scratch / ("project.zip" if file.source == "git" else name)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(self.cache.path(file))
        return link


def is_script(path: Path) -> bool:
    """Whether a file of the store is one that a generation gives its own Python."""
    return head_of(path, len(NEUTRAL_SHEBANG)) == NEUTRAL_SHEBANG


def recorded_hashes(entry: Entry, target: Path) -> dict[str, tuple[int, str]]:
    """The size and sha256 of each file, by the wheel's own RECORD, which the lock's hash covers.

    Only of TensorFlow's and NVIDIA's wheels, which hold nearly all of the bytes. Others are often patched by hand.
    So were the first releases of TensorFlow, which shows in their metadata.
    """
    file = entry.main
    if file.source != "pypi" or not (file.component in GPU_COMPONENTS or file.name in OFFICIAL_WHEELS):
        return {}
    records = (each.read_text(encoding="utf-8") for each in target.glob("site-packages/*.dist-info/RECORD"))
    rows = (RECORD_ROW.fullmatch(line) for record in records for line in record.splitlines())
    found = {f"site-packages/{x[1]}": (int(x[3]), base64.urlsafe_b64decode(f"{x[2]}=").hex()) for x in rows if x}
    metadata = (name for name in found if ".dist-info/" in name and (target / name).is_file())
    return found if all(sha256_of(target / name) == found[name][1] for name in metadata) else {}


def _compile(python: Path, entry: Entry, directory: Path, scratch: Path) -> None:
    """Shares of a fixed size, whatever the cores: the bytes of a file can depend on those compiled before it."""
    sources = sorted(name for name, item in walk(directory) if name.endswith(".py") and not item.is_symlink())
    command = [str(python), "-B", "-s", "-S", "-W", "ignore", "-c", COMPILER, str(directory)]
    shares = [sources[start : start + FILES_IN_A_SHARE] for start in range(0, len(sources), FILES_IN_A_SHARE)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda share: _run(entry, command + share, scratch), shares))


def variables_for(entry: Entry, scratch: Path) -> dict[str, str]:
    variables = {"HOME": str(scratch), "TMPDIR": str(scratch), "PATH": os.defpath, "PYTHONHASHSEED": "0"}
    variables.update(LANG="C.UTF-8", PYTHONDONTWRITEBYTECODE="1", SOURCE_DATE_EPOCH=str(SEALED_AT))
    if entry.main.source == "git":
        variables.update(dict.fromkeys(("SETUPTOOLS_SCM_PRETEND_VERSION", "PBR_VERSION"), entry.main.version))
    return variables


def check_disk(entry: Entry, output: str, scratch: Path, root_named_by: Text = ROOT_SETTING) -> None:
    if "No space left on device" in output or not shutil.disk_usage(scratch).free:
        message = f"The disk filled up while {entry.main.basename} was installed."
        raise disk_full(message, root_named_by)


def _run(entry: Entry, command: list[str], scratch: Path, more: dict[str, str] | None = None) -> None:
    result = subprocess.run(
        command,
        cwd=scratch,
        env={**variables_for(entry, scratch), **(more or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    output = result.stdout + result.stderr
    check_disk(entry, output, scratch)
    if result.returncode:
        first_error = COMPILER_ERROR.search(output)
        raise TfrigError(
            "install-failed",
            f"{Path(command[0]).name} could not install {entry.main.basename}: "
            f"{last_lines(first_error[0] if first_error else output) or f'exit status {result.returncode}'}",
            "It has no wheel, and does not build. Ask for a version that has one, or for another tfrig_python."
            if entry.main.is_source
            else "If this is one of your own packages, ask for another version of it in tfrig_packages.",
        )


def _repair(link: Path, file: LockedFile) -> None:
    """Intel's older wheels are the official ones with a second set of metadata, for which uv would refuse them."""
    with zipfile.ZipFile(link) as wheel:
        for name in (name for name in wheel.namelist() if name.startswith("/") or ".." in name.split("/")):
            raise archives.unsafe(file.basename, name)
        directories = {name.partition("/")[0] for name in wheel.namelist() if re.match(r"[^/]+\.dist-info/", name)}
        if len(directories) != 2 or file.dist_info not in directories:
            return
        (other,) = directories - {file.dist_info}
        theirs, ours = (name.replace(".dist-info", ".data/") for name in (other, file.dist_info))
        link.unlink()
        with zipfile.ZipFile(link, "w") as repaired:
            for member in (member for member in wheel.infolist() if not member.filename.startswith(other)):
                stored = zipfile.ZipInfo(re.sub(f"^{re.escape(theirs)}", ours, member.filename))
                stored.external_attr, stored.file_size = member.external_attr, member.file_size
                with wheel.open(member) as content, repaired.open(stored, "w") as stream:
                    if member.filename == f"{file.dist_info}/RECORD":
                        stream.write(re.sub(rb"(?m)^" + re.escape(theirs.encode()), ours.encode(), content.read()))
                    shutil.copyfileobj(content, stream, 1 << 20)


def _neutralise_scripts(target: Path, python: Path) -> None:
    """Take the interpreter's path out of the entry, so that it serves every patch release of its Python."""
    scripts = set()
    for script in target.glob("bin/*"):
        if script.is_file() and os.fsencode(python.parents[2]) in head_of(script, 1024):
            script.write_bytes(UV_SHEBANG.sub(NEUTRAL_SHEBANG, script.read_bytes()))
            scripts.add(f"../../../bin/{script.name}")
    for record in target.glob("site-packages/*.dist-info/RECORD") if scripts else ():
        rows = list(csv.reader(record.read_text(encoding="utf-8").splitlines()))
        with record.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(
                [row[0], "", ""] if row and row[0] in scripts else row for row in rows
            )
