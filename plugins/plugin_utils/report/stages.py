"""Collects, from the stages of one environment, the facts that both the report and the summary show."""

from dataclasses import asdict

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import Stack
from ...module_utils.common.text import Text
from ..catalog.loader import shipped_catalog
from ..lockfile.text import notable_changes
from ..workflow.doctor import Examined
from ..workflow.host_result import Machine, Stop
from ..workflow.results import Failed, Live, Locked, Planned, Stage, Staged, Verified
from ..workflow.rollback import RolledBack


def status_of(env: Stage, stop: Stop | None) -> str:
    """Return the environment's status. The `stop` that has ended its host's run ends an unfinished one too."""
    if stop is None or env.status not in ("planned", "staged"):
        return env.status
    return "failed" if stop.status == "unreachable" else stop.status


def stack_of(env: Stage) -> Stack | None:
    """Return the stack that was planned, or that the doctor has found."""
    found = env.find(Planned) or env.find(Examined)
    return found.stack if found else None


def checks_of(env: Stage) -> tuple[Check, ...]:
    """Return the results of the checks, whether the environment has passed them or not."""
    checked = env.find(Examined) or env.find(Failed) or env.find(Verified)
    return checked.checks if checked else ()


def warnings_of(env: Stage) -> list[Problem]:
    """Return the warnings of all stages, oldest first."""
    return [warning for stage in env.stages for warning in stage.warnings]


def advance_warnings(env: Stage) -> list[Problem]:
    """Return the warnings that an install gives before it downloads anything."""
    return [warning for warning in warnings_of(env) if warning.code == "keras-changes"]


def repairs_of(env: Stage) -> list[Text]:
    """Return what the stages have changed beyond what was asked, such as a repair of damaged files."""
    return [change for stage in env.stages for change in stage.changes]


def changes_of(env: Stage) -> list[Text]:
    """Return the repairs, and the notable differences from what the environment had before."""
    changes: list[Text] = []
    for stage in env.stages:
        if isinstance(stage, RolledBack) and stage.differences:
            changes.append(stage.differences)
        changes += stage.changes
    locked = env.find(Locked)
    if locked and locked.previous:
        changes += notable_changes(locked.previous, locked.lock)
    return changes


def optimizations_of(env: Stage) -> list[str]:
    """Return the reason for each way in which the stack departs from the official wheel."""
    planned = env.find(Planned)
    return list(planned.optimizations) if planned else []


def link_of(env: Stage, machine: Machine) -> str:
    """Return the link that leads to the environment's live generation, or to the one that this run stages."""
    return env.path if isinstance(env, Live | Staged) else machine.path_of(env.name)


def licences(stack: Stack) -> list[dict[str, str]]:
    """Return the vendors' licences that apply to the stack."""
    parts = (stack.package, *stack.components)
    return [asdict(licence) for licence in shipped_catalog().licences if licence.of in parts]
