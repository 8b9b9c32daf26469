"""Finds the files of ROCm: packages of AMD's or Debian's repositories, or AMD's wheels."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils.common.errors import known
from ...module_utils.common.lock import LockedFile
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import Place
from .apt import AptRepository
from .clients import Sources
from .wheel_index import OutsideWheels


def rocm_files(
    build: Build, system: str, catalog: Catalog, sources: Sources, wheels: OutsideWheels
) -> list[LockedFile]:
    release = known(catalog.rocm.release(build.version))
    source, path = release.at
    if release.form == "pip":
        return [
            wheels.listed(name, lambda version: str(version) == build.version, Place(source, f"{path}/{name}"), "rocm")
            for name in build.packages
        ]
    if release.form == "debian":
        place = catalog.repositories[path]
    else:
        place = replace(catalog.repositories[source], path=path, suite=release.suite or catalog.rocm.suites[system])
    repository = AptRepository(place, sources)
    return repository.with_dependencies(
        [*build.packages, *filter(repository.has, release.if_there)], release.without, "rocm"
    )
