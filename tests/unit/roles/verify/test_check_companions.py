import sys

import pytest

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.common.code import CodeNeeds
from plugins.module_utils.generation.checks import run_checks_in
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
