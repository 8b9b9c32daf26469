"""Assembles, verifies and switches to the generation of each environment."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.workflow.verify import verify


class ActionModule(TfrigAction):
    ARGUMENTS = {  # noqa: RUF012
        "state": {"type": "str", "required": True, "choices": ["assembled", "verified", "live"]}
    }

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if arguments["state"] == "verified":
            return self._verify()
        run = self.resume()
        changed = self._task.check_mode and bool(run.pending)
        advance = self.installer.assemble if arguments["state"] == "assembled" else self.installer.switch
        for env in [] if self._task.check_mode else run.pending:
            with env.ending_as("failed"):
                changed |= advance(env)
        run.assembled = True
        return self.pause(changed=changed) if arguments["state"] == "assembled" else self.finish(changed=changed)

    def _verify(self) -> dict[str, Any]:
        """The generations that were just assembled or, where none were, the live ones."""
        run = self.saved()
        if run is None or not run.assembled:
            run = self.start("verify")
        for env in [] if self._task.check_mode and run.goal == "install" else run.pending:
            with env.ending_as("failed"):
                verify(run, env, self.remote, self.settings.gpu_users)
        return self.pause(changed=False) if run.goal == "install" else self.finish(changed=False)
