"""The roles in users' own plays, beside Ansible's keywords and options."""

import json
import re
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support.playbooks import CHECKOUT, holds, role, run_play

#: The smallest release that has tf.keras.
SMALL = "1.4"
OLD_ORDER = (
    "nvidia_driver",
    "rocm",
    "python",
    "cuda",
    "cudnn",
    "nccl",
    "tensorrt",
    "nvcc",
    "mpi",
    "mkl_dnn",
    "tf_wheel",
)
LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}


@pytest.fixture(scope="module")
def locks(playbook_in, tmp_path_factory, x86_64):
    """A directory for `latest` alone, and one for it with TensorRT. With tfrig_frozen, any other request fails."""
    directory = tmp_path_factory.mktemp("locks")
    for name, extras in {"plain": [], "tensorrt": ["tensorrt"]}.items():
        playbook_in(directory)("lock.yml", lock_dir=directory / name, **{"with": extras}).succeeded()
    return lambda name: {"lock_dir": directory / name, "frozen": True}


@pytest.fixture
def play(playbook, tmp_path):
    return partial(run_play, playbook, tmp_path)


def release_is(series, result):
    return holds(f"{result}.report.envs.default.tensorflow.startswith('{series}')")


@pytest.mark.parametrize(
    ("keywords", "options", "joins"),
    [
        ({}, [], True),
        ({"when": "wanted", "vars": {"wanted": True}}, [], True),
        ({"when": "wanted", "vars": {"wanted": False}}, [], False),
        ({}, ["--skip-tags=tensorrt"], False),
        ({"tags": ["mine"]}, ["--skip-tags=mine"], False),
    ],
)
def test_a_component_joins_the_request_only_if_its_role_runs(keywords, options, joins, play, locks):
    tasks = [
        role("python"),
        role("tensorrt", **keywords),
        release_is("2.17" if joins else "2.22", "tfrig_python_result"),
    ]
    play({"tasks": tasks}, "--check", *options, **locks("tensorrt" if joins else "plain")).succeeded()


@pytest.mark.parametrize(
    "start",
    ["Plan, lock, and see what this host lacks", "Leave a host that has nothing to do", "Install what it lacks"],
)
def test_the_playbook_plans_the_same_from_each_of_its_tasks(start, playbook, locks):
    outcome = playbook("gpu_box.yml", "--check", f"--start-at-task={start}", **locks("plain")).succeeded()
    assert outcome.env["tensorflow"].startswith("2.22") and outcome.env["download_bytes"] is not None


@pytest.mark.parametrize(
    ("roles", "start", "expected"),
    [
        ([role("tensorrt"), role("python"), role("activate")], "Verify it", "tensorrt"),
        (
            [
                {"import_role": {"name": "tfrig.stack.plan", "tasks_from": "install"}},
                *map(role, [*OLD_ORDER, "activate"]),
            ],
            "Install the cuDNN that matches the chosen TensorFlow",
            "plain",
        ),
    ],
    ids=["roles that ask for components", "roles that follow a plan"],
)
def test_a_play_of_roles_plans_the_same_from_a_later_task(roles, start, expected, play, locks):
    outcome = play({"tasks": roles}, "--check", f"--start-at-task={start}", **locks(expected)).succeeded()
    assert outcome.env["tensorflow"].startswith("2.17" if expected == "tensorrt" else "2.22")


def test_roles_follow_the_plan_of_a_whole_install_also_as_another_user(play, locks):
    plan = {"import_role": {"name": "tfrig.stack.plan", "tasks_from": "install"}}
    tasks = [plan, role("tensorrt", remote_user="another"), release_is("2.22", "tfrig_tensorrt_result")]
    play({"tasks": tasks}, "--check", **locks("plain")).succeeded()


@pytest.mark.parametrize("name", ["gpu_box", "cudnn"])
def test_a_failure_has_its_cause_its_fix_and_the_report(name, play):
    results = ["ansible_failed_result", f"tfrig_{name}_result"]
    rescue = [
        holds(
            f"{result} is failed",
            f"'matches 2.99' in {result}.msg and 'tfrig_tensorflow' in {result}.msg",
            f"{result}.report.envs.default.problems[0].code == 'unknown-version'",
        )
        for result in results
    ]
    outcome = play({"tasks": [{"block": [role(name)], "rescue": rescue}]}, tensorflow="2.99").succeeded()
    assert "rescued=1" in outcome.output


def test_mkl_dnn_leaves_the_wheel_to_tf_wheel(play):
    told = holds(
        "tfrig_mkl_dnn_result is not changed and tfrig_tf_wheel_result is changed",
        "tfrig_mkl_dnn_result.variables.TF_ENABLE_ONEDNN_OPTS == '1'",
    )
    play({"tasks": [role("mkl_dnn"), role("tf_wheel"), told]}, "--check", tensorflow="2.10").succeeded()


