"""Switches an environment back to an earlier generation."""

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.report.summary import diff
from ..plugin_utils.workflow.rollback import RolledBack, roll_back_all


class ActionModule(TfrigAction):
    def step(self, arguments: TaskData) -> TaskData:
        self.check_rollout()
        host = roll_back_all(self.session("rollback"))
        moved = [env for env in host.envs if isinstance(env, RolledBack) and (env.switched or env.locked.written)]
        shown = {"diff": [diff(env.name, env.previous, env.locked.lock) for env in moved]} if self._task.diff else {}
        return self.finish(host, changed=bool(moved), **shown)
