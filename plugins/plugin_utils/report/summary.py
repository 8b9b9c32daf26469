"""What a run tells people about one host: a headline for each environment, its details, and the problems."""

from datetime import datetime

from ...module_utils.common.checks import Check
from ...module_utils.common.components import MPI_LIBRARIES, TITLES
from ...module_utils.common.errors import Problem
from ...module_utils.common.formatting import human_size
from ...module_utils.common.lock import Stack
from ...module_utils.common.text import Text, Words, text
from ...module_utils.ops.status import PastGeneration
from ..doctor.evidence import Finding
from ..resolver.model import BUILT_IN
from ..workflow import goals
from ..workflow.benchmark import Measured
from ..workflow.cluster import Clustered
from ..workflow.doctor import Examined
from ..workflow.export import Exported
from ..workflow.host_result import HostResult
from ..workflow.install import bytes_to_fetch
from ..workflow.outdated import Compared
from ..workflow.results import Assembled, Built, Failed, Installing, Live, Locked, Stage, Staged, Unbuilt
from ..workflow.rollback import Listed, RolledBack
from .blocks import HostName, HostText, Line
from .details import details, warning_line
from .host import components
from .stages import stack_of, status_of

HOST: Line = [HostName()]


def summary(host: HostResult[Stage], words: Words) -> str:
    """Return the summary of one host's run."""
    return summary_text(host, words).for_host(host.name)


def summary_text(host: HostResult[Stage], words: Words) -> HostText:
    """Return the summary with the host's name left open, so that hosts that are alike can share it."""
    lines: list[Line]
    if host.stop:
        lines = [[*HOST, ": ", problem_text(host.stop.problem, words)]]
    else:
        lines = [[*HOST, ": ", words.render(line)] for line in driver_lines(host)]
    has_only_the_default = [env.name for env in host.envs] == ["default"]
    for env in host.envs:
        title = HOST if has_only_the_default else [*HOST, f" ({env.name})"]
        lines += _environment(host, env, title, words)
    notes = [*host.notes, *map(warning_line, host.warnings)]
    for number, note in enumerate(notes):
        start: Line = ["  "] if number else [*HOST, ": "]
        lines.append([*start, words.render(note)])
    return HostText.of_lines(lines)


def problem_text(problem: Problem, words: Words, indent: str = "  ") -> str:
    """Return a problem's message, and below it the evidence, if it has any, and the fix."""
    lines = [words.render(problem.message)]
    if isinstance(problem, Finding):
        lines.append(f"{indent}Evidence: {words.render(problem.evidence)}")
    lines.append(indent + words.render(problem.fix))
    return "\n".join(lines)


def driver_lines(host: HostResult[Stage]) -> list[Text]:
    """Return a line for each GPU driver that still needs work or a reboot."""
    return [text(plan.reason, "." if plan.has_steps else ". It needs a reboot.") for plan in host.drivers.plans]


def describe_stack(stack: Stack) -> str:
    """Return a stack in short, such as `TensorFlow 2.15.1 (Python 3.11, CUDA 12.2, cuDNN 8.9.4)`."""
    mpi = next((name for name in MPI_LIBRARIES if name in stack.components), "mpi")
    titles = TITLES | {"mpi": TITLES[mpi]}
    parts = [f"Python {stack.python}"]
    if stack.accelerator == "cpu":
        parts.append("CPU")
    parts += [f"{titles[name]} {version}" for name, version in components(stack).items() if version != BUILT_IN]
    if "mkl_dnn" in stack.components:
        parts.append(TITLES["mkl_dnn"])
    return f"TensorFlow {stack.tensorflow} ({', '.join(parts)})"


def headline(host: HostResult[Stage], env: Stage, stack: Stack) -> str:
    """Return the sentence that says what has become of an environment, or what would."""
    outcome = _install_outcome(host, env) or _other_outcome(env)
    if outcome is None:
        return f"Would install {describe_stack(stack)}."
    return f"{describe_stack(stack)} {outcome}."


