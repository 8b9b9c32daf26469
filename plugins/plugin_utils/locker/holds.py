"""What keeps a locked package from its newest version."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.parser import BytesHeaderParser
from functools import cache

from ...module_utils.common.data import Data
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import PYPI
from ...module_utils.common.lock import Lock
from ...module_utils.net.client import Client
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from ..catalog.wheel import PACKAGES
from ..config.request import Request
from ..config.requirements import requirement_applies
from ..sources.clients import Sources
from ..sources.metadata import metadata_of
from ..sources.pypi import Target
from ..sources.releases import Release


class Hold(Data):
    """One cause: `by` is `you`, `tfrig`, `python`, or a package's name, and `bound` is what that asks for."""

    by: str
    bound: str


class Holds:
    """Explains the versions of a lock that was made with the newest that resolve."""

    def __init__(self, lock: Lock, request: Request, target: Target, sources: Sources) -> None:
        self._lock = lock
        self._request = request.including(lock.sections)
        self._target = target
        self._sources = sources
        self._index = Client(sources.network([PYPI.name]), PYPI.name)
        self._requirements_of = cache(self._read_requirements)

    def on_package(self, name: str, newest: Release) -> list[Hold]:
        """Return all that excludes the newest release of a package."""
        lock = self._lock
        version = str(newest.version)
        holds = list(self._by_lines([name], version))
        ours = [*lock.runtime.bounds, *(bound for repair in lock.repairs for bound in repair.bounds)]
        holds += [Hold("tfrig", bound) for bound in self._excluding(ours, [name], version)]
        if self._request.as_of and newest.day > self._request.as_of:
            holds.append(Hold("you", f"as_of {self._request.as_of}"))
        if not newest.is_for(self._target):
            holds.append(Hold("python", f"{version} needs {newest.pythons}"))
        elif newest.tags and not newest.has_wheel_for(self._target):
            holds.append(Hold("python", f"{version} has no wheel for {lock.stack.python} on this system"))
        return holds or [Hold("tfrig", f"what {version} itself needs does not fit the rest")]

    def on_tensorflow(self, version: str) -> list[Hold]:
        """Return all that excludes a release of TensorFlow."""
        request = self._request
        holds = list(self._by_lines(PACKAGES, version))
        if not Requirement(f"tensorflow{request.releases}").specifier.contains(version):
            holds.insert(0, Hold("you", f"tensorflow {request.tensorflow}"))
        bounds = [bound for repair in self._lock.repairs for bound in repair.bounds]
        holds += [Hold("tfrig", bound) for bound in self._excluding(bounds, PACKAGES, version)]
        return holds or [Hold("tfrig", f"`tfrig plan {version}` says what that release needs")]

    def _by_lines(self, names: Iterable[str], version: str) -> Iterator[Hold]:
        """Yield the user's lines that exclude a version, and unless one is an override, those of other packages."""
        request = self._request
        lock = self._lock
        if overrides := self._excluding(request.overrides, names, version):
            yield from (Hold("you", line) for line in overrides)
            return
        for line in self._excluding([*request.packages, *request.constraints, *request.conda], names, version):
            yield Hold("you", line)
        for parent, needs in lock.dependencies.items():
            if not set(names).isdisjoint(needs):
                yield from (
                    Hold(parent, line) for line in self._excluding(self._requirements_of(parent), names, version)
                )

    def _excluding(self, lines: Iterable[str], names: Iterable[str], version: str) -> list[str]:
        """Return those of the lines that apply here, name one of these packages, and do not allow the version."""
        found = []
        for typed in lines:
            with suppress(InvalidRequirement):
                line = Requirement(typed)
                applies = requirement_applies(line, self._lock.stack.python, self._target.arch)
                if applies and canonicalize_name(line.name) in names and not line.specifier.contains(version):
                    found.append(f"{canonicalize_name(line.name)}{line.specifier}")
        return list(dict.fromkeys(found))

    def _read_requirements(self, package: str) -> list[str]:
        lines = [line for project in self._lock.projects if project.name == package for line in project.requires]
        for file in self._lock.files:
            if file.node == package and file.is_python:
                with suppress(TfrigError):  # The other causes are still worth telling.
                    metadata = metadata_of(file, self._index, self._request, self._sources)
                    lines += BytesHeaderParser().parsebytes(metadata).get_all("Requires-Dist", [])
        return lines
