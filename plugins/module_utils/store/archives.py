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

from ..common.errors import TfrigError
from ..common.fs import remove
from ..common.lock import LIBRARIES
from .manifest import walk

DEB_MAGIC = b"!<arch>\n"
MKL_LIBRARY = re.compile(r"/(lib(?:mklml_intel|iomp5)\.so)$")
#: Gigabytes that nothing uses.
NEEDLESS = re.compile(r"(^|/)(lib(cudnn|nccl|nvinfer|nvparsers|nvonnx|myelin)[^/]*\.a$|(samples|data)/)")


def damaged(name: str, reason: object) -> TfrigError:
    message = f"{name} is cut short, damaged or not an archive ({reason})."
    return TfrigError("archive-damaged", message, "Download it again.")


@contextlib.contextmanager
def opened(path: Path, name: str) -> Iterator[tarfile.TarFile]:
    """The files of a package or tarball, to be read once and in order. `name` is for messages."""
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
    """Go to a package's data.tar, and give its name. Each part has a header of 60 bytes and an even length."""
    stream.seek(len(DEB_MAGIC))
    while header := stream.read(60):
        name, size = header[:16].rstrip(b" /"), int(header[48:58])
        if size < 0 or stream.tell() + size > length:
            break
        if name.startswith(b"data.tar"):
            return name
        stream.seek(size + size % 2, os.SEEK_CUR)
    raise EOFError("its data is not all there")


def unpack(path: Path, name: str, component: str, target: Path, scratch: Path) -> None:
    """Of a package that holds a whole repository, only the component's run-time packages are unpacked."""
    wanted = re.compile(rf"{LIBRARIES.get(component, '$')}(-plugin)?\d+(-cuda-\d+)?_.*\.deb")
    target.mkdir(exist_ok=True)
    with opened(path, name) as archive:
        for member in archive:
            basename = posixpath.basename(member.name)
            if member.isfile() and wanted.fullmatch(basename):
                with tempfile.NamedTemporaryFile(dir=scratch) as inner:
                    shutil.copyfileobj(archive.extractfile(member), inner)  # type: ignore[arg-type]
                    inner.flush()
                    unpack(Path(inner.name), basename, "", target, scratch)
            elif not (member.isdir() or basename.endswith(".deb") or NEEDLESS.search(member.name)):
                _extract(archive, member, name, target, rooted=_is_deb(path))


def extract_mkl(path: Path, name: str, target: Path) -> None:
    """Of an Intel wheel, the two libraries that other wheels link."""
    (target / "lib").mkdir(parents=True)
    try:
        with zipfile.ZipFile(path) as wheel:
            for found in filter(None, map(MKL_LIBRARY.search, wheel.namelist())):
                with (target / "lib" / found[1]).open("wb") as stream:
                    shutil.copyfileobj(wheel.open(found.string), stream, 1 << 20)
    except zipfile.BadZipFile as error:
        raise damaged(name, error) from error


def unsafe(archive: str, member: str) -> TfrigError:
    message = f"{archive} holds {member!r}, which would lead outside its own directory."
    return TfrigError("archive-unsafe", message, "Distrust this file, and get it from its maker.")


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, name: str, target: Path, rooted: bool) -> None:
    """In a `rooted` archive, as a Debian package is, a link's absolute path starts at the archive's own top."""
    top = Path(os.path.realpath(target))

    def inside(relative: str) -> Path:
        place = Path(os.path.realpath((top / relative).parent), posixpath.basename(relative))
        if relative.startswith("/") or ".." in relative.split("/") or top not in place.parents:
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
        if (original := inside(member.linkname)).is_file() and not original.is_symlink():
            os.link(original, place)
    elif member.isfile():
        with place.open("wb") as stream:
            shutil.copyfileobj(archive.extractfile(member), stream, 1 << 20)  # type: ignore[arg-type]
        place.chmod(0o755 if member.mode & 0o100 else 0o644)
    else:
        raise unsafe(name, member.name)


def check_links(directory: Path, archive: str) -> None:
    """Only when all are there can it be told where each leads."""
    top = Path(os.path.realpath(directory))
    for name in (name for name, entry in walk(directory, with_records=True) if entry.is_symlink()):
        place = Path(os.path.realpath(directory / name))
        if top not in (place, *place.parents):
            raise unsafe(archive, name)
