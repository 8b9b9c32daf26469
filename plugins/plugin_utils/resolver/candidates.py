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
from .model import Cause, Discovered, cause
from .tuning import tunings


@dataclass(frozen=True)
class Candidate:
    """A release, and the wheel of it that the resolver would try."""

    release: str
    #: The wheel, or why the release has none for this request.
    wheel: Wheel | Cause
    #: Whether it is only faster than the next candidate, so that what stands against it is not worth telling.
    is_optional: bool = False

    def is_that_of(self, stack: Stack) -> bool:
        """Return whether a stack has this release, and for an AMD wheel its ROCm too."""
        rocm = self.wheel.rocm if isinstance(self.wheel, Wheel) else None
        same_rocm = not rocm or agree(rocm.version, stack.components.get("rocm", "0"))
        return f"{self.release}.".startswith(f"{stack.tensorflow}.") and same_rocm


def candidates(
    request: Request,
    accelerator: str,
    hardware: Hardware,
    catalog: Catalog,
    companions: list[Companion],
    discovered: Discovered,
) -> list[Candidate]:
    """Return the candidates for a request, best first. The list is empty if no release matches."""
    releases = [release for release in catalog.releases if within(release, request.releases)]
    if discovered.inspected and discovered.inspected_for == request.wheel:
        return _named([discovered.inspected], request, accelerator, hardware)
    if request.wheel == "build":
        return [
            Candidate(release, wheel_to_build(release, accelerator, request, hardware, catalog)) for release in releases
        ]
    if request.wheel not in ("optimized", "official"):
        return _named(_wheels_called(request.wheel, catalog), request, accelerator, hardware)
    if accelerator == "rocm":
        return _for_rocm(releases, request, hardware, catalog)
    found = []
    for __, group in itertools.groupby(releases, lambda release: shortened(release, 2)):
        series = list(group)
        needs = CompanionNeeds(companions, series[0], catalog)
        for release in series:
            if request.wheel == "optimized" and accelerator == "cpu" and not needs.official_wheel:
                found += _faster(release, hardware, catalog)
            wheel = _usual_wheel(release, accelerator, request, hardware, catalog)
            found.append(Candidate(release, _full(wheel, catalog) if needs.full_wheel else wheel))
    return found


def _wheels_called(name: str, catalog: Catalog) -> list[Wheel]:
    """Return the wheels of the maker with this name, or the one wheel that has it."""
    if name in PYPI_MAKERS:
        wheels = (catalog.wheels.get((release, "x86_64", PYPI_MAKERS[name])) for release in catalog.releases)
        return [wheel for wheel in wheels if wheel]
    return [wheel for wheel in catalog.community if name in (wheel.origin, wheel.origin.partition("-")[0])]


def _full(wheel: Wheel | Cause, catalog: Catalog) -> Wheel | Cause:
    """Return `tensorflow` in place of `tensorflow-cpu`, which lacks symbols of CUDA that some compiled ops link."""
    if isinstance(wheel, Cause) or wheel.package != "tensorflow-cpu":
        return wheel
    full = catalog.wheel_of("tensorflow", wheel.version, wheel.arch)
    return replace(full, cuda=None) if full else wheel


def _faster(release: str, hardware: Hardware, catalog: Catalog) -> list[Candidate]:
    """Return other makers' wheels of this very patch release. Speed is not worth the fixes of a later one."""
    packages = [tuning.wheel for tuning in tunings(release, hardware, catalog) if tuning.wheel]
    wheels = (catalog.wheels.get((release, hardware.arch, package)) for package in packages)
    return [Candidate(wheel.release, wheel, is_optional=True) for wheel in wheels if wheel]


def _for_rocm(releases: list[str], request: Request, hardware: Hardware, catalog: Catalog) -> list[Candidate]:
    found = [
        Candidate(wheel.release, wheel)
        for wheel in catalog.rocm.wheels
        if wheel.arch == hardware.arch
        and (within(wheel.release, request.releases) or request.releases == f"=={wheel.version}")
    ]
    return found or [
        Candidate(release, cause("no-wheel", tensorflow=release, accelerator="ROCm", arch=hardware.arch))
        for release in releases
    ]


def _named(wheels: list[Wheel], request: Request, accelerator: str, hardware: Hardware) -> list[Candidate]:
    """Return the candidates among wheels that the user has named. Those built for the accelerator come first."""
    matching = [wheel for wheel in wheels if within(wheel.release, request.releases)]
    if wheels and not matching:
        releases = list(dict.fromkeys(wheel.release for wheel in wheels))
        reason = cause("wheel-other-release", wheel=request.wheel_name, has=releases, asked=request.tensorflow)
        return [Candidate(releases[0], reason)]
    matching.sort(key=lambda wheel: wheel.accelerator != accelerator)
    return [Candidate(wheel.release, _used_with(accelerator, wheel, request, hardware)) for wheel in matching]


def _used_with(accelerator: str, wheel: Wheel, request: Request, hardware: Hardware) -> Wheel | Cause:
    """Return a named wheel as it would be used with this accelerator and CPU, or why it cannot be."""
    name = wheel.origin or request.wheel_name
    if wheel.arch != hardware.arch:
        return cause("wheel-other-arch", wheel=name, own=wheel.arch, arch=hardware.arch)
    if wheel.accelerator == accelerator:
        return wheel
    if accelerator == "cpu" and wheel.cuda and wheel.cuda.opens:  # It opens CUDA only where it finds it.
        return replace(wheel, cuda=None)
    return cause("wheel-other-accelerator", wheel=name, own=wheel.accelerator, accelerator=accelerator)


def _usual_wheel(
    release: str, accelerator: str, request: Request, hardware: Hardware, catalog: Catalog
) -> Wheel | Cause:
    """Return the official wheel, or the one that a wanted extra calls for, or why there is none."""
    about = {"tensorflow": release, "arch": hardware.arch}
    for rule in catalog.rules_for(release):
        if rule.wheel and rule.extra in request.wanted:
            wheel = catalog.wheels.get((release, hardware.arch, rule.wheel))
            if wheel and accelerator == "cpu":
                return wheel
            kind = "extra-without-gpu" if wheel else "extra-without-wheel"
            return cause(kind, component=rule.extra, package=rule.wheel, reason=rule.reason, **about)
    kind = "no-cuda-wheel" if (release, hardware.arch, "cpu") in catalog.wheels else "no-wheel"
    return catalog.wheels.get((release, hardware.arch, accelerator)) or cause(kind, accelerator=accelerator, **about)
