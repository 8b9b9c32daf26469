"""The action plugin `cluster`. plugins/modules/cluster.py has its documentation."""

from dataclasses import replace
from typing import ClassVar

from ..module_utils.common.errors import TfrigError
from ..module_utils.common.fs import digest_of
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.checkpoint import run_directory
from ..plugin_utils.adapter.variables import plain
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.cluster import STEPS, Cluster
from ..plugin_utils.workflow.cluster_notes import Notes


class ActionModule(TfrigAction):
    """Takes one step of a cluster's check."""

    ARGUMENTS: ClassVar[TaskData] = {"step": {"type": "str", "required": True, "choices": list(STEPS)}}

    def step(self, arguments: TaskData) -> TaskData:
        step = arguments["step"]
        is_linear = str(self._task.get_play().strategy).endswith("linear")
        if not (is_linear and (step == "join" or self.checkpoint.host)):
            message = "The steps of a cluster's check must follow each other on all hosts together."
            raise TfrigError("bad-value", message, "Run the whole role, with the strategy linear.")
        name = self.variables.host
        batch = plain(self.variables.raw["ansible_play_batch"])
        address = str(self.variables.value("ansible_host") or name)
        if step == "join":
            directory = f"{digest_of([self._task._uuid, batch])}.cluster"
            self.checkpoint = replace(self.checkpoint, cluster_directory=directory, is_whole_job=False)
        notes = Notes(run_directory() / self.checkpoint.cluster_directory, name, batch, self.settings.cluster.seconds)
        host = Cluster(self.session(goals.CLUSTER), notes, address).advance(step, self.checkpoint.host)
        if step == "leave":
            return self.finish(host, changed=False)
        return self.pause(host, changed=False)
