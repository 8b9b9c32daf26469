"""Removes old generations, or all that tfrig installed."""

from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow.gc import clean


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"goal": {"type": "str", "required": True, "choices": ["gc", "uninstall"]}}

    def step(self, arguments: TaskData) -> TaskData:
        host = clean(self.session(arguments["goal"]))
        return self.finish(host, changed=bool(host.cleaned and host.cleaned.changed))
