import sys

import pytest

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.common.code import CodeNeeds
from plugins.module_utils.generation.checks import run_checks_in
from plugins.module_utils.generation.code_check import unresolved_in
from plugins.plugin_utils.base.collection import role_programs
from tests.support.repositories import write


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (("tensorflow_addons", "tensorflow_addons:layers.GroupNormalization"), "skipped"),
        (("tensorflow_addons:layers.GroupNormalization", "tensorflow_addons.image:resampler"), "failed"),
        (("tensorflow",), "failed"),
    ],
)
def test_ops_of_addons_that_do_not_load_stop_only_code_that_may_need_them(tmp_path, monkeypatch, names, status):
    packages = {"tensorflow.py": "", "tensorflow_addons.py": "def __getattr__(name): raise OSError('load_op_library')"}
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path, packages)))
    task = CheckTask(("companions",), checks=("tensorflow-addons",), code=CodeNeeds(names))
    (check,) = run_checks_in(sys.executable, role_programs("verify/files/*.py"), task)
    assert (check.status, bool(check.not_checked)) == (status, status == "skipped")


@pytest.mark.parametrize(("library", "status"), [("libcuda.so.1", "skipped"), ("libcublas.so.9.0", "failed")])
def test_what_needs_tensorflow_is_skipped_only_if_that_waits_for_a_driver(tmp_path, monkeypatch, library, status):
    packages = {"tensorflow.py": f"raise ImportError('{library}: cannot open shared object file')"}
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path, packages)))
    needs = CodeNeeds(("tensorflow",))
    suites = ("tensorflow", "companions", "code", "saved_models", "horovod")
    task = CheckTask(suites, checks=("keras",), code=needs, models={"model-a": "a.h5"})
    checks = run_checks_in(sys.executable, role_programs("verify/files/*.py"), task)
    statuses = {check.name: check.status for check in checks}
    assert [statuses[name] for name in ("import", "keras", "model-a", "horovod")] == [status] * 4
    assert (unresolved_in(checks) is None) == (status == "skipped")
