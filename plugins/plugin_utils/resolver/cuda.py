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
from .gpu_constraints import PREDATES_THE_GPU, GpuFit, Ptx
from .model import BUILT_IN, Cause, Discovered, RefusedError, cause
from .wheel_constraints import WheelFit

#: The components that are chosen to suit the toolkit, in the order of choosing.
AROUND_CUDA = ("cudnn", "nccl", "ptxas", "nvshmem", "libgomp", "tensorrt", "nvcc", "gcc")
#: Of a toolkit's wheels, the one whose version is the toolkit's.
RUNTIME_PACKAGE = "nvidia-cuda-runtime"


@dataclass(frozen=True)
class CudaStack:
    """The toolkit and the libraries that were chosen, and the oldest driver that runs them."""

    builds: tuple[Build, ...]
    components: dict[str, str]
    libraries: list[str]
    driver: str
    ptx: tuple[Ptx, ...]
    warnings: tuple[Cause, ...]
    #: For each of NVIDIA's wheels in `builds`, the versions that would do as well.
    leeway: dict[str, str]
    xla_flags: list[str]


class CudaChooser:
    """Chooses the stack for one wheel. `kept` has the versions of an earlier lock, which win wherever they fit."""

    def __init__(
        self,
        wheel: Wheel,
        request: Request,
        capabilities: list[str],
        catalog: Catalog,
        kept: dict[str, str],
        discovered: Discovered,
    ) -> None:
        self._release = wheel.version
        self._facts = not_none(wheel.cuda)
        self._rules = catalog.rules_of(wheel)
        self._request = request
        self._catalog = catalog
        self._kept = kept
        self._wheel = WheelFit(wheel, catalog)
        self._gpus = GpuFit(wheel, capabilities, catalog, request.allow_unsupported_gpu)
        self._supplied = {name: build for name, build in discovered.supplied.items() if name in request.files}
        self._forced = discovered.forced
        is_built_with_it = wheel.origin == "build" and builds_with_our_cuda(wheel.release, request)
        self._needs_nvcc = is_built_with_it or "nvcc" in request.wanted
        self._leeway: dict[str, str] = {}

    def choose(self) -> CudaStack:
        """Return the toolkit and a build of each component that suits it, or raise `RefusedError`."""
        toolkit = cast("Toolkit", self._pick("cuda", None))
        wanted = {"cudnn", *self._request.wanted, *self._wheel.loaded_components}
        if self._exists("ptxas", toolkit.version):
            wanted.add("ptxas")
        if "nvcc" in wanted:
            wanted.add("gcc")
        around = [self._pick(name, toolkit) for name in AROUND_CUDA if name in wanted]
        builds = (toolkit, *around)
        components = {build.component: build.version for build in builds}
        return CudaStack(
            builds=builds,
            components={**components, "nccl": components.get("nccl", BUILT_IN)},
            libraries=self._wheel.libraries(toolkit, components),
            driver=self._gpus.driver(toolkit, components.get("ptxas")),
            ptx=tuple(self._gpus.ptx),
            warnings=(*self._gpus.warnings, *self._wheel.lost_features(toolkit), *self._reported_against(components)),
            leeway=self._leeway,
            xla_flags=self._gpus.xla_flags,
        )

    def _reported_against(self, components: dict[str, str]) -> Iterator[Cause]:
        """Yield a warning for each chosen library with which this release is reported to fail."""
        for rule in self._rules:
            for name, bounds in rule.libraries.items():
                if within(components[name], bounds):
                    about = {"tensorflow": self._release, "component": name, "version": components[name]}
                    yield cause("library-untried", reason=rule.reason, **about)

    def _exists(self, component: str, cuda: str) -> bool:
        return any(within(cuda, build.cuda) for build in self._catalog.builds[component])

    def _pick(self, component: str, toolkit: Toolkit | None) -> Build:
        """Return the build of a component that suits the wheel, the toolkit, the user's pin and every GPU."""
        pin = self._request.versions.get(component)
        suitable = [
            build
            for build in self._candidates(component)
            if (not pin or agree(pin, build.version)) and self._suits(build, toolkit)
        ]
        if not suitable:
            raise RefusedError(self._why_none(component, pin, toolkit))
        is_only_linked = component == "tensorrt" and component not in self._request.wanted
        fitting = [build for build in suitable if is_only_linked or self._runs_on_the_gpus(component, build)]
        if fitting:
            best = self._most_used(component, fitting)
            self._note_leeway(best, fitting)
            return best
        # Only the newest can hope to run on a GPU that is newer than it, and nothing helps one that is too old.
        for objection in self._gpus.objections(component, suitable[-1].version):
            if objection.kind not in PREDATES_THE_GPU:
                raise RefusedError(objection)
            if component == "nccl":  # One GPU does without it.
                self._gpus.warnings.append(Cause("nccl-too-old", objection.facts))
            else:
                self._gpus.refuse_unless_allowed(objection)
        return suitable[-1]

    def _runs_on_the_gpus(self, component: str, build: Build) -> bool:
        return not any(self._gpus.objections(component, build.version))

    def _most_used(self, component: str, fitting: list[Build]) -> Build:
        """Return the earlier lock's build, or else the one that this wheel's users run.

        That is the newest of a range that the wheel declares, as pip would take, and else the nearest to its pin.
        Builds that are tuned for the GPUs come before the others.
        """
        declared = self._facts.ranges.get(component, f">={self._facts.declares.get(component, '0')}")
        # Where the wheel tells only cuDNN's major version, no older minor one than its own will do.
        only_major_is_known = component == "cudnn" and "." not in self._wheel.built["cudnn"]
        if component in self._facts.ranges or only_major_is_known:
            fitting = fitting[::-1]
        kept = self._kept.get(component)

        def drawbacks(build: Build) -> tuple[bool, bool, bool]:
            is_tuned = self._gpus.prefers(component, build.version)
            return build.version != kept, not is_tuned, not within(build.version, declared)

        return min(fitting, key=drawbacks)

    def _note_leeway(self, best: Build, fitting: list[Build]) -> None:
        """Record, for each of the chosen build's wheels, the range of versions that would do as well."""
        if best.source != "pypi":
            return
        for name in best.packages:
            versions = sorted((build.packages[name] for build in fitting if name in build.packages), key=parts)
            self._leeway[name] = f">={versions[0]},<={versions[-1]}"

    def _candidates(self, component: str) -> list[Build]:
        """Return the catalog's builds, oldest first, unless the user's file or the user's packages have decided."""
        if supplied := self._supplied.get(component):
            return [supplied]
        builds = self._catalog.builds[component]
        forced = self._forced
        concerned = [build for build in builds if build.source == "pypi" and build.packages.keys() & forced.keys()]
        if not concerned:
            return builds
        if component == "cuda":
            return self._forced_toolkit(concerned)
        (name,) = concerned[0].packages
        return [replace(concerned[0], version=forced[name], packages={name: forced[name]})]

    def _forced_toolkit(self, toolkits: list[Build]) -> list[Build]:
        """Return the oldest toolkit that goes with the forced wheels, if there is one.

        The libraries of one toolkit call each other, so the rest follow those that have moved.
        """
        moved = {name: self._forced[name] for name in toolkits[-1].packages.keys() & self._forced.keys()}
        runtime = next((version for name, version in moved.items() if name.startswith(RUNTIME_PACKAGE)), None)
        if runtime:
            following = [toolkit for toolkit in toolkits if agree(toolkit.version, runtime)]
        else:
            following = [
                toolkit
                for toolkit in toolkits
                if all(parts(toolkit.packages[name]) >= parts(version) for name, version in moved.items())
            ]
        return [replace(toolkit, packages=toolkit.packages | moved) for toolkit in following[:1]]

    def _suits(self, build: Build, toolkit: Toolkit | None) -> bool:
        if toolkit and not within(toolkit.version, build.cuda):
            return False
        return not any(self._objections(build.component, build.version, toolkit))

    def _objections(self, component: str, version: str, toolkit: Toolkit | None) -> Iterator[Cause]:
        yield from self._wheel.objections(component, version, toolkit)
        if component == "cuda" and self._needs_nvcc and not self._exists("nvcc", version):
            yield cause("component-unavailable", tensorflow=self._release, component="nvcc", cuda=version)

    def _why_none(self, component: str, pin: str | None, toolkit: Toolkit | None) -> Cause:
        """Return the most exact reason that no build of a component suits the wheel."""
        about = {"tensorflow": self._release, "component": component}
        cuda = toolkit.version if toolkit else self._wheel.built["cuda"]
        if supplied := self._supplied.get(component):
            (file,) = supplied.packages
            wanted = pin or self._wheel.built.get(component, "2")
            about.update(file=file, version=supplied.version, made_for=supplied.cuda)
            return cause("file-unusable", built=wanted, cuda=cuda, **about)
        candidates = self._candidates(component)
        only = candidates[0].version if len(candidates) == 1 else None
        asked = pin or only
        objection = next(self._objections(component, asked, toolkit), None) if asked else None
        if objection:
            return objection
        others = [shortened(build.version, 3) for build in candidates if self._suits(build, toolkit)]
        if pin and others:
            return cause("pin-unavailable", pin=pin, others=others, **about)
        lacking = next(self._objections(component, cuda, None), None) if component == "cuda" else None
        return lacking or cause("component-unavailable", cuda=cuda, **about)
