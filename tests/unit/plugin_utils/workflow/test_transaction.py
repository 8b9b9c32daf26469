"""The commit at the end of a play, whose tags may have skipped steps."""

from types import SimpleNamespace

from plugins.module_utils.ops.generation import Switch, Switched
from plugins.plugin_utils.base.journal import Journal
from plugins.plugin_utils.workflow import goals
from plugins.plugin_utils.workflow.host_result import HostResult, Machine
from plugins.plugin_utils.workflow.results import Assembled, Locked, Named, Unbuilt, Verified
from plugins.plugin_utils.workflow.transaction import commit_resumed


def assembled(name):
    return Assembled(Locked(Named(None, name), lock=None), generation=1)


def test_only_a_verified_generation_is_switched(tmp_path):
    calls = []

    def call(operation):
        calls.append(operation)
        return Switched(switched=True, published=True, path="/root/envs/verified")

    session = SimpleNamespace(
        remote=SimpleNamespace(call=call),
        settings=SimpleNamespace(venvs={}, switch=True),
        journal=Journal(tmp_path),
        run_dir=tmp_path,
    )
    envs = (Unbuilt(Named(None, "unbuilt"), None), assembled("unverified"), Verified(assembled("verified"), ()))
    host = commit_resumed(session, HostResult("box", goals.INSTALL, machine=Machine(None, None, "", False), envs=envs))
    statuses = [(env.name, env.status) for env in host.envs]
    assert statuses == [("unbuilt", "planned"), ("unverified", "failed"), ("verified", "ok")]
    assert [problem.code for problem in host.problems] == ["not-verified"] and calls == [Switch("verified", 1)]
