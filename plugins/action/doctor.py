"""The action plugin `doctor`. plugins/modules/doctor.py has its documentation."""

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.doctor import examine_host


class ActionModule(TfrigAction):
    """Examines a TensorFlow, whoever has installed it."""

    def step(self, arguments: TaskData) -> TaskData:
        return self.finish(examine_host(self.session(goals.DOCTOR)), changed=False)
