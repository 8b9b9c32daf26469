"""What `wheel: optimized` changes in a plan for the CPU."""

from dataclasses import dataclass, field

from ..base.versions import agree, parsed, shortened, within
from ..catalog.loader import Catalog
from ..catalog.rules import Tuning
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .model import Cause, cause


@dataclass(frozen=True)
class Tuned:
    """The sum of the tunings that apply to one wheel."""

    variables: dict[str, str] = field(default_factory=dict)
    mkl_dnn: bool = False
    reasons: tuple[str, ...] = ()


def tunings(release: str, hardware: Hardware, catalog: Catalog) -> list[Tuning]:
    """Return the tunings that are meant for this release and this CPU."""
    return [
        tuning
        for tuning in catalog.tunings
        if within(release, tuning.releases) and set(tuning.cpu_flags) <= set(hardware.cpu_flags)
    ]


def tune(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> Tuned:
    """Return what is changed for speed. A wheel that the user has named gets only what its own package asks for."""
    if request.wheel == "official" or wheel.accelerator != "cpu":
        return Tuned()
    applied = [tuning for tuning in tunings(wheel.release, hardware, catalog) if _applies(tuning, wheel, request)]
    variables = {name: value for tuning in applied for name, value in tuning.variables.items()}
    at_start = [name for tuning in applied for name in tuning.at_start]
    if at_start:
        variables["TFRIG_AT_START"] = " ".join(at_start)  # For roles/activate/files/cores.py.
    return Tuned(
        variables=variables,
        mkl_dnn=any(tuning.mkl_dnn or tuning.wheel for tuning in applied),
        reasons=tuple(tuning.reason for tuning in applied),
    )


def _applies(tuning: Tuning, wheel: Wheel, request: Request) -> bool:
    if tuning.wheel not in (None, wheel.package):
        return False
    return wheel.package in tuning.packages if tuning.packages else request.wheel == "optimized"


def faster_but_older(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> list[Cause]:
    """Return a note on the wheel that `optimized` has passed over, since only an older patch of this series has it."""
    if request.wheel != "optimized" or wheel.accelerator != "cpu" or not wheel.is_official:
        return []
    series = shortened(wheel.release, 2)
    patches = [release for release in catalog.releases if agree(release, series) and within(release, request.releases)]
    for tuning in tunings(wheel.release, hardware, catalog):
        if not tuning.wheel:
            continue
        newest = next((patch for patch in patches if (patch, hardware.arch, tuning.wheel) in catalog.wheels), None)
        if newest and parsed(newest) < parsed(wheel.release):
            return [cause("faster-wheel-older", tensorflow=wheel.release, older=newest, gain=tuning.faster)]
    return []
