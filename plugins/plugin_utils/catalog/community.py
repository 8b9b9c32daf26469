"""The wheels of other makers than TensorFlow, Intel and AMD, and the libraries they link: catalog/community.yml."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..base.versions import parsed
from .wheel import BuildSource, CudaFacts, Kernels, Place, Wheel, frozen

#: The keys of an entry that are fields of a `Wheel` as they stand.
WHEEL_FIELDS = ("version", "pythons", "package", "glibc", "links", "local", "cpu_flags", "waives", "lacks")


@dataclass(frozen=True)
class LinkedLibrary:
    """What is supplied to a wheel that links one of these sonames: an MPI library, or packages of its own."""

    sonames: tuple[str, ...]
    mpi: str | None = None
    #: The file that answers to the sonames, where it has another name.
    file: str | None = None
    name: str = ""
    version: str = ""
    source: BuildSource = "conda"
    packages: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_data(cls, entry: dict[str, Any]) -> LinkedLibrary:
        """Return the record for an entry of `linked`."""
        fields = frozen(entry)
        return cls(file=fields.pop("as", None), **fields)


def community_wheels(entries: list[dict[str, Any]]) -> list[Wheel]:
    """Return the wheels that the entries describe, the newest release first."""
    return sorted(map(_wheel, entries), key=lambda wheel: parsed(wheel.version), reverse=True)


def _wheel(entry: dict[str, Any]) -> Wheel:
    python = "cp" + entry["pythons"][0].replace(".", "")
    abi = f"{python}m" if python in ("cp36", "cp37") else python
    file = f"{entry['package']}-{entry['version']}-{python}-{abi}-linux_x86_64.whl"
    source, path = entry["at"]
    return Wheel(
        arch="x86_64",
        cuda=_cuda(entry) if "cuda" in entry else None,
        place=Place(source, path.format(tag=entry["tag"], file=file)),
        origin=f"{entry['maker']}-{entry['tag']}".lower(),
        **frozen({key: entry[key] for key in WHEEL_FIELDS if key in entry}),
    )


def _cuda(entry: dict[str, Any]) -> CudaFacts:
    gpus = tuple(entry["gpus"])
    return CudaFacts(
        version=entry["cuda"],
        cudnn=entry["cudnn"],
        kernels={"cpp": Kernels(machine_code=gpus, ptx=gpus[-1:])},
        opens=(),
        declares={"nccl": entry["nccl"]} if "nccl" in entry else {},
        tensorrt=entry.get("tensorrt"),
    )
