"""The action plugin `rollback`. plugins/modules/rollback.py has its documentation."""

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.report.packages import lock_diff
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.rollback import RolledBack, roll_back_all


class ActionModule(TfrigAction):
    """Switches each environment back to an earlier generation."""

    def step(self, arguments: TaskData) -> TaskData:
        self.check_rollout()
        host = roll_back_all(self.session(goals.ROLLBACK))
        moved = [env for env in host.envs if isinstance(env, RolledBack) and (env.switched or env.locked.written)]
        result: TaskData = {"changed": bool(moved)}
        if self.shows_diff:
            result["diff"] = [lock_diff(env.name, env.previous, env.locked.lock) for env in moved]
        return self.finish(host, **result)
