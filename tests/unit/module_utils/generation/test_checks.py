"""The real runner, on suites that misbehave."""

import sys

import pytest

from plugins.module_utils.common.checks import Check, CheckTask
from plugins.module_utils.generation.checks import gpus_to_blame, run_checks
from plugins.plugin_utils.base.collection import role_programs

SUITE = """
import os, time
from runner import require
def checks(task):
    yield "first", lambda: str(sorted(set(os.environ) & {"PATH", "LD_LIBRARY_PATH", "PYTEST_VERSION"}))
    yield "second", lambda: %s
"""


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
def test_a_fault_is_laid_at_the_right_check(action, detail, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to(sys.executable)
    programs = {**role_programs("verify/files/runner.py"), "check_x.py": SUITE % action}
    first, second = run_checks(tmp_path, programs, CheckTask(("x",), 2 if "sleep" in action else 120))
    assert first == Check("first", "passed", "[]")
    assert (second.name, second.status) == ("second", "failed") and detail in second.detail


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
