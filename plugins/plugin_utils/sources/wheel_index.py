"""Wheels that PyPI does not have. Where no hash is published, the first fetch records one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable
from email.parser import BytesHeaderParser
from zipfile import BadZipFile, ZipFile

from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.lock import LockedFile
from ...module_utils.net import simple_index
from ...module_utils.net.client import Client, GoneError
from ...module_utils.store import archives
from ..base.packaging_compat import InvalidWheelFilename, Tag, Version, parse_wheel_filename
from ..catalog.wheel import Place, Wheel
from .clients import Sources
from .pypi import Target, size_of

#: The plan brings the GPU's libraries, whatever a wheel asks for.
GPU_PACKAGE = re.compile(r"nvidia[-_]|tensorrt|rocm")


class OutsideWheels:
    """Locks wheels from the pages of vendors and communities.

    `kept` holds the files of an earlier lock, which win wherever they still fit.
    """

    def __init__(self, target: Target, sources: Sources, kept: Iterable[LockedFile]) -> None:
        self._sources = sources
        self._kept = list(kept)
        self._target = target
        self._tags = set(target.tags(unportable=True))
        self._unhashed: list[LockedFile] = []

    def tensorflow(self, wheel: Wheel) -> LockedFile:
        """Return the file of a TensorFlow wheel whose place is one file, or a page that lists many."""
        place = not_none(wheel.place)
        if place.path.endswith(".whl"):
            kept = [file for file in self._kept if (file.source, file.file) == place]
            url = f"{self._client(place.source).base}/{place.path}"
            return kept[0] if kept else self._locked(place, url, None, "tf_wheel")
        # Where one page has the wheels of several ROCms, their versions end in `+rocmX.Y.Z`.
        ending = rf"(?!.*rocm).*|.*rocm{re.escape(wheel.rocm.version)}" if wheel.rocm else re.escape(wheel.local or "")

        def is_wanted(version: Version) -> bool:
            return version.base_version == wheel.version and bool(re.fullmatch(ending, version.local or ""))

        return self.listed(wheel.package, is_wanted, place, "tf_wheel")

    def listed(self, name: str, is_wanted: Callable[[Version], bool], page: Place, component: str) -> LockedFile:
        """Return the newest wheel of a package on a page that has a wanted version and suits the host."""

        def fits(file: str) -> bool:
            project, version, tags = _parsed(file)
            return project == name and is_wanted(version) and not tags.isdisjoint(self._tags)

        for file in self._kept:
            if (file.source, posixpath.dirname(file.file)) == page and fits(file.basename):
                return file
        client = self._client(page.source)
        links = [link for link in simple_index.links(client, page.path) if fits(link.file)]
        if not links:
            url = f"{client.base}/{page.path}/"
            raise GoneError(page.source, f"{url} lists no fitting wheel of {name} for Python {self._target.python}.")
        link = max(links, key=lambda link: _parsed(link.file)[1])
        return self._locked(Place(page.source, f"{page.path}/{link.file}"), link.url, link.sha256, component)

    def _client(self, source: str) -> Client:
        return Client(self._sources.network([source]), source)

    def _locked(self, place: Place, url: str, sha256: str | None, component: str) -> LockedFile:
        name, version, __ = _parsed(posixpath.basename(place.path))
        size = size_of(url, self._sources, place.source)
        file = LockedFile(
            name=name,
            version=str(version),
            component=component,
            source=place.source,
            file=place.path,
            size=size,
            sha256=sha256 or "",
        )
        if not sha256:
            file = self._sources.first_fetch(file, url)
            self._unhashed.append(file)
        return file

    @property
    def warnings(self) -> list[Problem]:
        """The warning about the files for which no hash was published, if there are any."""
        names = ", ".join(file.basename for file in self._unhashed)
        message = f"No hash is published for {names}, so the lock has that of this first download."
        return [Problem("hash-recorded", message, "Every later fetch is checked against it.")] if names else []


def requirements_of(file: LockedFile, sources: Sources) -> list[str]:
    """Return what a wheel requires, apart from the GPU's libraries.

    This is not left to uv, since Intel's wheels before 2.0.1 have two sets of metadata, and uv then reads neither.
    """
    sources.fetch([file])
    try:
        with ZipFile(sources.cache.path(file)) as wheel:
            metadata = wheel.read(file.metadata_in(wheel.namelist()))
    except (BadZipFile, KeyError) as error:
        raise archives.damaged(file.basename, error) from error
    needs = BytesHeaderParser().parsebytes(metadata).get_all("Requires-Dist", [])
    return [line for line in needs if not GPU_PACKAGE.match(line)]


def _parsed(file: str) -> tuple[str, Version, frozenset[Tag]]:
    """Return the package, version and tags in a wheel's name. Any other name gives values that fit nothing."""
    try:
        name, version, __, tags = parse_wheel_filename(file)
    except InvalidWheelFilename:
        return "", Version("0"), frozenset()
    return name, version, tags
