"""The tasks of the role driver_steps, which sets up the kernel's driver for the roles nvidia_driver and rocm."""

from ...module_utils.common.errors import not_none
from ..report.packages import package_diff
from ..workflow import goals
from ..workflow.driver import Vendor, check_driver, facts_of, install_driver, plan_of, preview_drivers
from ..workflow.host_result import HostResult
from ..workflow.results import Stage
from .action_base import TaskData, TfrigAction
from .install_plan import resume


def decide(action: TfrigAction, vendor: Vendor, is_becoming: bool, become_exe: str | None) -> TaskData:
    """Plan, and tell the tasks that follow whether they must run and whether they must become root."""
    host = resume(action)
    plan = plan_of(host, vendor)
    facts = facts_of(host, vendor)
    has_steps = bool(plan and plan.has_steps)
    is_root = bool(facts and facts.is_root)
    result: TaskData = {
        "changed": host.dry and has_steps,
        "needed": bool(plan) and not host.dry,
        "has_steps": has_steps,
        "escalate": is_becoming or not is_root,
        "checkpoint": action.checkpoint_file.key,
    }
    if become_exe:
        result["become_exe"] = become_exe
    if host.dry and action.shows_diff:
        host, simulations = preview_drivers(action.session(goals.INSTALL), host, vendor)
        result["diff"] = [package_diff(simulation) for simulation in simulations]
    return action.pause(host, **result)


def install(action: TfrigAction, vendor: Vendor) -> TaskData:
    """Install, hold and load the driver. This is the one task that runs as root."""
    session = action.session(goals.INSTALL, installs_driver=True)
    host, changed = install_driver(session, vendor, not_none(action.checkpoint.host))
    return _pause(action, host, changed=changed)


def check(action: TfrigAction, vendor: Vendor, has_rebooted: bool) -> TaskData:
    """See whether the driver works. The result says whether to reboot now, or whether the host waits for a reboot."""
    session = action.session(goals.INSTALL)

    def checked(host: HostResult[Stage]) -> HostResult[Stage]:
        return check_driver(session, vendor, has_rebooted, host)

    host = not_none(action.checkpoint.host).then(checked, "failed")
    return _pause(action, host, changed=False, reboot=bool(plan_of(host, vendor)), waiting=host.status == "pending")


def _pause(action: TfrigAction, host: HostResult[Stage], **result: object) -> TaskData:
    """Share the driver's state with the tasks of other users, and leave the host to the next task."""
    if not host.problems:
        action.checkpoint_file.save_driver_state(host)
    if host.status == "pending":
        action.finish(host)  # The roles that follow skip this host, and the play goes on.
    return action.pause(host, **result)
