"""The plan that the tasks of an install follow.

The role gpu_box makes one plan for the whole job. Roles that a user lists on their own plan as they come: the role
of an extra adds that to the request when it runs, and `activate` installs again what the earlier roles then lack.
"""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations

from ansible import context

from ...module_utils.common.components import EXTRAS, ROLE_COMPONENTS
from ...module_utils.common.fs import digest_of, locked
from ..workflow import goals, pipeline, transaction
from ..workflow.host_result import HostResult
from ..workflow.results import InstallStage
from .action_base import TfrigAction
from .checkpoint import Checkpoint, run_directory

#: The problems of a frozen run that has no lock for its request.
NO_LOCK_CODES = ("lock-missing", "lock-stale")


def plan_whole_job(action: TfrigAction) -> HostResult[InstallStage]:
    """Plan and lock afresh for the role gpu_box, and find what the host lacks."""
    installs_everything = all(map(action.is_selected, ROLE_COMPONENTS))
    with action.prefetcher.allowed() if installs_everything else nullcontext():
        host = _prepare(action, _extras_so_far(action), is_whole_job=True)
        return pipeline.find_work(action.session(goals.INSTALL), host)


def resume(action: TfrigAction, role: str = "") -> HostResult[InstallStage]:
    """Return the host as the last task has left it, or plan afresh if that plan no longer holds.

    `role` names the current role, if that is a component's or `activate`. For `activate` the request is final.
    """
    checkpoint = action.checkpoint
    host = checkpoint.host
    if not (host and host.goal.installs):
        return _plan_for_role(action, role)
    # A task of the user's may have rebooted a host that was waiting for it.
    if checkpoint.is_whole_job:
        return plan_whole_job(action) if host.status == "pending" else pipeline.resume_install(host)
    extras = _extras_so_far(action, role)
    if role != "activate" and extras <= set(checkpoint.extras):
        extras = set(checkpoint.extras)  # A frozen lock may have brought the extras of later roles.
    if host.status == "pending" or checkpoint.inputs != _digest_of_inputs(action, extras):
        return _plan_for_role(action, role)
    return pipeline.resume_install(host)


def save_locks(action: TfrigAction, host: HostResult[InstallStage]) -> HostResult[InstallStage]:
    """Write the host's new locks now. They are otherwise held back, and written together with the switch."""

    def save(host: HostResult[InstallStage]) -> HostResult[InstallStage]:
        with locked(run_directory() / "commit.busy"):
            transaction.save(action.session(goals.INSTALL), [host])
        return host

    return host if host.dry else host.then(save)


def _plan_for_role(action: TfrigAction, role: str) -> HostResult[InstallStage]:
    """Plan and lock afresh for a role that runs on its own."""
    extras = _extras_so_far(action, role)
    host = _prepare(action, extras, is_whole_job=False)
    if role != "activate" and any(problem.code in NO_LOCK_CODES for problem in host.problems):
        host = _follow_lock_of_later_roles(action, extras) or host
    return pipeline.refuse_unbuilt(action.session(goals.INSTALL), host)


def _follow_lock_of_later_roles(action: TfrigAction, extras: set[str]) -> HostResult[InstallStage] | None:
    """Return the host with the frozen lock that also has extras of the play's other roles, or None if there is none.

    The user may have committed only the lock of the play's final request, which the earlier roles must then follow.
    """
    checkpoint = action.checkpoint
    others = sorted(action.play_roles.named.intersection(EXTRAS) - extras)
    for more in _subsets(others):
        host = _prepare(action, extras.union(more), is_whole_job=False)
        if not host.problems:
            return host
    action.checkpoint = checkpoint
    return None


def _subsets(names: list[str]) -> Iterator[tuple[str, ...]]:
    """Yield every selection of these names but the empty one, the largest first."""
    for size in range(len(names), 0, -1):
        yield from combinations(names, size)


def _prepare(action: TfrigAction, extras: Collection[str], is_whole_job: bool) -> HostResult[InstallStage]:
    """Begin a new checkpoint, and lock the settings' request with these extras added."""
    action.checkpoint = Checkpoint(
        is_whole_job=is_whole_job,
        extras=tuple(sorted(extras)),
        inputs=_digest_of_inputs(action, extras),
        installed_roles=_installed_roles(action),
    )
    host = pipeline.prepare(action.session(goals.INSTALL))
    driver = action.checkpoint_file.load_driver_state()
    if driver and driver.stop and host.drivers.plans and not host.stop:  # The host still waits for its reboot.
        return replace(host, drivers=driver.drivers, stop=driver.stop, notes=driver.notes)
    return host


def _extras_so_far(action: TfrigAction, role: str = "") -> set[str]:
    """Return the extras whose roles have run in this play, the current role included."""
    return {*_installed_roles(action), role}.intersection(EXTRAS)


def _installed_roles(action: TfrigAction) -> dict[str, str]:
    """Return the checkpoint's roles. The extras that --start-at-task has passed over count, but for no plan."""
    is_first_task = action.checkpoint == Checkpoint()
    if is_first_task and context.CLIARGS.get("start_at_task"):
        return {role: "" for role in action.play_roles.earlier if role in EXTRAS}
    return action.checkpoint.installed_roles


def _digest_of_inputs(action: TfrigAction, extras: Collection[str]) -> str:
    return digest_of([action.variables.given, sorted(extras), action.is_dry])
