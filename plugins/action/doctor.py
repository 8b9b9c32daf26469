"""Examines a TensorFlow, whoever installed it."""

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow.doctor import examine_host


class ActionModule(TfrigAction):
    def step(self, arguments: TaskData) -> TaskData:
        return self.finish(examine_host(self.session("doctor")), changed=False)
