"""The files of a ROCm release, and the libraries that they leave to the host."""

import re
from dataclasses import replace

from ...module_utils.common.errors import not_none
from ...module_utils.common.lock import LockedFile
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import Place
from ..sources.apt import AptRepository
from ..sources.clients import Sources
from ..sources.wheel_index import OutsideWheels

#: As against headers, Perl modules and programs, which serve ROCm's build tools.
LIBRARY_PACKAGE = re.compile(r"(?!.*-(dev|perl|bin|common|tools|utils)$)(lib|zlib)\S*\d\S*")


def rocm_files(
    build: Build, system: str, catalog: Catalog, sources: Sources, wheels: OutsideWheels
) -> tuple[list[LockedFile], list[str]]:
    release = not_none(catalog.rocm.release(build.version))
    source, path = release.at
    if release.form == "pip":
        return [
            wheels.listed(name, lambda version: str(version) == build.version, Place(source, f"{path}/{name}"), "rocm")
            for name in build.packages
        ], []
    if release.form == "debian":
        place = catalog.repositories[path]
    else:
        place = replace(catalog.repositories[source], path=path, suite=release.suite or catalog.rocm.suites[system])
    repository = AptRepository(place, sources)
    names = [*build.packages, *filter(repository.has, release.if_there)]
    files, outside = repository.with_dependencies(names, release.without, "rocm")
    libraries = (each for each in outside if all(map(LIBRARY_PACKAGE.fullmatch, each)))
    return files, sorted({" | ".join(each) for each in libraries if set(each).isdisjoint(release.replaced)})
