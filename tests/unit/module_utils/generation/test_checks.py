"""The real runner, on suites that misbehave."""

import sys

import pytest

from plugins.module_utils.common.checks import TIMEOUT, Check, CheckTask
from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of
from plugins.module_utils.generation.checks import gpus_to_blame, run_checks, run_checks_in
from plugins.plugin_utils.base.collection import role_programs
from tests.support.fake_gpus import write_nvidia_smi

SUITE = """
import os, time
from runner import require
def checks(task):
    yield "first", lambda: str(sorted(set(os.environ) & {"PATH", "LD_LIBRARY_PATH", "PYTEST_VERSION"}))
    yield "second", lambda: %s
"""


@pytest.fixture
def generation(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to(sys.executable)
    return tmp_path


@pytest.mark.parametrize(
    ("action", "detail"),
    [
        ("os.abort()", "killed by SIGABRT"),
        ("time.sleep(60)", "did not finish"),
        ("os._exit(0)", "stopped early"),
        ("1 / 0", "ZeroDivisionError"),
        ("require(False, 'wrong')", "wrong"),
    ],
)
def test_a_fault_is_blamed_on_the_right_check(action, detail, generation):
    programs = {**role_programs("verify/files/runner.py"), "check_x.py": SUITE % action}
    first, second = run_checks(generation, programs, CheckTask(("x",), 2 if "sleep" in action else 120))
    assert first == Check("first", "passed", "[]")
    assert (second.name, second.status) == ("second", "failed") and detail in second.detail
    assert (second.fault == TIMEOUT) == ("sleep" in action)


def test_a_scripts_code_for_a_fault_reaches_the_result_and_is_not_stored(generation):
    programs = {**role_programs("verify/files/runner.py"), "check_x.py": SUITE % "require(False, 'full', 'gpu-full')"}
    second = run_checks(generation, programs, CheckTask(("x",)))[1]
    assert second.fault == "gpu-full"
    assert second.to_data() == {"name": "second", "status": "failed", "detail": "full"}


@pytest.mark.parametrize(
    ("rows", "failed", "busy"),
    [
        ("0, Default, 3, 15000\n1, Default, 14800, 200", ["fit", "gpu1-xla"], ["GPU 1 has 14800 MiB in use"]),
        ("0, Exclusive_Process, 900, 80000", ["gpus"], ["GPU 0 is held by another job"]),
        ("0, Default, 14800, 200", ["libraries", "gpus"], []),
        ("0, Default, 300, 1700", ["fit"], []),
        ("0, Default, [N/A], [N/A]", ["fit"], []),
    ],
)
def test_other_jobs_explain_only_what_they_can(rows, failed, busy, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{rows}'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [line[: len(start)] for line, start in zip(gpus_to_blame(failed), busy, strict=True)] == busy


def test_a_full_gpu_of_another_job_is_not_blamed(tmp_path, monkeypatch):
    write_nvidia_smi(tmp_path, ["T4", "T4"], **{"memory.used": "14800 MiB", "memory.free": "200 MiB"})
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert [line[:5] for line in gpus_to_blame(["fit"])] == ["GPU 1"]


def test_the_sites_settings_reach_the_checks_and_its_paths_do_not(generation, monkeypatch):
    passing = ["CUDA_CACHE_PATH", "CUDA_MPS_PIPE_DIRECTORY", "CUDA_VISIBLE_DEVICES", "NCCL_P2P_DISABLE"]
    for name in (*passing, "CUDA_HOME", "PYTHONPATH"):
        monkeypatch.setenv(name, "site")
    action = "str(sorted(name for name, value in os.environ.items() if value == 'site'))"
    programs = {**role_programs("verify/files/runner.py"), "check_x.py": SUITE % action}
    assert run_checks(generation, programs, CheckTask(("x",)))[1].detail == str(passing)


def test_a_waived_check_does_not_run(generation):
    programs = {**role_programs("verify/files/runner.py"), "check_x.py": SUITE % "os.abort()"}
    first, second = run_checks(generation, programs, CheckTask(("x",), waived=("sec*",)))
    assert (first.status, first.is_waived) == ("passed", False)
    assert (second.name, second.status, second.is_waived) == ("second", "skipped", True)


@pytest.mark.parametrize(("suite", "devices"), [("mpi", "-1"), ("libraries", "None")])
def test_a_suites_record_says_whether_it_sees_the_gpus(suite, devices, generation, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    script = SUITE % "str(os.environ.get('CUDA_VISIBLE_DEVICES'))"
    programs = {**role_programs("verify/files/runner.py"), f"check_{suite}.py": script}
    assert run_checks(generation, programs, CheckTask((suite,)))[1].detail == devices


def test_a_missing_python_names_the_doctors_setting(tmp_path):
    with pytest.raises(TfrigError) as raised:
        run_checks_in(str(tmp_path / "absent"), {}, CheckTask(("inventory",)))
    assert raised.value.problem.code == "python-unusable"
    assert Setting("doctor_python") in parts_of(raised.value.problem.fix)


def test_suites_take_turns_on_a_gpu(generation):
    suite = SUITE % "[os.mkdir('gpu'), time.sleep(0.3), os.rmdir('gpu')][0]"
    programs = {**role_programs("verify/files/runner.py"), "check_nccl.py": suite, "check_tensorflow.py": suite}
    results = run_checks(generation, programs, CheckTask(("tensorflow", "nccl"), gpu_count=1))
    assert [check.status for check in results] == ["passed"] * 4
