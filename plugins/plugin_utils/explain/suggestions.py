"""Finds what would work in place of a refused request, by planning each idea."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..base.versions import parts, shortened, within
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..config.request import Request
from ..resolver.model import Cause, Plan
from ..resolver.resolve import HOST_CAUSES, resolve


@dataclass(frozen=True)
class Option:
    """Changes to the request's fields, or a driver that the user installs. With them, the request plans."""

    changes: dict[str, Any] = field(default_factory=dict)
    driver: str | None = None

    def applied(self, request: Request, hardware: Hardware) -> tuple[Request, Hardware]:
        return replace(request, **self.changes), replace(hardware, nvidia_driver=self.driver or hardware.nvidia_driver)


def options_for(reason: Cause, request: Request, hardware: Hardware, catalog: Catalog) -> list[Option]:
    """The smallest changes first. Giving up the GPU comes last, and kernels that cannot load are never offered."""
    avoided = ("gpu-partial-code", *["companion-untried"] * (reason.kind == "companion-fails"))

    def first(ideas: Iterator[Option] | list[Option]) -> list[Option]:
        for idea in ideas:
            plan = resolve(*idea.applied(request, hardware), catalog)
            if isinstance(plan, Plan) and all(warning.kind not in avoided for warning in plan.warnings):
                return [idea]
        return []

    def other_release(base: dict[str, Any]) -> Iterator[Option]:
        return (Option({**base, "tensorflow": series}) for series in _nearest_releases(request, catalog))

    found = []
    if reason.kind in ("driver-too-old", "driver-missing") and reason.facts["needed"]:
        found += first([Option(driver=reason.facts["needed"])])
    if reason.kind == "gfx-unsupported" and not request.gfx_override:
        found += first([Option({"gfx_override": True})])
    if reason.kind == "wheel-other-accelerator":
        found += first([Option({"accelerator": reason.facts["own"]})])
    if reason.kind == "wheel-other-release":
        found += first([Option({"tensorflow": "latest"})])
    if reason.kind == "unknown-release":
        found += first([Option({"accelerator": "rocm"})])
    found += first(_with_less(request, "versions")) + first(_with_less(request, "files"))
    if request.mpi != "auto":
        found += first([Option({"mpi": "auto"})])
    if reason.kind == "after-the-date":
        found += first([Option({"as_of": reason.facts["date"]})])
    if request.python != "auto" or reason.kind == "python-excluded":
        found += first([Option({"python": python}) for python in catalog.pythons])
    if reason.kind not in HOST_CAUSES and not request.inspected:
        found += first(other_release({}))
    found += first(_with_less(request, "extras")) + first(_other_wheels(reason, request))
    if not request.allow_unsupported_gpu:
        found += first([Option({"allow_unsupported_gpu": True})])
    defaults: dict[str, Any] = {"versions": {}, "files": {}, "python": "auto", "mpi": "auto", "extras": ()}
    defaults |= {} if request.wheel == "official" else {"wheel": "optimized"}
    loosened = {key: value for key, value in defaults.items() if getattr(request, key) != value}
    if loosened and not found and reason.kind not in HOST_CAUSES:
        found += first([Option(loosened), *other_release(loosened)])
    if request.accelerator != "cpu" and (not found or reason.kind.startswith(("gpu-", "gfx-", "driver-", "extra-"))):
        on_cpu = {"accelerator": "cpu"}
        found += first([Option(on_cpu)])
        if not found:
            found += first([*other_release(on_cpu), Option({**loosened, **on_cpu}), *other_release(loosened | on_cpu)])
    return found


def _other_wheels(reason: Cause, request: Request) -> Iterator[Option]:
    if request.wheel not in ("optimized", "official"):
        yield Option({"wheel": "optimized"})
    elif reason.kind == "gpu-too-new" and within(reason.facts["tensorflow"], "<2.4"):
        yield from (Option({"wheel": "nvidia"}), Option({"wheel": "nvidia", "tensorflow": "1.15"}))
    elif reason.kind in ("gpu-without-code", "cpu-flag-missing"):
        yield Option({"wheel": "build"})
    elif reason.kind == "gpu-partial-code" and within(reason.facts["tensorflow"], ">=2.20"):
        yield Option({"wheel": "build"})  # An older source does not know the CUDA that such a GPU needs.


def _with_less(request: Request, setting: str) -> Iterator[Option]:
    """Without one entry of a list or mapping, and then without any."""
    given = getattr(request, setting)
    for dropped in [*({name} for name in given), set(given)] if given else []:
        rest = [name for name in given if name not in dropped]
        yield Option({setting: {name: given[name] for name in rest} if isinstance(given, dict) else tuple(rest)})


def _nearest_releases(request: Request, catalog: Catalog) -> list[str]:
    """Series such as `2.14`, by their distance from the one that was asked for."""
    series = list(dict.fromkeys(shortened(release, 2) for release in catalog.releases))
    asked = next((release for release in catalog.releases if within(release, request.releases)), None)
    if asked is None and (number := re.search(r"\d+(\.\d+)?", request.tensorflow)):
        asked = next((each for each in series if parts(each) <= parts(number[0])), series[-1])
    position = series.index(shortened(asked, 2)) if asked else 0
    return sorted(series, key=lambda each: abs(series.index(each) - position))
