"""Brings locked files into the controller's cache, from wherever the controller can get each."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from ...module_utils.common.errors import TfrigError, redact
from ...module_utils.common.fs import explained_os_errors, sha256_of
from ...module_utils.common.lock import LockedFile
from ..config.request import Request
from ..config.values import file_name
from .clients import Sources
from .git import cache_commit
from .local_archive import cache_supplied
from .pypi import size_of

#: Sources that no host can ask.
ON_THE_CONTROLLER = ("file", "git", "build")
SOURCE = "url"


def is_sent(file: LockedFile, sources: Sources) -> bool:
    """Whether hosts get it from the controller."""
    return sources.fetches_for_hosts or _is_own(file, sources)


def _is_own(file: LockedFile, sources: Sources) -> bool:
    return sources.bundle is not None or file.source in ON_THE_CONTROLLER


def fill_cache(
    files: list[LockedFile], request: Request, sources: Sources, say: Callable[[str], None] | None = None
) -> None:
    for file in (file for file in files if _is_own(file, sources) and not sources.holds(file)):
        if sources.bundle:
            sources.bundle.copy_to(sources.cache, file)
        elif file.source == "git":
            cache_commit(file, request.git, sources)
        elif file.source == "build":
            message = (
                f"The lock wants {file.basename}, which was built, and {sources.cache.directory} does not have it."
            )
            fix = "Use the cache or a bundle of the controller that built it, or build anew with tfrig_update: true."
            raise TfrigError("file-gone", message, fix)
        elif file.component == "tf_wheel":
            cached_copy("tfrig_wheel", request.wheel, file.sha256, sources)
        else:
            cache_supplied(file, request.files.get(file.component), sources.cache)
    sources.fetch([file for file in files if not _is_own(file, sources)], say)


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
    if not sources.cache.holds(file):
        with explained_os_errors("tfrig_cache_dir"), path.open("rb") as stream:
            sources.cache.add(file, stream)
    return file


def _download(variable: str, given: str, sources: Sources) -> Path:
    own = sources.with_url(SOURCE, given)
    parts = urlsplit(given)
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
    try:
        file = LockedFile(variable, "0", "", SOURCE, file_name(given), size_of(url, own, SOURCE), "")
        return sources.cache.path(own.first_fetch(file, url))
    except TfrigError as error:  # A signed URL has its secret after the question mark.
        message = redact(error.problem.message.replace(f"?{parts.query}", "").replace(f"{SOURCE} source", "file"))
        fix = error.problem.fix if "tfrig_mirrors" not in error.problem.fix else f"Check {variable}, and the network."
        raise TfrigError(error.problem.code, message, fix) from None
