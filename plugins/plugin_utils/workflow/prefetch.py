"""Begins the large downloads from the plan, and gives their first bytes to the install that the lock leads to."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

from ...module_utils.common.fs import explained_os_errors
from ...module_utils.common.lock import Lock, LockedFile
from ...module_utils.net.cache import CACHE_DIR
from ...module_utils.net.fetcher import Transfer
from ...module_utils.ops.install import AddToCache, Piece
from ...module_utils.store.entries import content_id
from ..config.hardware import Hardware
from ..config.request import Request
from ..locker.user_packages import gpu_wheels
from ..project.model import USUAL_INDEX
from ..resolver.model import Plan
from ..sources.indexes import OwnIndexes
from ..sources.pypi import ListedFile, Target, listed_files
from .local import local_host
from .results import Installing
from .session import Session


def prefetching(
    session: Session, request: Request, hardware: Hardware, plan: Plan, old: Lock | None
) -> AbstractContextManager[None]:
    """Return a context in which the controller fetches the plan's wheels of TensorFlow and of NVIDIA.

    It does so only for its own machine, and for hosts for which it fetches anyway. `old` is the earlier lock.
    """
    is_the_fetcher = session.remote.shares_cache or session.sources.fetches_for_hosts
    if session.dry or not (session.prefetcher.is_allowed and is_the_fetcher):
        return nullcontext()
    python = plan.stack.python
    wanted = {plan.wheel.package: plan.wheel.version} if plan.wheel.is_official else {}
    wanted |= gpu_wheels(plan)
    lacking = {name: version for name, version in wanted.items() if not _seems_installed(session, name, version, old)}
    if not lacking:
        return nullcontext()

    def look_up() -> list[ListedFile]:
        indexes = OwnIndexes(request, session.sources, hardware.arch)
        pins = {name: version for name, version in lacking.items() if indexes.serving(name, python) == USUAL_INDEX}
        target = Target(f"{python}.99", hardware.arch, hardware.glibc_level)
        files = listed_files(pins, target, session.sources) if pins else []
        return [each for each in files if each.file.sha256 and not _is_begun(session, each.file)]

    return session.prefetcher.fetching(look_up, session.sources)


def with_prefetched(session: Session, env: Installing) -> Installing:
    """Add the bytes that have been fetched early to the downloads that the environment needs."""
    transfers = dict(env.transfers)
    for file, head in session.prefetcher.take(file for file in env.lock.files if file.sha256 in env.downloads):
        size = os.fstat(head.fileno()).st_size
        if session.sources.fetches_for_hosts:
            with explained_os_errors(CACHE_DIR):
                session.sources.cache.add(file, head, end=size)
        elif size > transfers[file.sha256].received:
            session.remote.call(AddToCache((Piece(file, 0, size),), _named(head, session), content_id(env.lock)))
            transfers[file.sha256] = Transfer(received=size)
    return replace(env, transfers=transfers)


def _seems_installed(session: Session, name: str, version: str, old: Lock | None) -> bool:
    """Return whether the host is likely to have a wheel. Only the controller's own store can be seen from here."""
    if session.remote.shares_cache:
        return any(local_host(session.settings).root.store.glob(f"*-{name}-{version}"))
    return old is not None and old.packages.get(name) == version


def _is_begun(session: Session, file: LockedFile) -> bool:
    """Return whether an earlier run has left some of this file on the controller, from which the fetcher goes on."""
    cache = session.sources.cache
    if cache.path(file).exists() or cache.partial(file).exists():
        return True
    return session.remote.shares_cache and any(local_host(session.settings).root.incoming.glob(f"*/{file.sha256}*"))


def _named(head: IO[bytes], session: Session) -> str:
    """Return a new path under which this user's processes can open a file that has no name."""
    link = session.scratch / "early-download"
    link.symlink_to(Path("/proc/self").resolve() / f"fd/{head.fileno()}")
    return str(link)
