"""One step of a cluster's check."""

from dataclasses import replace
from typing import ClassVar

from ..module_utils.common.errors import TfrigError
from ..module_utils.common.fs import digest_of
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.checkpoint import run_directory
from ..plugin_utils.adapter.variables import plain
from ..plugin_utils.workflow.cluster import Cluster
from ..plugin_utils.workflow.cluster_notes import Notes

STEPS = ["join", "connect", "train", "await_training", "mpi", "await_mpi", "leave"]


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"step": {"type": "str", "required": True, "choices": STEPS}}

    def step(self, arguments: TaskData) -> TaskData:
        step, play, variables = arguments["step"], self._task.get_play(), self.variables
        if not str(play.strategy).endswith("linear") or (step != "join" and not self.checkpoint.host):
            message = "The steps of a cluster's check must follow each other on all hosts together."
            raise TfrigError("bad-value", message, "Run the whole role, with the strategy linear.")
        batch, known_as = plain(variables.raw["ansible_play_batch"]), variables.value("ansible_host") or variables.host
        directory = f"{digest_of([self._task._uuid, batch])}.cluster" if step == "join" else self.checkpoint.inputs
        self.checkpoint = replace(self.checkpoint, inputs=directory, whole=False)
        notes = Notes(run_directory() / directory, variables.host, batch, self.settings.cluster.seconds)
        host = Cluster(self.session("cluster"), notes, str(known_as)).advance(step, self.checkpoint.host)
        return (self.finish if step == "leave" else self.pause)(host, changed=False)
