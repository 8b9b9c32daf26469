"""Brings locked files into the controller's cache, from wherever the controller can get each."""

from collections.abc import Callable

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import LockedFile
from ..config.request import Request
from .clients import Sources
from .git import cache_commit
from .local_archive import cache_supplied
from .own_files import cached_copy
from .own_packages import cache_own

#: Sources that no host can ask.
ON_THE_CONTROLLER = ("file", "git", "build")


def is_sent(file: LockedFile, sources: Sources) -> bool:
    """Whether hosts get it from the controller."""
    return sources.fetches_for_hosts or _is_own(file, sources)


def _is_own(file: LockedFile, sources: Sources) -> bool:
    return sources.bundle is not None or file.source in ON_THE_CONTROLLER


def fill_cache(
    files: list[LockedFile], request: Request, sources: Sources, say: Callable[[str], None] | None = None
) -> None:
    for file in (file for file in files if _is_own(file, sources) and not sources.is_cached(file)):
        if sources.bundle:
            sources.bundle.copy_to(sources.cache, file)
        elif file.source == "git":
            cache_commit(file, request.git, sources)
        elif file.origin:
            cache_own(file, request, sources)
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
