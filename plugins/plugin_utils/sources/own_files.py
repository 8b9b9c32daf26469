"""A file that the user names by its path or URL. `setting` is always the setting in which the user has named it."""

import contextlib
from pathlib import Path
from urllib.parse import urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import SUPPLIED
from ...module_utils.common.fs import digest_of, explained_os_errors, read_text, sha256_of, write_atomically
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import PerAdapter, Text, text
from ...module_utils.net.cache import CACHE_DIR
from ...module_utils.net.client import SourceError, UnreachableError
from ..base.phrases import ON_THE_CONTROLLER
from ..base.stamps import file_stamp
from ..config.values import file_name
from ..project.pip_file import expanded
from .clients import Sources
from .pypi import size_of

#: The name under which a client knows a URL of the user's. No lock holds it.
URL_SOURCE = "url"
#: The sha256 of a file of this many bytes is worth remembering.
LARGE = 10_000_000


def local_copy(setting: Text, place: str, sha256: str, sources: Sources | None) -> Path:
    """Return the path of a file. One with a URL is fetched into the cache. With `sha256`, no other file passes."""
    if "://" not in place:
        path = Path(place)
        require_file(setting, path)
    elif sources is None:
        raise TfrigError("bad-value", text("Nothing is fetched here, and ", setting, " is a URL."), "Give it a path.")
    else:
        path = sources.cache.directory / sha256
        is_cached = sha256 and path.is_file() and sha256_of(path) == sha256
        if not is_cached:
            path = _download(setting, place, sources)
    with explained_os_errors(setting):
        found = sha256_of(path) if sha256 else ""
    if found != sha256:
        fix = "If its maker has replaced it, correct the hash, or renew the lock. If not, distrust it."
        raise TfrigError("hash-mismatch", f"{file_name(place)} has sha256 {found}, and not {sha256}.", fix)
    return path


def require_file(setting: Text, path: Path) -> None:
    """Refuse a path at which there is no file."""
    if not path.is_file():
        directory = PerAdapter("the inventory's directory", "the project's directory")
        fix = text("Give ", setting, " a path", ON_THE_CONTROLLER, ": absolute, or from ", directory, ".")
        raise TfrigError("bad-value", f"There is no file {path}.", fix)


def cached_copy(setting: Text, place: str, sha256: str, sources: Sources) -> LockedFile:
    """Bring a file into the cache and return it. Its package, version and component are for the caller to fill in."""
    path = local_copy(setting, place, sha256, sources)
    file = _bare_file(place, SUPPLIED.name, path.stat().st_size, sha256 or sha256_of(path))
    if not sources.cache.has_intact(file):
        with explained_os_errors(CACHE_DIR), path.open("rb") as stream:
            sources.cache.add(file, stream)
    return file


def digest_of_local(path: Path, sources: Sources) -> str:
    """Return a local file's sha256. A large file is read again only once its stamp has changed."""
    stamp = file_stamp(str(path))
    if path.stat().st_size < LARGE:
        return sha256_of(path)
    record = sources.cache.directory.with_name("stamps") / digest_of([str(path), stamp])
    digest = read_text(record)
    if not digest:
        digest = sha256_of(path)
        with contextlib.suppress(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(record, digest, durable=False)
    return digest


def _bare_file(place: str, source: str, size: int, sha256: str) -> LockedFile:
    name = file_name(place)
    return LockedFile(name=name, version="0", component="", source=source, file=name, size=size, sha256=sha256)


def _download(setting: Text, typed_url: str, sources: Sources) -> Path:
    full_url = expanded(typed_url, setting)
    with_login = sources.with_url(URL_SOURCE, full_url)
    parts = urlsplit(full_url)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
    fix = text("Check ", setting, ", and the network.")
    try:
        file = _bare_file(full_url, URL_SOURCE, size_of(url, with_login, URL_SOURCE), sha256="")
        return sources.cache.path(with_login.first_fetch(file, url))
    except UnreachableError as error:
        raise TfrigError(error.problem.code, f"The file at {error.url} is unreachable ({error.reason}).", fix) from None
    except SourceError as error:
        raise TfrigError(error.problem.code, error.problem.message, fix) from None
