"""What a host's GPUs ask of a wheel, of the libraries and of the driver."""

from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils.common.errors import not_none
from ..base.versions import agree, at_least, parts, within
from ..catalog.loader import Catalog, Toolkit
from ..catalog.wheel import CudaFacts, Wheel
from .model import Cause, RefusedError, cause


class Ptx(NamedTuple):
    """What the driver must compile of one family of kernels, for one GPU."""

    gpu: str
    family: str
    version: str
    target: str
    #: The oldest driver that reads that version. CUDA's compatibility within a major version does not cover PTX.
    driver: str


def families_without_code(facts: CudaFacts, capability: str) -> list[str]:
    return [name for name, x in facts.kernels.items() if not (x.has_machine_code(capability) or x.ptx_for(capability))]


def ptx_to_compile(facts: CudaFacts, capability: str, catalog: Catalog) -> list[Ptx]:
    """The newest version first."""
    own = next((each for each in catalog.toolkits if at_least(each.version, facts.version)), catalog.toolkits[-1])
    found = []
    for family, kernels in facts.kernels.items():
        if not kernels.has_machine_code(capability) and (target := kernels.ptx_for(capability)):
            version = kernels.ptx_version or own.ptx
            toolkit = catalog.toolkit_for_ptx(version) or catalog.toolkits[-1]  # No toolkit suits such a wheel.
            found.append(Ptx(capability, family, version, target, toolkit.driver))
    return sorted(found, key=lambda each: parts(each.version), reverse=True)


class GpuFit:
    """Making one refuses a wheel that cannot run on each of the GPUs."""

    def __init__(self, wheel: Wheel, capabilities: list[str], catalog: Catalog, allow_unsupported: bool) -> None:
        self._release, self._facts, self._rules = wheel.version, not_none(wheel.cuda), catalog.rules_of(wheel)
        self._capabilities, self._catalog, self._allow_unsupported = capabilities, catalog, allow_unsupported
        self.warnings: list[Cause] = []
        self.ptx = [each for capability in capabilities for each in self._check(capability)]

    def _check(self, capability: str) -> list[Ptx]:
        about, facts = {"tensorflow": self._release, "gpu": capability}, self._facts
        lacking = families_without_code(facts, capability)
        if "cpp" in lacking:
            raise RefusedError(cause("gpu-without-code", built=facts.built_for, **about))
        if "nccl" in lacking:
            self.warnings.append(cause("gpu-without-nccl", **about))
        for family in (family for family in lacking if family != "nccl"):
            self.refuse_unless_allowed(
                cause("gpu-partial-code", family=family, only=facts.kernels[family].ptx, **about)
            )
        reported = (rule for rule in self._rules if rule.gpus and within(capability, rule.gpus))
        self.warnings += [cause("gpu-untried", reason=rule.reason, **about) for rule in reported]
        if ptx := ptx_to_compile(facts, capability, self._catalog):
            kind = "gpu-through-ptx" if any(each.family == "cpp" for each in ptx) else "gpu-partly-through-ptx"
            self.warnings.append(cause(kind, family=ptx[0].family, driver=ptx[0].driver, **about))
        return ptx

    def refuse_unless_allowed(self, reason: Cause) -> None:
        if not self._allow_unsupported:
            raise RefusedError(reason)
        self.warnings.append(reason)

    def objections(self, component: str, version: str) -> Iterator[Cause]:
        for capability in self._capabilities:
            about = {"tensorflow": self._release, "component": component, "version": version, "gpu": capability}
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

    def driver(self, toolkit: Toolkit, ptxas: str | None) -> str:
        toolkits = self._catalog.toolkits
        floors = [toolkit.runs_on, *(each.runs_on for each in toolkits if ptxas and agree(each.version, ptxas))]
        floors += [each.driver for each in self.ptx]
        floors += [str(row.driver) for row in map(self._catalog.architecture, self._capabilities) if row]
        return max(floors, key=parts)
