"""The roles in users' own plays, beside Ansible's keywords and options."""

import json
import re
import shutil
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from plugins.plugin_utils.adapter.module_failures import FIXES, Cause
from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.playbooks import CHECKOUT, holds, role, run_play
from tests.support.releases import NEWEST_SERIES

#: The smallest release that has tf.keras.
SMALL = "1.4"
#: The last release that was built with TensorRT.
WITH_TENSORRT = "2.17"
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
    """The directory holds only the lock of the play's final request, which the role before it must follow too."""
    tasks = [
        role("python"),
        role("tensorrt", **keywords),
        role("activate"),
        release_is(WITH_TENSORRT if joins else NEWEST_SERIES, "tfrig_python_result"),
        release_is(WITH_TENSORRT if joins else NEWEST_SERIES, "tfrig_activate_result"),
    ]
    play({"tasks": tasks}, "--check", *options, **locks("tensorrt" if joins else "plain")).succeeded()


def test_a_frozen_lock_is_not_activated_with_the_extra_of_a_role_that_was_skipped(play, locks):
    tasks = [role("python"), role("tensorrt", when="false"), role("activate")]
    assert play({"tasks": tasks}, "--check", **locks("tensorrt")).problem()["code"] in ("lock-missing", "lock-stale")


@pytest.mark.parametrize("start", ["Plan, lock, and see what this host lacks", "Install what it lacks"])
def test_the_playbook_plans_the_same_from_each_of_its_tasks(start, playbook, locks):
    outcome = playbook("gpu_box.yml", "--check", f"--start-at-task={start}", **locks("plain")).succeeded()
    assert outcome.env["tensorflow"].startswith(NEWEST_SERIES) and outcome.env["download_bytes"] is not None


def test_a_play_of_roles_plans_the_same_from_a_later_task(play, locks):
    tasks = [role("tensorrt"), role("python"), role("activate")]
    outcome = play({"tasks": tasks}, "--check", "--start-at-task=Verify it", **locks("tensorrt")).succeeded()
    assert outcome.env["tensorflow"].startswith(WITH_TENSORRT)


def test_a_bad_template_reaches_the_result_of_the_whole_job(play):
    """A task of Ansible's that validated the role's arguments would fail first, and leave no result."""
    rescue = [holds("tfrig_gpu_box_result.report.problems[0].code == 'bad-value'")]
    tasks = [{"block": [role("gpu_box")], "rescue": rescue}]
    assert "rescued=1" in play({"vars": {"tfrig_python": "{{ nowhere }}"}, "tasks": tasks}).succeeded().output


