"""Finds what would work in place of a refused request, by planning each idea."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..base.versions import parts, shortened, within
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..resolver.model import Cause, Discovered, Plan
from ..resolver.resolve import HOST_CAUSES, resolve
from .messages import EXPLANATIONS


@dataclass(frozen=True)
class Option:
    """Changes to the request's fields, or a driver that the user installs. With them, the request plans."""

    changes: dict[str, Any] = field(default_factory=dict)
    driver: str | None = None

    def applied(self, request: Request, hardware: Hardware) -> tuple[Request, Hardware]:
        """Return the request and the hardware as they would be once the user has taken this option."""
        return replace(request, **self.changes), replace(hardware, nvidia_driver=self.driver or hardware.nvidia_driver)


#: NVIDIA has kept 1.15 running on the GPUs that came after it.
NVIDIAS_WHEEL = (Option({"wheel": "nvidia"}), Option({"wheel": "nvidia", "tensorflow": "1.15"}))


def options_for(
    reason: Cause, request: Request, hardware: Hardware, catalog: Catalog, discovered: Discovered
) -> list[Option]:
    """Return the ways out of a refusal, the smallest changes first. Giving up the GPU comes last."""
    avoided = _avoided_warnings(reason)

    def first_that_plans(ideas: Iterable[Option]) -> list[Option]:
        for idea in ideas:
            plan = resolve(*idea.applied(request, hardware), catalog, discovered=discovered)
            if isinstance(plan, Plan) and all(warning.kind not in avoided for warning in plan.warnings):
                return [idea]
        return []

    def on_any_release(changes: dict[str, Any]) -> list[Option]:
        return [Option(changes), *_other_releases(changes, request, catalog)]

    found = []
    for ideas in _single_changes(reason, request, catalog, discovered):
        found += first_that_plans(ideas)
    loosened = _back_to_defaults(request)
    if loosened and not found and reason.kind not in HOST_CAUSES:
        found += first_that_plans(on_any_release(loosened))
    if request.accelerator == "cpu":
        return found
    on_cpu = {"accelerator": "cpu"}
    if not found:
        return first_that_plans([*on_any_release(on_cpu), *on_any_release(loosened | on_cpu)])
    if EXPLANATIONS[reason.kind].offers_cpu:
        found += first_that_plans([Option(on_cpu)])
    return found


def _avoided_warnings(reason: Cause) -> set[str]:
    """Return the kinds of warning with which a plan is no way out.

    Kernels that cannot load are never offered, nor is an untried release in place of one on which a companion fails.
    """
    if reason.kind == "companion-fails":
        return {"gpu-partial-code", "gpu-fault", "companion-untried"}
    return {"gpu-partial-code", "gpu-fault"}


def _single_changes(
    reason: Cause, request: Request, catalog: Catalog, discovered: Discovered
) -> Iterator[Iterable[Option]]:
    """Yield groups of ideas that each change one thing. The first idea of each group that plans is offered."""
    yield _aimed_at(reason, request)
    yield _with_less(request, "versions")
    yield _with_less(request, "files")
    if request.mpi != "auto":
        yield [Option({"mpi": "auto"})]
    if reason.kind == "after-the-date":
        yield [Option({"as_of": reason.facts["date"]})]
    if request.python != "auto" or reason.kind == "python-excluded":
        yield [Option({"python": python}) for python in catalog.pythons]
    if reason.kind not in HOST_CAUSES and not discovered.inspected:
        yield _other_releases({}, request, catalog)
    yield _with_less(request, "extras")
    yield _other_wheels(reason, request)
    if not request.allow_unsupported_gpu:
        yield [Option({"allow_unsupported_gpu": True})]


def _aimed_at(reason: Cause, request: Request) -> Iterator[Option]:
    """Yield the change that removes this very cause, for the kinds that have one."""
    if reason.kind in ("driver-too-old", "driver-missing") and reason.facts["needed"]:
        yield Option(driver=reason.facts["needed"])
    elif _is_tensorflow_1_on_a_newer_gpu(reason) and request.wheel in ("optimized", "official"):
        yield from NVIDIAS_WHEEL
    elif reason.kind == "gfx-unsupported" and not request.gfx_override:
        yield Option({"gfx_override": True})
    elif reason.kind == "wheel-other-accelerator":
        yield Option({"accelerator": reason.facts["own"]})
    elif reason.kind == "wheel-other-release":
        yield Option({"tensorflow": "latest"})
    elif reason.kind == "unknown-release":  # Only AMD may have published it.
        yield Option({"accelerator": "rocm"})


def _back_to_defaults(request: Request) -> dict[str, Any]:
    """Return the changes that drop every pin, file, extra and named wheel of a request."""
    defaults: dict[str, Any] = {"versions": {}, "files": {}, "python": "auto", "mpi": "auto", "extras": ()}
    if request.wheel != "official":
        defaults["wheel"] = "optimized"
    return {name: value for name, value in defaults.items() if getattr(request, name) != value}


def _other_wheels(reason: Cause, request: Request) -> Iterator[Option]:
    if request.wheel not in ("optimized", "official"):
        yield Option({"wheel": "optimized"})
    elif reason.kind == "gpu-too-new" and within(reason.facts["tensorflow"], ">=2,<2.4"):
        yield from NVIDIAS_WHEEL
    elif reason.kind in ("gpu-without-code", "cpu-flag-missing"):
        yield Option({"wheel": "build"})


def _is_tensorflow_1_on_a_newer_gpu(reason: Cause) -> bool:
    return reason.kind in ("gpu-too-new", "gpu-without-code") and within(reason.facts["tensorflow"], "<2")


def _with_less(request: Request, name: str) -> Iterator[Option]:
    """Yield a list or mapping of the request without each one of its entries, and then without any."""
    given = getattr(request, name)
    if not given:
        return
    remainders = [[entry for entry in given if entry != dropped] for dropped in given]
    for rest in [*remainders, []]:
        value = {entry: given[entry] for entry in rest} if isinstance(given, dict) else tuple(rest)
        yield Option({name: value})


def _other_releases(changes: dict[str, Any], request: Request, catalog: Catalog) -> list[Option]:
    """Return these changes with each series, such as `2.14`, by its distance from the one that was asked for."""
    all_series = list(dict.fromkeys(shortened(release, 2) for release in catalog.releases))
    asked = next((release for release in catalog.releases if within(release, request.releases)), None)
    number = re.search(r"\d+(\.\d+)?", request.tensorflow)
    if asked is None and number:
        asked = next((series for series in all_series if parts(series) <= parts(number[0])), all_series[-1])
    position = all_series.index(shortened(asked, 2)) if asked else 0
    nearest_first = sorted(all_series, key=lambda series: abs(all_series.index(series) - position))
    return [Option({**changes, "tensorflow": series}) for series in nearest_first]
