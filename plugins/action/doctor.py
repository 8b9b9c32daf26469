"""Examines a TensorFlow, whoever installed it."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.workflow.doctor import examine


class ActionModule(TfrigAction):
    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        examine(self.planner("doctor"))
        return self.finish(changed=False)
