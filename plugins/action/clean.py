"""Removes old generations, or all that tfrig installed."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.workflow.gc import clean


class ActionModule(TfrigAction):
    ARGUMENTS = {"goal": {"type": "str", "required": True, "choices": ["gc", "uninstall"]}}  # noqa: RUF012

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        changed = clean(self.planner(arguments["goal"]))
        return self.finish(changed=changed)
