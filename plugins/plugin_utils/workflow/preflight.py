"""Before anything large is fetched: whether the driver can run a kernel on each GPU, in the PTX that a lock needs."""

from dataclasses import asdict

from ...module_utils.common.checks import CheckTask
from ...module_utils.common.errors import not_none
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Lock
from ...module_utils.ops.generation import RunPreflight
from ..base.collection import role_programs
from ..base.versions import at_least
from ..catalog.loader import Catalog
from ..catalog.wheel import CudaFacts
from ..config.hardware import Hardware
from ..config.waivers import is_waived
from ..explain.preflight import preflight_problem
from ..resolver.gpu_constraints import families_without_code, ptx_to_compile
from ..resolver.host_constraints import device_count, usable_gpus, visible_gpus
from .results import Assembled, Failed, HostResult, Locked, Machine, Stage
from .session import Session

#: Every driver reads this version, and compiles this target for every GPU.
OLDEST_PTX = ("4.0", "sm_30")


def ptx_for(lock: Lock, hardware: Hardware, catalog: Catalog) -> dict[str, tuple[str, str]]:
    """The catalog knows better than an older lock. For another wheel, the lock's driver floor stands for its PTX."""
    stack, floor = lock.stack, lock.needs.nvidia_driver or "0"
    wheel = catalog.wheel_of(stack.package, stack.tensorflow, hardware.arch) if lock.wheel.source == "pypi" else None
    if wheel:
        return wheel_ptx(wheel.cuda, hardware, catalog)
    version = next((each.ptx for each in reversed(catalog.toolkits) if at_least(floor, each.driver)), OLDEST_PTX[0])
    return {"other": (version, OLDEST_PTX[1])}


def wheel_ptx(facts: CudaFacts | None, hardware: Hardware, catalog: Catalog) -> dict[str, tuple[str, str]]:
    """A compute capability, or `other` -> the version and target of the PTX that is hardest on the driver."""
    found = {"other": OLDEST_PTX}
    for capability in filter(None, (gpu.arch for gpu in usable_gpus(hardware))) if facts else ():
        # PTX that cannot serve this GPU comes first, so that the driver has the last word on it.
        unfit = [not_none(facts).kernels[family] for family in families_without_code(not_none(facts), capability)]
        needed = [(each.ptx_version, each.ptx[-1]) for each in unfit if each.ptx_version]
        needed += [(each.version, each.target) for each in ptx_to_compile(not_none(facts), capability, catalog)]
        if needed:
            version, target = needed[0]  # Some wheels file PTX under a GPU that its version cannot name.
            found[capability] = (version, f"sm_{target.replace('.', '')}" if target[-1] in "af" else OLDEST_PTX[1])
    return found


def preflight_all(session: Session, host: HostResult) -> HostResult:
    """A driver that is yet to be installed gets its turn after that."""

    def step(machine: Machine, env: Stage) -> Stage:
        is_due = env.find(Locked) and not (isinstance(env, Failed) or env.find(Assembled))
        return _preflight(session, machine, env) if is_due else env

    is_off = host.drivers.nvidia or is_waived("preflight", session.settings.skip_checks)
    return host if is_off else host.each(Stage, step, "refused")


def _preflight(session: Session, machine: Machine, env: Stage) -> Stage:
    lock, hardware = env.locked.lock, machine.hardware
    gpus = visible_gpus(lock.stack, lock.needs, hardware) if lock.stack.accelerator == "cuda" else []
    if not gpus:
        return env
    task = CheckTask(("preflight",), gpu_count=device_count(gpus), ptx=ptx_for(lock, hardware, session.catalog))
    passed = session.run_dir / f"{digest_of([session.host, asdict(machine), asdict(task)])}.preflight"
    if passed.exists():
        return env
    programs = role_programs("verify/files/runner.py", "verify/files/check_preflight.py")
    (check,) = session.remote.call(RunPreflight(programs, task))
    if check.status == "failed":
        return Failed(env, "refused", (preflight_problem(check.detail, hardware),), (check,))
    passed.touch()
    return env
