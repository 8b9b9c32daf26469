"""A host's status in words: its hardware and drivers, and for each environment what is live and what is wanted."""

from ...module_utils.common.errors import not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Command, Text, Words, text
from ..lockfile.text import differences
from ..workflow.host_result import HostHealth, HostResult, Machine
from ..workflow.probe import elsewhere, shadow_problem
from ..workflow.results import Assembled, Failed, Live, Locked, Observed, Stage
from ..workflow.rollback import DIFFERENCES_SHOWN
from ..workflow.status import Unwanted
from .blocks import HostName, HostText, Line, Part, Quantity
from .host import has_nvidia
from .stages import stack_of
from .summary import describe_stack, driver_lines, problem_text

#: What is said of an environment stands this far in, below its name.
INDENT = "    "
PROCESSES_SHOWN = 8


def status_text(host: HostResult[Stage], words: Words) -> HostText:
    """Return the status with the host's name left open, so that hosts that are alike can share it."""
    lines: list[Line] = []
    if host.stop:
        lines.append([HostName(), ": ", problem_text(host.stop.problem, words)])
    if host.health:
        lines.append([HostName(), ": ", *_host_facts(host.probed, host.health), "."])
        lines += [["  ", words.render(line)] for line in driver_lines(host)]
        if host.health.driver_problem:
            lines.append(["  ", words.render(host.health.driver_problem.with_fix)])
        for env in host.envs:
            lines += _environment(env, not_none(env.find(Observed)), words)
    return HostText.of_lines(lines)


def _host_facts(machine: Machine, health: HostHealth) -> Line:
    hardware = machine.hardware
    facts = [hardware.hardware_class]
    if has_nvidia(machine):
        facts.append(f"NVIDIA driver {hardware.nvidia_driver}" if hardware.nvidia_driver else "no NVIDIA driver runs")
    if hardware.amd_gpus:
        facts.append("the AMD driver runs" if hardware.kfd else "no AMD driver runs")
    if health.reboot_pending:
        facts.append("a reboot is pending")
    line: Line = ["; ".join(facts)]
    if health.reclaimable_bytes is not None:
        amount: Part = Quantity("size", health.reclaimable_bytes) if health.reclaimable_bytes else "nothing"
        line += ["; gc would free ", amount]
    return line


def _environment(env: Stage, observed: Observed, words: Words) -> list[Line]:
    is_wanted_staged = isinstance(env, Assembled) and env.generation == observed.staged
    is_as_wanted = isinstance(env, Live | Assembled) and not (observed.shadows or observed.older or is_wanted_staged)
    lines: list[Line] = [[f"  {env.name}: ", *_what_is_live(observed, is_as_wanted, words)]]
    for generation in sorted({process.generation for process in observed.older}):
        names = [f"{each.pid} ({each.name})" for each in observed.older if each.generation == generation]
        lines.append([INDENT, f"These still run generation {generation}: {first_few(names, PROCESSES_SHOWN)}."])
    if observed.shadows:
        lines.append([INDENT, words.render(shadow_problem(observed.shadows).with_fix)])
    if observed.checked:
        when = Quantity("time", observed.checked["at"])
        if observed.checked["passed"]:
            lines.append([INDENT, "Last verified ", when, "."])
        else:
            advice = words.render(text(Command("verify"), " says why."))
            lines.append([INDENT, "Its last verification FAILED, ", when, ". ", advice])
    if observed.staged and observed.staged_stack:
        advice = words.render(text(Command("switch"), " makes it live."))
        number = Quantity("number", observed.staged)
        lines.append(
            [INDENT, f"{describe_stack(observed.staged_stack)} is staged, as generation ", number, f". {advice}"]
        )
    if isinstance(env, Failed):
        lines += [[INDENT, "Refused: ", problem_text(problem, words, INDENT + "  ")] for problem in env.problems]
    elif not is_wanted_staged:
        lines += [[INDENT, words.render(line)] for line in _what_is_wanted(env)]
    return lines


def _what_is_live(observed: Observed, is_as_wanted: bool, words: Words) -> Line:
    if observed.live_in:
        return [words.render(elsewhere(observed.live_in))]
    if observed.generation is None:
        return ["Nothing is live."]
    subject = describe_stack(observed.live) if observed.live else "An environment that has lost its lock"
    predicate = "is live as wanted" if is_as_wanted else "is live"
    return [f"{subject} {predicate}, as generation ", Quantity("number", observed.generation), "."]


def _what_is_wanted(env: Stage) -> list[Text]:
    match env:
        case Live():
            return []
        case Unwanted():
            return ["The settings do not name it."]
        case Assembled():
            return [text("It waits for ", Command("install"), " to verify it again.")]
    stack = describe_stack(not_none(stack_of(env)))
    locked = env.find(Locked)
    if locked is None:
        return [f"Wanted: {stack}, which has no lock yet."]
    if locked.previous is None:
        return [f"Wanted: {stack}."]
    return [f"Wanted: {stack}.", _how_it_differs(locked.previous, locked.lock)]


def _how_it_differs(live: Lock, wanted: Lock) -> Text:
    """Return why an install would replace the live generation."""
    if moved := differences(live, wanted):
        return f"With the lock, {first_few(moved, DIFFERENCES_SHOWN)}."
    if changed := sorted({file.name for file in set(wanted.files) - set(live.files)}):
        return f"These have changed since they were installed: {first_few(changed, DIFFERENCES_SHOWN)}."
    return text("It has the same packages, and ", Command("install"), " would renew its launcher or its checks.")
