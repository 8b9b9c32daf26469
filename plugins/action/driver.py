"""The steps of the roles nvidia_driver and rocm that concern the kernel's driver."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError

from ..module_utils.apt.transaction import needs_root
from ..module_utils.common.errors import TfrigError
from ..module_utils.common.text import last_lines
from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.adapter.connection import is_local
from ..plugin_utils.workflow.driver import DriverSetup

STEPS = ["decide", "install", "check", "recheck"]


class ActionModule(TfrigAction):
    ARGUMENTS = {  # noqa: RUF012
        "step": {"type": "str", "required": True, "choices": STEPS},
        "vendor": {"type": "str", "choices": ["nvidia", "amd"], "default": "nvidia"},
    }

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run = self.resume()
        setup = DriverSetup(self.planner_of(run), is_local(self))
        if arguments["step"] == "decide":
            run.driver_vendor = arguments["vendor"]
            has_steps, needed = bool(setup.plan and setup.plan.has_steps), bool(setup.plan) and not run.dry
            escalate = not setup.facts.get("is_root")
            return self.pause(changed=run.dry and has_steps, needed=needed, has_steps=has_steps, escalate=escalate)
        try:
            if arguments["step"] == "install":
                return self.pause(changed=self._install(setup))
            reboot = setup.check(rebooted=arguments["step"] == "recheck")
        except TfrigError as error:
            run.stop(
                "refused" if error.problem.code in ("root-needed", "dpkg-broken", "gpu-busy") else "failed",
                error.problem,
            )
            return self.finish()
        result = {"changed": False, "reboot": reboot, "waiting": run.status == "pending"}
        return self.finish(**result) if run.status == "pending" else self.pause(**result)

    def _install(self, setup: DriverSetup) -> bool:
        try:
            return setup.install()
        except (AnsibleError, TfrigError) as error:
            said = error.problem.message.partition(": ")[2] if isinstance(error, TfrigError) else str(error)
            is_ours = isinstance(error, TfrigError) and error.problem.code != "host-failed"
            if (
                self._connection.become
                and not is_ours
                and any(word in said for word in ("sudo", "password", "escalation"))
            ):
                raise needs_root(f"becoming root failed ({last_lines(said, 1)})") from error
            raise