@pytest.mark.parametrize("name", ["gpu_box", "cudnn"])
def test_a_failure_has_its_cause_its_fix_and_the_report(name, play):
    results = ["ansible_failed_result", f"tfrig_{name}_result"]
    rescue = [
        holds(
            f"{result} is failed",
            f"{result}.report.envs.default.problems[0].message in {result}.msg",
            f"{result}.report.envs.default.problems[0].fix in {result}.msg",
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


def test_the_defaults_of_the_users_role_hold_in_ours(play, tmp_path, x86_64):
    files = {"defaults": {"tfrig_tensorflow": "2.15"}, "tasks": [role("plan")]}
    for kind, content in files.items():
        (tmp_path / "roles/site" / kind).mkdir(parents=True)
        (tmp_path / "roles/site" / kind / "main.yml").write_text(json.dumps(content))
    told = [release_is("2.15", "tfrig_plan_result"), role("plan", vars={"tfrig_tensorflow": "latest"})]
    told += [release_is(NEWEST_SERIES, "tfrig_plan_result")]
    play({"roles": ["site"], "tasks": told}).succeeded()


@pytest.mark.parametrize(
    ("script", "quoted", "cause"),
    [
        ("echo 'pyenv: python3.13: command not found' >&2; exit 127", "pyenv: python3.13", Cause.PYTHON_SHIM),
        ("echo '  File x' >&2; echo 'SyntaxError: invalid syntax' >&2; exit 1", "SyntaxError", Cause.OLD_PYTHON),
        ("exec /no/python3", "/no/python3", Cause.NO_PYTHON),
        ("kill -9 $$", "exit status", Cause.KILLED),
        ("echo 'ImportError: libssl.so.3 is too old' >&2; exit 1", "libssl.so.3", Cause.UNKNOWN),
    ],
)
def test_a_python_that_does_not_start_is_named_for_what_it_is(script, quoted, cause, playbook, tmp_path):
    (tmp_path / "python3").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "python3").chmod(0o755)
    problem = playbook("plan.yml", "-e", f"ansible_python_interpreter={tmp_path}/python3").problem()
    assert quoted in problem["message"] and problem["fix"] == FIXES[cause]


def test_a_crash_on_the_host_is_named_for_what_it_is(playbook, tmp_path):
    """The host's Python is made to fail in the middle of the probe."""
    (tmp_path / "sitecustomize.py").write_text("import platform\nplatform.machine = lambda: 1 / 0\n")
    (tmp_path / "python3").write_text(f'#!/bin/sh\nPYTHONPATH={tmp_path} exec {sys.executable} "$@"\n')
    (tmp_path / "python3").chmod(0o755)
    problem = playbook("plan.yml", "-e", f"ansible_python_interpreter={tmp_path}/python3").problem()
    assert problem["code"] == "host-failed" and "ZeroDivisionError" in problem["message"]
    assert problem["fix"] not in FIXES.values()


class TestRolloutSettingsOfAGroup:
    @pytest.fixture
    def hosts(self, tmp_path):
        groups = {"web": {"hosts": {"a": {}}}, "gpus": {"hosts": {"b": {}, "c": {}}, "vars": {"tfrig_canary": 1}}}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"children": groups, "vars": LOCAL}}))
        return {"inventory": tmp_path / "hosts.json"}

    def test_they_are_refused_where_the_play_has_other_batches(self, hosts, playbook, locks):
        reports = playbook("gpu_box.yml", "--check", **hosts, **locks("plain")).reports
        assert [reports[name]["status"] for name in "abc"] == ["planned", "refused", "refused"]
        assert reports["b"]["problems"][0]["code"] == "bad-value"

    def test_they_are_obeyed_in_a_run_of_that_group(self, hosts, playbook):
        reports = playbook("gpu_box.yml", "--limit=gpus", tensorflow="2.99", **hosts).reports
        assert reports["b"]["envs"]["default"]["status"] == "refused"
        assert reports["c"]["problems"][0]["code"] == "rollout-stopped"

    def test_a_play_of_the_users_is_told_its_serial(self, hosts, play):
        outcome = play({"hosts": "gpus", "roles": ["tfrig.stack.gpu_box"]}, **hosts)
        assert outcome.status != 0 and 'add serial: [1, "100%"]' in outcome.output


def small_box(playbook_in, directory):
    playbook = partial(playbook_in(directory), tensorflow=SMALL)
    return SimpleNamespace(playbook=playbook, play=partial(run_play, playbook, directory), root=directory / "my root")


class TestOnAnEmptyHost:
    @pytest.fixture
    def box(self, playbook_in, tmp_path, x86_64):
        return small_box(playbook_in, tmp_path)

    def test_tags_that_are_not_ours_run_nothing(self, box):
        tasks = [role("gpu_box"), holds("tfrig_gpu_box_result is not changed")]
        box.play({"tasks": tasks}, "--tags=other").succeeded()
        assert not box.root.with_name("locks").exists()

    def test_tags_take_the_job_one_part_at_a_time(self, box):
        box.playbook("gpu_box.yml", "--tags=python").succeeded()
        assert list(box.root.glob("store/*-python-3*")) and not list(box.root.glob("store/*-tensorflow-1*"))

        assert box.playbook("gpu_box.yml", "--skip-tags=verify").problem()["code"] == "not-verified"
        assert not (box.root / "envs/default").exists()

        told = holds("tfrig_gpu_box_result is changed", "tfrig_gpu_box_result.report.status == 'ok'")
        outcome = box.play({"tasks": [role("gpu_box", tags=["mine"]), told]}, "--tags=mine").succeeded()
        shown = set(re.findall(r"^TASK \[tfrig.stack.(\w+) :", outcome.output, re.MULTILINE))
        assert shown == {"gpu_box", "python", "tf_wheel", "activate"} and outcome.tasks[-1] == "assert"


