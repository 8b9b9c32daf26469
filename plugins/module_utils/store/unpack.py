"""Turns cached files into the contents of a store entry, with the lock's own uv and micromamba and no network."""

from __future__ import annotations

import contextlib
import csv
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from ..common.errors import TfrigError, not_none
from ..common.file_sources import file_source
from ..common.formatting import last_lines
from ..common.fs import disk_full, head_of, remove
from ..common.lock import CONDA_PACKAGES, FROM_AN_INDEX, LockedFile
from ..common.text import Setting, Text, text
from ..net.cache import Cache
from . import archives, bytecode, conda_prefix, wheel_files
from .entries import Entry, Kind
from .manifest import SEALED_AT
from .patches import apply_patch
from .split_wheel import SplitWheel

#: The first line of a script in the store. A generation puts its own Python there.
NEUTRAL_SHEBANG = b"#!python\n"
UV_SHEBANG = re.compile(rb"\A#!(/bin/sh\n'''exec' .*/bin/python.*\n' '''|/.*/bin/python.*)\n")
COMPILER_ERROR = re.compile(r"\S+:\d+:\d+: (fatal )?error: .*")
#: cuDNN 8.6 and 8.7 open NVRTC by this name, which NVIDIA's wheel lacks, and abort the process without it.
NVRTC = "libnvrtc.so"


