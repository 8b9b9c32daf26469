"""Tells what is live beside what is wanted."""

from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow.status import status_all


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"together": {"type": "bool", "default": False}}

    def step(self, arguments: TaskData) -> TaskData:
        return self.finish(status_all(self.session("status")), changed=False)
