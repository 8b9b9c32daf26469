"""What is known of one TensorFlow wheel."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...module_utils.common.lock import LockedFile
from ..base.versions import parsed, parts, shortened

#: Where several packages hold the same kind of build of a release, the first is used.
OFFICIAL_PACKAGES = ("tensorflow-gpu", "tensorflow-cpu", "tensorflow", "tensorflow-cpu-aws")
INTEL_PACKAGE = "intel-tensorflow"
ROCM_PACKAGE = "tensorflow-rocm"
#: Every name under which TensorFlow is published.
PACKAGES = (*OFFICIAL_PACKAGES, INTEL_PACKAGE, f"{INTEL_PACKAGE}-avx512", ROCM_PACKAGE, "nvidia-tensorflow")
#: What `tfrig_wheel` takes for other makers' packages on PyPI.
PYPI_MAKERS = {"intel": INTEL_PACKAGE, "intel-avx512": f"{INTEL_PACKAGE}-avx512"}


class Place(NamedTuple):
    """A path below the URL of a source."""

    source: str
    path: str


@dataclass(frozen=True)
class Kernels:
    """The code of one family of kernels, by compute capability. `9.0a` is for 9.0 alone, and `10.0f` for 10.x."""

    machine_code: tuple[str, ...]
    ptx: tuple[str, ...] = ()
    #: None where the wheel has not been read. It is then that of the wheel's CUDA.
    ptx_version: str | None = None

    def has_machine_code(self, capability: str) -> bool:
        return any(_serves(target, capability, later_families=False) for target in self.machine_code)

    def ptx_for(self, capability: str) -> str | None:
        """The target that the driver would compile for this GPU."""
        return next((x for x in reversed(self.ptx) if _serves(x, capability, later_families=True)), None)


def _serves(target: str, capability: str, later_families: bool) -> bool:
    built, gpu = parts(target.rstrip("af")), parts(capability)
    if target.endswith("a"):
        return built == gpu
    return built <= gpu and (built[0] == gpu[0] or (later_families and not target.endswith("f")))


@dataclass(frozen=True)
class CudaFacts:
    version: str
    cudnn: str
    #: By family: `cpp`, `mlir` for the generated element-wise kernels, and `nccl` where that is bundled.
    kernels: dict[str, Kernels]
    opens: tuple[str, ...]
    #: By component, from its `and-cuda` extra: the oldest version, and the range where that is not the only one.
    declares: dict[str, str]
    ranges: dict[str, str] = field(default_factory=dict)
    tensorrt: str | None = None

    @classmethod
    def from_facts(cls, kernels: dict[str, dict[str, Any]], **rest: Any) -> CudaFacts:
        return cls(kernels={name: Kernels(**frozen(each)) for name, each in kernels.items()}, **rest)

    @property
    def built_for(self) -> tuple[str, ...]:
        """The GPUs that its maker has named."""
        targets = {x.rstrip("af") for each in self.kernels.values() for x in (*each.machine_code, *each.ptx)}
        return tuple(sorted(targets, key=parts))


@dataclass(frozen=True)
class RocmFacts:
    version: str
    targets: tuple[str, ...]
    #: GPUs that it has code for, and that a typo keeps it from accepting.
    ignores: tuple[str, ...] = ()


@dataclass(frozen=True)
class Wheel:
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
    #: Its path, or the page that lists it, where that is not PyPI's; and what follows the + of its version there.
    place: Place | None = None
    local: str | None = None
    #: For one of which the catalog's rules on builds say nothing: its name in community.yml, its file's, or `build`.
    origin: str = ""
    cpu_flags: tuple[str, ...] = ()
    waives: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    #: The file from which these facts were read.
    file: LockedFile | None = None

    @classmethod
    def from_facts(cls, version: str, pythons: list[str], facts: dict[str, Any]) -> Wheel:
        """`facts` has the keys of an entry of catalog/wheels.yml."""
        gpus = {key: kind(**frozen(facts[key])) for key, kind in GPU_FACTS.items() if key in facts}
        return cls(version, tuple(pythons), **frozen(facts) | gpus)

    @property
    def release(self) -> str:
        """AMD adds the ROCm to TensorFlow's version, as in 2.13.0.570."""
        return shortened(self.version, 3) if self.rocm else self.version

    @property
    def is_official(self) -> bool:
        return self.package in OFFICIAL_PACKAGES and not self.origin

    @property
    def accelerator(self) -> str:
        return "cuda" if self.cuda else "rocm" if self.rocm else "cpu"

    @property
    def kind(self) -> str:
        """The accelerator of an official wheel, and the package of any other."""
        return self.accelerator if self.package in OFFICIAL_PACKAGES else self.package

    @property
    def sonames(self) -> tuple[str, ...]:
        """Every library that it links or opens, the driver's included."""
        return tuple(sorted({*self.links, *(self.cuda.opens if self.cuda else ())}))


GPU_FACTS: dict[str, Any] = {"cuda": CudaFacts.from_facts, "rocm": RocmFacts}


def frozen(data: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}


def community_wheels(entries: list[dict[str, Any]]) -> list[Wheel]:
    """The newest release first."""
    return sorted(map(_wheel, entries), key=lambda wheel: parsed(wheel.version), reverse=True)


def _wheel(entry: dict[str, Any]) -> Wheel:
    python = "cp" + entry["pythons"][0].replace(".", "")
    abi = f"{python}m" if python in ("cp36", "cp37") else python
    file = f"{entry['package']}-{entry['version']}-{python}-{abi}-linux_x86_64.whl"
    same = ("version", "pythons", "package", "glibc", "links", "local", "cpu_flags", "waives", "lacks")
    return Wheel(
        arch="x86_64",
        cuda=_cuda(entry) if "cuda" in entry else None,
        place=Place(entry["at"][0], entry["at"][1].format(tag=entry["tag"], file=file)),
        origin=f"{entry['maker']}-{entry['tag']}".lower(),
        **frozen({key: entry[key] for key in same if key in entry}),
    )


def _cuda(entry: dict[str, Any]) -> CudaFacts:
    gpus, nccl = tuple(entry["gpus"]), {"nccl": entry["nccl"]} if "nccl" in entry else {}
    kernels = {"cpp": Kernels(gpus, gpus[-1:])}
    return CudaFacts(entry["cuda"], entry["cudnn"], kernels, (), nccl, tensorrt=entry.get("tensorrt"))
