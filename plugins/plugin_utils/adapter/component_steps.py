"""The task of a component's role, which puts that component into the host's store."""

from dataclasses import replace

from ...module_utils.common.components import EXTRAS, installed_with
from ...module_utils.common.errors import not_none
from ...module_utils.store.entries import entries_of
from ..workflow import goals, pipeline
from ..workflow.host_result import HostResult
from ..workflow.install import ComponentInstalled
from ..workflow.preflight import preflight_all
from ..workflow.results import Failed, InstallStage, Locked, Stage
from .action_base import TaskData, TfrigAction
from .install_plan import resume, save_locks


def install_for_role(action: TfrigAction, role: str) -> TaskData:
    """Install the component of a role, and return where it is."""
    host = resume(action, role)
    is_alone = not action.checkpoint.is_whole_job
    component = installed_with(role)
    # A role that only fills the store needs no working GPU.
    if is_alone and "activate" in action.play_roles.later:
        host = preflight_all(action.session(goals.INSTALL), host)
    # ROCm's role installs the driver first, and may stop the host.
    if action.checkpoint.queued_components and not host.drivers.amdgpu:
        host = pipeline.install_ahead(action.session(goals.INSTALL), host, action.checkpoint.queued_components)
        action.checkpoint = replace(action.checkpoint, queued_components=())
    # A part of another component, such as MKL-DNN, is left to that component's role wherever one follows.
    installs = role == component or (is_alone and component not in action.play_roles.later)
    done = host
    if installs:
        done = pipeline.install_component(action.session(goals.INSTALL), host, component, keep=is_alone)
    if is_alone:
        if not _is_lock_written_with_switch(action, done):
            done = save_locks(action, done)
        inputs = "" if host.stop else action.checkpoint.inputs
        installed_roles = {**action.checkpoint.installed_roles, role: inputs}
        action.checkpoint = replace(action.checkpoint, installed_roles=installed_roles)
    result = _describe_host(done, role, has_installed=installs)
    return action.pause(pipeline.after_component(host, done), **result)


def _is_lock_written_with_switch(action: TfrigAction, host: HostResult[InstallStage]) -> bool:
    """Return whether `activate` follows with this very request, so that its new locks can wait for verification.

    A later role may add its extra. This request's locks must then be written now, or each run would resolve them anew.
    """
    later = action.play_roles.later
    if "activate" not in later:
        return False
    extras = set(later).intersection(EXTRAS)
    session = action.session(goals.INSTALL)
    return all(extras <= session.request(env.name).wanted for env in host.active)


def _describe_host(host: HostResult[Stage], role: str, has_installed: bool) -> TaskData:
    """Return a role's result. It describes the component in each environment, and repeats the first at its top."""
    locked_envs = [env for env in host.envs if env.find(Locked) and not isinstance(env, Failed)]
    envs = {env.name: _describe_component(host, env, role) for env in locked_envs}
    first = next(iter(envs.values()), {})
    is_changed = has_installed and any(isinstance(env, ComponentInstalled) and env.changed for env in locked_envs)
    result: TaskData = {**first, "envs": envs, "changed": is_changed}
    if host.status == "pending":
        result.update(changed=False, skipped=True, msg="This host waits for a reboot.")
    elif not (host.problems or any(env["version"] for env in envs.values())):
        result.update(skipped=True, msg=f"This host gets no {role}.")
    return result


def _describe_component(host: HostResult[Stage], env: Stage, role: str) -> TaskData:
    lock = not_none(env.find(Locked)).lock
    versions = {"python": lock.stack.python, "tf_wheel": lock.stack.tensorflow, **lock.stack.components}
    store = f"{not_none(host.machine).root}/store"
    entries = [entry for entry in entries_of(lock) if entry.main.component == installed_with(role)]
    return {
        "version": versions.get(role),
        "variables": lock.runtime.variables,
        "paths": [] if host.stop else [f"{store}/{entry.name}" for entry in entries],
        "library_paths": env.library_paths if isinstance(env, ComponentInstalled) else [],
    }
