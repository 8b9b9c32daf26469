"""The lines that follow an environment's headline in a summary. Each has a kind, by which the command selects them."""

import shlex
from dataclasses import dataclass
from enum import Enum, auto

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.lock import Stack
from ...module_utils.common.suites import CODE
from ...module_utils.common.text import Command, Set, Text, text
from ..catalog.loader import shipped_catalog
from ..workflow import goals
from ..workflow.benchmark import Measured
from ..workflow.cluster import Clustered
from ..workflow.export import Exported
from ..workflow.host_result import HostResult
from ..workflow.outdated import Compared
from ..workflow.results import Live, Locked, Stage, Staged, Verified
from . import chart, outdated
from .stages import changes_of, checks_of, licences, optimizations_of, stack_of, warnings_of

USE_THE_OFFICIAL_WHEEL = Set("wheel", "official")
LAST_DIGITS = text(
    "Results may differ from the official wheel's in their last digits. For the same results, ",
    USE_THE_OFFICIAL_WHEEL,
    ".",
)
FOR_SLOWER_MODELS = text(
    "For those, ", USE_THE_OFFICIAL_WHEEL, ". ", Command("benchmark"), " can time your own script on both."
)


class Kind(Enum):
    """What a line tells."""

    #: The outcome of a benchmark, an export or a cluster's check.
    RESULT = auto()
    CHANGE = auto()
    CHECKED = auto()
    NOT_CHECKED = auto()
    #: How many of the user's files resolve, and what the others lack.
    CODE = auto()
    LICENCE = auto()
    OPTIMIZED = auto()
    #: The models for which an optimization is slower than the official wheel.
    SLOWER = auto()
    WARNING = auto()
    LOCK = auto()
    #: How to start the environment's Python.
    USAGE = auto()


@dataclass(frozen=True)
class Detail:
    """One line about an environment."""

    kind: Kind
    text: Text


def details(host: HostResult[Stage], env: Stage) -> list[Detail]:
    """Return the lines about an environment that has a stack and has not failed."""
    if isinstance(env, Measured):
        return [Detail(Kind.RESULT, line) for line in (*chart.text(env.comparison), *_which_wheel_to_keep(env))]
    warnings = [Detail(Kind.WARNING, warning_line(warning)) for warning in warnings_of(env)]
    if isinstance(env, Compared):
        return [Detail(Kind.RESULT, line) for line in outdated.table(env.packages)] if env.packages else []
    if isinstance(env, Exported):
        return _image(env) + warnings
    if isinstance(env, Clustered):
        return [_cluster_check(check) for check in checks_of(env)] + warnings
    lines = [Detail(Kind.CHANGE, change) for change in changes_of(env)]
    lines += _passed_checks(env)
    lines += _skipped_checks(env)
    lines += _code(env)
    is_new = env.status == "planned" or env.has_switched or (isinstance(env, Staged) and env.is_new)
    if host.goal not in (goals.ROLLBACK, goals.SWITCH) and is_new:
        lines += _about_the_stack(not_none(stack_of(env)), optimizations_of(env))
    lines += warnings
    locked = env.find(Locked)
    if locked and locked.path and (locked.written or not host.goal.installs):
        lines.append(Detail(Kind.LOCK, f"Lock: {locked.path}"))
    if isinstance(env, Live):
        lines += _usage(env.path)
    elif isinstance(env, Staged) and host.goal == goals.INSTALL:
        lines.append(Detail(Kind.USAGE, f"Try it:  {shlex.quote(f'{env.path}/bin/python')}"))
        lines.append(Detail(Kind.USAGE, text("To make it live, run ", Command("switch"), ".")))
    return lines


def warning_line(warning: Problem) -> Text:
    """Return a warning and its fix on one line."""
    return text("Warning: ", warning.with_fix)


def _image(env: Exported) -> list[Detail]:
    if not env.image:
        return []
    return [Detail(Kind.RESULT, f"Image: {env.image}"), Detail(Kind.RESULT, f"Digest: {env.digest}")]


def _cluster_check(check: Check) -> Detail:
    name = check.name if check.status == "passed" else f"{check.name}, skipped"
    return Detail(Kind.RESULT, f"{name}: {check.detail}.")


def _passed_checks(env: Stage) -> list[Detail]:
    passed = [check for check in checks_of(env) if check.status == "passed"]
    run = [check for check in passed if check.carried_from is None]
    carried = [check for check in passed if check.carried_from is not None]
    lines = []
    if run:
        verified = env.find(Verified)
        label = "Checked earlier" if verified and not verified.now else "Checked"
        lines.append(f"{label}: {_names(run)}.")
    if carried:
        lines.append(f"Carried over, since nothing that they use has changed: {_names(carried)}.")
    return [Detail(Kind.CHECKED, line) for line in lines]


def _names(checks: list[Check]) -> str:
    """Return the names of the checks. The imports of the user's packages are only counted."""
    names = [check.name for check in checks if not check.package]
    if imports := len(checks) - len(names):
        names.append(f"the import of {imports} of your packages")
    return ", ".join(names)


def _skipped_checks(env: Stage) -> list[Detail]:
    omissions = [check.not_checked for check in checks_of(env) if check.not_checked]
    return [Detail(Kind.NOT_CHECKED, f"Not checked: {omission}.") for omission in omissions]


def _code(env: Stage) -> list[Detail]:
    checks = (check for check in checks_of(env) if check.name == CODE and (check.status == "passed" or check.files))
    return [Detail(Kind.CODE, f"Code: {check.detail}.") for check in checks]


def _about_the_stack(stack: Stack, optimizations: list[str]) -> list[Detail]:
    """Return what a user should know before a stack is first used: its licences, and how it is optimized."""
    lines = [Detail(Kind.LICENCE, f"Licence: {licence['name']}, {licence['url']}") for licence in licences(stack)]
    lines += [Detail(Kind.OPTIMIZED, f"Optimized: {reason}.") for reason in optimizations]
    for reason in optimizations:
        tuning = shipped_catalog().tuning_of(reason)
        if tuning and tuning.slower:
            line = text(f"Slower than the official wheel: {tuning.slower}. ", FOR_SLOWER_MODELS)
            lines.append(Detail(Kind.SLOWER, line))
    if optimizations and "mkl_dnn" in stack.components:
        lines.append(Detail(Kind.OPTIMIZED, LAST_DIGITS))
    return lines


def _usage(link: str) -> list[Detail]:
    activate = shlex.quote(f"{link}/bin/activate")
    python = shlex.quote(f"{link}/bin/python")
    return [Detail(Kind.USAGE, f"Use it:  source {activate}"), Detail(Kind.USAGE, f"Or run:  {python}")]


def _which_wheel_to_keep(env: Measured) -> list[Text]:
    """Return the verdict on a user's own script. The built-in workloads have none."""
    keep = env.comparison["keep"]
    if not keep:
        return []
    ((name, figures),) = env.comparison["workloads"].items()
    own_seconds = 3600 / figures["rate"]
    official_seconds = 3600 / figures["official_rate"]
    wheel = env.lock.request.get("wheel", "optimized")
    advice: dict[str, Text] = {
        "current": "Keep the default wheel, optimized." if wheel == "optimized" else "Keep the wheel that you have.",
        "official": "Both sides are that wheel." if wheel == "official" else text(USE_THE_OFFICIAL_WHEEL, "."),
        "either": "Neither is clearly faster, so keep what you have. A longer run would tell more.",
    }
    times = f"{name} takes {own_seconds:.1f} s here, and {official_seconds:.1f} s on the official wheel. "
    return [text(times, advice[keep])]
