"""One host's life: a venv, a small change, a failed one, an upgrade, a rollback, gc and the uninstall."""

import contextlib
import json
import os
import ssl
import subprocess

import pytest
import testinfra

from tests.support.git_projects import commit, project
from tests.support.playbooks import TRAIN

CONTAINER, ROOT = "tfrig-lifecycle", "/usr/local/tfrig"
ENV, VENV = f"{ROOT}/envs/default", "/home/tester/my venv"
PROJECT = """
[project]
name = "mine"
version = "1"
dependencies = ["tensorflow", "tabulate"]
[project.scripts]
train = "mine:main"
"""
LATE = f"""
import sys
print(flush=True); sys.stdin.read()
{TRAIN}
print(*{{line.split()[-1].split("/lib/")[0] for line in open("/proc/self/maps") if "libtensorflow_" in line}})
"""


@pytest.fixture(scope="module")
def root():
    return testinfra.get_host(f"docker://root@{CONTAINER}")


@pytest.fixture(scope="module")
def user():
    return testinfra.get_host(f"docker://tester@{CONTAINER}")


@contextlib.contextmanager
def running_job():
    """Start a job of another user's. It imports TensorFlow only once its input ends."""
    command = ["docker", "exec", "--interactive", "--user=tester", CONTAINER, f"{ENV}/bin/python", "-c", LATE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        yield process


def choose(release, *packages):
    return "-e", json.dumps({"release": release, "packages": packages})


def megabytes(root):
    return int(root.check_output("du -sm %s", ROOT).split()[0])


def trains(user, python=f"{ENV}/bin/python"):
    return user.check_output("env -i %s -c %s", python, TRAIN).removeprefix("trained ")


def test_tensorflow_1_and_2_train_side_by_side(user):
    assert (trains(user, f"{ROOT}/envs/legacy/bin/python"), trains(user)) == ("1.15.5", "2.21.0")


def test_the_life_of_a_host(user, root, playbook, tmp_path):
    """Each step starts from what the one before it has left, so together they are one test."""
    another_user_installs_a_project_into_a_venv(user, root)
    one_small_package_costs_little_and_a_refused_environment_stops_no_other(root, playbook)
    a_failed_change_leaves_the_old_generation_live(user, playbook, tmp_path)
    with running_job() as job:
        an_upgrade_is_shown_first_and_the_venv_follows_it(user, root, playbook)
        gc_spares_a_job_which_keeps_its_generation(playbook, job)
    a_rollback_needs_no_download_and_says_how_to_stay(user, root, playbook)
    gc_frees_the_other_release_and_the_venv_still_trains(user, root, playbook)
    uninstall_leaves_nothing(user, playbook)


def another_user_installs_a_project_into_a_venv(user, root):
    authorities = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile
    subprocess.run(["docker", "cp", "--follow-link", authorities, f"{CONTAINER}:/ca.pem"], check=True)
    code = f"import tabulate\ndef main():\n    exec({TRAIN!r})"
    user.check_output("mkdir ~/mine && cd ~/mine && printf %s %s > pyproject.toml", "%s", PROJECT)
    user.check_output("printf %s %s > ~/mine/mine.py && %s/bin/tfrig-venv %s", "%s", code, ENV, VENV)
    said = user.check_output("cd ~/mine && . %s/bin/activate && PIP_CERT=/ca.pem pip install -e .", VENV)
    assert "Successfully installed mine-1 tabulate-" in said
    assert user.check_output("env -i %s/bin/train", VENV) == "trained 2.21.0"
    assert "conflict" in user.run("PIP_CERT=/ca.pem %s/bin/pip install tensorflow==2.20.0", VENV).stderr


def one_small_package_costs_little_and_a_refused_environment_stops_no_other(root, playbook):
    before = megabytes(root)
    envs = {"default": {"tensorflow": "2.21", "packages": ["tomli-w"]}, "wrong": {"tensorflow": "3.7"}}
    outcome = playbook("gpu_box.yml", envs=envs)
    assert outcome.problem()["code"] == "unknown-version"
    assert (outcome.env["status"], outcome.env["generation"]) == ("ok", 2)
    assert megabytes(root) - before < 30
    inodes = root.check_output(
        "stat -c %s %s/generations/default/*/lib/*/*/tensorflow/libtensorflow_cc.so.2", "%i", ROOT
    )
    assert len(inodes.split()) == 2 and len(set(inodes.split())) == 1


def a_failed_change_leaves_the_old_generation_live(user, playbook, tmp_path):
    commit(tmp_path / "broken", project("sitecustomize", "__import__('os').abort()"))
    outcome = playbook("gpu_box.yml", *choose("2.21", f"git+{(tmp_path / 'broken').as_uri()}"))
    assert outcome.problem()["code"] == "verification-failed"
    assert user.file(ENV).linked_to.endswith("/2") and user.check_output("%s/bin/python -c 'print(1)'", ENV) == "1"


def an_upgrade_is_shown_first_and_the_venv_follows_it(user, root, playbook):
    listing = f"find {ROOT} -printf '%p %T@\\n' | sort | sha256sum"
    before = root.check_output(listing)
    shown = playbook("gpu_box.yml", "--check", "--diff", *choose("2.22")).succeeded()
    assert "-tensorflow-cpu 2.21.0" in shown.output and "+tensorflow-cpu 2.22.0" in shown.output
    assert shown.env["download_bytes"] > 10**8 and root.check_output(listing) == before
    assert playbook("gpu_box.yml", *choose("2.22")).succeeded().env["generation"] == 3
    assert user.check_output("env -i %s/bin/train", VENV) == "trained 2.22.0"


def gc_spares_a_job_which_keeps_its_generation(playbook, job):
    cleaned = playbook("gc.yml", keep=0).succeeded().report["cleaned"]
    assert cleaned["generations"] == ["generation 1 of default"] and "generation 2 of default" in cleaned["spared"][0]
    assert job.communicate()[0].split() == ["trained", "2.21.0", f"{ROOT}/generations/default/2"]


def a_rollback_needs_no_download_and_says_how_to_stay(user, root, playbook):
    root.check_output("rm -rf %s/cache", ROOT)
    assert "tfrig_only" in playbook("rollback.yml").problem()["fix"]
    outcome = playbook("rollback.yml", *choose("2.22"), only="default").succeeded()
    assert "tensorflow-cpu 2.22.0 -> 2.21.0" in outcome.output and 'set tfrig_tensorflow: "2.21"' in outcome.output
    assert [(each["generation"], each["live"]) for each in outcome.env["generations"]] == [(2, True), (3, False)]
    playbook("rollback.yml", only="default", generation=2, restore_lock=True).succeeded()
    assert not playbook("gpu_box.yml", *choose("2.21", "tomli-w"), frozen=True).succeeded().changed


def gc_frees_the_other_release_and_the_venv_still_trains(user, root, playbook):
    before = megabytes(root)
    freed = playbook("gc.yml", keep=0).succeeded().report["cleaned"]["freed"] >> 20
    assert freed > 800 and abs(before - megabytes(root) - freed) < 5
    assert user.check_output("env -i %s/bin/train", VENV) == "trained 2.21.0"


def uninstall_leaves_nothing(user, playbook):
    assert playbook("uninstall.yml").succeeded().changed and not user.file(ROOT).exists
    assert not playbook("uninstall.yml").succeeded().changed
    assert "is gone" in user.run("%s/bin/python", VENV).stderr
