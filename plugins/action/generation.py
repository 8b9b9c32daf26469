"""The action plugin `generation`. plugins/modules/generation.py has its documentation."""

from typing import ClassVar

from ..plugin_utils.adapter import generation_steps
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction

STATES = {
    "assembled": generation_steps.assemble,
    "verified": generation_steps.verify,
    "live": generation_steps.switch,
}


class ActionModule(TfrigAction):
    """Assembles, verifies or switches to the new generation of each environment."""

    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": list(STATES)}}

    def step(self, arguments: TaskData) -> TaskData:
        return STATES[arguments["state"]](self)
