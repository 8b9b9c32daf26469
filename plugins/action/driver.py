"""The action plugin `driver`. plugins/modules/driver.py has its documentation."""

from typing import ClassVar

from ..plugin_utils.adapter import driver_steps
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.connection import CLASSIC_SUDO


class ActionModule(TfrigAction):
    """Takes one step of setting up a GPU's driver."""

    ARGUMENTS: ClassVar[TaskData] = {
        "step": {"type": "str", "required": True, "choices": ["decide", "install", "check", "recheck"]},
        "vendor": {"type": "str", "choices": ["nvidia", "amd"], "default": "nvidia"},
        "checkpoint": {"type": "str"},
    }

    def step(self, arguments: TaskData) -> TaskData:
        step = arguments["step"]
        vendor = arguments["vendor"]
        if step == "decide":
            is_becoming = bool(self._connection.become)
            return driver_steps.decide(self, vendor, is_becoming, self._become_exe_for_reboot())
        if step == "install":
            return driver_steps.install(self, vendor)
        return driver_steps.check(self, vendor, has_rebooted=step == "recheck")

    def _become_exe_for_reboot(self) -> str | None:
        """Return the sudo that Ansible's own reboot task must use, or None if the user has chosen another program."""
        method = self.variables.value("ansible_become_method") or self._task.become_method
        is_plain_sudo = str(method).endswith("sudo") and self._task.become_exe in (None, "", "sudo")
        return CLASSIC_SUDO if is_plain_sudo else None
