"""Probes a host, and plans or locks its environments."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapter.action_base import TfrigAction
from ..plugin_utils.report.host import diff

GOALS = ["plan", "lock", "install", "build"]


class ActionModule(TfrigAction):
    ARGUMENTS = {"goal": {"type": "str", "choices": GOALS, "default": "plan"}}  # noqa: RUF012

    def step(self, arguments: dict[str, Any]) -> dict[str, Any]:
        earlier = self.saved()
        run = self.start(arguments["goal"])
        for env in (env for env in run.pending if env.to_build and earlier and env.name in earlier.envs):
            if earlier and (problems := earlier.envs[env.name].problems):  # Its build has just failed.
                env.status, env.problems = "failed", problems
        to_install = [env for env in run.pending if env.lock and run.goal == "install"]
        for env in to_install:
            with env.ending_as("refused"):
                self.installer.survey(env, None)
        builds = any(env.to_build for env in run.pending)
        result: dict[str, Any] = {"changed": any(env.lock_changed for env in run.envs.values())}
        if self._task.diff:
            result["diff"] = diff([env for env in run.envs.values() if env.lock_changed or env in to_install])
        has_work = bool(to_install) or builds or (run.goal == "install" and bool(run.driver_plans))
        if not has_work or self._task.check_mode:
            return self.finish(**{**result, "changed": result["changed"] or has_work}, pending=False, builds=False)
        for env in [] if builds else run.pending:
            for change in env.changes:
                self.remote.say(change)
        return self.pause(**result, pending=True, builds=builds)
