"""The action plugin `clean`. plugins/modules/clean.py has its documentation."""

from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.gc import collect_garbage, uninstall


class ActionModule(TfrigAction):
    """Removes old generations, or everything that tfrig has installed."""

    ARGUMENTS: ClassVar[TaskData] = {
        "goal": {"type": "str", "required": True, "choices": [goals.GC.name, goals.UNINSTALL.name]},
    }

    def step(self, arguments: TaskData) -> TaskData:
        if arguments["goal"] == goals.GC.name:
            host = collect_garbage(self.session(goals.GC))
        else:
            host = uninstall(self.session(goals.UNINSTALL))
        return self.finish(host, changed=bool(host.cleaned and host.cleaned.changed))