def test_variables_of_the_users_own_may_have_our_prefix(play):
    tasks = [{"debug": None, "register": "tfrig_out"}, {"debug": None, "register": "tfrig_env"}, role("plan")]
    own = {"tfrig_site": "lab", "tfrig_later": "{{ not_defined_yet }}"}
    assert play({"vars": own, "tasks": tasks}).succeeded().report["status"] == "planned"


def test_our_defaults_do_not_hide_those_of_the_users_role(play, tmp_path, x86_64):
    files = {"defaults": {"tfrig_tensorflow": "2.15"}, "tasks": [role("plan")]}
    for kind, content in files.items():
        (tmp_path / "roles/site" / kind).mkdir(parents=True)
        (tmp_path / "roles/site" / kind / "main.yml").write_text(json.dumps(content))
    told = [release_is("2.15", "tfrig_plan_result"), role("plan", vars={"tfrig_tensorflow": "latest"})]
    told += [release_is("2.22", "tfrig_plan_result"), holds("tfrig_keep == 2")]
    play({"roles": ["site"], "tasks": told}).succeeded()


@pytest.mark.parametrize(
    ("script", "cause", "fix"),
    [
        ("echo 'pyenv: python3.13: command not found' >&2; exit 127", "pyenv: python3.13", "shim is first"),
        ("echo '  File x' >&2; echo 'SyntaxError: invalid syntax' >&2; exit 1", "SyntaxError", "Python 3.8"),
        ("exec /no/python3", "/no/python3", "install python3"),
        ("kill -9 $$", "exit status", "out of memory"),
        ("echo 'ImportError: libssl.so.3 is too old' >&2; exit 1", "libssl.so.3", "-m ping"),
    ],
)
def test_a_python_that_does_not_start_is_named_for_what_it_is(script, cause, fix, playbook, tmp_path):
    (tmp_path / "python3").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "python3").chmod(0o755)
    problem = playbook("plan.yml", "-e", f"ansible_python_interpreter={tmp_path}/python3").problem()
    assert cause in problem["message"] and fix in problem["fix"]
    assert ("3.8" in problem["fix"]) == (cause in ("SyntaxError", "/no/python3"))


def test_a_crash_on_the_host_is_named_for_what_it_is(playbook, tmp_path):
    """Here, of a record that something else has edited."""
    subprocess.run(["tar", "-xpf", CHECKOUT / "tests/fixtures/format-1.root.tar.gz", "-C", tmp_path], check=True)
    (tmp_path / "tfrig/generations/default/1/.tfrig/generation.json").write_text('{"format": 1}')
    problem = playbook("rollback.yml", root=tmp_path / "tfrig").problem()
    assert "KeyError: 'was_live' (status.py line" in problem["message"] and "3.8" not in problem["fix"]


class TestRolloutSettingsOfAGroup:
    @pytest.fixture
    def hosts(self, tmp_path):
        groups = {"web": {"hosts": {"a": {}}}, "gpus": {"hosts": {"b": {}, "c": {}}, "vars": {"tfrig_canary": 1}}}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"children": groups, "vars": LOCAL}}))
        return {"inventory": tmp_path / "hosts.json"}

    def test_they_are_refused_where_the_play_has_other_batches(self, hosts, playbook, locks):
        reports = playbook("gpu_box.yml", "--check", **hosts, **locks("plain")).reports
        assert [reports[name]["status"] for name in "abc"] == ["planned", "refused", "refused"]
        assert "group_vars/all" in reports["b"]["problems"][0]["fix"]

    def test_they_are_obeyed_in_a_run_of_that_group(self, hosts, playbook):
        reports = playbook("gpu_box.yml", "--limit=gpus", tensorflow="2.99", **hosts).reports
        assert reports["b"]["envs"]["default"]["status"] == "refused"
        assert reports["c"]["problems"][0]["code"] == "rollout-stopped"

    def test_a_play_of_the_users_is_told_its_serial(self, hosts, play):
        outcome = play({"hosts": "gpus", "roles": ["tfrig.stack.gpu_box"]}, **hosts)
        assert outcome.status != 0 and 'add serial: [1, "100%"]' in outcome.output


