"""Reads and unpacks Debian packages and tarballs. No script of theirs runs, and nothing lands outside the target."""

from __future__ import annotations

import contextlib
import lzma
import os
import posixpath
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Iterator

from ..common.components import LIBRARIES
from ..common.errors import TfrigError, not_none
from ..common.fs import remove
from .manifest import walk

DEB_MAGIC = b"!<arch>\n"
MKL_LIBRARY = re.compile(r"/(lib(?:mklml_intel|iomp5)\.so)$")
#: Static libraries and samples, which take gigabytes and which nothing uses.
NEEDLESS = re.compile(r"(^|/)(lib(cudnn|nccl|nvinfer|nvparsers|nvonnx|myelin)[^/]*\.a$|(samples|data)/)")
#: What zipfile raises for an archive that it cannot read.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def damaged(name: str, reason: object) -> TfrigError:
    """Return the error for an archive that cannot be read."""
    message = f"{name} is cut short, damaged or not an archive ({reason})."
    return TfrigError("archive-damaged", message, "Download it again.")


@contextlib.contextmanager
def opened(path: Path, name: str) -> Iterator[tarfile.TarFile]:
    """Open the files of a Debian package or a tarball, to be read once and in order. `name` is for messages."""
    try:
        with contextlib.ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(path.open("rb"))
            if not _is_deb(path):
                stream.seek(0)
            elif _seek_data(stream, path.stat().st_size).endswith(b".zst"):  # The standard library cannot read it.
                stream = stack.enter_context(tempfile.TemporaryFile())
                subprocess.run(["dpkg-deb", "--fsys-tarfile", str(path)], stdout=stream, check=True)
                stream.seek(0)
            yield stack.enter_context(tarfile.open(fileobj=stream, mode="r|*", bufsize=1 << 16))
    except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error, ValueError, subprocess.CalledProcessError) as error:
        raise damaged(name, error) from error


def _is_deb(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(DEB_MAGIC)) == DEB_MAGIC


def _seek_data(stream: IO[bytes], length: int) -> bytes:
    """Seek to a package's data.tar, and return its name. Each part has a header of 60 bytes and an even length."""
    stream.seek(len(DEB_MAGIC))
    while header := stream.read(60):
        name = header[:16].rstrip(b" /")
        size = int(header[48:58])
        if size < 0 or stream.tell() + size > length:
            break
        if name.startswith(b"data.tar"):
            return name
        stream.seek(size + size % 2, os.SEEK_CUR)
    raise EOFError("its data is not all there")


def unpack(path: Path, name: str, component: str, target: Path, scratch: Path) -> None:
    """Unpack a Debian package or a tarball into `target`. `name` is for messages.

    Of a package that holds a whole repository, only the component's run-time packages are unpacked.
    """
    target.mkdir(exist_ok=True)
    with opened(path, name) as archive:
        for member in archive:
            basename = posixpath.basename(member.name)
            if member.isfile() and _is_runtime_package(basename, component):
                with tempfile.NamedTemporaryFile(dir=scratch) as inner:
                    shutil.copyfileobj(not_none(archive.extractfile(member)), inner)
                    inner.flush()
                    unpack(Path(inner.name), basename, "", target, scratch)
            elif not (member.isdir() or basename.endswith(".deb") or NEEDLESS.search(member.name)):
                _extract(archive, member, name, target, rooted=_is_deb(path))


def _is_runtime_package(file_name: str, component: str) -> bool:
    library = LIBRARIES.get(component)
    return bool(library and re.fullmatch(rf"{library}(-plugin)?\d+(-cuda-\d+)?_.*\.deb", file_name))


def extract_mkl(path: Path, name: str, target: Path) -> None:
    """Take from an Intel wheel the two libraries that other wheels link."""
    (target / "lib").mkdir(parents=True)
    try:
        with zipfile.ZipFile(path) as wheel:
            for found in filter(None, map(MKL_LIBRARY.search, wheel.namelist())):
                with (target / "lib" / found[1]).open("wb") as stream:
                    shutil.copyfileobj(wheel.open(found.string), stream, 1 << 20)
    except zipfile.BadZipFile as error:
        raise damaged(name, error) from error


def as_stored(member: zipfile.ZipInfo, name: str | None = None) -> zipfile.ZipInfo:
    """Return the entry for a copy of a member, which is not compressed and may have another name."""
    stored = zipfile.ZipInfo(name or member.filename)
    stored.external_attr = member.external_attr
    stored.file_size = member.file_size
    return stored


def leads_outside(name: str) -> bool:
    """Return whether a member's name is absolute, or climbs."""
    return name.startswith("/") or ".." in name.split("/")


def unsafe(archive: str, member: str) -> TfrigError:
    """Return the error for an archive with a member that leads outside the target."""
    message = f"{archive} holds {member!r}, which would lead outside its own directory."
    return TfrigError("archive-unsafe", message, "Distrust this file, and get it from its maker.")


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, name: str, target: Path, rooted: bool) -> None:
    """Write one member below `target`, or refuse it.

    In a `rooted` archive, as a Debian package is, a link's absolute path starts at the archive's own top.
    """
    top = Path(os.path.realpath(target))

    def inside(relative: str) -> Path:
        """Return the real path of a member. Refuse one that is not below the target."""
        place = Path(os.path.realpath((top / relative).parent), posixpath.basename(relative))
        if leads_outside(relative) or top not in place.parents:
            raise unsafe(name, relative)
        return place

    place = inside(member.name)
    place.parent.mkdir(parents=True, exist_ok=True)
    if member.issym() and place.is_dir():
        return  # Another package of the component has filled this directory already.
    remove(place)
    if member.issym():
        is_rooted = rooted and member.linkname.startswith("/")
        place.symlink_to(os.path.relpath(f"{top}{member.linkname}", place.parent) if is_rooted else member.linkname)
    elif member.islnk():
        original = inside(member.linkname)
        if original.is_file() and not original.is_symlink():
            os.link(original, place)
    elif member.isfile():
        with place.open("wb") as stream:
            shutil.copyfileobj(not_none(archive.extractfile(member)), stream, 1 << 20)
        place.chmod(0o755 if member.mode & 0o100 else 0o644)
    else:
        raise unsafe(name, member.name)


def check_links(directory: Path, archive: str) -> None:
    """Refuse a symbolic link that leads outside `directory`. That shows only once all links are there."""
    top = Path(os.path.realpath(directory))
    for name, entry in walk(directory, with_records=True):
        if not entry.is_symlink():
            continue
        place = Path(os.path.realpath(directory / name))
        if top not in (place, *place.parents):
            raise unsafe(archive, name)
