"""catalog/community.yml as wheels."""

from __future__ import annotations

from typing import Any

from ..base.versions import parsed
from .wheel import CudaFacts, Place, Wheel, frozen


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
    return CudaFacts(entry["cuda"], entry["cudnn"], gpus, gpus[-1:], (), nccl, entry.get("tensorrt"))
