"""The action plugin `build`. plugins/modules/build.py has its documentation."""

from typing import ClassVar

from ..module_utils.common.errors import TfrigError
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow.build import NewlyBuilt, build_all
from ..plugin_utils.workflow.results import Assembled, Built, Installing, Live, Locked, Unbuilt, Verified


class ActionModule(TfrigAction):
    """Builds the wheels that a host's plan lacks, on the host to which this task is delegated."""

    ARGUMENTS: ClassVar[TaskData] = {"checkpoint": {"type": "str"}}

    def step(self, arguments: TaskData) -> TaskData:
        host = self.checkpoint.host
        if host is None:
            message = "Nothing has been planned for this task."
            raise TfrigError("bad-value", message, "Use the role tfrig.stack.tf_build.")
        if not host.dry:
            planned = host.expect(Built, Unbuilt, Locked, Installing, Assembled, Verified, Live)
            host = build_all(self.session(host.goal), planned)
        changed = any(isinstance(env, NewlyBuilt) for env in host.envs)
        if host.goal.installs:
            return self.pause(host, changed=changed)
        return self.finish(host, changed=changed)
