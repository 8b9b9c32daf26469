"""Before anything large is fetched: whether the driver can run a kernel on each GPU, in the PTX that a lock needs."""

from dataclasses import asdict

from ...module_utils.common.checks import Check, CheckTask
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock
from ...module_utils.ops.generation import RunPreflight
from ..base.collection import role_programs
from ..base.versions import at_least
from ..catalog.loader import Catalog
from ..catalog.patches import with_portable_ptx
from ..catalog.wheel import CudaFacts
from ..config.hardware import Hardware
from ..config.waivers import is_waived
from ..explain.preflight import preflight_problem
from ..resolver.gpu_constraints import families_without_code, ptx_to_compile
from ..resolver.host_constraints import device_count, usable_gpus, visible_gpus
from .host_result import HostResult, Machine
from .results import Failed, Installing, Locked, S
from .session import Session

#: Every driver reads this version of PTX.
OLDEST_PTX_VERSION = "4.0"
#: Every driver compiles this target for every GPU.
OLDEST_PTX_TARGET = "sm_30"
#: The version and target of PTX for each compute capability. The key `other` serves for the rest.
PtxByCapability = dict[str, tuple[str, str]]


def preflight_all(session: Session, host: HostResult[S]) -> HostResult[S]:
    """Refuse each lock without a generation whose kernels the driver cannot run.

    A driver that is yet to be installed gets its turn after that.
    """

    def step(session: Session, machine: Machine, env: S) -> S | Failed:
        if isinstance(env, Locked | Installing):
            check = _failed_preflight(session, machine, env.lock)
            if check:
                return Failed(env, "refused", (preflight_problem(check, machine.hardware),), (check,))
        return env

    if host.drivers.nvidia or is_waived("preflight", session.settings.skip_checks):
        return host
    return host.advance(session, step, "refused")


def ptx_for(lock: Lock, hardware: Hardware, catalog: Catalog) -> PtxByCapability:
    """Return the PTX with which a lock's preflight tries the driver.

    The catalog knows its own wheels better than an older lock does. For another wheel, the lock's driver floor stands
    for its PTX.
    """
    if file_source(lock.wheel.source).is_python_index:
        wheel = catalog.wheel_of(lock.stack.package, lock.stack.tensorflow, hardware.arch)
        if wheel:
            return wheel_ptx((with_portable_ptx(wheel) if lock.patches else wheel).cuda, hardware, catalog)
    floor = lock.needs.nvidia_driver or "0"
    versions = (toolkit.ptx for toolkit in reversed(catalog.toolkits) if at_least(floor, toolkit.driver))
    return {"other": (next(versions, OLDEST_PTX_VERSION), OLDEST_PTX_TARGET)}


def wheel_ptx(facts: CudaFacts | None, hardware: Hardware, catalog: Catalog) -> PtxByCapability:
    """Return for each GPU the PTX of a wheel that is hardest on the driver."""
    hardest = {"other": (OLDEST_PTX_VERSION, OLDEST_PTX_TARGET)}
    if facts is None:
        return hardest
    for capability in [gpu.arch for gpu in usable_gpus(hardware) if gpu.arch]:
        # PTX that cannot serve this GPU comes first, so that the driver has the last word on it.
        unfit = [facts.kernels[family] for family in families_without_code(facts, capability)]
        candidates = [(kernels.ptx_version, kernels.ptx[-1]) for kernels in unfit if kernels.ptx_version]
        candidates += [(ptx.version, ptx.target) for ptx in ptx_to_compile(facts, capability, catalog)]
        if candidates:
            version, target = candidates[0]
            # Some wheels file PTX under a GPU that its version cannot name, so only a specific target is kept.
            is_specific = target[-1] in "af"
            hardest[capability] = (version, f"sm_{target.replace('.', '')}" if is_specific else OLDEST_PTX_TARGET)
    return hardest


def _failed_preflight(session: Session, machine: Machine, lock: Lock) -> Check | None:
    """Run the preflight, and return its result if it has failed. A pass counts for the rest of the run."""
    hardware = machine.hardware
    gpus = visible_gpus(lock.stack, lock.needs, hardware) if lock.stack.accelerator == "cuda" else []
    if not gpus:
        return None
    task = CheckTask(("preflight",), gpu_count=device_count(gpus), ptx=ptx_for(lock, hardware, session.catalog))
    passed = session.run_dir / f"{digest_of([session.host, asdict(machine), asdict(task)])}.preflight"
    if passed.exists():
        return None
    programs = role_programs("verify/files/runner.py", "verify/files/check_preflight.py")
    (check,) = session.remote.call(RunPreflight(programs, task))
    if check.status == "failed":
        return check
    passed.touch()
    return None
