"""The state in which `status` finds an environment or a host, in one word."""

from ...module_utils.common.errors import not_none
from ..workflow.host_result import HostResult
from ..workflow.results import Assembled, Failed, Live, Observed, Stage
from ..workflow.status import Unwanted

#: The states, with those that need someone's attention first.
STATES = ("failed", "refused", "missing", "outdated", "restart", "staged", "ok")


def state_of(env: Stage) -> str:
    """Return how an environment stands beside its settings."""
    observed = not_none(env.find(Observed))
    if observed.checked and not observed.checked["passed"]:
        return "failed"
    if isinstance(env, Failed):
        return "refused"
    if observed.staged:
        return "staged"
    if observed.generation is None:
        return "missing"
    if observed.shadows or not isinstance(env, Live | Assembled | Unwanted):
        return "outdated"
    return "restart" if observed.older else "ok"


def host_state(host: HostResult[Stage]) -> str:
    """Return the worst state of a host's environments."""
    return min(map(state_of, host.envs), key=STATES.index, default="ok")
