"""Chooses CUDA and the libraries around it for one wheel and a set of GPUs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .catalog import Build, Catalog, CudaFacts, Toolkit, Wheel
from .plan import BUILT_IN, Cause, RefusedError, cause
from .request import Request
from .versions import agree, at_least, parts, shortened, within

B = TypeVar("B", bound=Build)

#: NVIDIA's libraries, less those of the driver.
NVIDIA_SONAME = re.compile(r"lib(?!cuda\.so|nvidia-ml\.so)(cu|nv|nccl)")
#: Sonames that come from a component of their own. The toolkit must provide all other CUDA ones.
OWN_COMPONENT = {"cudnn": "libcudnn.so", "nccl": "libnccl.so", "nvshmem": "libnvshmem_host.so"}


@dataclass(frozen=True)
class CudaStack:
    builds: tuple[Build, ...]
    components: dict[str, str]
    libraries: list[str]
    driver: str
    through_ptx: bool
    warnings: tuple[Cause, ...]


def runs_natively(facts: CudaFacts, capability: str) -> bool:
    """Machine code runs on later GPUs of its own family only."""
    gpu = parts(capability)
    return any(parts(code)[0] == gpu[0] and parts(code) <= gpu for code in facts.machine_code)


def runs_through_ptx(facts: CudaFacts, capability: str) -> bool:
    return any(parts(code) <= parts(capability) for code in facts.ptx)


def _names_another_release(soname: str, cuda: str) -> bool:
    """Up to CUDA 10.0 every soname holds the toolkit's own version, such as libcublas.so.9.0."""
    named = soname.partition(".so.")[2]
    return "." in named and parts(named) < (10, 1) and not agree(named, cuda)


