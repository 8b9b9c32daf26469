"""Which packages of one resolution come as source, and in which versions.

uv is first allowed only wheels. Where that fails, the index tells whether a source package could help. Its dependencies
are read from its files if they can be, since to run a setup.py takes seconds, and a Python of the right series.
"""

from __future__ import annotations

import sys
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Setting
from ..base.packaging_compat import Requirement, SpecifierSet, parse_wheel_filename
from ..base.threads import map_side_by_side
from ..catalog.compiling import SourcePackage
from ..catalog.loader import shipped_catalog
from .clients import Sources
from .own_files import cached_copy
from .pypi import NEEDS_SOURCE, Target, demands_on, file_name_of, on_one_line, published_pins
from .releases import Release
from .sdist import stated_dependencies

#: For each demand on a package, this many of its newest source packages are tried.
MOST_VERSIONS = 3
#: A source package that cannot be read raises one of these.
DAMAGED = (tarfile.TarError, zipfile.BadZipFile, EOFError, ValueError)


class SourceChoices:
    """Grows with each failure of uv. `pins` are the exact versions that the user asks for."""

    def __init__(
        self, pins: dict[str, str], may_build: Callable[[str], bool], target: Target, sources: Sources
    ) -> None:
        self._pins = pins
        self._may_build = may_build
        self._target = target
        self._sources = sources
        #: The versions that uv may take of each package that comes as source.
        self._versions: dict[str, list[Release]] = {}
        self._has_seen_the_pins = False
        self._runs_setup_py = False
        #: The dependencies that have been read.
        self.metadata: list[SourcePackage] = []
        #: The packages whose source could have helped at the last failure, and may not be built.
        self.refused: list[str] = []

    @property
    def options(self) -> list[str]:
        """The options that let uv take these packages as source."""
        return [f"--no-binary={name}" for name in sorted(self._versions)]

    @property
    def constraints(self) -> list[str]:
        """The bounds that keep uv from any other version of these packages, each of which it would build."""
        lines = []
        for name, chosen in sorted(self._versions.items()):
            versions = {release.version for release in chosen}
            others = (release.version for release in self._releases(name) if release.version not in versions)
            between = [f"!={version}" for version in others if min(versions) < version < max(versions)]
            lines.append(",".join([f"{name}>={min(versions)}", f"<={max(versions)}", *between]))
        return lines

    @property
    def python(self) -> str:
        """The Python that uv gets for any setup.py."""
        return self._sources.python_like(self._target.series) if self._runs_setup_py else sys.executable

    def start_from(self, earlier: SourceChoices) -> None:
        """Take over the choices of a resolution that had the same requirements, and other bounds at most."""
        self._versions = {name: list(releases) for name, releases in earlier._versions.items() if self._may_build(name)}
        self._runs_setup_py = earlier._runs_setup_py
        self._has_seen_the_pins = earlier._has_seen_the_pins
        self.metadata = list(earlier.metadata)

    def widen(self, output: str) -> bool:
        """Allow the source packages that could mend what uv has complained of. Return whether there are any."""
        account = on_one_line(output)
        lacking = NEEDS_SOURCE.findall(account)
        demands = {name: demands_on(name, account) or [SpecifierSet()] for name in lacking}
        demands |= {name: demands_on(name, account) for name in self._versions}
        if lacking and not self._has_seen_the_pins:
            self._has_seen_the_pins = True
            demands |= {name: [SpecifierSet(f"=={self._pins[name]}")] for name in self._pins_without_wheels()}
        helpful = dict(
            zip(demands, map_side_by_side(lambda name: self._helpful(name, demands[name]), demands), strict=True)
        )
        helpful = {name: releases for name, releases in helpful.items() if releases}
        self.refused = [name for name in helpful if not self._may_build(name)]
        if any(name in self._pins for name in self.refused):
            return False  # No other source package can make up for that.
        new = {name: releases for name, releases in helpful.items() if name not in self.refused}
        for name, found in zip(new, map_side_by_side(lambda name: self._read(name, new[name]), new), strict=True):
            self._allow(name, new[name], found)
        return bool(new)

    def _pins_without_wheels(self) -> list[str]:
        """Return the pinned packages that have only source. uv would name them one by one, in a run for each."""
        fitting = set(self._target.tags(unportable=True))
        with suppress(TfrigError):
            return [
                package["name"]
                for package in published_pins(self._pins, self._target, self._sources)
                if all(
                    fitting.isdisjoint(parse_wheel_filename(file_name_of(each))[3])
                    for each in package.get("wheels", ())
                )
            ]
        return []

    def _helpful(self, name: str, demands: list[SpecifierSet]) -> list[Release]:
        """Return the versions to try for the first demand that is not met yet, and whose best has no wheel."""
        allowed = self._versions.get(name, [])
        for bounds in demands:
            usable = self._sources.indexes.releases(name, self._target.series).usable(bounds, self._target)
            is_met = any(release in allowed for release in usable)
            if usable and not is_met and not usable[0].has_wheel_for(self._target):
                return [release for release in usable[:MOST_VERSIONS] if not release.has_wheel_for(self._target)]
        return []

    def _releases(self, name: str) -> list[Release]:
        return self._sources.indexes.releases(name, self._target.series).all

    def _read(self, name: str, releases: list[Release]) -> list[SourcePackage | None]:
        """Return the dependencies of each version, or None for one that does not state them."""
        answers = self._sources.answers
        return [
            answers.get((name, each.source), partial(_dependencies, name, each, self._sources)) for each in releases
        ]

    def _allow(self, name: str, releases: list[Release], found: list[SourcePackage | None]) -> None:
        """Allow these versions. If the best of them states its dependencies, those that do not are passed over."""
        if found[0]:
            releases = [release for release, stated in zip(releases, found, strict=True) if stated]
        else:
            self._runs_setup_py = True
            self._sources.progress.detail = f"running the setup.py of {name}"
        self._versions.setdefault(name, []).extend(releases)
        self.metadata += filter(None, found)


def _dependencies(name: str, release: Release, sources: Sources) -> SourcePackage | None:
    """Return what one version depends on, by the catalog or by its own files."""
    version = str(release.version)
    compiling = shipped_catalog().compiling
    for package in compiling.source_packages:
        if (package.name, package.version) == (name, version):
            return package
    for line, needs in compiling.dependencies.items():
        if Requirement(line).name == name and version in Requirement(line).specifier:
            return SourcePackage(name, version, tuple(needs))
    offer = release.source
    if offer is None:
        return None
    with suppress(*DAMAGED):  # uv then says what is wrong with it.
        file = cached_copy(Setting("requirements"), offer.place, offer.sha256 or "", sources)
        return stated_dependencies(sources.cache.path(file), name, version)
    return None
