"""Measures each live environment beside the official wheel."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.workflow.benchmark import Benchmark


class ActionModule(TfrigAction):
    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self._task.check_mode:
            return {"skipped": True, "msg": "It would install the official wheel, to measure beside it."}
        run = self.start("verify")
        for env in run.pending:
            with env.ending_as("failed"):
                Benchmark(self.planner_of(run)).measure(env)
        return self.finish(changed=False)
