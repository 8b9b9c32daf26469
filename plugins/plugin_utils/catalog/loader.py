"""The catalog as typed data. Each of its files is read when it is first needed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..base.collection import COLLECTION, load_yaml
from ..base.versions import at_least, parsed, parts, within
from .companions import Companions
from .rocm import RocmCatalog
from .wheel import PACKAGES, ROCM_PACKAGE, Wheel, community_wheels, frozen

#: The role that installs a component which has none of its own.
ROLES = {"ptxas": "cuda", "nvshmem": "cuda", "libgomp": "cuda", "gcc": "nvcc", "mpich": "mpi", "openmpi": "mpi"}
ROLES |= {"rocm_system": "rocm"}


@dataclass(frozen=True)
class Rule:
    releases: str
    reason: str
    lacks: tuple[str, ...] = ()
    cpu_flags: tuple[str, ...] = ()
    cudnn: str | None = None
    tensorrt: str | None = None
    tensorrt_soname: str | None = None
    wheel: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    gpus: str | None = None
    libraries: dict[str, str] = field(default_factory=dict)
    keras2: str | None = None
    extra: str | None = None
    pythons: str | None = None
    beside: str | None = None
    bounds: tuple[str, ...] = ()
    #: Whether its bounds give way to the user's packages.
    yields: bool = False
    requires: tuple[str, ...] = ()
    id: str | None = None

    @property
    def is_about_the_build(self) -> bool:
        """As against TensorFlow's source, which every maker's wheel shares."""
        return any((self.cpu_flags, self.cudnn, self.tensorrt, self.tensorrt_soname, self.gpus, self.wheel))


@dataclass(frozen=True)
class Tuning:
    releases: str
    reason: str
    cpu_flags: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    wheel: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    at_start: tuple[str, ...] = ()
    mkl_dnn: bool = False
    #: What its wheel gains, for a release of which only an older patch has that wheel.
    faster: str = ""
    #: The kinds of model that lose by it.
    slower: str = ""


@dataclass(frozen=True)
class Build:
    """One version of one component, and the packages that hold it."""

    component: str
    version: str
    #: `pypi`, `conda`, `apt`, `file` for one that the user supplies, `rocm` for a release of rocm.yml, or `wheel`
    #: for libraries that are taken out of another wheel.
    source: str
    #: Name -> version. A conda package may add its build, and an apt package adds its repository.
    packages: dict[str, str]
    #: The toolkits that it suits.
    cuda: str = ">=0"
    pythons: str = ">=0"
    #: A Python package that it provides.
    replaces: str | None = None

    @property
    def role(self) -> str:
        return ROLES.get(self.component, self.component)


@dataclass(frozen=True)
class Toolkit(Build):
    driver: str = ""
    ptx: str = ""
    runs_on: str = ""
    provides: tuple[str, ...] = ()


@dataclass(frozen=True)
class Repository:
    """A signed apt repository, at `path` below the URL of its source."""

    source: str
    path: str
    #: The file that holds its public key: beside its index, or as `source:PATH` or `catalog:PATH`.
    key: str
    fingerprints: tuple[str, ...]
    #: Both are absent from a flat repository.
    suite: str | None = None
    area: str | None = None


@dataclass(frozen=True)
class Fault:
    component: str
    versions: str
    reason: str
    gpus: str | None = None


@dataclass(frozen=True)
class Architecture:
    capability: str
    name: str
    cuda: str
    cudnn: str
    ptxas: str
    driver: int
    tensorrt: str
    last_driver: int | None = None
    chips: tuple[str, ...] = field(default=(), repr=False)


def _builds_of(series: dict[str, Any]) -> Iterator[Build]:
    """An entry names one package in several versions, or several packages that make one version."""
    shared = {key: value for key, value in series.items() if key not in ("package", "versions")}
    if "packages" in series:
        yield Build(**shared)
    for pin in series.get("versions", ()):
        yield Build(version=re.split(r"[ -]", pin)[0], packages={series["package"]: pin}, **shared)


class Catalog:
    def __init__(self, directory: Path = COLLECTION / "catalog") -> None:
        self.directory = directory
        self.read = cache(self._read)
        self.rules_for = cache(self._rules_for)

    def _read(self, name: str) -> Any:
        return load_yaml((self.directory / f"{name}.yml").read_bytes())

    @cached_property
    def wheels(self) -> dict[tuple[str, str, str], Wheel]:
        """By (version, CPU architecture, kind)."""
        found: dict[tuple[str, str, str], Wheel] = {}
        for wheel in self._every_wheel():
            found.setdefault((wheel.version, wheel.arch, wheel.kind), wheel)
        return found

    def wheel_of(self, package: str, version: str, arch: str) -> Wheel | None:
        """From 2.1 `tensorflow-gpu` is a copy of `tensorflow`."""
        same = {wheel.package: wheel for wheel in self._every_wheel() if (wheel.version, wheel.arch) == (version, arch)}
        return same.get(package) or (self.wheels.get((version, arch, "cuda")) if package == "tensorflow-gpu" else None)

    def _every_wheel(self) -> Iterator[Wheel]:
        for entry in sorted(self.read("wheels"), key=lambda entry: PACKAGES.index(entry["package"])):
            facts = {key: value for key, value in entry.items() if key != "versions"}
            for version, pythons in entry["versions"].items():
                yield Wheel.from_facts(version, pythons, facts)

    @cached_property
    def releases(self) -> tuple[str, ...]:
        """Newest first."""
        versions = {version for version, __, kind in self.wheels if kind != ROCM_PACKAGE}
        return tuple(sorted(versions, key=parsed, reverse=True))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(Rule(**frozen(rule)) for rule in self.read("rules"))

    def _rules_for(self, release: str) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if within(release, rule.releases))

    def rules_of(self, wheel: Wheel) -> tuple[Rule, ...]:
        rules = self.rules_for(wheel.release)
        return (
            tuple(x for x in rules if x.id not in wheel.waives and not x.is_about_the_build) if wheel.origin else rules
        )

    @cached_property
    def tunings(self) -> tuple[Tuning, ...]:
        return tuple(Tuning(**frozen(each)) for each in self.read("tuning"))

    @cached_property
    def companions(self) -> Companions:
        return Companions(self.read("companions"), self.read("companion_runs"))

    @cached_property
    def community(self) -> list[Wheel]:
        return community_wheels(self.read("community")["wheels"])

    @cached_property
    def toolkits(self) -> tuple[Toolkit, ...]:
        return tuple(Toolkit(component="cuda", **frozen(toolkit)) for toolkit in self.read("cuda"))

    @cached_property
    def builds(self) -> dict[str, list[Build]]:
        """By component, oldest first."""
        found: dict[str, list[Build]] = {"cuda": list(self.toolkits)}
        for series in (*self.read("libraries")["builds"], *self.read("tools")):
            found.setdefault(series["component"], []).extend(_builds_of(series))
        return {name: sorted(builds, key=lambda build: parts(build.version)) for name, builds in found.items()}

    @cached_property
    def repositories(self) -> dict[str, Repository]:
        return {name: Repository(**frozen(each)) for name, each in self.read("vendors")["repositories"].items()}

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(Fault(**fault) for fault in self.read("libraries")["faults"])

    @cached_property
    def architectures(self) -> tuple[Architecture, ...]:
        return tuple(Architecture(**frozen(row)) for row in self.read("gpus")["nvidia"])

    def architecture(self, capability: str) -> Architecture | None:
        """The row for a compute capability, or for the nearest older one of its family."""
        family = [row for row in self.architectures if parts(row.capability)[0] == parts(capability)[0]]
        return next((row for row in reversed(family) if parts(row.capability) <= parts(capability)), None)

    def toolkit_for_ptx(self, version: str) -> Toolkit | None:
        """The first whose driver reads that version of PTX."""
        return next((toolkit for toolkit in self.toolkits if at_least(toolkit.ptx, version)), None)

    def date_of(self, release: str) -> str:
        """One that the table lacks counts as later than any."""
        return str(self.read("dates").get(release, "9999-12-31"))

    def capability_of(self, pci_id: str) -> str | None:
        return next((value for span, value in self.read("pci").items() if span[:4] <= pci_id <= span[5:]), None)

    @cached_property
    def rocm(self) -> RocmCatalog:
        return RocmCatalog(self.read("rocm"), [wheel for wheel in self.wheels.values() if wheel.rocm])

    @property
    def pythons(self) -> list[str]:
        return list(self.read("platform")["pythons"])


@cache
def shipped_catalog() -> Catalog:
    return Catalog()
