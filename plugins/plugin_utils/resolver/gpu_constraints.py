"""What a host's GPUs ask of a wheel, of the libraries and of the driver."""

from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils.common.errors import not_none
from ..base.versions import agree, at_least, parts, within
from ..catalog.loader import Catalog, Toolkit
from ..catalog.patches import with_portable_ptx
from ..catalog.wheel import CudaFacts, Wheel
from .model import Cause, RefusedError, cause

#: From this version on, cuBLAS and cuDNN have PTX of their general kernels, which a later GPU may be able to run.
FIRST_CUDA_WITH_PORTABLE_LIBRARIES = "11"
#: The causes that say that a library has come out before the GPU.
PREDATES_THE_GPU = ("gpu-too-new", "gpu-unproven")


class Ptx(NamedTuple):
    """What the driver must compile of one family of kernels, for one GPU."""

    gpu: str
    family: str
    version: str
    target: str
    #: The oldest driver that reads that version. CUDA's compatibility within a major version does not cover PTX.
    driver: str


def families_without_code(facts: CudaFacts, capability: str) -> list[str]:
    """Return the families of kernels that have neither machine code nor PTX for a GPU."""
    return [
        family
        for family, kernels in facts.kernels.items()
        if not kernels.has_machine_code(capability) and not kernels.ptx_for(capability)
    ]


def gpus_that_need_the_patch(wheel: Wheel, capabilities: list[str], catalog: Catalog) -> list[str]:
    """Return the GPUs that can load a wheel's kernels only once its PTX has been made portable."""
    patched = with_portable_ptx(wheel)
    if not (wheel.cuda and patched.cuda):
        return []
    gaining = [
        capability
        for capability in capabilities
        if families_without_code(wheel.cuda, capability) != families_without_code(patched.cuda, capability)
    ]
    return gaining if gaining and catalog.patches_of(wheel) else []


def ptx_to_compile(facts: CudaFacts, capability: str, catalog: Catalog) -> list[Ptx]:
    """Return what the driver must compile for a GPU, the newest version of PTX first."""
    newest = catalog.toolkits[-1]
    own = next((toolkit for toolkit in catalog.toolkits if at_least(toolkit.version, facts.version)), newest)
    found = []
    for family, kernels in facts.kernels.items():
        target = None if kernels.has_machine_code(capability) else kernels.ptx_for(capability)
        if target:
            version = kernels.ptx_version or own.ptx
            # If no toolkit reads that version, none suits the wheel either, and it is refused for that.
            toolkit = catalog.toolkit_for_ptx(version) or newest
            found.append(Ptx(gpu=capability, family=family, version=version, target=target, driver=toolkit.driver))
    return sorted(found, key=lambda ptx: parts(ptx.version), reverse=True)


class GpuFit:
    """How a wheel fits a set of GPUs. The constructor raises `RefusedError` if it cannot run on each of them."""

    def __init__(self, wheel: Wheel, capabilities: list[str], catalog: Catalog, allow_unsupported: bool) -> None:
        self._release = wheel.version
        self._facts = not_none(wheel.cuda)
        self._rules = catalog.rules_of(wheel)
        self._capabilities = capabilities
        self._catalog = catalog
        self._allow_unsupported = allow_unsupported
        self.warnings: list[Cause] = []
        self.xla_flags: list[str] = []
        self.ptx = [ptx for capability in capabilities for ptx in self._check(capability)]

    def _check(self, capability: str) -> list[Ptx]:
        """Refuse or warn of what the wheel lacks for one GPU, and return what the driver must compile for it."""
        facts = self._facts
        about = {"tensorflow": self._release, "gpu": capability}
        lacking = families_without_code(facts, capability)
        if "cpp" in lacking:
            raise RefusedError(cause("gpu-without-code", built=facts.built_for, **about))
        if "nccl" in lacking:
            self.warnings.append(cause("gpu-without-nccl", **about))
            lacking.remove("nccl")
        for family in lacking:
            only = facts.kernels[family].ptx
            self.refuse_unless_allowed(cause("gpu-partial-code", family=family, only=only, **about))
        for rule in self._rules:
            if not (rule.gpus and within(capability, rule.gpus)):
                continue
            if rule.xla_flags:
                self.xla_flags += [flag for flag in rule.xla_flags if flag not in self.xla_flags]
                self.warnings.append(cause("xla-limited", reason=rule.reason, xla_flags=rule.xla_flags, **about))
            else:
                self.refuse_unless_allowed(cause("gpu-fault", reason=rule.reason, **about))
        to_compile = ptx_to_compile(facts, capability, self._catalog)
        if to_compile:
            kind = "gpu-through-ptx" if any(ptx.family == "cpp" for ptx in to_compile) else "gpu-partly-through-ptx"
            self.warnings.append(cause(kind, family=to_compile[0].family, driver=to_compile[0].driver, **about))
        return to_compile

    def refuse_unless_allowed(self, reason: Cause) -> None:
        """Refuse the wheel, or only warn if the user has allowed unsupported GPUs."""
        if not self._allow_unsupported:
            raise RefusedError(reason)
        self.warnings.append(reason)

    def objections(self, component: str, version: str) -> Iterator[Cause]:
        """Yield each reason that this version of a component would not work on one of the GPUs."""
        for capability in self._capabilities:
            about = {"tensorflow": self._release, "component": component, "version": version, "gpu": capability}
            architecture = self._catalog.architecture(capability)
            if architecture is None:
                if component == "cuda":
                    yield cause("gpu-too-new", **about)
            elif bounds := architecture.range_of(component):
                for bound in bounds.split(","):
                    if not within(version, bound):
                        yield cause(self._too_old(component) if bound.startswith(">") else "gpu-dropped", **about)
            for fault in self._catalog.faults:
                concerned = fault.component == component and fault.gpus and within(capability, fault.gpus)
                if concerned and within(version, fault.versions):
                    yield cause("component-fault", reason=fault.reason, **about)

    def _too_old(self, component: str) -> str:
        """Return the kind of cause for a version of this component that has come out before the GPU."""
        has_ptx = at_least(self._facts.version, FIRST_CUDA_WITH_PORTABLE_LIBRARIES)
        return "gpu-unproven" if has_ptx and component in ("cuda", "cudnn") else "gpu-too-new"

    def prefers(self, component: str, version: str) -> bool:
        """Return whether this version of a component is tuned for each of the GPUs that names such versions."""
        rows = filter(None, map(self._catalog.architecture, self._capabilities))
        return all(within(version, row.prefers[component]) for row in rows if component in row.prefers)

    def driver(self, toolkit: Toolkit, ptxas: str | None) -> str:
        """Return the oldest driver that runs the toolkit, the output of ptxas, the wheel's PTX and the GPUs."""
        floors = [toolkit.runs_on]
        if ptxas:
            floors += [other.runs_on for other in self._catalog.toolkits if agree(other.version, ptxas)]
        floors += [ptx.driver for ptx in self.ptx]
        floors += [str(row.driver) for row in map(self._catalog.architecture, self._capabilities) if row]
        return max(floors, key=parts)