class TestOnAHostThatHasItsEnvironment:
    """Each test leaves the environment `default` and its lock as they are."""

    @pytest.fixture(scope="class")
    @staticmethod
    def box(playbook_in, tmp_path_factory, x86_64):
        box = small_box(playbook_in, tmp_path_factory.mktemp("box"))
        box.playbook("gpu_box.yml").succeeded()
        return box

    def test_with_nothing_to_do_the_play_goes_on_and_has_the_result(self, box):
        told = holds("tfrig_gpu_box_result is not changed", "tfrig_gpu_box_result.report.envs.default.generation == 1")
        outcome = box.play({"tasks": [{"include_role": {"name": "tfrig.stack.gpu_box"}}, told]}).succeeded()
        assert outcome.tasks[-1] == "assert" and not outcome.changed

    def test_the_tag_verify_checks_the_live_environment(self, box):
        outcome = box.playbook("gpu_box.yml", "--tags=verify").succeeded()
        assert "tfrig.stack.verify : Prove that TensorFlow works" in outcome.tasks
        assert outcome.env["status"] == "ok" and {check["status"] for check in outcome.env["checks"]} == {"passed"}

    def test_a_failure_in_a_later_role_is_the_result(self, box):
        problem = "tfrig_gpu_box_result.report.envs.default.problems[0]"
        rescue = [holds("tfrig_gpu_box_result is failed", f"{problem}.code == 'not-verified'")]
        tasks = [{"block": [role("gpu_box")], "rescue": rescue}]
        assert "rescued=1" in box.play({"tasks": tasks}, "--skip-tags=verify", packages=["toml"]).succeeded().output

    @pytest.mark.long
    def test_each_role_adds_its_extra_and_the_locks_then_hold_frozen(self, box, tmp_path):
        """On a CPU, nccl and nvcc each add only a warning."""
        locks = shutil.copytree(box.root.with_name("locks"), tmp_path / "locks")
        tasks = [role("python"), role("nccl"), role("tensorrt", when="false"), role("nvcc"), role("tf_wheel")]
        tasks += [
            holds(
                "tfrig_python_result.report.envs.default.warnings == []",
                "tfrig_nccl_result.report.envs.default.warnings | map(attribute='code') | list == ['needs-cuda']",
                "tfrig_tf_wheel_result.report.envs.default.lock == tfrig_nvcc_result.report.envs.default.lock",
            )
        ]
        box.play({"tasks": tasks}, lock_dir=locks).succeeded()
        extras = [read_lock(path).request.get("with", []) for path in locks.glob("*.txt")]
        assert sorted(extras) == [[], ["nccl"], ["nccl", "nvcc"]]
        assert not box.play({"tasks": tasks}, lock_dir=locks, frozen=True).succeeded().changed

    def test_the_lock_of_a_play_of_roles_waits_for_the_switch(self, box, tmp_path):
        tasks = [role("python"), role("tf_wheel"), role("activate")]
        outcome = box.play({"tasks": tasks}, "--skip-tags=verify", packages=["toml"], lock_dir=tmp_path)
        assert outcome.problem()["code"] == "not-verified" and not list(tmp_path.glob("*.txt"))

    def test_an_environment_that_stays_as_it_is_leaves_no_install_under_way(self, box):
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
def test_a_late_role_joins_and_activate_installs_what_the_earlier_ones_lack(play, x86_64):
    """mkl_dnn replaces the wheel that tf_wheel has installed, and mpi adds a package to it."""
    late = [{"include_role": {"name": f"tfrig.stack.{name}"}} for name in ("mkl_dnn", "mpi")]
    tasks = [role("python"), role("tf_wheel"), *late, role("activate")]
    env = play({"tasks": tasks}, tensorflow="2.4", wheel="official").succeeded().env
    assert env["package"] == "intel-tensorflow" and {"mpi", "mkl_dnn"} <= {check["name"] for check in env["checks"]}
