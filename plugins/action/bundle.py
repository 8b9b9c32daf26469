"""The action plugin `bundle`. plugins/modules/bundle.py has its documentation."""

from typing import ClassVar

from ansible.utils.display import Display

from ..module_utils.common.formatting import human_size
from ..module_utils.common.text import Command
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.words import PlaybookWords
from ..plugin_utils.workflow import goals
from ..plugin_utils.workflow.bundle import gather_all, pack
from ..plugin_utils.workflow.results import Locked


class ActionModule(TfrigAction):
    """Gathers each host's locks and their files on the controller, and then packs them into one file."""

    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": ["gathered", "packed"]}}

    def step(self, arguments: TaskData) -> TaskData:
        session = self.session(goals.BUNDLE)
        if arguments["state"] == "gathered":
            host = gather_all(session)
            return self.finish(host, changed=any(isinstance(env, Locked) and env.written for env in host.envs))
        packed = pack(session)
        verb = "would hold" if packed.changed and session.dry else "holds"
        install = PlaybookWords().render(Command("install"))
        Display().display(f"{packed.path} {verb} {human_size(packed.size)}: {', '.join(packed.locks)}.")
        Display().display(f"  To install from it, run {install} with tfrig_bundle set to its path.")
        return {"changed": packed.changed, "path": str(packed.path), "locks": packed.locks}