@dataclass(frozen=True)
class Installers:
    """The lock's own programs in the store, and the method that unpacks each kind of entry with them."""

    cache: Cache
    uv: Path
    micromamba: Path
    python: Path
    #: What a user changes to get another ROOT.
    root_named_by: Text
    #: The wheel that stands for a source package.
    built: LockedFile | None = None
    #: What has been unpacked from the stream of the entry's wheel, which the cache then does not have.
    split: SplitWheel | None = None
    #: The files in which uv has noted what `python` is, by their paths in a scratch directory.
    interpreter_notes: dict[Path, bytes] = field(default_factory=dict)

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
        name = entry.main.name
        archive = self.cache.path(entry.main)
        program = target / "bin" / name
        program.parent.mkdir(parents=True)
        with program.open("wb") as stream:
            if file_source(entry.main.source).is_python_index:
                with zipfile.ZipFile(archive) as wheel:
                    shutil.copyfileobj(wheel.open(f"{name}-{entry.main.version}.data/scripts/{name}"), stream)
            else:
                with tarfile.open(archive, "r|*") as package:
                    member = next(member for member in package if member.name == f"bin/{name}")
                    shutil.copyfileobj(not_none(package.extractfile(member)), stream)
        program.chmod(0o755)

    def _prefix(self, final: Path, entry: Entry, target: Path, scratch: Path) -> None:
        urls = [f"{self.named(file, scratch).as_uri()}#sha256:{file.sha256}" for file in entry.files]
        listing = scratch / "explicit.txt"
        listing.write_text("\n".join(["@EXPLICIT", *urls, ""]))
        options = ["--yes", "--quiet", "--offline", "--no-rc", "--no-pyc", "--root-prefix", str(scratch / "mamba")]
        options += ["--prefix", str(target), "--relocate-prefix", str(final), "--file", str(listing)]
        self._run(entry, [str(self.micromamba), "create", *options], scratch)
        if entry.main.component == CONDA_PACKAGES:
            conda_prefix.finish(target)
        remove(target / "conda-meta")  # It holds times and scratch paths, and would make this pass for a conda env.
        for specs in target.glob("lib/gcc/*/*/specs"):  # It would tie all that GCC links to this entry's path.
            remove(specs)
        if entry.main.component == "tf_build":  # Bazel allows only headers from the compiler's own directories.
            for headers in target.glob("*/sysroot/usr/include"):
                with contextlib.suppress(FileExistsError):
                    (headers / "crypt.h").symlink_to("../../../../include/crypt.h")
        if entry.python:
            python = target / self.python.relative_to(final) if entry.main.name == "python" else self.python
            self._compile(python, entry, target / f"lib/python{entry.python}", scratch)

    def _package(self, entry: Entry, target: Path, scratch: Path) -> None:
        archive = self.named(entry.main, scratch)
        self._run(entry, [str(self.micromamba), "package", "extract", str(archive), str(target)], scratch)

    def _archive(self, entry: Entry, target: Path, scratch: Path) -> None:
        for file in entry.files:
            if file.file.endswith(".whl"):
                archives.extract_mkl(self.cache.path(file), file.basename, target)
            else:
                archives.unpack(self.cache.path(file), file.basename, file.component, target, scratch)

    def _wheel(self, entry: Entry, target: Path, scratch: Path) -> None:
        wheel = self.built or entry.main
        files = (self.built,) if self.built else entry.files
        links = [self.named(file, scratch) for file in files]
        members = []
        if self.split:
            links[0].unlink()
            members = self.split.write_rest(links[0])
        if not wheel.is_source:
            wheel_files.prepare(links[0], wheel)
        if file_source(entry.main.source).is_commit:
            # Without its repository, a package may give itself another version than the lock has.
            requirement = f"{wheel.name} @ {links[0].as_uri()}"
        else:
            requirement = f"{wheel.name}=={wheel.version}"
        # The fetcher has just checked the hash. Asked to check it again, uv would unpack with one thread.
        command = [str(self.uv), "pip", "install", "--quiet", "--no-config", "--offline", "--no-index", "--no-deps"]
        command += ["--no-installer-metadata", "--link-mode=hardlink", "--cache-dir=uv"]
        command += ["--find-links=wheels", f"--python={self.python}", f"--prefix={target}", requirement]
        with self._sharing_interpreter_notes(scratch):
            self._run(entry, command, scratch, self._compiler_variables(entry))
        packages = target / "site-packages"
        next(target.glob("lib/python*/site-packages")).rename(packages)
        remove(target / ".lock")
        if self.split:
            self.split.add_members(members, packages)
        for patch in entry.patches:
            apply_patch(patch, wheel, packages)
        nvrtc = min(packages.glob(f"nvidia/cuda_nvrtc/lib/{NVRTC}.*"), default=None)
        if nvrtc and not nvrtc.with_name(NVRTC).exists():
            nvrtc.with_name(NVRTC).symlink_to(nvrtc.name)
        _neutralise_scripts(target, self.python)
        if entry.python:
            self._compile(self.python, entry, packages, scratch)

    @contextlib.contextmanager
    def _sharing_interpreter_notes(self, scratch: Path) -> Iterator[None]:
        """Give uv's empty cache what an earlier uv has learnt of the interpreter, and keep what this one learns.

        To start Python and ask it is most of the work for a small wheel.
        """
        for name, content in self.interpreter_notes.copy().items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        yield
        if not self.interpreter_notes:
            notes = scratch.glob("uv/interpreter-*/*/*.msgpack")
            self.interpreter_notes.update({path.relative_to(scratch): path.read_bytes() for path in notes})

    def _compiler_variables(self, entry: Entry) -> dict[str, str]:
        """Return the variables that give a build the lock's compiler, or none at all.

        A package must come out the same everywhere. So it never gets the host's compiler, and no path is written in it.
        """
        if not entry.compiler:
            return {"CC": "false", "CXX": "false"}
        programs = self.python.parents[2] / entry.compiler / "bin"
        gcc = next(programs.glob("*-conda-linux-gnu-gcc")).name
        triplet = gcc[: -len("-gcc")]
        return {
            "CC": gcc,
            "CXX": f"{triplet}-g++",
            "AR": f"{triplet}-ar",
            "LDSHARED": f"{gcc} -shared",
            "LDCXXSHARED": f"{triplet}-g++ -shared",
            "LDFLAGS": "-s",
            "PATH": f"{programs}:{os.defpath}",
            "CPATH": f"{self.python.parents[1]}/include:{programs.parent}/include",
            "CFLAGS": "-O2 -g0",
        }

    def named(self, file: LockedFile, scratch: Path) -> Path:
        """Return a new link to a cached file under its real name, from which the installers learn what it is."""
        if file_source(file.source).is_commit:
            link = scratch / "project.zip"
        elif file.is_python:
            link = scratch / "wheels" / file.basename
        else:
            link = scratch / f"channel/{file.file}"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(self.cache.path(file))
        return link

    def _compile(self, python: Path, entry: Entry, directory: Path, scratch: Path) -> None:
        """Write the bytecode of the Python files below `directory`, on every core."""
        commands = bytecode.commands(python, directory)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda command: self._run(entry, command, scratch), commands))

    def _run(self, entry: Entry, command: list[str], scratch: Path, variables: dict[str, str] | None = None) -> None:
        result = subprocess.run(
            command,
            cwd=scratch,
            env={**variables_for(entry, scratch), **(variables or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            check=False,
        )
        output = result.stdout + result.stderr
        check_disk(entry, output, scratch, self.root_named_by)
        if result.returncode:
            raise _install_failed(entry, Path(command[0]).name, result.returncode, output)


def is_script(path: Path) -> bool:
    """Return whether a file of the store is one that a generation gives its own Python."""
    return head_of(path, len(NEUTRAL_SHEBANG)) == NEUTRAL_SHEBANG


def variables_for(entry: Entry, scratch: Path) -> dict[str, str]:
    """Return the variables under which an entry is unpacked or built. They are the same on every host."""
    variables = {
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "PATH": os.defpath,
        "PYTHONHASHSEED": "0",
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "SOURCE_DATE_EPOCH": str(SEALED_AT),
    }
    if entry.main.origin not in ("", FROM_AN_INDEX):  # It comes from git or from a directory, without its history.
        variables["SETUPTOOLS_SCM_PRETEND_VERSION"] = entry.main.version
        variables["PBR_VERSION"] = entry.main.version
    return variables


def check_disk(entry: Entry, output: str, scratch: Path, root_named_by: Text) -> None:
    """Refuse if the disk is full, or if an installer's output says that it was."""
    if "No space left on device" in output or not shutil.disk_usage(scratch).free:
        message = f"The disk filled up while {entry.main.basename} was installed."
        raise disk_full(message, root_named_by)


def _install_failed(entry: Entry, program: str, status: int, output: str) -> TfrigError:
    first_error = COMPILER_ERROR.search(output)
    quoted = last_lines(first_error[0] if first_error else output) or f"exit status {status}"
    if entry.main.is_source:
        advice = "It has no wheel, and does not build. Ask for a version that has one, or change "
        fix = text(advice, Setting("python"), ".")
    else:
        fix = text("If this is one of your own packages, ask for another version of it in ", Setting("packages"), ".")
    return TfrigError("install-failed", f"{program} could not install {entry.main.basename}: {quoted}", fix)


def _neutralise_scripts(target: Path, python: Path) -> None:
    """Take the interpreter's path out of the entry, so that it serves every patch release of its Python."""
    scripts = set()
    for script in target.glob("bin/*"):
        if script.is_file() and os.fsencode(python.parents[2]) in head_of(script, 1024):
            script.write_bytes(UV_SHEBANG.sub(NEUTRAL_SHEBANG, script.read_bytes()))
            scripts.add(f"../../../bin/{script.name}")
    if not scripts:
        return
    for record in target.glob("site-packages/*.dist-info/RECORD"):
        rows = list(csv.reader(record.read_text(encoding="utf-8").splitlines()))
        with record.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            for row in rows:
                is_rewritten = row and row[0] in scripts  # Its hash and size were those with the path.
                writer.writerow([row[0], "", ""] if is_rewritten else row)
