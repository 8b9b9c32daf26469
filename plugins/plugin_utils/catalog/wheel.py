"""What is known of one TensorFlow wheel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ...module_utils.common.lock import LockedFile
from ..base.versions import parts, shortened

#: Where several packages hold the same kind of build of a release, the first is used.
OFFICIAL_PACKAGES = ("tensorflow-gpu", "tensorflow-cpu", "tensorflow", "tensorflow-cpu-aws")
INTEL_PACKAGE = "intel-tensorflow"
ROCM_PACKAGE = "tensorflow-rocm"
#: Every name under which TensorFlow is published.
PACKAGES = (*OFFICIAL_PACKAGES, INTEL_PACKAGE, f"{INTEL_PACKAGE}-avx512", ROCM_PACKAGE, "nvidia-tensorflow")
#: What the setting `wheel` takes for other makers' packages on PyPI.
PYPI_MAKERS = {"intel": INTEL_PACKAGE, "intel-avx512": f"{INTEL_PACKAGE}-avx512"}
#: How the files of a build are found. `file` is for one that the user supplies, `rocm` for a release of rocm.yml,
#: and `wheel` for libraries that are taken out of another wheel.
BuildSource = Literal["pypi", "conda", "apt", "file", "rocm", "wheel"]


class Place(NamedTuple):
    """A path below the URL of a source."""

    source: str
    path: str


@dataclass(frozen=True)
class Kernels:
    """The code of one family of kernels, by compute capability. `9.0a` is for 9.0 alone, and `10.0f` for 10.x."""

    machine_code: tuple[str, ...]
    ptx: tuple[str, ...] = ()
    #: The version of the PTX. Where the wheel has not been read it is None, and that of the wheel's CUDA is assumed.
    ptx_version: str | None = None

    def has_machine_code(self, capability: str) -> bool:
        """Return whether a GPU of this compute capability can run the machine code."""
        return any(_serves(target, capability, later_families=False) for target in self.machine_code)

    def ptx_for(self, capability: str) -> str | None:
        """Return the target whose PTX the driver would compile for this GPU."""
        usable = [target for target in self.ptx if _serves(target, capability, later_families=True)]
        return usable[-1] if usable else None


def _serves(target: str, capability: str, later_families: bool) -> bool:
    """Return whether code for a target runs on a GPU. Only PTX can run on later families than its own."""
    built = parts(target.rstrip("af"))
    gpu = parts(capability)
    if target.endswith("a"):
        return built == gpu
    return built <= gpu and (built[0] == gpu[0] or (later_families and not target.endswith("f")))


@dataclass(frozen=True)
class CudaFacts:
    """What a wheel was built against, and for which of NVIDIA's GPUs."""

    version: str
    cudnn: str
    #: The code of each family of kernels: `cpp`, `mlir` for the element-wise ones, and `nccl` where that is bundled.
    kernels: dict[str, Kernels]
    opens: tuple[str, ...]
    #: The oldest version of each component that the wheel's `and-cuda` extra accepts.
    declares: dict[str, str]
    #: The range of each component of which that extra accepts more than one version.
    ranges: dict[str, str] = field(default_factory=dict)
    tensorrt: str | None = None

    @classmethod
    def from_facts(cls, kernels: dict[str, dict[str, Any]], **rest: Any) -> CudaFacts:
        """Return the record for the key `cuda` of an entry of catalog/wheels.yml."""
        return cls(kernels={name: Kernels(**frozen(family)) for name, family in kernels.items()}, **rest)

    @property
    def built_for(self) -> tuple[str, ...]:
        """The compute capabilities for which the wheel has machine code or PTX, oldest first."""
        targets = {target.rstrip("af") for code in self.kernels.values() for target in code.machine_code + code.ptx}
        return tuple(sorted(targets, key=parts))


@dataclass(frozen=True)
class RocmFacts:
    """The ROCm that a wheel was built against, and the GPUs that it has code for."""

    version: str
    targets: tuple[str, ...]
    #: The GPUs that the wheel has code for, and that a typo keeps it from accepting.
    ignores: tuple[str, ...] = ()


@dataclass(frozen=True)
class Wheel:
    """One build of one release of TensorFlow, for all of its Pythons."""

    version: str
    pythons: tuple[str, ...]
    package: str
    arch: str
    glibc: str
    glibcxx: str = "3.4"
    executable_stack: bool = False
    links: tuple[str, ...] = ()
    optional_links: tuple[str, ...] = ()
    cuda: CudaFacts | None = None
    rocm: RocmFacts | None = None
    #: For a wheel that is not on PyPI: its path, or the page that lists it.
    place: Place | None = None
    #: What follows the + of its version at that place.
    local: str | None = None
    #: For a wheel that the catalog's rules on builds do not cover: its name in community.yml, its file's, or `build`.
    origin: str = ""
    cpu_flags: tuple[str, ...] = ()
    waives: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    #: The file from which these facts were read.
    file: LockedFile | None = None

    @classmethod
    def from_facts(cls, version: str, pythons: list[str], facts: dict[str, Any]) -> Wheel:
        """Return the wheel that `facts` describes. It has the keys of an entry of catalog/wheels.yml."""
        gpus = {key: kind(**frozen(facts[key])) for key, kind in GPU_FACTS.items() if key in facts}
        return cls(version, tuple(pythons), **frozen(facts) | gpus)

    @property
    def release(self) -> str:
        """The release of TensorFlow. AMD's versions add that of ROCm to it, as in 2.13.0.570."""
        return shortened(self.version, 3) if self.rocm else self.version

    @property
    def is_official(self) -> bool:
        return self.package in OFFICIAL_PACKAGES and not self.origin

    @property
    def accelerator(self) -> str:
        if self.cuda:
            return "cuda"
        return "rocm" if self.rocm else "cpu"

    @property
    def kind(self) -> str:
        """The accelerator of an official wheel, and the package of any other."""
        return self.accelerator if self.package in OFFICIAL_PACKAGES else self.package

    @property
    def sonames(self) -> tuple[str, ...]:
        """Every library that the wheel links or opens, the driver's included."""
        opened = self.cuda.opens if self.cuda else ()
        return tuple(sorted({*self.links, *opened}))


GPU_FACTS: dict[str, Any] = {"cuda": CudaFacts.from_facts, "rocm": RocmFacts}


def frozen(data: dict[str, Any]) -> dict[str, Any]:
    """Return an entry of the catalog with tuples for its lists, as the fields of a frozen record."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}
