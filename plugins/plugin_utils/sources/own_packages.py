"""Packages of the user's that are on no registry: wheels, projects' directories, and those of their own indexes.

The controller fetches or builds each, and sends it to the hosts, which so need no access and no password.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from ...module_utils.common.errors import TfrigError, last_lines
from ...module_utils.common.lock import LockedFile
from ...module_utils.net import simple_index
from ...module_utils.net.client import Client
from ...module_utils.store.manifest import SEALED_AT
from ..base.packaging_compat import InvalidWheelFilename, parse_wheel_filename
from ..config.request import Request
from ..config.requirements import OwnLine
from ..project.model import Index
from ..project.pip_file import expanded
from .clients import Sources
from .own_files import SOURCE, cached_copy

VARIABLE = "tfrig_requirements"
#: The `origin` of a file from one of the user's indexes.
FROM_AN_INDEX = "index"


def own_package(line: OwnLine, kept: list[LockedFile], sources: Sources) -> LockedFile:
    """That of an earlier lock stays, as a branch's commit does."""
    if old := next((file for file in kept if file.origin == line.origin), None):
        return old
    place = _place_of(line, sources)
    copy = cached_copy(VARIABLE, place, "", sources)
    try:
        name, version = parse_wheel_filename(copy.file)[:2]
    except InvalidWheelFilename as error:
        message = f"{copy.file} does not say which package, Python and system it is for."
        raise TfrigError("wheel-unusable", message, "Give the wheel its original name.") from error
    return replace(copy, name=name, version=str(version), component="tf_wheel", origin=line.origin)


def cache_own(file: LockedFile, request: Request, sources: Sources) -> None:
    """For a controller that has the lock and not the file."""
    line = next((line for line in request.own if line.origin == file.origin), None)
    place = _place_of(line, sources) if line else OwnIndexes(request, sources).locate(file)
    if place is None:
        message = f"The lock wants {file.basename}, which none of your lines and indexes has."
        raise TfrigError("file-gone", message, f"Restore that, or run with tfrig_update: [{file.name}].")
    if cached_copy(VARIABLE, place, "", sources).sha256 != file.sha256:
        message = f"{file.name} from {file.origin} is no longer the {file.basename} that was locked."
        raise TfrigError("hash-mismatch", message, f"If you have changed it, run with tfrig_update: [{file.name}].")


def _place_of(line: OwnLine, sources: Sources) -> str:
    if not line.is_directory:
        return expanded(line.place)
    directory = Path(tempfile.mkdtemp(dir=sources.scratch))
    variables = {"CC": "false", "CXX": "false", "SOURCE_DATE_EPOCH": str(SEALED_AT)}
    result = sources.uv([f"--out-dir={directory}", line.place], "build --no-sources", variables)
    for wheel in directory.glob("*-none-any.whl"):
        return str(wheel)
    cause = last_lines(result.stderr, 8) if result.returncode else "it has compiled parts"
    fix = "Remove that line, and install the project with pip into a venv made with tfrig-venv."
    raise TfrigError("install-failed", f"The project {line.place} gives no wheel of pure Python: {cause}", fix)


class OwnIndexes:
    """Those of `--index-url`, `--extra-index-url` and `--find-links`."""

    def __init__(self, request: Request, sources: Sources) -> None:
        indexes = (replace(index, place=expanded(index.place)) for index in request.indexes)
        self._indexes, self._sources = [x for x in indexes if not sources.is_uvs_own(x.place)], sources
        for index in (x for x in self._indexes if "://" not in x.place and not os.path.exists(x.place)):
            raise TfrigError("bad-value", f"There is no {index.place}, which is named as an index.", "Correct it.")

    @property
    def sources(self) -> Sources:
        """With an extra index, pip takes the best version of any index."""
        places: dict[bool, list[str]] = {True: [], False: []}
        for index in sorted(self._indexes, key=lambda index: index.kind != "first"):
            places[index.kind == "links"].append(index.place if "://" in index.place else Path(index.place).as_uri())
        variables = {"UV_FIND_LINKS": ",".join(places[True]), "UV_INDEX": " ".join(places[False])}
        if any(index.kind == "extra" for index in self._indexes):
            variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"
        return self._sources.with_indexes({name: value for name, value in variables.items() if value})

    def adopt(self, file: LockedFile) -> LockedFile | None:
        """None for one that the usual index has too, from where each host can fetch it."""
        place = self.locate(file)
        if place is None or (file.sha256 and self._link(self._sources.url("pypi"), file.name, file, file.sha256)):
            return None
        copy = cached_copy(VARIABLE, place, file.sha256, self._sources)
        return replace(file, source="file", size=copy.size, sha256=copy.sha256, origin=FROM_AN_INDEX)

    def locate(self, file: LockedFile) -> str | None:
        return next(filter(None, (self._in(index, file) for index in self._indexes)), None)

    def _in(self, index: Index, file: LockedFile) -> str | None:
        project = "" if index.kind == "links" else file.name
        if index.place.startswith(("http://", "https://")):
            return self._link(index.place, project, file)
        path = Path(index.place.removeprefix("file://"), project, file.basename)
        return str(path) if path.is_file() else None

    def _link(self, url: str, project: str, file: LockedFile, sha256: str = "") -> str | None:
        """With the index's password, where the file is on the same host."""
        client, page = Client(self._sources.with_url(SOURCE, url).network([SOURCE]), SOURCE), urlsplit(url)
        try:
            links = simple_index.links(client, project, only=file.basename)
        except TfrigError as error:
            if error.problem.code in ("file-gone", "registry-denied"):  # Some answer 403 for what they lack.
                return None
            raise
        for found in (urlsplit(link.url) for link in links if sha256 in ("", link.sha256)):
            is_same = found[:2] == urlsplit(client.base)[:2]
            return (found._replace(netloc=page.netloc) if is_same else found).geturl()
        return None
