"""Builds the wheels that a host's plan lacks, on the host that this task is delegated to."""

from __future__ import annotations

from typing import Any

from ..module_utils.common.errors import TfrigError
from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.workflow.build import Builder


class ActionModule(TfrigAction):
    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run = self.saved()
        if run is None:
            raise TfrigError(
                "bad-value", "Nothing has been planned for this task.", "Use the role tfrig.stack.tf_build."
            )
        changed = False
        for env in (env for env in run.pending if env.to_build):
            with env.ending_as("failed"):
                changed |= Builder(self.planner_of(run)).provide(env)
        return self.finish(changed=changed) if run.goal == "build" else self.pause(changed=changed)
