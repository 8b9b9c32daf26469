"""The action plugin `export`. plugins/modules/export.py has its documentation."""

from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.export import Exported, export_all, find_locks
from ..plugin_utils.workflow.results import Locked


class ActionModule(TfrigAction):
    """Finds a host's locks, and then writes each in another format."""

    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": ["found", "written"]}}

    def step(self, arguments: TaskData) -> TaskData:
        session = self.session(goals.EXPORT)
        if arguments["state"] == "found":
            return self.pause(find_locks(session), changed=False)
        found = self.checkpoint.host
        if not (found and found.goal == goals.EXPORT):
            found = find_locks(session)
        host = export_all(session, found.expect(Locked))
        return self.finish(host, changed=any(isinstance(env, Exported) and env.changed for env in host.envs))
