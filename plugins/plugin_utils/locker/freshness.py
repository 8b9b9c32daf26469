"""Whether a lock still serves its request. The request's lines may be the same while what they name has changed."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from ...module_utils.common.components import TOOLS
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import FROM_AN_INDEX, Lock, LockedFile
from ..base.packaging_compat import Requirement, canonicalize_name
from ..catalog.loader import shipped_catalog
from ..catalog.wheel import PACKAGES
from ..config.request import Request
from ..config.requirements import OwnLine, marker_applies, requirement_applies
from ..project.model import USUAL_INDEX, Index, is_url
from ..sources.clients import Sources
from ..sources.directories import BuiltProject, built_project
from ..sources.indexes import OwnIndexes
from ..sources.own_files import digest_of_local
from ..sources.own_packages import has_changed, has_one_of
from ..sources.pypi import ConflictError, Target
from ..sources.resolution import PypiWant, resolve_packages
from .user_packages import hashes_by_name

#: A locked file, and the index from which its package must come. That is None if the user's files allow none.
Misplaced = tuple[LockedFile, Index | None]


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
        for file in self._lock.files:
            if not file_source(file.source).is_supplied or file.origin:
                continue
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
            elif built.file.is_source != (built.file.name in self._lock.builds):
                yield f"{line.origin} has gained or lost its compiled parts"
            elif built.locked != locked[line.origin]:
                differing = sorted(set(built.requires) ^ set(locked[line.origin].requires)) or ["its name"]
                yield f"the dependencies of {line.origin} have changed ({first_few(differing, 5)})"

    def unmet_hashes(self) -> Iterator[str]:
        """Name each package whose locked file has none of the hashes that the user gives for it."""
        hashes = hashes_by_name(self._request, self._packages, self._python, self._arch)
        for file in self._packages:
            if file.name not in hashes or f"sha256:{file.sha256}" in hashes[file.name]:
                continue
            marker = self._marker(file.sha256, sorted(hashes[file.name]))
            if marker.exists() or has_one_of(hashes[file.name], file, self._request, self._sources):
                _touch(marker)
            else:
                yield f"{file.name} has none of your hashes"

    def misplaced_packages(self) -> Iterator[str]:
        """Name each package whose locked file is not on the index from which it must come now.

        Remote indexes are asked only if the project's files say something else about them than when it was locked.
        """
        digest = self._request.indexes_digest
        files = [file for file in self._packages if _is_from_usual_index(file) or file.origin == FROM_AN_INDEX]
        of_this_machine = [index.place for index in self._sources.config.extra_indexes]
        if of_this_machine and not digest:  # They make no lock stale that has done without them.
            files = [file for file in files if file.origin == FROM_AN_INDEX]
        marker = self._marker(digest, of_this_machine, [file.sha256 for file in files])
        has_same_indexes = bool(digest) and digest == self._lock.indexes
        is_settled = has_same_indexes or marker.exists()
        misplaced = self._misplaced_locally(files) if is_settled else self._misplaced(files)
        for file, index in misplaced:
            place = self._indexes.described(index) if index else "the indexes that your files allow"
            yield f"{file.name} {file.version} is locked as a file that is not on {place}"
        if (digest or of_this_machine) and not misplaced and not is_settled:
            _touch(marker)

    def _misplaced_locally(self, files: list[LockedFile]) -> list[Misplaced]:
        """Compare the files with the user's directories, whose content may change at any time."""
        named = (*self._request.indexes, *(pin.index for pin in self._request.index_pins))
        if not any(index.is_local for index in named):
            return []
        misplaced: list[Misplaced] = []
        for file in files:
            pinned = self._indexes.pins(self._python).get(file.name)
            indexes = [pinned] if pinned else self._indexes.order
            directories = itertools.takewhile(lambda index: index.is_local, indexes)
            serving = next((index for index in directories if self._indexes.offers(index, file.name)), None)
            may_be_remote = _is_from_usual_index(file) or any(is_url(index.place) for index in indexes)
            is_in_place = self._indexes.has(serving, file) if serving else may_be_remote
            if not is_in_place:
                misplaced.append((file, serving))
        return misplaced

    def _misplaced(self, files: list[LockedFile]) -> list[Misplaced]:
        """Compare each file with the index that serves its package, which may be remote."""
        serving = {file: self._indexes.serving(file.name, self._python) for file in files}
        of_the_stack = self._needed_by_the_stack() if None in serving.values() else set()
        serving |= {file: USUAL_INDEX for file in files if serving[file] is None and file.name in of_the_stack}
        return [(file, index) for file, index in serving.items() if not (index and self._indexes.has(index, file))]

    def _needed_by_the_stack(self) -> set[str]:
        """Return the packages that the locked TensorFlow needs itself. They may always come from the usual index."""
        stack = self._lock.stack
        required = [name for rule in shipped_catalog().rules_for(stack.tensorflow) for name in rule.requires]
        lines = [f"{stack.package}=={stack.tensorflow}", *required]
        want = PypiWant(lines, preferred=self._lock.packages).allowing_source()
        usual = OwnIndexes(Request(), self._sources, self._arch)
        with contextlib.suppress(ConflictError):
            return set(resolve_packages(want, Target(f"{stack.python}.99", self._arch, "2.40"), usual.sources))
        return set()

    def _unmet(self, built: BuiltProject) -> list[str]:
        """Return what a directory needs and the lock lacks. An older lock does not say what it needed then."""
        versions = self._lock.packages | {"tensorflow": self._lock.stack.tensorflow}
        unmet = []
        for line in map(Requirement, built.requires):
            name = canonicalize_name(line.name)
            version = versions.get("tensorflow" if name in PACKAGES else name)
            if not requirement_applies(line, self._python, self._arch):
                continue
            if not (version and line.specifier.contains(version, prereleases=True)):
                unmet.append(str(line))
        return unmet

    def _marker(self, *facts: object) -> Path:
        """Return the file whose presence says that a costly check of these facts has passed before."""
        return self._sources.cache.directory.with_name("checked") / digest_of(facts)


def built_projects(lock: Lock, request: Request, arch: str, sources: Sources) -> list[tuple[OwnLine, BuiltProject]]:
    """Return each directory of the request that counts for this lock's Python, with its wheel as it is now."""
    python = lock.stack.python
    lines = {
        line.origin: line for line in request.own if line.is_directory and marker_applies(line.marker, python, arch)
    }
    if not lines:
        return []
    with_indexes = OwnIndexes(request, sources, arch).sources
    return [(line, built_project(line, with_indexes, python)) for line in lines.values()]


def _is_from_usual_index(file: LockedFile) -> bool:
    return file_source(file.source).is_python_index


def _touch(marker: Path) -> None:
    with contextlib.suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
