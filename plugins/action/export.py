"""Finds a host's locks, and then writes each in another format."""

from functools import partial
from typing import ClassVar

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow.export import Exported, export, find_locks
from ..plugin_utils.workflow.results import Locked


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": ["found", "written"]}}

    def step(self, arguments: TaskData) -> TaskData:
        session, found = self.session("export"), self.checkpoint.host
        if arguments["state"] == "found":
            return self.pause(find_locks(session), changed=False)
        host = (found if found and found.goal == "export" else find_locks(session)).each(
            Locked, partial(export, session)
        )
        return self.finish(host, changed=any(isinstance(env, Exported) and env.changed for env in host.envs))
