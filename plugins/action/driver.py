"""The steps of the roles nvidia_driver and rocm that concern the kernel's driver."""

from functools import partial
from typing import ClassVar

from ..module_utils.apt.transaction import needs_root
from ..module_utils.common.errors import not_none
from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.adapter.connection import CLASSIC_SUDO
from ..plugin_utils.report.packages import package_diff
from ..plugin_utils.workflow.driver import check_driver, facts_of, install_driver, plan_of, preview_drivers


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {
        "step": {"type": "str", "required": True, "choices": ["decide", "install", "check", "recheck"]},
        "vendor": {"type": "str", "choices": ["nvidia", "amd"], "default": "nvidia"},
        "checkpoint": {"type": "str"},
    }

    def step(self, arguments: TaskData) -> TaskData:
        step, vendor = arguments["step"], arguments["vendor"]
        if step == "decide":
            return self._decide(vendor)
        host, session = not_none(self.checkpoint.host), self.session("install")
        if step == "install":
            host, changed = install_driver(session, vendor, host)
            if host.stop and host.stop.problem.code == "host-failed" and "sudo" in host.stop.problem.fix:
                reason = host.stop.problem.message.partition(": ")[2]
                host = host.stopped(needs_root(f"becoming root failed ({reason})").problem)
            result = {"changed": changed}
        else:
            host = host.then(partial(check_driver, session, vendor, step == "recheck"), "failed")
            result = {"changed": False, "reboot": bool(plan_of(host, vendor)), "waiting": host.status == "pending"}
        if not host.problems:
            self.file.note_driver(host)
        if host.status == "pending":
            self.finish(host)  # The roles that follow skip this host, and the play goes on.
        return self.pause(host, **result)

    def _decide(self, vendor: str) -> TaskData:
        host = self.resume()
        plan, facts = plan_of(host, vendor), facts_of(host, vendor)
        has_steps, escalate = (
            bool(plan and plan.has_steps),
            bool(self._connection.become) or not (facts and facts.is_root),
        )
        result: TaskData = {"has_steps": has_steps, "escalate": escalate, "checkpoint": self.file.key}
        method = self.variables.value("ansible_become_method") or self._task.become_method
        if str(method).endswith("sudo") and self._task.become_exe in (None, "", "sudo"):
            result["become_exe"] = CLASSIC_SUDO
        if host.dry and self._task.diff:
            host, simulations = preview_drivers(self.session("install"), host, vendor)
            result["diff"] = list(map(package_diff, simulations))
        return self.pause(host, changed=host.dry and has_steps, needed=bool(plan) and not host.dry, **result)
