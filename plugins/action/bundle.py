"""Gathers each host's locks and their files on the controller, and then packs them into one file."""

from functools import partial
from typing import ClassVar

from ansible.utils.display import Display

from ..module_utils.common.formatting import human_size
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.workflow import pipeline
from ..plugin_utils.workflow.bundle import gather, pack
from ..plugin_utils.workflow.results import Locked


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": ["gathered", "packed"]}}

    def step(self, arguments: TaskData) -> TaskData:
        session = self.session("bundle")
        if arguments["state"] == "gathered":
            host = pipeline.lock_all(session).each(Locked, partial(gather, session))
            return self.finish(host, changed=any(isinstance(env, Locked) and env.written for env in host.envs))
        packed = pack(session)
        verb = "would hold" if packed.changed and session.dry else "holds"
        Display().display(f"{packed.path} {verb} {human_size(packed.size)}: {', '.join(packed.locks)}.")
        Display().display("  To install from it, run gpu_box.yml with tfrig_bundle set to its path.")
        return {"changed": packed.changed, "path": str(packed.path), "locks": packed.locks}
