"""Measures each live environment beside the official wheel."""

from functools import partial

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import pipeline
from ..plugin_utils.workflow.benchmark import measure
from ..plugin_utils.workflow.results import Assembled


class ActionModule(TfrigAction):
    def step(self, arguments: TaskData) -> TaskData:
        if self._task.check_mode:
            return {"skipped": True, "msg": "It would install the official wheel, to measure beside it."}
        session = self.session("verify")
        return self.finish(pipeline.find_live(session).each(Assembled, partial(measure, session)), changed=False)
