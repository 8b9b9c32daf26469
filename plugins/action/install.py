"""Puts one component into the host's store."""

from dataclasses import replace
from typing import ClassVar

from ..module_utils.common.errors import not_none
from ..module_utils.store.entries import entries_of
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import pipeline
from ..plugin_utils.workflow.install import COMPONENTS, ComponentInstalled, component_of
from ..plugin_utils.workflow.preflight import preflight_all
from ..plugin_utils.workflow.results import Failed, HostResult, Installing, Locked, Stage

ROLES = [*COMPONENTS, "mkl_dnn"]


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"component": {"type": "str", "required": True, "choices": ROLES}}

    def step(self, arguments: TaskData) -> TaskData:
        role = arguments["component"]
        host, whole = self.resume(role), self.checkpoint.whole
        component = component_of(role)
        if not whole and "live" in self.outline.ahead:  # A role that only fills the store needs no working GPU.
            host = preflight_all(self.session("install"), host)
        # ROCm's role installs the driver first, and may stop the host.
        if (ahead := self.checkpoint.ahead) and not host.drivers.amdgpu:
            host = pipeline.install_ahead(self.session("install"), host, ahead)
            self.checkpoint = replace(self.checkpoint, ahead=())
        installs = role == component or not (whole or component in self.outline.ahead)  # Else its own role does.
        done = pipeline.install_component(self.session("install"), host, component, not whole) if installs else host
        if not whole and "live" not in self.outline.ahead:
            done = self.save_locks(done)
        locked = [env for env in done.envs if env.find(Locked) and not isinstance(env, Failed)]
        envs = {env.name: _described(env, role, component, done) for env in locked}
        result: TaskData = {**next(iter(envs.values()), {}), "envs": envs}
        result["changed"] = installs and any(isinstance(env, ComponentInstalled) and env.changed for env in locked)
        if host.status == "pending":
            result |= {"changed": False, "skipped": True, "msg": "This host waits for a reboot."}
        elif not (done.problems or any(each["version"] for each in envs.values())):
            result |= {"skipped": True, "msg": f"This host gets no {role}."}
        if not whole:
            installed = {**self.checkpoint.installed, role: "" if host.stop else self.checkpoint.inputs}
            self.checkpoint = replace(self.checkpoint, installed=installed)
        # Only an install that is under way moves on. Any other environment stays as it is, unless it has failed.
        pairs = zip(host.envs, done.envs, strict=True)
        kept = tuple(new if isinstance(old, Installing) or isinstance(new, Failed) else old for old, new in pairs)
        return self.pause(replace(done, envs=kept), **result)


def _described(env: Stage, role: str, component: str, host: HostResult) -> TaskData:
    lock, store = env.locked.lock, f"{not_none(host.machine).root}/store"
    version = {"python": lock.stack.python, "tf_wheel": lock.stack.tensorflow, **lock.stack.components}.get(role)
    return {
        "version": version,
        "variables": lock.runtime.variables,
        "paths": [f"{store}/{x.name}" for x in entries_of(lock) if x.main.component == component and not host.stop],
        "library_paths": env.library_paths if isinstance(env, ComponentInstalled) else [],
    }
