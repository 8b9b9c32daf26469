"""The action plugin `plan`. plugins/modules/plan.py has its documentation."""

from typing import ClassVar

from ..plugin_utils.adapter import plan_steps
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction

GOALS = {
    "plan": plan_steps.plan_only,
    "lock": plan_steps.write_locks,
    "build": plan_steps.begin_build,
    "gpu_box": plan_steps.begin_whole_job,
}


class ActionModule(TfrigAction):
    """Probes a host, and plans or locks its environments."""

    ARGUMENTS: ClassVar[TaskData] = {
        "goal": {"type": "str", "choices": list(GOALS), "default": "plan"},
        "together": {"type": "bool", "default": False},
    }

    def step(self, arguments: TaskData) -> TaskData:
        return GOALS[arguments["goal"]](self)
