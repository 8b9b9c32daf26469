"""The programs and libraries that the locked Python packages need of a host, and cannot declare."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils.common.lock import LockedFile
from ..base.threads import map_side_by_side
from ..catalog.loader import Catalog
from ..catalog.wheel import PACKAGES
from ..config.request import Request
from ..sources.clients import Sources
from ..sources.fetch import fill_cache
from ..sources.sdist import headers_included
from ..wheels.links import read_links, remembered_links


@dataclass(frozen=True)
class NativeNeed:
    """One conda package that one Python package needs."""

    needed_by: str
    package: str
    #: The library that is needed of it. Without one, its programs are.
    soname: str = ""


def native_needs(files: list[LockedFile], request: Request, catalog: Catalog, sources: Sources) -> list[NativeNeed]:
    """Return what the catalog knows that these packages need, what their wheels link and their source includes."""
    native = catalog.native
    packages = [file for file in files if file.is_python and file.component == "tf_wheel" and file.name not in PACKAGES]
    needs = []
    for need in native.needs:
        for file in packages:
            if file.name in need.packages and not (need.unless_compiled and _is_compiled(file)):
                needs.append(NativeNeed(file.name, need.program or native.libraries[need.library], need.library))
    # NVIDIA's wheels are large, and link only each other and the driver.
    unknown = [
        file
        for file in packages
        if _is_compiled(file) and file.name not in native.self_contained and not file.name.startswith("nvidia-")
    ]
    for file, sonames in _links(unknown, request, sources).items():
        needs += [NativeNeed(file.name, native.libraries[name], name) for name in sonames if name in native.libraries]
    for file in packages:
        if file.is_source and sources.is_cached(file):
            headers = sorted(headers_included(sources.cache.path(file)) & native.headers.keys())
            needs += [NativeNeed(file.name, *native.headers[header]) for header in headers]
    return [need for need in needs if need.package not in request.exclude]


def _is_compiled(file: LockedFile) -> bool:
    return file.file.endswith(".whl") and not file.file.endswith("-any.whl")


def _links(wheels: list[LockedFile], request: Request, sources: Sources) -> dict[LockedFile, list[str]]:
    """Return the links of each wheel. One that has not been read before is fetched, as an install would fetch it."""
    remembered = {file: remembered_links(file, sources) for file in wheels}
    unread = [file for file, links in remembered.items() if links is None]
    if unread:
        sources.progress.step = f"reading what {', '.join(file.name for file in unread[:3])} and others link"
        fill_cache(unread, request, sources)
    read = dict(zip(unread, map_side_by_side(lambda file: read_links(file, sources), unread), strict=True))
    return {file: remembered[file] or read.get(file, []) for file in wheels}
