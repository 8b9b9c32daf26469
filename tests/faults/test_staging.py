"""Stage, try and switch, and the user's own checks, with the small stack."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.playbooks import run_playbook
from tests.support.small_stack import wheel

NUMBERS = itertools.count(2)
long = pytest.mark.long


def env_of(result):
    return result["report"]["envs"]["default"]


def stage(box, number, **more):
    return box.run("install", switch=False, **box.settings(number), **more)


def test_what_was_staged_outlasts_gc_and_is_what_goes_live(box):
    before, number = box.trains(), next(NUMBERS)
    staged = env_of(stage(box, number))
    assert (staged["status"], staged["switched"], staged["path"]) == ("staged", False, str(box.root / "staged/default"))
    assert (box.trains(), box.trains(Path(staged["path"]))) == (before, number)
    box.must("gc", keep=0, keep_cache=False)
    assert env_of(box.must("status", **box.settings(number)))["state"] == "staged"
    again = stage(box, number)
    assert env_of(again)["generation"] == staged["generation"] and "Assemble" not in again["calls"]

    tried = Path(staged["path"]).resolve()
    switched = box.must("switch", **box.settings(number))
    assert switched["report"]["switched"] and box.link.resolve() == tried and box.trains() == number
    assert not box.must("switch", **box.settings(number))["report"]["switched"]
    box.must("rollback", **box.settings(before))
    assert box.trains() == before and box.refuses("switch", **box.settings(number))["code"] == "not-staged"


def test_a_staged_generation_that_has_changed_or_is_superseded_stays_off(box):
    before, number = box.trains(), next(NUMBERS)
    stranger = Path(env_of(stage(box, number))["path"], "stranger")
    stranger.touch()
    assert "stranger" in box.refuses("switch", **box.settings(number))["message"]
    stranger.unlink()
    assert box.refuses("switch", **box.settings(next(NUMBERS)))["code"] == "not-staged"
    assert box.trains() == before


@long
@pytest.mark.parametrize(("goal", "operation"), [("install", "StageGeneration"), ("switch", "Switch")])
def test_a_kill_on_the_way_leaves_the_old_generation_live(box, goal, operation):
    before, number = box.trains(), next(NUMBERS)
    if goal == "switch":
        stage(box, number)
    fault = {"fault": {"kind": "kill", "operation": operation, "which": 1}}
    assert box.run(goal, fault, switch=False, **box.settings(number)) is None and box.trains() == before
    stage(box, number)
    box.must("switch", **box.settings(number))
    assert box.trains() == number


def test_a_command_runs_in_the_new_generation_and_one_that_fails_stops_the_switch(box, monkeypatch):
    before, number = box.trains(), next(NUMBERS)
    command = "python -c 'import learner; print(learner.train())'; echo $API_TOKEN; exit 3"
    monkeypatch.setenv("API_TOKEN", "hunter22hunter22")
    problem = box.refuses("install", checks={"Smoke_Test": command}, **box.settings(number))
    assert "check-smoke-test" in problem["message"] and f"trained {number}\n" in problem["message"]
    assert "hunter22" not in problem["message"] and box.trains() == before
    waived = box.must("install", checks={"a": "false", "b": ["true"]}, skip_checks=["check-a"], **box.settings(number))
    statuses = {check["name"]: check["status"] for check in env_of(waived)["checks"]}
    assert statuses == {"fit": "passed", "check-a": "skipped", "check-b": "passed"}


def test_a_program_that_only_the_live_generation_has_does_not_pass_a_check(box, monkeypatch):
    tool = wheel("tool", 1, {"tool-1.data/data/bin/acme-tool": "#!/bin/sh\n"})
    box.must("install", checks={"a": "acme-tool"}, **box.settings(next(NUMBERS), [box.serve("tool", "1", tool)]))
    monkeypatch.setenv("PATH", f"{box.link.resolve()}/bin:{os.environ['PATH']}")
    assert "not found" in box.refuses("install", checks={"a": "acme-tool"}, **box.settings(next(NUMBERS)))["message"]


def test_a_command_that_hangs_is_killed_with_all_that_it_has_started(box, tmp_path):
    command = f"setsid sh -c 'echo $$ > {tmp_path}/pid; exec sleep 600' & yes"
    problem = box.refuses("install", checks={"a": command}, check_timeout=1, **box.settings(next(NUMBERS)))
    assert "did not finish in 1 s" in problem["message"] and "check_timeout" in problem["fix"]
    state = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
    assert not (state.exists() and state.read_bytes())


def test_the_status_names_a_process_on_an_older_generation(box):
    box.install(next(NUMBERS))
    command = [box.link / "bin/python", "-uc", "print(); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        old, number = int(box.link.resolve().name), next(NUMBERS)
        box.install(number)
        status = box.must("status", **box.settings(number))
        assert [(each["pid"], each["generation"]) for each in env_of(status)["live"]["older_processes"]] == [
            (server.pid, old)
        ]
        assert status["report"]["state"] == "restart"
        server.communicate(b"\n")
    assert box.must("status", **box.settings(number))["report"]["state"] == "ok"


def test_no_host_is_switched_unless_all_can_be(new_box, tmp_path):
    boxes = {"a": new_box(), "b": new_box()}
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    hosts = {name: {**local, "tfrig_root": str(box.root)} for name, box in boxes.items()}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    settings = {"checks": {"ready": 'test ! -e "$VIRTUAL_ENV/../../../broken"'}, **boxes["a"].settings(2)}

    def switch():
        return run_playbook(
            tmp_path, "switch.yml", inventory=tmp_path / "hosts.json", hardware={"gpus": []}, canary=1, **settings
        )

    for box in boxes.values():
        box.install(1)
        stage(box, 2)
    (boxes["b"].root / "broken").touch()
    stopped = switch()
    assert stopped.status and stopped.reports["a"]["problems"][0]["code"] == "fleet-not-staged", stopped.output
    assert [box.trains() for box in boxes.values()] == [1, 1]
    (boxes["b"].root / "broken").unlink()
    assert all(report["switched"] for report in switch().succeeded().reports.values())
    assert [box.trains() for box in boxes.values()] == [2, 2]
