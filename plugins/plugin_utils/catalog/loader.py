"""The catalog as typed data. Each of its files is read when it is first needed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ...module_utils.common.components import installed_with
from ...module_utils.common.lock import Patch
from ..base.collection import COLLECTION, load_yaml
from ..base.versions import at_least, parsed, parts, within
from .building import Building
from .code import CodeFacts
from .community import LinkedLibrary, community_wheels
from .companions import Companions
from .compiling import Compiling
from .gpus import Architecture, Card, Drivers
from .modules import KnownModules
from .native import Native
from .package_names import PackageNames
from .patches import LIBRARY, PORTABLE_PTX
from .public_names import PublicNames
from .rocm import RocmCatalog
from .rules import Rule, Tuning
from .vendors import GithubDownload, Licence, Platform
from .wheel import PACKAGES, ROCM_PACKAGE, BuildSource, Wheel, frozen

#: The files that nearly every host of a run needs.
COMMON_FILES = ("companions", "companion_runs", "gpus", "platform", "rules", "tuning", "vendors")


@dataclass(frozen=True)
class Build:
    """One version of one component, and the packages that hold it."""

    component: str
    version: str
    source: BuildSource
    #: The version of each package. A conda package may add its build, and an apt package adds its repository.
    packages: dict[str, str]
    #: The toolkits that this build suits.
    cuda: str = ">=0"
    pythons: str = ">=0"
    #: A Python package that this build provides.
    replaces: str | None = None

    @property
    def role(self) -> str:
        """The component under which a lock lists the files of this build."""
        return installed_with(self.component)


@dataclass(frozen=True)
class Toolkit(Build):
    """One version of CUDA. catalog/cuda.yml explains the fields."""

    driver: str = ""
    ptx: str = ""
    runs_on: str = ""
    provides: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fault:
    """Versions of a component that are never installed, for any GPU or for those in `gpus`."""

    component: str
    versions: str
    reason: str
    gpus: str | None = None


@dataclass(frozen=True)
class Repository:
    """A signed apt repository, at `path` below the URL of its source."""

    source: str
    path: str
    #: The file that holds its public key: beside its index, or as `source:PATH` or `catalog:PATH`.
    key: str
    fingerprints: tuple[str, ...]
    #: A flat repository has neither a suite nor an area.
    suite: str | None = None
    area: str | None = None


class Catalog:
    """The files of one catalog directory."""

    def __init__(self, directory: Path = COLLECTION / "catalog") -> None:
        self.directory = directory
        self._read = cache(self._parse)
        self.rules_for = cache(self._rules_for)

    def _parse(self, name: str) -> Any:
        return load_yaml((self.directory / f"{name}.yml").read_bytes())

    def preload(self) -> None:
        """Read the files that nearly every host needs, so that the processes forked afterwards need not."""
        for name in COMMON_FILES:
            self._read(name)

    # TensorFlow's releases and wheels

    @cached_property
    def wheels(self) -> dict[tuple[str, str, str], Wheel]:
        """The wheels on PyPI, by version, CPU architecture and `Wheel.kind`."""
        found: dict[tuple[str, str, str], Wheel] = {}
        for wheel in self._every_wheel():
            found.setdefault((wheel.version, wheel.arch, wheel.kind), wheel)
        return found

    def wheel_of(self, package: str, version: str, arch: str) -> Wheel | None:
        """Return the wheel that a package on PyPI has for this version and architecture."""
        same = {wheel.package: wheel for wheel in self._every_wheel() if (wheel.version, wheel.arch) == (version, arch)}
        if package == "tensorflow-gpu" and package not in same:  # From 2.1 it is a copy of `tensorflow`.
            return self.wheels.get((version, arch, "cuda"))
        return same.get(package)

    def _every_wheel(self) -> Iterator[Wheel]:
        for entry in sorted(self._read("wheels"), key=lambda entry: PACKAGES.index(entry["package"])):
            facts = {key: value for key, value in entry.items() if key != "versions"}
            for version, pythons in entry["versions"].items():
                yield Wheel.from_facts(version, pythons, facts)

    @cached_property
    def releases(self) -> tuple[str, ...]:
        """The releases of TensorFlow, newest first."""
        versions = {version for version, __, kind in self.wheels if kind != ROCM_PACKAGE}
        return tuple(sorted(versions, key=parsed, reverse=True))

    @cached_property
    def dates(self) -> dict[str, str]:
        """The day on which each release came out."""
        return dict(self._read("dates"))

    def date_of(self, release: str) -> str:
        """Return the day on which a release came out. One that the table lacks counts as later than any."""
        return self.dates.get(release, "9999-12-31")

    def date_of_series(self, release: str) -> str:
        """Return the day on which the first release of a release's series came out. 2.16 has no patch 0."""
        days = (day for other, day in self.dates.items() if parts(other)[:2] == parts(release)[:2])
        return min(days, default=self.date_of(release))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(Rule(**frozen(rule)) for rule in self._read("rules"))

    def _rules_for(self, release: str) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if within(release, rule.releases))

    def rules_of(self, wheel: Wheel) -> tuple[Rule, ...]:
        """Return the rules for a wheel. One with an `origin` gets only those on the source, unless waived."""
        rules = self.rules_for(wheel.release)
        if not wheel.origin:
            return rules
        return tuple(rule for rule in rules if rule.id not in wheel.waives and not rule.is_about_the_build)

    def patches_of(self, wheel: Wheel) -> dict[str, Patch]:
        """Return, for each Python, the patch that makes a wheel's PTX portable. Only official wheels have one."""
        known = self._read("patches").get(wheel.version, {}) if wheel.is_official and wheel.cuda else {}
        return {python: Patch(PORTABLE_PTX, LIBRARY, **hashes) for python, hashes in known.items()}

    @cached_property
    def tunings(self) -> tuple[Tuning, ...]:
        return tuple(Tuning(**frozen(entry)) for entry in self._read("tuning"))

    def tuning_of(self, reason: str) -> Tuning | None:
        """Return the tuning for an entry of a lock's `optimizations`, which stores nothing of it but its reason."""
        return next((tuning for tuning in self.tunings if tuning.reason == reason), None)

    @cached_property
    def community(self) -> list[Wheel]:
        """The wheels of other makers, the newest release first."""
        return community_wheels(self._read("community")["wheels"])

    @cached_property
    def linked_libraries(self) -> tuple[LinkedLibrary, ...]:
        return tuple(LinkedLibrary.from_data(entry) for entry in self._read("community")["linked"])

    @cached_property
    def building(self) -> Building:
        return Building.from_data(self._read("builds"))

    @cached_property
    def github_downloads(self) -> dict[str, GithubDownload]:
        """What a build fetches from GitHub: `tensorflow` and `bazel`."""
        return {name: GithubDownload(**frozen(entry)) for name, entry in self._read("sources").items()}

    # Python and its packages

    @cached_property
    def platform(self) -> Platform:
        return Platform.from_data(self._read("platform"))

    @property
    def pythons(self) -> list[str]:
        """The series of Python that tfrig installs, best first."""
        return list(self.platform.pythons)

    @cached_property
    def companions(self) -> Companions:
        return Companions.from_data(self._read("companions"), self._read("companion_runs"))

    @cached_property
    def compiling(self) -> Compiling:
        return Compiling.from_data(self._read("compiling"))

    @cached_property
    def package_names(self) -> PackageNames:
        return PackageNames.from_data(self._read("package_names"))

    @cached_property
    def native(self) -> Native:
        return Native.from_data(self._read("native"), self._read("wheel_links"))

    @cached_property
    def overlaps(self) -> dict[str, list[str]]:
        """For each distribution, the others that install the same package and whose users it serves."""
        return dict(self._read("overlaps"))

    # What a project's code uses

    @cached_property
    def code(self) -> CodeFacts:
        return CodeFacts(**self._read("code"))

    @cached_property
    def public_names(self) -> PublicNames:
        return PublicNames((self.directory / "public_names.txt").read_text("utf-8"), self.code.narrowed)

    @cached_property
    def modules(self) -> KnownModules:
        content = (self.directory / "modules.txt").read_text("utf-8")
        return KnownModules(content, self.code.preferred, self.code.too_common)

    # CUDA, ROCm and the libraries around them

    @cached_property
    def toolkits(self) -> tuple[Toolkit, ...]:
        """The versions of CUDA, oldest first."""
        return tuple(Toolkit(component="cuda", **frozen(toolkit)) for toolkit in self._read("cuda"))

    def toolkit_for_ptx(self, version: str) -> Toolkit | None:
        """Return the oldest toolkit whose driver reads this version of PTX."""
        return next((toolkit for toolkit in self.toolkits if at_least(toolkit.ptx, version)), None)

    @cached_property
    def builds(self) -> dict[str, list[Build]]:
        """The builds of each component, oldest first."""
        found: dict[str, list[Build]] = {"cuda": list(self.toolkits)}
        for entry in (*self._read("libraries")["builds"], *self._read("tools")):
            found.setdefault(entry["component"], []).extend(_builds_of(entry))
        return {name: sorted(builds, key=lambda build: parts(build.version)) for name, builds in found.items()}

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(Fault(**fault) for fault in self._read("libraries")["faults"])

    @cached_property
    def rocm(self) -> RocmCatalog:
        return RocmCatalog(self._read("rocm"), [wheel for wheel in self.wheels.values() if wheel.rocm])

    # Vendors

    @cached_property
    def vendor_urls(self) -> dict[str, str]:
        """The URL of each source that only a vendor serves."""
        return dict(self._read("vendors")["sources"])

    @cached_property
    def repositories(self) -> dict[str, Repository]:
        return {name: Repository(**frozen(entry)) for name, entry in self._read("vendors")["repositories"].items()}

    @cached_property
    def licences(self) -> tuple[Licence, ...]:
        return tuple(Licence(**entry) for entry in self._read("vendors")["licences"])

    # GPUs and drivers

    @cached_property
    def architectures(self) -> tuple[Architecture, ...]:
        """NVIDIA's compute capabilities, oldest first."""
        return tuple(Architecture(**frozen(row)) for row in self._read("gpus")["nvidia"])

    def architecture(self, capability: str) -> Architecture | None:
        """Return the row for a compute capability, or for the nearest older one of its family."""
        family = [row for row in self.architectures if parts(row.capability)[0] == parts(capability)[0]]
        return next((row for row in reversed(family) if parts(row.capability) <= parts(capability)), None)

    def capability_of(self, pci_id: str) -> str | None:
        """Return the compute capability of the NVIDIA card with this PCI device id."""
        capabilities: dict[str, str] = self._read("pci")
        return next((capability for span, capability in capabilities.items() if _in_span(pci_id, span)), None)

    def is_vgpu(self, pci_id: str | None, subsystem: str | None) -> bool:
        """Return whether these PCI ids are those of a virtual share of an NVIDIA card."""
        if not subsystem:
            return False
        return any(_in_span(subsystem, span) for span in self._read("vgpu").get(pci_id, ()))

    @cached_property
    def cards(self) -> tuple[Card, ...]:
        return tuple(
            Card(name, vendor, arch)
            for vendor, architectures in self._read("cards")["cards"].items()
            for arch, names in architectures.items()
            for name in names
        )

    @cached_property
    def machines(self) -> dict[str, str]:
        """The name of the card in each machine that is sold under a name of its own."""
        return dict(self._read("cards")["machines"])

    @cached_property
    def with_arm(self) -> tuple[str, ...]:
        """The names of the cards and of the types of machine that come only with an Arm CPU."""
        return tuple(self._read("cards")["arm"])

    @cached_property
    def drivers(self) -> Drivers:
        return Drivers.from_data(self._read("drivers"))


def _builds_of(entry: dict[str, Any]) -> Iterator[Build]:
    """Yield the builds of an entry, which names one package in several versions, or several packages of one version."""
    shared = {key: value for key, value in entry.items() if key not in ("package", "versions")}
    if "packages" in entry:
        yield Build(**shared)
    for pin in entry.get("versions", ()):
        yield Build(version=re.split(r"[ -]", pin)[0], packages={entry["package"]: pin}, **shared)


def _in_span(pci_id: str, span: str) -> bool:
    """Return whether a PCI id is in a range such as `1db0-1dff`."""
    first, __, last = span.partition("-")
    return first <= pci_id <= last


@cache
def shipped_catalog() -> Catalog:
    """Return the collection's own catalog, which all callers in a process share."""
    return Catalog()
