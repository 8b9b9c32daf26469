"""The settings that `tfrig_wheel: optimized` gives a wheel."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..base.versions import within
from ..catalog.loader import Catalog, Tuning
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request


@dataclass(frozen=True)
class Tuned:
    variables: dict[str, str] = field(default_factory=dict)
    mkl_dnn: bool = False
    reasons: tuple[str, ...] = ()


def tunings(release: str, hardware: Hardware, catalog: Catalog) -> list[Tuning]:
    return [x for x in catalog.tunings if within(release, x.releases) and set(x.cpu_flags) <= set(hardware.cpu_flags)]


def tune(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> Tuned:
    """A wheel that the user has named gets only what its own package asks for."""
    if request.wheel == "official" or wheel.accelerator != "cpu":
        return Tuned()
    rules = [
        rule
        for rule in tunings(wheel.release, hardware, catalog)
        if (wheel.package in rule.packages if rule.packages else request.wheel == "optimized")
        and rule.wheel in (None, wheel.package)
    ]
    variables = {name: value for rule in rules for name, value in rule.variables.items()}
    if names := [name for rule in rules for name in rule.at_start]:
        variables["TFRIG_AT_START"] = " ".join(names)  # For roles/activate/files/cores.py.
    return Tuned(variables, any(rule.mkl_dnn or rule.wheel for rule in rules), tuple(rule.reason for rule in rules))
