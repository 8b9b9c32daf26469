"""The action plugin `benchmark`. plugins/modules/benchmark.py has its documentation."""

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.benchmark import measure_all


class ActionModule(TfrigAction):
    """Measures each live environment beside the official wheel."""

    def step(self, arguments: TaskData) -> TaskData:
        if self.is_dry:
            return {"skipped": True, "msg": "A benchmark would install the official wheel, to measure beside it."}
        return self.finish(measure_all(self.session(goals.VERIFY)), changed=False)
