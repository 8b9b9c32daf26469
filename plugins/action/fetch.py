"""Fills the host's cache with every file that its environments lack."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.action import TfrigAction


class ActionModule(TfrigAction):
    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        changed = False
        for env in self.resume().pending:
            with env.ending_as("failed"):
                if self._task.check_mode:
                    self.installer.survey(env, None)
                    changed |= bool(env.missing)
                else:
                    changed |= self.installer.fetch(env, None)
        return self.pause(changed=changed)
