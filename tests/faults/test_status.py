"""status.yml on two hosts that are this machine, and on one that does not answer."""

import json
import socket
import sys

import pytest

from tests.support.playbooks import run_playbook
from tests.support.programs import needs


@pytest.fixture
def playbook(box, tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        away = {"ansible_host": "127.0.0.1", "ansible_port": reserved.getsockname()[1]}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"a": local, "b": local, "away": away}}}))
        places = {"inventory": tmp_path / "hosts.json", "root": box.root, "cache_dir": box.directory / "cache"}
        yield lambda name, *more, **settings: run_playbook(
            tmp_path, name, *more, hardware={"gpus": []}, **places, **settings
        )


def snapshot(root):
    return {path: path.lstat().st_mtime_ns for path in root.rglob("*")}


def test_it_tells_what_is_where_and_changes_nothing(box, playbook):
    needs("ssh")
    box.install(2, release="2.15.1")
    box.install(3, release="2.15.1")
    box.install(1, environment="forgotten")
    wanted, before = box.settings(4, release="2.18.1"), snapshot(box.root)
    outcome = playbook("status.yml", keep=0, **wanted)
    report, env = outcome.reports["a"], outcome.reports["a"]["envs"]["default"]
    assert snapshot(box.root) == before and outcome.reports["away"]["status"] == "unreachable"
    assert (env["live"]["tensorflow"], env["wanted"]["tensorflow"], env["live"]["passed"]) == ("2.15.1", "2.18.1", True)
    assert report["envs"]["forgotten"]["wanted"]["tensorflow"] is None
    shown = outcome.output.partition("PLAY RECAP")[2]
    assert (
        shown.count("Wanted: TensorFlow 2.18.1") == 1
        and "\na, b: " in shown
        and "\naway: The host is unreachable" in shown
    )
    assert report["reclaimable_bytes"] == box.must("gc", keep=0)["report"]["cleaned"]["freed"] > 0


def test_a_failed_verification_is_remembered_until_one_passes(box, playbook):
    box.install(5)
    (stranger := box.link / "stranger").touch()
    box.refuses("verify")
    failed = playbook("status.yml", "--limit=a", **box.settings(5))
    assert failed.reports["a"]["envs"]["default"]["live"]["passed"] is False and "FAILED," in failed.output
    stranger.unlink()
    box.must("verify")
    passed = playbook("status.yml", "--limit=a", **box.settings(5))
    assert passed.reports["a"]["envs"]["default"]["live"]["passed"] is True and "FAILED," not in passed.output


def test_the_page_keeps_what_is_live_after_a_run_that_cannot_see_it(box, playbook, tmp_path):
    box.install(6, release="2.15.1")
    kept = {"report_dir": tmp_path / "kept", **box.settings(7, release="2.18.1")}
    for more in ({}, {"probe": False}):
        playbook("lock.yml", "--limit=a", **kept, **more).succeeded()
        page = (tmp_path / "kept/fleet.html").read_text()
        assert "live <b>2.15.1</b>" in page and 'class="differs">wanted 2.18.1' in page
