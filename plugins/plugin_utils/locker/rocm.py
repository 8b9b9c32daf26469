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

#: Matches the package of a library, and not those of headers, Perl modules and programs, which serve only build tools.
LIBRARY_PACKAGE = re.compile(r"(?!.*-(dev|perl|bin|common|tools|utils)$)(lib|zlib)\S*\d\S*")


def rocm_files(
    build: Build, system: str, catalog: Catalog, sources: Sources, wheels: OutsideWheels
) -> tuple[list[LockedFile], list[str]]:
    """Return the files of a ROCm release for the OS `system`, and the libraries that they need of the host."""
    release = not_none(catalog.rocm.release(build.version))
    source, path = release.at
    if release.form == "pip":
        files = [
            wheels.listed(name, lambda version: str(version) == build.version, Place(source, f"{path}/{name}"), "rocm")
            for name in build.packages
        ]
        return files, []
    if release.form == "debian":
        place = catalog.repositories[path]
    else:
        place = replace(catalog.repositories[source], path=path, suite=release.suite or catalog.rocm.suites[system])
    repository = AptRepository(place, sources)
    names = [*build.packages, *filter(repository.has, release.if_there)]
    files, unmet = repository.with_dependencies(names, release.without, "rocm")
    libraries = {
        " | ".join(alternatives)
        for alternatives in unmet
        if all(map(LIBRARY_PACKAGE.fullmatch, alternatives)) and set(alternatives).isdisjoint(release.replaced)
    }
    return files, sorted(libraries)
