"""The user's own wheels, named by path or URL. The controller sends them to the hosts."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Set, text
from ..base.packaging_compat import InvalidWheelFilename, parse_wheel_filename
from ..config.request import Request
from ..config.requirements import OwnLine
from .clients import Sources
from .directories import built_project
from .indexes import REQUIREMENTS, OwnIndexes
from .own_files import cached_copy, digest_of_local


def own_wheel(line: OwnLine, kept: list[LockedFile], sources: Sources) -> LockedFile:
    """Return the wheel that a line names. One from a URL stays as it was locked, as a branch's commit does."""
    old = next((file for file in kept if file.origin == line.origin), None)
    if old and not has_changed(line, old, sources):
        return old
    copy = cached_copy(REQUIREMENTS, line.place, "", sources)
    try:
        name, version = parse_wheel_filename(copy.file)[:2]
    except InvalidWheelFilename as error:
        message = f"{copy.file} does not say which package, Python and system it is for."
        raise TfrigError("wheel-unusable", message, "Give the wheel its original name.") from error
    return replace(copy, name=name, version=str(version), component="tf_wheel", origin=line.origin)


def has_changed(line: OwnLine, file: LockedFile, sources: Sources) -> bool:
    """Return whether the line names a local wheel that is no longer the locked one."""
    return line.is_local_wheel and digest_of_local(Path(line.place), sources) != file.sha256


def cache_own(file: LockedFile, request: Request, sources: Sources) -> None:
    """Bring a locked file of the user's into the cache, from their line or their index."""
    line = next((line for line in request.own if line.origin == file.origin), None)
    place = line.place if line else OwnIndexes(request, sources, arch="").locate(file)
    update = Set("update", [file.name])
    if place is None:
        message = f"The lock wants {file.basename}, which none of your lines and indexes has."
        raise TfrigError("file-gone", message, text("Restore that, or ", update, "."))
    if line and line.is_directory:
        found = built_project(line, sources).file
    else:
        found = cached_copy(REQUIREMENTS, place, "", sources)
    if found.sha256 != file.sha256:
        message = f"{file.name} from {file.origin} is no longer the {file.basename} that was locked."
        raise TfrigError("hash-mismatch", message, text("If you have changed it, ", update, "."))


def has_one_of(hashes: Iterable[str], file: LockedFile, request: Request, sources: Sources) -> bool:
    """Return whether a locked file has one of the user's `algorithm:digest` hashes. It is fetched if need be."""
    wanted = set(hashes)
    if f"sha256:{file.sha256}" in wanted:
        return True
    algorithms = {each.partition(":")[0] for each in wanted} - {"sha256"}
    if algorithms and not file.origin:
        sources.fetch([file])
    elif algorithms and not sources.is_cached(file):
        cache_own(file, request, sources)
    return any(f"{algorithm}:{_digest(sources.cache.path(file), algorithm)}" in wanted for algorithm in algorithms)


def _digest(path: Path, algorithm: str) -> str:
    digest = hashlib.new(algorithm)
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