class TestTheWholeJobAsOneRole:
    """The tests share an environment, and run in order."""

    @pytest.fixture(scope="class")
    @staticmethod
    def box(playbook_in, tmp_path_factory, x86_64):
        directory = tmp_path_factory.mktemp("box")
        playbook = partial(playbook_in(directory), tensorflow=SMALL)
        return SimpleNamespace(
            playbook=playbook, play=partial(run_play, playbook, directory), root=directory / "my root"
        )

    def test_tags_that_are_not_ours_run_nothing(self, box):
        tasks = [role("gpu_box"), holds("tfrig_gpu_box_result is not changed")]
        box.play({"tasks": tasks}, "--tags=other").succeeded()
        assert not box.root.with_name("locks").exists()

    def test_a_tag_runs_its_role_alone(self, box):
        box.playbook("gpu_box.yml", "--tags=python").succeeded()
        assert list(box.root.glob("store/*-python-3*")) and not list(box.root.glob("store/*-tensorflow-1*"))

    def test_nothing_goes_live_without_verification(self, box):
        assert box.playbook("gpu_box.yml", "--skip-tags=verify").problem()["code"] == "not-verified"
        assert not (box.root / "envs/default").exists()

    def test_it_installs_under_a_tag_of_the_users_and_shows_what_this_host_gets(self, box):
        told = holds("tfrig_gpu_box_result is changed", "tfrig_gpu_box_result.report.status == 'ok'")
        outcome = box.play({"tasks": [role("gpu_box", tags=["mine"]), told]}, "--tags=mine").succeeded()
        shown = set(re.findall(r"^TASK \[tfrig.stack.(\w+) :", outcome.output, re.MULTILINE))
        assert shown == {"gpu_box", "python", "tf_wheel", "activate"} and outcome.tasks[-1] == "assert"

    def test_with_nothing_to_do_the_play_goes_on_and_has_the_result(self, box):
        told = holds("tfrig_gpu_box_result is not changed", "tfrig_gpu_box_result.report.envs.default.generation == 1")
        outcome = box.play({"tasks": [{"include_role": {"name": "tfrig.stack.gpu_box"}}, told]}).succeeded()
        assert outcome.tasks[-1] == "assert" and "installed already" in outcome.output

    def test_the_tag_verify_checks_the_live_environment(self, box):
        assert "passed verification" in box.playbook("gpu_box.yml", "--tags=verify").succeeded().output

    def test_a_failure_in_a_later_role_is_the_result(self, box):
        rescue = [holds("tfrig_gpu_box_result is failed", "'not been verified' in tfrig_gpu_box_result.msg")]
        tasks = [{"block": [role("gpu_box")], "rescue": rescue}]
        assert "rescued=1" in box.play({"tasks": tasks}, "--skip-tags=verify", packages=["toml"]).succeeded().output

    def test_a_role_that_turns_out_to_be_skipped_leaves_the_request(self, box):
        """On a CPU, nccl adds only a warning."""
        tasks = [role("python"), {"set_fact": {"wanted": False}}, role("nccl", when="wanted"), role("activate")]
        told = holds(
            "tfrig_python_result.report.envs.default.warnings[0].code == 'needs-cuda'",
            "tfrig_activate_result.report.envs.default.warnings == []",
        )
        box.play({"vars": {"wanted": True}, "tasks": [*tasks, told]}).succeeded()

    def test_an_environment_that_stays_as_it_is_leaves_no_install_under_way(self, box):
        box.playbook("gpu_box.yml").succeeded()
        before = set(box.root.glob("kept/*"))
        box.playbook("gpu_box.yml", envs={"default": {}, "second": {}}).succeeded()
        assert (box.root / "envs/second").exists() and set(box.root.glob("kept/*")) == before

    def test_the_playbook_can_be_imported_under_run(self, box, tmp_path):
        after = {"hosts": "all", "gather_facts": False, "tasks": [holds("tfrig_plan_result.report.status == 'ok'")]}
        (tmp_path / "site.yml").write_text(json.dumps([{"import_playbook": "tfrig.stack.gpu_box"}, after]))
        settings = {
            "root": box.root,
            "lock_dir": box.root.with_name("locks"),
            "tensorflow": SMALL,
            "hardware": {"gpus": []},
        }
        settings = json.dumps({f"tfrig_{key}": value for key, value in settings.items()}, default=str)
        subprocess.run(
            [CHECKOUT / "run", "site.yml", "-e", settings], cwd=tmp_path, stdin=subprocess.DEVNULL, check=True
        )


@pytest.mark.long
def test_a_role_that_nothing_could_foresee_joins_and_the_earlier_ones_follow(play, x86_64):
    """mkl_dnn replaces the wheel that tf_wheel has installed, and mpi adds a package to it."""
    late = [{"include_role": {"name": f"tfrig.stack.{name}"}} for name in ("mkl_dnn", "mpi")]
    tasks = [role("python"), role("tf_wheel"), *late, role("activate")]
    env = play({"tasks": tasks}, tensorflow="2.4", wheel="official").succeeded().env
    assert env["package"] == "intel-tensorflow" and {"mpi", "mkl_dnn"} <= {check["name"] for check in env["checks"]}