class CudaChooser:
    """`kept` holds the versions of an earlier lock, which win wherever they still fit."""

    def __init__(
        self, wheel: Wheel, request: Request, capabilities: list[str], catalog: Catalog, kept: dict[str, str]
    ) -> None:
        assert wheel.cuda
        self._wheel, self._facts = wheel, wheel.cuda
        self._request, self._capabilities, self._catalog, self._kept = request, capabilities, catalog, kept
        self._rules = catalog.rules_for(wheel.version)
        self._cudnn = next((rule.cudnn for rule in self._rules if rule.cudnn), self._facts.cudnn)
        self._warnings: list[Cause] = []

    def choose(self) -> CudaStack:
        through_ptx = [capability for capability in self._capabilities if not self._check_gpu(capability)]
        toolkit = self._pick("cuda", self._catalog.toolkits, None)
        wanted = {"cudnn", "ptxas", *self._request.versions, *self._request.extras}
        wanted.update(name for name in OWN_COMPONENT if self._loads(name))
        names = [name for name in ("cudnn", "nccl", "ptxas", "nvshmem") if name in wanted]
        builds = (toolkit, *(self._pick(name, self._catalog.builds[name], toolkit) for name in names))
        components = {build.component: build.version for build in builds}
        libraries = {soname for soname in self._wheel.sonames if NVIDIA_SONAME.match(soname)}
        if "nccl" in components:
            libraries.add("libnccl.so.2")
        components.setdefault("nccl", BUILT_IN)
        driver = self._driver(toolkit, components["ptxas"], bool(through_ptx))
        return CudaStack(builds, components, sorted(libraries), driver, bool(through_ptx), tuple(self._warnings))

    def _loads(self, component: str) -> bool:
        return any(soname.startswith(OWN_COMPONENT[component]) for soname in self._wheel.sonames)

    def _check_gpu(self, capability: str) -> bool:
        """True where the wheel has machine code for the GPU, and False where the driver must compile its PTX."""
        about = {"tensorflow": self._wheel.version, "gpu": capability}
        native = runs_natively(self._facts, capability)
        if not native and not runs_through_ptx(self._facts, capability):
            raise RefusedError(cause("gpu-without-code", built=self._facts.machine_code, **about))
        for rule in self._rules:
            if rule.gpus and within(capability, rule.gpus):
                if rule.verdict == "refuse":
                    self._refuse_unless_allowed(cause("gpu-known-fault", reason=rule.reason, **about))
                else:
                    self._warnings.append(cause("gpu-untried", reason=rule.reason, **about))
        if not native:
            self._warnings.append(cause("gpu-through-ptx", **about))
        return native

    def _refuse_unless_allowed(self, reason: Cause) -> None:
        if not self._request.allow_unsupported_gpu:
            raise RefusedError(reason)
        self._warnings.append(reason)

    def _pick(self, component: str, builds: Sequence[B], toolkit: Toolkit | None) -> B:
        """The oldest build that suits the wheel and every GPU: the nearest to what the wheel was tested with."""
        pin = self._request.versions.get(component)
        candidates = [build for build in builds if not pin or agree(pin, build.version)]
        suitable = [
            build
            for build in candidates
            if (toolkit is None or within(toolkit.version, build.cuda))
            and not any(self._objections(component, build.version, toolkit))
        ]
        if not suitable:
            raise RefusedError(self._why_none(component, pin, toolkit))
        declared = self._facts.declares.get(component, "0")
        suitable.sort(key=lambda b: (b.version != self._kept.get(component), not at_least(b.version, declared)))
        for build in suitable:
            if not any(self._gpu_objections(component, build.version)):
                return build
        # Only the newest can hope to run on a GPU that is newer than it, and nothing helps one that is too old.
        newest = max(suitable, key=lambda build: parts(build.version))
        for objection in self._gpu_objections(component, newest.version):
            if objection.kind != "gpu-too-new":
                raise RefusedError(objection)
            self._refuse_unless_allowed(objection)
        return newest

    def _why_none(self, component: str, pin: str | None, toolkit: Toolkit | None) -> Cause:
        about = {"tensorflow": self._wheel.version, "component": component}
        if pin and (objection := next(self._objections(component, pin, toolkit), None)):
            return objection
        others = [
            shortened(build.version, 3)
            for build in self._catalog.builds[component]
            if (toolkit is None or within(toolkit.version, build.cuda))
            and not any(self._objections(component, build.version, toolkit))
        ]
        if component == "cuda" and not others:
            return cause("cuda-not-built", cuda=self._facts.version, **about)
        if pin and others:
            return cause("pin-unavailable", pin=pin, others=others, **about)
        return cause("component-unavailable", cuda=toolkit.version if toolkit else self._facts.version, **about)

    def _objections(self, component: str, version: str, toolkit: Toolkit | None) -> Iterator[Cause]:
        """Why the wheel cannot use this version, whatever the GPU."""
        about = {"tensorflow": self._wheel.version, "component": component, "version": version}
        floor = {"cuda": self._facts.version, "cudnn": self._cudnn}.get(component) or self._facts.declares.get(
            component
        )
        if component == "ptxas" and toolkit and not at_least(version, toolkit.version):
            yield cause("ptxas-too-old", cuda=toolkit.version, **about)
        if component == "cuda":
            provided = next((each.provides for each in self._catalog.toolkits if each.version == version), None)
            for soname in self._toolkit_sonames():
                if soname not in provided if provided else _names_another_release(soname, version):
                    yield cause("pin-wrong-soname", soname=soname, **about)
        if floor and (parts(version)[0] != parts(floor)[0] or not at_least(version, shortened(floor, 2))):
            yield cause("pin-not-built-against", built=floor, **about)
        for fault in self._catalog.faults:
            if fault.component == component and not fault.gpus and within(version, fault.versions):
                yield cause("component-fault", reason=fault.reason, **about)

    def _toolkit_sonames(self) -> list[str]:
        own = tuple(OWN_COMPONENT.values())
        return [name for name in self._wheel.sonames if NVIDIA_SONAME.match(name) and not name.startswith(own)]

    def _gpu_objections(self, component: str, version: str) -> Iterator[Cause]:
        for capability in self._capabilities:
            about = {"tensorflow": self._wheel.version, "component": component, "version": version, "gpu": capability}
            architecture = self._catalog.architecture(capability)
            if architecture is None:
                if component == "cuda":
                    yield cause("gpu-too-new", **about)
            elif bounds := getattr(architecture, component, None):
                for bound in bounds.split(","):
                    if not within(version, bound):
                        yield cause("gpu-too-new" if bound.startswith(">") else "gpu-dropped", **about)
            for fault in self._catalog.faults:
                concerned = fault.component == component and fault.gpus and within(capability, fault.gpus)
                if concerned and within(version, fault.versions):
                    yield cause("component-fault", reason=fault.reason, **about)

    def _driver(self, toolkit: Toolkit, ptxas: str, through_ptx: bool) -> str:
        floors = [toolkit.runs_on, *(each.runs_on for each in self._catalog.toolkits if agree(each.version, ptxas))]
        if through_ptx:  # A driver cannot compile PTX from a toolkit that is newer than itself.
            floors += [each.driver for each in self._catalog.toolkits if each.version == self._facts.version]
        floors += [str(row.driver) for row in map(self._catalog.architecture, self._capabilities) if row]
        return max(floors, key=parts)
