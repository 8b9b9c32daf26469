"""The tasks of the roles activate and verify. After --start-at-task, a later step does the earlier ones too."""

from dataclasses import replace

from ansible.utils.display import Display

from ...module_utils.common.components import installed_with
from ..config.rollout import Rollout
from ..workflow import goals, pipeline, transaction
from ..workflow.host_result import HostResult
from ..workflow.repair import repair_all
from ..workflow.results import (
    Assembled,
    HasGeneration,
    Installing,
    InstallStage,
    Live,
    Locked,
    Stage,
    Staged,
    Unbuilt,
    Verified,
)
from ..workflow.session import Session
from .action_base import TaskData, TfrigAction
from .install_plan import resume


def assemble(action: TfrigAction) -> TaskData:
    """Assemble a generation for each environment that needs one."""
    host = resume(action, "activate")
    session = action.session(goals.INSTALL)
    if session.dry:
        host = _preview(action, session, host)
        return action.pause(host, changed=bool(host.unfinished))
    return action.pause(_assembled(action, session, host), changed=_needs_assembly(host))


def verify(action: TfrigAction) -> TaskData:
    """Verify the new generations. Where there are none, and no switch follows, verify the live ones."""
    switch_follows = action.play_roles.current == "activate" and action.is_selected("activate")
    if not (action.checkpoint.is_assembled or switch_follows):
        return action.finish(pipeline.verify_live(action.session(goals.VERIFY)), changed=False)
    host = resume(action, "activate")
    session = action.session(goals.INSTALL)
    if session.dry:
        return action.pause(_preview(action, session, host), changed=False)
    verified = repair_all(session, pipeline.verify_all(session, _assembled(action, session, host)))
    return action.pause(verified, changed=_needs_assembly(host))


def switch(action: TfrigAction) -> TaskData:
    """Write the new locks, and make each verified generation live, or stage it."""
    host = resume(action, "activate")
    session = action.session(goals.INSTALL)
    if session.dry:
        host = _preview(action, session, host)
        return action.finish(host, changed=bool(host.unfinished))
    was_assembled = action.checkpoint.is_assembled
    ready = _assembled(action, session, host)
    if not was_assembled:
        ready = repair_all(session, pipeline.verify_all(session, ready))
    done = transaction.commit_resumed(session, ready)
    return action.finish(done, changed=any(map(_has_changed, done.envs)))


def _has_changed(env: Stage) -> bool:
    if isinstance(env, Staged):
        return env.is_new or env.locked.written
    return isinstance(env, Live) and (env.switched or env.published or env.locked.written)


def _preview(action: TfrigAction, session: Session, host: HostResult[InstallStage]) -> HostResult[InstallStage]:
    """In check mode, find what a real run would install."""
    action.checkpoint = replace(action.checkpoint, is_assembled=True)
    return pipeline.find_work(session, host)


def _needs_assembly(host: HostResult[InstallStage]) -> bool:
    return any(isinstance(env, Locked | Installing) for env in host.unfinished)


def _assembled(
    action: TfrigAction, session: Session, host: HostResult[InstallStage]
) -> HostResult[HasGeneration | Unbuilt]:
    """Return the host with its generations, which are assembled now unless an earlier task has done that."""
    checkpoint = action.checkpoint
    if checkpoint.is_assembled:
        return host.expect(Unbuilt, Assembled, Verified, Live)
    action.checkpoint = replace(checkpoint, is_assembled=True)
    if not checkpoint.is_whole_job and action.settings.rollout != Rollout():
        Display().warning("Of the roles, only gpu_box and rollback follow tfrig_canary and tfrig_batch.")
    for role, inputs in checkpoint.installed_roles.items():
        if inputs != checkpoint.inputs:  # A later role or a variable has changed the request since this role ran.
            host = pipeline.reinstall_component(session, host, installed_with(role))
    return pipeline.assemble_all(session, pipeline.installed_by_roles(session, host))
