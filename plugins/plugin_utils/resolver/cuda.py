"""Chooses CUDA and the libraries around it for one wheel and a set of GPUs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from ...module_utils.common.errors import not_none
from ..base.versions import agree, parts, shortened, within
from ..catalog.loader import Build, Catalog, Toolkit
from ..catalog.wheel import Wheel
from ..config.request import Request
from .build_recipe import builds_with_our_cuda
from .gpu_constraints import GpuFit, Ptx
from .model import BUILT_IN, Cause, RefusedError, cause
from .wheel_constraints import WheelFit

#: All that is chosen to suit the toolkit.
AROUND_CUDA = ("cudnn", "nccl", "ptxas", "nvshmem", "libgomp", "tensorrt", "nvcc", "gcc")
#: Of a toolkit's wheels, the one whose version is the toolkit's.
RUNTIME_PACKAGE = "nvidia-cuda-runtime"


@dataclass(frozen=True)
class CudaStack:
    builds: tuple[Build, ...]
    components: dict[str, str]
    libraries: list[str]
    driver: str
    ptx: tuple[Ptx, ...]
    warnings: tuple[Cause, ...]
    #: For each of NVIDIA's wheels in `builds`, the versions that would do as well.
    leeway: dict[str, str]


class CudaChooser:
    """`kept` holds the versions of an earlier lock, which win wherever they still fit."""

    def __init__(
        self, wheel: Wheel, request: Request, capabilities: list[str], catalog: Catalog, kept: dict[str, str]
    ) -> None:
        self._release, self._facts, self._rules = wheel.version, not_none(wheel.cuda), catalog.rules_of(wheel)
        self._request, self._catalog, self._kept = request, catalog, kept
        self._wheel = WheelFit(wheel, catalog)
        self._gpus = GpuFit(wheel, capabilities, catalog, request.allow_unsupported_gpu)
        self._supplied = {name: build for name, build in request.supplied.items() if name in request.files}
        is_built_with_it = wheel.origin == "build" and builds_with_our_cuda(wheel.release, request)
        self._needs_nvcc = is_built_with_it or "nvcc" in request.wanted
        self._leeway: dict[str, str] = {}

    def choose(self) -> CudaStack:
        toolkit = cast("Toolkit", self._pick("cuda", None))
        wanted = {"cudnn", *self._request.wanted, *self._wheel.loaded_components}
        wanted.update(["ptxas"] if self._exists("ptxas", toolkit.version) else [], ["gcc"] if "nvcc" in wanted else [])
        builds = (toolkit, *(self._pick(name, toolkit) for name in AROUND_CUDA if name in wanted))
        components = {build.component: build.version for build in builds}
        return CudaStack(
            builds=builds,
            components={**components, "nccl": components.get("nccl", BUILT_IN)},
            libraries=self._wheel.libraries(toolkit, components),
            driver=self._gpus.driver(toolkit, components.get("ptxas")),
            ptx=tuple(self._gpus.ptx),
            warnings=(*self._gpus.warnings, *self._reported_against(components)),
            leeway=self._leeway,
        )

    def _reported_against(self, components: dict[str, str]) -> Iterator[Cause]:
        for rule in self._rules:
            for name, bounds in rule.libraries.items():
                if within(components[name], bounds):
                    about = {"tensorflow": self._release, "component": name, "version": components[name]}
                    yield cause("library-untried", reason=rule.reason, **about)

    def _exists(self, component: str, cuda: str) -> bool:
        return any(within(cuda, build.cuda) for build in self._catalog.builds[component])

    def _pick(self, component: str, toolkit: Toolkit | None) -> Build:
        """Of the builds that suit the wheel and every GPU, the one that its users run.

        That is the newest of a range that the wheel declares, as pip would take, and else the nearest to its pin.
        """
        pin = self._request.versions.get(component)
        suitable = [
            build
            for build in self._candidates(component)
            if (not pin or agree(pin, build.version)) and self._suits(build, toolkit)
        ]
        if not suitable:
            raise RefusedError(self._why_none(component, pin, toolkit))
        declared = self._facts.ranges.get(component, f">={self._facts.declares.get(component, '0')}")
        is_only_linked = component == "tensorrt" and component not in self._request.wanted
        fitting = [x for x in suitable if is_only_linked or not any(self._gpus.objections(component, x.version))]
        # Where the wheel tells only cuDNN's major version, no older minor one than its own will do.
        if component in self._facts.ranges or (component == "cudnn" and "." not in self._wheel.built["cudnn"]):
            fitting.reverse()
        if fitting:
            best = min(fitting, key=lambda b: (b.version != self._kept.get(component), not within(b.version, declared)))
            for name in best.packages if best.source == "pypi" else ():
                versions = sorted((each.packages[name] for each in fitting if name in each.packages), key=parts)
                self._leeway[name] = f">={versions[0]},<={versions[-1]}"
            return best
        # Only the newest can hope to run on a GPU that is newer than it, and nothing helps one that is too old.
        for objection in self._gpus.objections(component, suitable[-1].version):
            if objection.kind != "gpu-too-new":
                raise RefusedError(objection)
            self._gpus.refuse_unless_allowed(objection)
        return suitable[-1]

    def _candidates(self, component: str) -> list[Build]:
        """Oldest first: the catalog's builds, unless the user's file or the user's packages have decided."""
        if supplied := self._supplied.get(component):
            return [supplied]
        builds, forced = self._catalog.builds[component], self._request.forced
        concerned = [build for build in builds if build.source == "pypi" and build.packages.keys() & forced.keys()]
        if not concerned:
            return builds
        if component != "cuda":
            (name,) = concerned[0].packages
            return [replace(concerned[0], version=forced[name], packages={name: forced[name]})]
        # The libraries of one toolkit call each other, so the rest follow those that have moved.
        moved = {name: forced[name] for name in concerned[-1].packages.keys() & forced.keys()}
        if runtime := next((moved[name] for name in moved if name.startswith(RUNTIME_PACKAGE)), None):
            following = [build for build in concerned if agree(build.version, runtime)]
        else:
            following = [b for b in concerned if all(parts(b.packages[name]) >= parts(moved[name]) for name in moved)]
        return [replace(build, packages={**build.packages, **moved}) for build in following[:1]]

    def _suits(self, build: Build, toolkit: Toolkit | None) -> bool:
        return (toolkit is None or within(toolkit.version, build.cuda)) and not any(
            self._objections(build.component, build.version, toolkit)
        )

    def _objections(self, component: str, version: str, toolkit: Toolkit | None) -> Iterator[Cause]:
        yield from self._wheel.objections(component, version, toolkit)
        if component == "cuda" and self._needs_nvcc and not self._exists("nvcc", version):
            yield cause("component-unavailable", tensorflow=self._release, component="nvcc", cuda=version)

    def _why_none(self, component: str, pin: str | None, toolkit: Toolkit | None) -> Cause:
        about = {"tensorflow": self._release, "component": component}
        cuda = toolkit.version if toolkit else self._wheel.built["cuda"]
        if supplied := self._supplied.get(component):
            (file,) = supplied.packages
            wanted = pin or self._wheel.built.get(component, "2")
            about.update(file=file, version=supplied.version, made_for=supplied.cuda)
            return cause("file-unusable", built=wanted, cuda=cuda, **about)
        candidates = self._candidates(component)
        only = candidates[0].version if len(candidates) == 1 else None
        if (asked := pin or only) and (objection := next(self._objections(component, asked, toolkit), None)):
            return objection
        others = [shortened(build.version, 3) for build in candidates if self._suits(build, toolkit)]
        if pin and others:
            return cause("pin-unavailable", pin=pin, others=others, **about)
        lacking = next(self._objections(component, cuda, None), None) if component == "cuda" else None
        return lacking or cause("component-unavailable", cuda=cuda, **about)
