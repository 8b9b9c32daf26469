from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.workflow.results import HostResult, Live, Machine, Named, Requested, Stage

HOST = HostResult(
    "box", "install", machine=Machine(None, None, "/root", False), envs=(Named(None, "a"), Named(None, "b"))
)


def failing_for(name, code):
    def step(_machine, env):
        if env.name == name:
            raise TfrigError(code, "It failed.", "Fix it.")
        return Requested(env, "latest")

    return step


def test_a_problem_ends_one_environment_and_the_others_go_on():
    host = HOST.each(Named, failing_for("a", "bad-value"), "refused").each(Requested, lambda _, env: Live(env))
    assert [(env.name, env.status) for env in host.envs] == [("a", "refused"), ("b", "ok")] and host.status == "refused"


def test_a_lost_connection_stops_the_host_and_every_later_stage():
    host = HOST.each(Named, failing_for("b", "unreachable")).each(Stage, lambda _, env: Live(env))
    assert (host.status, host.envs, len(host.problems)) == ("unreachable", HOST.envs, 1)
