import pytest

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.errors import Problem, TfrigError
from plugins.module_utils.common.text import Command, text
from plugins.plugin_utils.workflow import goals
from plugins.plugin_utils.workflow.host_result import HostResult, Machine
from plugins.plugin_utils.workflow.results import Named, Requested
from plugins.plugin_utils.workflow.status import Unwanted

MACHINE = Machine(None, None, "/root", False)
HOST = HostResult("box", goals.INSTALL, machine=MACHINE, envs=(Named(None, "a"), Named(None, "b")))


def failing_for(name, code):
    def step(_session, _machine, env):
        if env.name == name:
            raise TfrigError(code, "It failed.", "Fix it.")
        return Requested(env, "latest")

    return step


def finish(_session, _machine, env):
    return Unwanted(env)


def test_a_problem_ends_one_environment_and_the_others_go_on():
    host = HOST.advance(None, failing_for("a", "bad-value"), "refused").advance(None, finish)
    assert [(env.name, env.status) for env in host.envs] == [("a", "refused"), ("b", "ok")]
    assert host.status == "refused" and [env.name for env in host.active] == ["b"]


def test_a_lost_connection_stops_the_host_and_every_later_stage():
    host = HOST.advance(None, failing_for("b", "unreachable")).advance(None, finish)
    assert (host.status, host.envs, len(host.problems), host.active) == ("unreachable", HOST.envs, 1, [])


def test_a_result_comes_back_from_json_as_it_was():
    host = HOST.advance(None, failing_for("a", "bad-value"))
    host = host.stopped(Problem("reboot-needed", "It waits.", text("Run ", Command("install"), ".")), "pending")
    assert loads(dumps(host)) == host and loads(dumps(host)).goal == goals.INSTALL


def test_an_environment_at_an_unexpected_stage_is_an_error():
    with pytest.raises(TypeError):
        HOST.expect(Requested, Unwanted)


def test_what_has_failed_or_stopped_may_be_at_any_stage():
    failed = HOST.advance(None, failing_for("a", "bad-value"))
    stopped = HOST.advance(None, failing_for("a", "unreachable"))
    assert failed.expect(Requested) == failed and stopped.expect(Requested) == stopped
