"""A file that the user names by its path or URL."""

import contextlib
from pathlib import Path
from urllib.parse import urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of, explained_os_errors, read_text, sha256_of, write_atomically
from ...module_utils.common.lock import LockedFile
from ..base.stamps import file_stamp
from ..config.values import file_name
from ..project.pip_file import expanded
from .clients import Sources
from .pypi import size_of

SOURCE = "url"
LARGE = 10_000_000


def local_copy(variable: str, place: str, sha256: str, sources: Sources | None) -> Path:
    """What has a URL goes into the cache, under its hash. With `sha256`, no other file passes."""
    if "://" not in place:
        path = Path(place)
        if not path.is_file():
            fix = f"Give {variable} a path on the controller: absolute, or from the inventory's directory."
            raise TfrigError("bad-value", f"There is no file {path}.", fix)
    elif sources is None:
        raise TfrigError("bad-value", f"{variable} is a URL, and nothing is fetched here.", "Give it a path.")
    elif not (sha256 and (path := sources.cache.directory / sha256).is_file() and sha256_of(path) == sha256):
        path = _download(variable, place, sources)
    with explained_os_errors(variable):
        if sha256 and (found := sha256_of(path)) != sha256:
            fix = "If its maker has replaced it, correct the hash, or renew the lock. If not, distrust it."
            raise TfrigError("hash-mismatch", f"{file_name(place)} has sha256 {found}, and not {sha256}.", fix)
    return path


def cached_copy(variable: str, place: str, sha256: str, sources: Sources) -> LockedFile:
    path = local_copy(variable, place, sha256, sources)
    file = LockedFile(variable, "0", "", "file", file_name(place), path.stat().st_size, sha256 or sha256_of(path))
    if not sources.cache.has_intact(file):
        with explained_os_errors("tfrig_cache_dir"), path.open("rb") as stream:
            sources.cache.add(file, stream)
    return file


def digest_of_local(path: Path, sources: Sources) -> str:
    """Return a local file's sha256. A large file is read again only once its stamp has changed."""
    stamp = file_stamp(str(path))
    if path.stat().st_size < LARGE:
        return sha256_of(path)
    memory = sources.cache.directory.with_name("stamps") / digest_of([str(path), stamp])
    if not (digest := read_text(memory)):
        digest = sha256_of(path)
        with contextlib.suppress(OSError):
            memory.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(memory, digest, durable=False)
    return digest


def _download(variable: str, typed: str, sources: Sources) -> Path:
    given = expanded(typed, variable)
    own = sources.with_url(SOURCE, given)
    parts = urlsplit(given)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
    try:
        file = LockedFile(variable, "0", "", SOURCE, file_name(given), size_of(url, own, SOURCE), "")
        return sources.cache.path(own.first_fetch(file, url))
    except TfrigError as error:
        message = error.problem.message.replace(f"{SOURCE} source", "file")
        fix = error.problem.fix if "tfrig_mirrors" not in error.problem.fix else f"Check {variable}, and the network."
        raise TfrigError(error.problem.code, message, fix) from None
