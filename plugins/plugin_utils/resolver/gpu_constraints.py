"""What a host's GPUs ask of a wheel, of the libraries and of the driver."""

from collections.abc import Iterator

from ...module_utils.common.errors import known
from ..base.versions import agree, parts, within
from ..catalog.loader import Catalog, Toolkit
from ..catalog.wheel import CudaFacts, Wheel
from .model import Cause, RefusedError, cause


def runs_natively(facts: CudaFacts, capability: str) -> bool:
    """Machine code runs on later GPUs of its own family only."""
    gpu = parts(capability)
    return any(parts(code)[0] == gpu[0] and parts(code) <= gpu for code in facts.machine_code)


def runs_through_ptx(facts: CudaFacts, capability: str) -> bool:
    return any(parts(code) <= parts(capability) for code in facts.ptx)


class GpuFit:
    """Making one refuses a wheel that cannot run on each of the GPUs."""

    def __init__(self, wheel: Wheel, capabilities: list[str], catalog: Catalog, allow_unsupported: bool) -> None:
        self._release, self._facts, self._rules = wheel.version, known(wheel.cuda), catalog.rules_of(wheel)
        self._capabilities, self._catalog, self._allow_unsupported = capabilities, catalog, allow_unsupported
        self.warnings: list[Cause] = []
        #: The GPUs for which the driver must compile the wheel's PTX.
        self.through_ptx = [capability for capability in capabilities if not self._check(capability)]

    def _check(self, capability: str) -> bool:
        """True where the wheel has machine code for the GPU."""
        about = {"tensorflow": self._release, "gpu": capability}
        native = runs_natively(self._facts, capability)
        if not native and not runs_through_ptx(self._facts, capability):
            raise RefusedError(cause("gpu-without-code", built=self._facts.machine_code, **about))
        for rule in self._rules:
            if rule.gpus and within(capability, rule.gpus):
                if rule.verdict == "refuse":
                    self.refuse_unless_allowed(cause("gpu-known-fault", reason=rule.reason, **about))
                else:
                    self.warnings.append(cause("gpu-untried", reason=rule.reason, **about))
        if not native:
            self.warnings.append(cause("gpu-through-ptx", **about))
        return native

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
        if self.through_ptx:  # A driver cannot compile PTX from a toolkit that is newer than itself.
            floors += [each.driver for each in toolkits if each.version == self._facts.version]
        floors += [str(row.driver) for row in map(self._catalog.architecture, self._capabilities) if row]
        return max(floors, key=parts)
