"""Assembles, verifies and switches to the generation of each environment."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from ansible.utils.display import Display

from ..plugin_utils.adapter.action_base import TaskData, TfrigAction
from ..plugin_utils.config.rollout import Rollout
from ..plugin_utils.workflow import pipeline, transaction
from ..plugin_utils.workflow.install import component_of, install
from ..plugin_utils.workflow.results import HostResult, Installing, Live, Locked
from ..plugin_utils.workflow.session import Session

STATES = ["assembled", "verified", "live"]


class ActionModule(TfrigAction):
    ARGUMENTS: ClassVar[TaskData] = {"state": {"type": "str", "required": True, "choices": STATES}}

    def step(self, arguments: TaskData) -> TaskData:
        state, was_assembled = arguments["state"], self.checkpoint.assembled
        if state == "verified" and not was_assembled and self._next_state() != "live":
            return self.finish(pipeline.verify_live(self.session("verify")), changed=False)
        host = self.resume()
        session, was_assembled = self.session("install"), self.checkpoint.assembled
        changed = any(isinstance(env, Locked | Installing) for env in host.unfinished)
        if session.dry:
            self.checkpoint = replace(self.checkpoint, assembled=True)
            host = pipeline.find_work(session, host)
            end = self.finish if state == "live" else self.pause
            return end(host, changed=bool(host.unfinished) and state != "verified")
        if not was_assembled:  # After --start-at-task, a later step does the earlier ones too.
            host = self._assemble(session, host)
        if state == "verified" or (state == "live" and not was_assembled):
            host = pipeline.verify_all(session, host)
        if state != "live":
            return self.pause(host, changed=changed)
        host = transaction.commit(session, host)
        live = [env for env in host.envs if isinstance(env, Live)]
        return self.finish(host, changed=any(env.switched or env.published or env.locked.written for env in live))

    def _next_state(self) -> str | None:
        return next((step for step in self.outline.ahead if step in STATES), None)

    def _assemble(self, session: Session, host: HostResult) -> HostResult:
        checkpoint = self.checkpoint = replace(self.checkpoint, assembled=True)
        if not checkpoint.whole and self.settings.rollout != Rollout():
            Display().warning("Of the roles, only gpu_box and rollback follow tfrig_canary and tfrig_batch.")
        # A role that could not be foreseen has changed the request since these ran.
        for role in (role for role, inputs in checkpoint.installed.items() if inputs != checkpoint.inputs):
            host = pipeline.find_work(session, host).each(
                Installing, partial(install, session, component=component_of(role))
            )
        return pipeline.assemble_all(session, host)
