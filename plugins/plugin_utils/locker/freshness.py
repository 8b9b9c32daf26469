"""Whether a lock still serves its request. The request's lines may be the same while what they name has changed."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import FROM_AN_INDEX, TOOLS, Lock, LockedFile
from ..base.packaging_compat import Requirement, canonicalize_name
from ..catalog.wheel import PACKAGES
from ..config.request import Request
from ..config.requirements import OwnLine, holds, marker_holds
from ..project.model import USUAL_INDEX, Index, is_url
from ..sources.clients import Sources
from ..sources.directories import BuiltProject, built_project
from ..sources.indexes import OwnIndexes
from ..sources.own_files import digest_of_local
from ..sources.own_packages import has_changed, has_one_of
from ..sources.pypi import ConflictError, PypiWant, Target, resolve_packages
from .user_packages import hashes_by_name


class Freshness:
    """Compares one lock with the files, directories and indexes that `request` names now."""

    def __init__(self, lock: Lock, request: Request, arch: str, sources: Sources) -> None:
        self._lock = lock
        self._request = request
        self._arch = arch
        self._python = lock.stack.python
        self._sources = sources
        self._indexes = OwnIndexes(request, sources, arch)
        self._packages = [file for file in lock.files if file.is_python and file.component not in TOOLS]

    def changed_files(self) -> Iterator[str]:
        """Name each local file that is no longer the locked one. This needs no network."""
        for line in self._request.own:
            for file in self._packages:
                if file.origin == line.origin and has_changed(line, file, self._sources):
                    yield f"{line.origin} has changed"
        for file in (file for file in self._lock.files if file.source == "file" and not file.origin):
            path = self._request.files.get(file.component)
            if path and path.is_file() and digest_of_local(path, self._sources) != file.sha256:
                yield f"{path.name} has changed"

    def changed_projects(self) -> Iterator[str]:
        """Name each directory whose dependencies are no longer those of the lock."""
        locked = {project.origin: project for project in self._lock.projects}
        for line, built in built_projects(self._lock, self._request, self._arch, self._sources):
            if line.origin not in locked:
                if unmet := self._unmet(built):
                    yield f"{line.origin} now needs {first_few(unmet, 5)}"
            elif built.locked != locked[line.origin]:
                differing = sorted(set(built.requires) ^ set(locked[line.origin].requires)) or ["its name"]
                yield f"the dependencies of {line.origin} have changed ({first_few(differing, 5)})"

    def unmet_hashes(self) -> Iterator[str]:
        hashes = hashes_by_name(self._request, self._packages, self._python, self._arch)
        for file in (file for file in self._packages if file.name in hashes):
            if f"sha256:{file.sha256}" in hashes[file.name]:
                continue
            memory = self._memory(file.sha256, sorted(hashes[file.name]))
            if memory.exists() or has_one_of(hashes[file.name], file, self._request, self._sources):
                _remember(memory)
            else:
                yield f"{file.name} has none of your hashes"

    def misplaced_packages(self) -> Iterator[str]:
        """Name each package whose locked file is not on the index from which it must come now.

        Remote indexes are asked only if the project's files say something else about them than when it was locked.
        """
        digest = self._request.indexes_digest
        files = [file for file in self._packages if file.source == "pypi" or file.origin == FROM_AN_INDEX]
        memory = self._memory(digest, [file.sha256 for file in files])
        is_settled = (digest == self._lock.indexes != "") or memory.exists()
        misplaced = self._misplaced_locally(files) if is_settled else self._misplaced(files)
        for file, index in misplaced:
            place = self._indexes.described(index) if index else "the indexes that your files allow"
            yield f"{file.name} {file.version} is locked as a file that is not on {place}"
        if digest and not misplaced and not is_settled:
            _remember(memory)

    def _misplaced_locally(self, files: list[LockedFile]) -> list[tuple[LockedFile, Index | None]]:
        """Compare the files with the user's directories, whose content may change at any time."""
        named = (*self._request.indexes, *(pin.index for pin in self._request.index_pins))
        if not any(index.is_local for index in named):
            return []
        misplaced: list[tuple[LockedFile, Index | None]] = []
        for file in files:
            pinned = self._indexes.pins(self._python).get(file.name)
            indexes = [pinned] if pinned else self._indexes.order
            directories = itertools.takewhile(lambda index: index.is_local, indexes)
            serving = next((index for index in directories if self._indexes.offers(index, file.name)), None)
            may_be_remote = file.source == "pypi" or any(is_url(index.place) for index in indexes)
            if not (self._indexes.has(serving, file) if serving else may_be_remote):
                misplaced.append((file, serving))
        return misplaced

    def _misplaced(self, files: list[LockedFile]) -> list[tuple[LockedFile, Index | None]]:
        serving = {file: self._indexes.serving(file.name, self._python) for file in files}
        of_the_stack = self._needed_by_the_stack() if None in serving.values() else set()
        serving |= {file: USUAL_INDEX for file in files if serving[file] is None and file.name in of_the_stack}
        return [(file, index) for file, index in serving.items() if not (index and self._indexes.has(index, file))]

    def _needed_by_the_stack(self) -> set[str]:
        """Return the packages that the locked TensorFlow needs itself. They may always come from the usual index."""
        stack = self._lock.stack
        want = PypiWant([f"{stack.package}=={stack.tensorflow}"], {}, self._lock.packages, {}, may_build=bool)
        with contextlib.suppress(ConflictError):
            return set(resolve_packages(want, Target(f"{stack.python}.99", self._arch, "2.40"), self._sources))
        return set()

    def _unmet(self, built: BuiltProject) -> list[str]:
        """Return what a directory needs and the lock lacks. An older lock does not say what it needed then."""
        versions = self._lock.packages | {"tensorflow": self._lock.stack.tensorflow}
        unmet = []
        for line in map(Requirement, built.requires):
            name = canonicalize_name(line.name)
            version = versions.get("tensorflow" if name in PACKAGES else name)
            if holds(line, self._python, self._arch) and not (version and line.specifier.contains(version, True)):
                unmet.append(str(line))
        return unmet

    def _memory(self, *facts: object) -> Path:
        return self._sources.cache.directory.with_name("checked") / digest_of(facts)


def built_projects(lock: Lock, request: Request, arch: str, sources: Sources) -> list[tuple[OwnLine, BuiltProject]]:
    """Return each directory of the request that counts for this lock's Python, with its wheel as it is now."""
    lines = {x.origin: x for x in request.own if x.is_directory and marker_holds(x.marker, lock.stack.python, arch)}
    if not lines:
        return []
    with_indexes = OwnIndexes(request, sources, arch).sources
    return [(line, built_project(line, with_indexes, lock.stack.python)) for line in lines.values()]


def _remember(memory: Path) -> None:
    with contextlib.suppress(OSError):
        memory.parent.mkdir(parents=True, exist_ok=True)
        memory.touch()
