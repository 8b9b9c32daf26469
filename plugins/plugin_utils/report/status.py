"""A host's status in words, with the marks of blocks.py."""

from ...module_utils.common.errors import not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock
from ..lockfile.text import differences
from ..workflow.probe import shadow_problem
from ..workflow.results import Assembled, Failed, HostResult, Live, Locked, Observed, Stage
from ..workflow.rollback import DIFFERENCES_SHOWN
from ..workflow.status import Unwanted
from .blocks import HOST, varying
from .host import has_nvidia, stack_of
from .summary import described, driver_lines, problem_lines


def status_text(host: HostResult) -> str:
    lines = problem_lines(HOST, host.stop.problem) if host.stop else []
    if host.upkeep:
        lines.append(f"{HOST}: {'; '.join(_facts(host))}.")
        lines += [f"  {line}" for line in driver_lines(host)]
        lines += [f"  {problem.message} {problem.fix}" for problem in filter(None, [host.upkeep.driver_problem])]
        for env in host.envs:
            first, *rest = _environment(env, not_none(env.find(Observed)))
            lines += [f"  {env.name}: {first}", *(f"    {line}" for line in rest)]
    return "\n".join(lines)


def _facts(host: HostResult) -> list[str]:
    machine, upkeep = not_none(host.machine), not_none(host.upkeep)
    facts, driver = [machine.hardware.hardware_class], machine.hardware.nvidia_driver
    facts += [f"NVIDIA driver {driver}" if driver else "no NVIDIA driver runs"] * has_nvidia(machine)
    if machine.hardware.amd_gpus:
        facts.append("the AMD driver runs" if machine.hardware.kfd else "no AMD driver runs")
    facts += ["a reboot is pending"] * upkeep.reboot_pending
    if upkeep.garbage is not None:
        facts.append(f"gc would free {varying('size', upkeep.garbage) if upkeep.garbage else 'nothing'}")
    return facts


def _environment(env: Stage, observed: Observed) -> list[str]:
    is_as_wanted = isinstance(env, Live | Assembled) and not observed.shadows
    lines = [_live(observed, " as wanted" if is_as_wanted else "")]
    if observed.shadows:
        problem = shadow_problem(observed.shadows)
        lines.append(f"{problem.message} {problem.fix}")
    if checked := observed.checked:
        when = varying("time", checked["at"])
        failure = f"Its last verification FAILED, {when}. verify.yml says why."
        lines.append(f"Last verified {when}." if checked["passed"] else failure)
    return lines + _wanted(env)


def _live(observed: Observed, how: str) -> str:
    if observed.generation is None:
        return "Nothing is live."
    what = described(observed.live) if observed.live else "An environment that has lost its lock"
    return f"{what} is live{how}, as generation {varying('number', observed.generation)}."


def _wanted(env: Stage) -> list[str]:
    match env:
        case Live():
            return []
        case Unwanted():
            return ["The settings do not name it."]
        case Assembled():
            return ["It waits for gpu_box.yml to verify it again."]
        case Failed():
            return [line for problem in env.problems for line in problem_lines("Refused", problem)]
    locked, stack = env.find(Locked), described(not_none(stack_of(env)))
    found = differences(locked.previous, locked.lock) if locked and locked.previous else []
    lines = [f"Wanted: {stack}{'' if locked else ', which has no lock yet'}."]
    if locked and locked.previous and not found:
        lines.append(_why_it_differs(locked.previous, locked.lock))
    return lines + [f"With the lock, {first_few(found, DIFFERENCES_SHOWN)}."] * bool(found)


def _why_it_differs(live: Lock, wanted: Lock) -> str:
    """For two locks that have the same versions."""
    changed = sorted({file.name for file in set(wanted.files) - set(live.files)})
    if changed:
        return f"These have changed since they were installed: {first_few(changed, DIFFERENCES_SHOWN)}."
    return "It has the same packages, and gpu_box.yml would renew its launcher or its checks."
