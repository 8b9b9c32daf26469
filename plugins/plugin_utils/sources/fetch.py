"""Brings locked files into the controller's cache, from wherever the controller can get each."""

from collections.abc import Callable

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Set, Setting, Text, text
from ..config.request import Request
from .clients import Sources
from .git import cache_commit
from .local_archive import cache_supplied
from .own_files import cached_copy
from .own_packages import cache_own


def is_sent(file: LockedFile, sources: Sources) -> bool:
    """Return whether hosts get a file from the controller, and not from its source."""
    return sources.fetches_for_hosts or not _can_be_downloaded(file, sources)


def fill_cache(
    files: list[LockedFile], request: Request, sources: Sources, say: Callable[[Text], None] | None = None
) -> None:
    """Bring the files into the controller's cache. `say` is told how far the downloads are."""
    for file in files:
        if not _can_be_downloaded(file, sources) and not sources.is_cached(file):
            _restore(file, request, sources)
    sources.fetch([file for file in files if _can_be_downloaded(file, sources)], say)


def _can_be_downloaded(file: LockedFile, sources: Sources) -> bool:
    return sources.bundle is None and file_source(file.source).has_mirror


def _restore(file: LockedFile, request: Request, sources: Sources) -> None:
    """Cache a file that only the controller can get: from the bundle, or from where the request names it."""
    source = file_source(file.source)
    if sources.bundle:
        sources.bundle.copy_to(sources.cache, file)
    elif source.is_commit:
        cache_commit(file, request.git, sources)
    elif file.origin:
        cache_own(file, request, sources)
    elif source.is_built:
        message = f"The lock wants {file.basename}, which was built, and {sources.cache.directory} does not have it."
        fix = text(
            "Use the cache or a bundle of the machine that locked it, or ", Set("update", True), " to build anew."
        )
        raise TfrigError("file-gone", message, fix)
    elif file.component == "tf_wheel":
        cached_copy(Setting("wheel"), request.wheel, file.sha256, sources)
    else:
        cache_supplied(file, request.files.get(file.component), sources.cache)
