"""A mixed fleet, over SSH. Every test starts from the first run on it."""

import os
from functools import partial
from pathlib import Path

import pytest
import testinfra

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.playbooks import TRAIN, run_playbook

ROOT = "/home/tester/.local/share/tfrig"
WORKING = ("tfrig-cpu-1", "tfrig-cpu-2", "tfrig-turing", "tfrig-pascal")
SCRATCH = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "scratch")


def on(name, user="tester"):
    return testinfra.get_host(f"docker://{user}@{name}")


def generations():
    return [int(on(name).check_output(f"readlink {ROOT}/envs/default").rpartition("/")[2]) for name in WORKING]


def statuses(outcome):
    return {host: report["status"] for host, report in outcome.reports.items()}


@pytest.fixture(scope="module", autouse=True)
def first_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("first")
    inventory = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "inventory.yml")
    return directory, run_playbook(directory, "gpu_box.yml", inventory=inventory)


def test_a_refused_or_unreachable_host_stops_no_other(first_run):
    directory, outcome = first_run
    assert statuses(outcome) == {**dict.fromkeys(WORKING, "ok"), "tfrig-ampere": "refused", "tfrig-away": "unreachable"}
    assert outcome.status and outcome.output.count("locking TensorFlow") == len(list(SCRATCH.glob("locks/*.txt"))) == 3
    assert not on("tfrig-ampere").file(ROOT).exists
    assert "predates this Ampere" in (directory / "reports/fleet.html").read_text()


@pytest.mark.parametrize("name", WORKING)
def test_each_trains(name):
    assert on(name).check_output("env -i %s -c %s", f"{ROOT}/envs/default/bin/python", TRAIN).startswith("trained 2.3.")
    assert on(name).file(f"{ROOT}/envs/default/cuda/lib64/libcudnn.so.7").exists == ("cpu" not in name)


def test_a_host_cannot_fetch_for_itself(playbook, tmp_path):
    outcome = playbook("gpu_box.yml", "--limit=tfrig-cpu-1", fetch="hosts", packages=["tomli-w"], lock_dir=tmp_path)
    assert outcome.problem()["code"] == "registry-unreachable"


def test_a_transfer_resumes_and_is_checked(playbook):
    wheel, host = read_lock(next(SCRATCH.glob("locks/*nogpu*"))).wheel, on("tfrig-cpu-2")
    cached = f"{ROOT}/cache/sha256/{wheel.sha256}"
    assert not host.check_output(f"find {ROOT}/cache {ROOT}/incoming -type f || true"), (
        "only the controller keeps files"
    )
    install = partial(playbook, "gpu_box.yml", "--limit=tfrig-cpu-2", fetch="controller", keep_cache=True)
    host.check_output(f"rm -rf {ROOT}/store/*-{wheel.name}-*")
    install().succeeded()
    host.check_output(
        f"head -c {wheel.size - 10**6} {cached} > /tmp/most; rm -rf {cached} {ROOT}/store/*-{wheel.name}-*"
    )
    host.check_output(f"(echo broken; cat /tmp/most) > {cached}.part")
    assert install().problem()["code"] == "hash-mismatch"
    host.check_output(f"cp /tmp/most {cached}.part")
    resumed = install().succeeded()
    assert f"sending {wheel.name} {wheel.version} (99%)" in resumed.output


def test_a_failed_canary_leaves_every_other_host_as_it_was(playbook):
    before, canary = generations(), on(WORKING[0], "root")
    canary.check_output(f"chown root {ROOT}/store")
    outcome = playbook("gpu_box.yml", "--limit=working", canary=1, packages=["tomli-w"])
    canary.check_output(f"chown tester {ROOT}/store")
    assert outcome.status and generations() == before and "The rollout has stopped" in outcome.output
    assert {outcome.reports[name]["problems"][0]["code"] for name in WORKING[1:]} == {"rollout-stopped"}


def test_a_rollout_in_batches_and_its_rollback(playbook):
    before = generations()
    playbook("gpu_box.yml", "--limit=working", canary=1, batch=2, max_failures=0, packages=["tomli-w"]).succeeded()
    assert generations() == [number + 1 for number in before]
    playbook("rollback.yml", "--limit=working").succeeded()
    assert generations() == before


def test_a_wrong_sudo_password_and_a_host_with_no_python(playbook):
    wrong = playbook("gpu_box.yml", "--limit=tfrig-ampere", "-b", "-e", "ansible_become_password=wr0ng")
    assert "-K" in wrong.problem()["fix"] and "wr0ng" not in wrong.output
    on("tfrig-ampere", "root").check_output("rm /usr/bin/python3*")
    assert "needs Python 3.8" in playbook("gpu_box.yml", "--limit=tfrig-ampere").problem()["fix"]
