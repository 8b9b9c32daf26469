"""Builds the wheels that a host's plan lacks, on the host that this task is delegated to."""

from functools import partial
from typing import ClassVar

from ..module_utils.common.errors import TfrigError
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow.build import NewlyBuilt, build
from ..plugin_utils.workflow.results import Unbuilt


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"checkpoint": {"type": "str"}}

    def step(self, arguments: TaskData) -> TaskData:
        if (host := self.checkpoint.host) is None:
            message = "Nothing has been planned for this task."
            raise TfrigError("bad-value", message, "Use the role tfrig.stack.tf_build.")
        if not host.dry:
            host = host.each(Unbuilt, partial(build, self.session(host.goal)))
        changed = any(isinstance(env, NewlyBuilt) for env in host.envs)
        return (self.finish if host.goal == "build" else self.pause)(host, changed=changed)
