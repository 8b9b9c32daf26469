"""The action plugin `install`. plugins/modules/install.py has its documentation."""

from typing import ClassVar

from ..module_utils.common.components import COMPONENT_ROLES
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.component_steps import install_for_role


class ActionModule(TfrigAction):
    """Puts one component into the host's store."""

    ARGUMENTS: ClassVar[TaskData] = {"component": {"type": "str", "required": True, "choices": list(COMPONENT_ROLES)}}

    def step(self, arguments: TaskData) -> TaskData:
        return install_for_role(self, arguments["component"])