def time_made(past: PastGeneration) -> str:
    """Return when a generation was made, to the minute, in local time."""
    return datetime.fromtimestamp(past.made).strftime("%Y-%m-%d %H:%M")


def _environment(host: HostResult[Stage], env: Stage, title: Line, words: Words) -> list[Line]:
    lines: list[Line] = []
    stack = stack_of(env)
    if isinstance(env, Failed):
        lines += [[*title, ": ", problem_text(problem, words)] for problem in env.problems]
    elif stack and status_of(env, host.stop) in ("ok", "staged", "planned"):
        lines.append([*title, ": ", headline(host, env, stack)])
        lines += [["  ", words.render(detail.text)] for detail in details(host, env)]
    if listed := env.find(Listed):
        lines += [["  ", _generation_line(past)] for past in listed.generations]
    return lines


def _generation_line(past: PastGeneration) -> str:
    stack = past.lock.stack
    versions = f"TensorFlow {stack.tensorflow}, Python {stack.python}, {stack.accelerator}"
    mark = " (live)" if past.live else ""
    return f"Generation {past.generation}: {time_made(past)}, {versions}{mark}"


def _install_outcome(host: HostResult[Stage], env: Stage) -> str | None:
    """Return the headline's predicate for a stage on the way of an install or a rollback."""
    match env:
        case RolledBack(switched=False):
            return f"is live already, as generation {env.generation}"
        case RolledBack():
            return f"{'would be' if env.dry else 'is'} live again, as generation {env.generation}"
        case Live() if host.goal == goals.SWITCH:
            return f"is live{'' if env.switched else ' already'}, as generation {env.generation}"
        case Live():
            return _live_outcome(env)
        case Staged():
            return _staged_outcome(host, env)
        case Assembled():
            return "would be verified again"
        case Installing():
            return f"would be installed, with {human_size(bytes_to_fetch(env))} to download"
        case Locked():
            return "would be locked" if host.dry and env.written else "is locked"
    return None


def _other_outcome(env: Stage) -> str | None:
    """Return the headline's predicate for the last stage of a command that installs nothing."""
    match env:
        case Examined():
            return f"in {env.python} has no problem"
        case Unbuilt():
            return "would be built"
        case Built():
            return f"is built: {env.path}"
        case Measured():
            return "is measured"
        case Exported():
            return f"{'is' if env.digest else 'would be'} exported to {env.path}"
        case Compared():
            return f"is locked, and {len(env.packages) or 'none'} of its packages could be newer"
        case Clustered():
            return f"trains across {len(env.hosts)} hosts"
    return None


def _staged_outcome(host: HostResult[Stage], env: Staged) -> str:
    if host.dry:
        return f"would be live, as generation {env.generation}"
    shortfall = _shortfall(env.checks)
    how = _with_waivers(env.checks) or ("" if shortfall else " and verified")
    return f"is staged{how}, as generation {env.generation}{shortfall}"


def _with_waivers(checks: tuple[Check, ...]) -> str:
    waived = [check.name for check in checks if check.is_waived]
    return f" with checks waived ({', '.join(waived)})" if waived else ""


def _shortfall(checks: tuple[Check, ...]) -> str:
    """Return the end of the headline for a generation that may go live and is not called verified."""
    if broken := [check.package or check.name for check in checks if check.status == "failed"]:
        return f", but these still do not import: {', '.join(broken)}"
    if any(check.leaves_no_whole_file for check in checks):
        return ", but none of your files with TensorFlow resolves whole"
    return ""


def _live_outcome(env: Live) -> str:
    with_waivers = _with_waivers(env.checks)
    how = f", as generation {env.generation}" if env.switched else " already"
    if shortfall := _shortfall(env.checks):
        return f"is installed{with_waivers}{how}{shortfall}"
    if env.switched:
        return f"is installed{with_waivers or ' and verified'}{how}"
    if env.before.now:
        return f"passed verification{with_waivers}"
    return f"is installed already{with_waivers}"
