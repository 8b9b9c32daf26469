"""The action plugin `status`. plugins/modules/status.py has its documentation."""

from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.status import status_all


class ActionModule(TfrigAction):
    """Compares what is live with what the settings ask for."""

    ARGUMENTS: ClassVar[TaskData] = {"together": {"type": "bool", "default": False}}

    def step(self, arguments: TaskData) -> TaskData:
        return self.finish(status_all(self.session(goals.STATUS)), changed=False)
