"""What the action `plan` does for each of its goals."""

from dataclasses import replace

from ...module_utils.common.components import ROLE_COMPONENTS
from ..report.packages import lock_diff, package_diff
from ..report.stages import advance_warnings, changes_of
from ..workflow import goals, pipeline, transaction
from ..workflow.driver import Vendor, preview_drivers
from ..workflow.host_result import HostResult
from ..workflow.results import InstallStage, Live, Locked, Stage, Unbuilt
from .action_base import TaskData, TfrigAction
from .checkpoint import Checkpoint, forget_last_result
from .install_plan import plan_whole_job, save_locks

#: The roles that gpu_box may include, in their order.
JOB_ROLES = ("tf_build", "nvidia_driver", *ROLE_COMPONENTS, "activate")
#: The roles whose tasks have a second tag beside the role's name.
SECOND_TAGS = {"tf_build": "build", "nvidia_driver": "driver", "rocm": "driver"}
#: The role that sets up each vendor's driver.
DRIVER_ROLES: dict[Vendor, str] = {"nvidia": "nvidia_driver", "amd": "rocm"}


def plan_only(action: TfrigAction) -> TaskData:
    """Say what would be installed."""
    host = pipeline.plan_all(action.session(goals.PLAN))
    return action.finish(host, pending=False, **_lock_changes(action, host))


def write_locks(action: TfrigAction) -> TaskData:
    """Write the locks that are missing or stale."""
    host = pipeline.lock_all(action.session(goals.LOCK))
    return action.finish(host, pending=False, **_lock_changes(action, host))


def begin_build(action: TfrigAction) -> TaskData:
    """Find the wheels that the role tf_build must build."""
    action.checkpoint = Checkpoint(is_whole_job=True, installed_roles=action.checkpoint.installed_roles)
    host = pipeline.plan_builds(action.session(goals.BUILD))
    has_builds = _has_builds(host)
    return action.pause(host, changed=has_builds and host.dry, pending=has_builds, **_for_the_builder(action))


def begin_whole_job(action: TfrigAction) -> TaskData:
    """Plan for the role gpu_box, and name the roles that it must include. This runs whatever the tags are."""
    forget_last_result(action.variables.host)
    selected = [role for role in JOB_ROLES if _is_role_selected(action, role)]
    if not (selected or action.is_selected("plan")):
        roles = ["verify"] if action.is_selected("verify") else []
        return {"skipped": True, **_includes(roles)}
    action.check_rollout()
    earlier_envs = action.checkpoint.host.envs if action.checkpoint.host else ()
    host = plan_whole_job(action)
    host = pipeline.keep_build_failures(action.session(goals.INSTALL), host, earlier_envs)
    has_work = bool(host.unfinished) or bool(host.drivers.plans and not host.stop)
    result = _lock_changes(action, host)
    if host.dry:
        return _finish_dry_run(action, host, selected, has_work, result)
    if not has_work:
        live = transaction.commit(action.session(goals.INSTALL), host.expect(Live))
        return {**action.finish(live, **result), **_includes([])}
    if "activate" not in selected:
        host = save_locks(action, host)
    elif not action.shows_diff:  # Ansible shows a diff only for a task that has changed something.
        result["changed"] = False  # New locks are held until the switch.
    if not selected:
        return {**action.finish(host, **result), **_includes([])}
    return _hand_over_to_roles(action, host, selected, result)


def _finish_dry_run(
    action: TfrigAction, host: HostResult[InstallStage], selected: list[str], has_work: bool, result: TaskData
) -> TaskData:
    """End the job in check mode. In diff mode the result also shows what apt would do for the driver."""
    if action.shows_diff:
        vendors = [vendor for vendor, role in DRIVER_ROLES.items() if role in selected]
        host, simulations = preview_drivers(action.session(goals.INSTALL), host, *vendors)
        result["diff"] += [package_diff(simulation) for simulation in simulations]
    result["changed"] = result["changed"] or has_work
    return {**action.finish(host, **result), **_includes([])}


def _hand_over_to_roles(
    action: TfrigAction, host: HostResult[InstallStage], selected: list[str], result: TaskData
) -> TaskData:
    """Say what will change, and leave the host to those of the selected roles that it needs."""
    if not _has_builds(host):  # After a build the job plans again, and says it then.
        remote = action.session(goals.INSTALL).remote
        for env in host.unfinished:
            for change in changes_of(env):
                remote.say(change)
            for warning in advance_warnings(env):
                remote.say(warning.message)
    needed = _needed_roles(host)
    includes = _includes([role for role in selected if role in needed])
    action.checkpoint = replace(action.checkpoint, queued_components=tuple(includes["components"]))
    includes["pending"] = True
    return action.pause(host, **result, **includes, **_for_the_builder(action))


def _needed_roles(host: HostResult[Stage]) -> set[str]:
    """Return the roles that have work on this host."""
    needed = {"activate"}
    for env in host.unfinished:
        if locked := env.find(Locked):
            needed.update(file.component for file in locked.lock.files)
    if _has_builds(host):
        needed.add("tf_build")
    if host.drivers.nvidia:
        needed.add(DRIVER_ROLES["nvidia"])
    if host.drivers.amdgpu:
        needed.add(DRIVER_ROLES["amd"])
    return needed


def _includes(roles: list[str]) -> TaskData:
    """Return the keys of the result by which roles/gpu_box/tasks include these roles."""
    return {"pending": bool(roles), "roles": roles, "components": [role for role in roles if role in ROLE_COMPONENTS]}


def _is_role_selected(action: TfrigAction, role: str) -> bool:
    """Return whether the tags select any task of a role."""
    if action.is_selected(role, SECOND_TAGS.get(role, role)):
        return True
    # The task that installs ROCm lacks the tag `driver`, so it runs also where that tag is skipped.
    return role in ROLE_COMPONENTS and action.is_selected(role)


def _has_builds(host: HostResult[Stage]) -> bool:
    return any(isinstance(env, Unbuilt) for env in host.unfinished)


def _for_the_builder(action: TfrigAction) -> TaskData:
    """Return the keys of the result by which a task on another host finds this plan."""
    return {"checkpoint": action.checkpoint_file.key, "target": action.target}


def _lock_changes(action: TfrigAction, host: HostResult[Stage]) -> TaskData:
    """Return `changed`, which says whether a lock is new, and in diff mode how each environment's packages change."""
    to_install = {env.name for env in host.unfinished} if host.goal.installs else set()
    locks = [locked for locked in (env.find(Locked) for env in host.envs) if locked]
    result: TaskData = {"changed": any(locked.written for locked in locks)}
    if action.shows_diff:
        moving = [locked for locked in locks if locked.written or locked.name in to_install]
        result["diff"] = [lock_diff(locked.name, locked.previous, locked.lock) for locked in moving]
    return result
