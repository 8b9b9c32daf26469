"""The wheels that could serve a request, best first."""

import itertools
from dataclasses import dataclass, replace

from ...module_utils.common.lock import Stack
from ..base.versions import agree, shortened, within
from ..catalog.loader import Catalog
from ..catalog.wheel import PYPI_MAKERS, Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .build_recipe import wheel_to_build
from .companions import Companion, CompanionNeeds
from .extras import tunings
from .model import Cause, cause


@dataclass(frozen=True)
class Candidate:
    release: str
    #: Or why the release has none for this request.
    wheel: Wheel | Cause
    #: It is only faster than the next, so what stands against it is not worth telling.
    is_extra: bool = False

    def is_that_of(self, stack: Stack) -> bool:
        rocm = self.wheel.rocm if isinstance(self.wheel, Wheel) else None
        same_rocm = not rocm or agree(rocm.version, stack.components.get("rocm", "0"))
        return f"{self.release}.".startswith(f"{stack.tensorflow}.") and same_rocm


def candidates(
    request: Request, accelerator: str, hardware: Hardware, catalog: Catalog, companions: list[Companion]
) -> list[Candidate]:
    releases = [release for release in catalog.releases if within(release, request.releases)]
    if request.inspected and request.inspected_for == request.wheel:
        return _named([request.inspected], request, accelerator, hardware)
    if request.wheel == "build":
        return [Candidate(each, wheel_to_build(each, accelerator, request, hardware, catalog)) for each in releases]
    if request.wheel in PYPI_MAKERS:
        wheels = (catalog.wheels.get((each, "x86_64", PYPI_MAKERS[request.wheel])) for each in catalog.releases)
        return _named(list(filter(None, wheels)), request, accelerator, hardware)
    if request.wheel not in ("optimized", "official"):
        named = [x for x in catalog.community if request.wheel in (x.origin, x.origin.partition("-")[0])]
        return _named(named, request, accelerator, hardware)
    if accelerator == "rocm":
        return _for_rocm(releases, request, hardware, catalog)
    found = []
    for __, group in itertools.groupby(releases, lambda release: shortened(release, 2)):
        series = list(group)
        needs = CompanionNeeds(companions, series[0], catalog)
        for release in series:
            if (request.wheel, accelerator) == ("optimized", "cpu") and not needs.official_wheel:
                found += _faster(release, hardware, catalog)
            wheel = _usual_wheel(release, accelerator, request, hardware, catalog)
            found.append(Candidate(release, _full(wheel, catalog) if needs.full_wheel else wheel))
    return found


def _full(wheel: Wheel | Cause, catalog: Catalog) -> Wheel | Cause:
    """`tensorflow-cpu` lacks symbols of the CUDA runtime, which some compiled ops link."""
    if isinstance(wheel, Cause) or wheel.package != "tensorflow-cpu":
        return wheel
    full = catalog.wheel_of("tensorflow", wheel.version, wheel.arch)
    return replace(full, cuda=None) if full else wheel


def _faster(release: str, hardware: Hardware, catalog: Catalog) -> list[Candidate]:
    """Return other makers' wheels of this very patch release. Speed is not worth the fixes of a later one."""
    packages = [rule.wheel for rule in tunings(release, hardware, catalog) if rule.wheel]
    wheels = (catalog.wheels.get((release, hardware.arch, package)) for package in packages)
    return [Candidate(wheel.release, wheel, is_extra=True) for wheel in wheels if wheel]


def _for_rocm(releases: list[str], request: Request, hardware: Hardware, catalog: Catalog) -> list[Candidate]:
    found = [
        Candidate(wheel.release, wheel)
        for wheel in catalog.rocm.wheels
        if wheel.arch == hardware.arch
        and (within(wheel.release, request.releases) or request.releases == f"=={wheel.version}")
    ]
    about = {"accelerator": "ROCm", "arch": hardware.arch}
    return found or [Candidate(each, cause("no-wheel", tensorflow=each, **about)) for each in releases]


def _named(wheels: list[Wheel], request: Request, accelerator: str, hardware: Hardware) -> list[Candidate]:
    """Those that were built for the accelerator come first."""
    matching = [wheel for wheel in wheels if within(wheel.release, request.releases)]
    if wheels and not matching:
        has = list(dict.fromkeys(wheel.release for wheel in wheels))
        return [
            Candidate(has[0], cause("wheel-other-release", wheel=request.wheel_name, has=has, asked=request.tensorflow))
        ]
    matching.sort(key=lambda wheel: wheel.accelerator != accelerator)
    return [Candidate(wheel.release, _on(accelerator, wheel, request, hardware)) for wheel in matching]


def _on(accelerator: str, wheel: Wheel, request: Request, hardware: Hardware) -> Wheel | Cause:
    about = {"wheel": wheel.origin or request.wheel_name}
    if wheel.arch != hardware.arch:
        return cause("wheel-other-arch", own=wheel.arch, arch=hardware.arch, **about)
    if wheel.accelerator == accelerator:
        return wheel
    if accelerator == "cpu" and wheel.cuda and wheel.cuda.opens:  # It opens CUDA only where it finds it.
        return replace(wheel, cuda=None)
    return cause("wheel-other-accelerator", own=wheel.accelerator, accelerator=accelerator, **about)


def _usual_wheel(
    release: str, accelerator: str, request: Request, hardware: Hardware, catalog: Catalog
) -> Wheel | Cause:
    about = {"tensorflow": release, "arch": hardware.arch}
    if rule := next((x for x in catalog.rules_for(release) if x.wheel and x.extra in request.wanted), None):
        wheel = catalog.wheels.get((release, hardware.arch, rule.wheel or ""))
        if wheel is None or accelerator != "cpu":
            kind = "extra-without-gpu" if wheel else "extra-without-wheel"
            return cause(kind, component=rule.extra, package=rule.wheel, reason=rule.reason, **about)
        return wheel
    kind = "no-cuda-wheel" if (release, hardware.arch, "cpu") in catalog.wheels else "no-wheel"
    return catalog.wheels.get((release, hardware.arch, accelerator)) or cause(kind, accelerator=accelerator, **about)
