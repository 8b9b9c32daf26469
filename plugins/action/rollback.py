"""Switches an environment back to an earlier generation."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.report.host import diff
from ..plugin_utils.workflow.rollback import Rollback


class ActionModule(TfrigAction):
    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        Rollback(self.planner("rollback")).start()
        moved = [env for env in self.current.envs.values() if not env.problems and (env.switched or env.lock_changed)]
        return self.finish(changed=bool(moved), **({"diff": diff(moved)} if self._task.diff else {}))
