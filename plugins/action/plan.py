"""Probes a host, and plans or locks its environments."""

from dataclasses import replace
from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.checkpoint import Checkpoint
from ..plugin_utils.adapter.outline import is_selected
from ..plugin_utils.report.host import env_report
from ..plugin_utils.report.packages import package_diff
from ..plugin_utils.report.summary import diff
from ..plugin_utils.workflow import pipeline, transaction
from ..plugin_utils.workflow.driver import preview_drivers
from ..plugin_utils.workflow.install import COMPONENTS
from ..plugin_utils.workflow.results import Failed, HostResult, Locked, Unbuilt

GOALS = ["plan", "lock", "install", "build", "gpu_box"]
#: The roles of the whole job that have a tag beside their name.
MORE_TAGS = {"tf_build": "build", "nvidia_driver": "driver", "rocm": "driver"}


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {
        "goal": {"type": "str", "choices": GOALS, "default": "plan"},
        "together": {"type": "bool", "default": False},
    }

    def step(self, arguments: TaskData) -> TaskData:
        goal = arguments["goal"]
        if goal in ("install", "gpu_box"):
            return self._install(is_role=goal == "gpu_box")
        if goal == "build":
            self.checkpoint = Checkpoint(whole=True, installed=self.checkpoint.installed)
            host = pipeline.plan_builds(self.session(goal))
            builds = any(isinstance(env, Unbuilt) for env in host.unfinished)
            return self.pause(host, changed=builds and host.dry, pending=builds, builds=builds, **self._for_the_builder)
        host = (pipeline.plan_all if goal == "plan" else pipeline.lock_all)(self.session(goal))
        return self.finish(host, **self._changes(host), pending=False, builds=False)

    def _install(self, is_role: bool) -> TaskData:
        """The role gpu_box runs this task whatever the tags, and then includes the `roles` that it names."""
        roles = [role for role in ("tf_build", "nvidia_driver", *COMPONENTS, "activate") if self._is_selected(role)]
        if is_role and not (roles or is_selected(self._task, "plan")):
            verifies = is_selected(self._task, "verify")
            return {"skipped": True, "pending": verifies, "roles": ["verify"] * verifies}
        self.check_rollout()
        earlier = self.checkpoint.host.envs if self.checkpoint.host else ()
        unbuilt = {env.name: env for env in earlier if isinstance(env, Failed) and env.find(Unbuilt)}
        host = self.plan_install(whole=True).each(Unbuilt, lambda _machine, env: unbuilt.get(env.name, env))
        builds, has_work = any(isinstance(env, Unbuilt) for env in host.unfinished), bool(host.unfinished)
        has_work |= bool(host.drivers.plans) and not host.stop
        result = self._changes(host)
        if is_role and host.dry and self._task.diff:
            vendors = [vendor for vendor, role in (("nvidia", "nvidia_driver"), ("amd", "rocm")) if role in roles]
            host, simulations = preview_drivers(self.session("install"), host, *vendors)
            result["diff"] += map(package_diff, simulations)
        if not (has_work or host.dry):
            host = transaction.commit(self.session("install"), host)
        elif "activate" not in roles:
            host = self.save_locks(host)
        elif not (host.dry or self._task.diff):  # Ansible shows a diff only for a task that has changed something.
            result["changed"] = False  # New locks are held until the switch.
        if host.dry or not has_work or (is_role and not roles):
            result = self.finish(host, **result | {"changed": result["changed"] or (has_work and host.dry)})
            if not is_role and not host.problems:
                self.pause(host)  # Roles that follow have nothing to do, and add nothing to the request.
            return {**result, "pending": False, "builds": False, "roles": []}
        for change in (x for env in host.unfinished for x in env_report(env)["changes"] if not builds):
            self.session("install").remote.say(change)
        gets = {file.component for env in host.unfinished if env.find(Locked) for file in env.locked.lock.files}
        needed = {"tf_build": builds, "nvidia_driver": host.drivers.nvidia, "rocm": host.drivers.amdgpu}
        roles = [role for role in roles if role in (*gets, "activate") or needed.get(role)]
        self.checkpoint = replace(self.checkpoint, ahead=tuple(x for x in roles if is_role and x in COMPONENTS))
        return self.pause(host, **result, pending=True, builds=builds, roles=roles, **self._for_the_builder)

    def _is_selected(self, role: str) -> bool:
        tagged = is_selected(self._task, role, MORE_TAGS.get(role, role))
        return tagged or (role in COMPONENTS and is_selected(self._task, role))

    @property
    def _for_the_builder(self) -> TaskData:
        return {"checkpoint": self.file.key, "target": self._task.delegate_to or self.variables.host}

    def _changes(self, host: HostResult) -> TaskData:
        locked = {env.name: each for env in host.envs if (each := env.find(Locked))}
        installs = {env.name for env in host.unfinished if host.goal == "install"}
        moving = {name: each for name, each in locked.items() if each.written or name in installs}
        shown = {"diff": [diff(name, x.previous, x.lock) for name, x in moving.items()]} if self._task.diff else {}
        return {"changed": any(each.written for each in locked.values()), **shown}
