"""The check `code` from the source files to its verdict, on packages that are written here."""

import sys

import pytest

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.generation.checks import run_checks_in
from plugins.module_utils.generation.code_check import with_verdict
from plugins.plugin_utils.base.collection import role_programs
from plugins.plugin_utils.codebase.reading import Codebase
from tests.support.repositories import write

PACKAGES = {
    "tensorflow/__init__.py": "import types\nconstant = 1\nnn = types.ModuleType('nn')\nnn.relu = len",
    "tensorflow/late.py": "value = 1",
    "tensorflow/io.py": "def load(path, *, strict): ...\ndef save(**more): ...\n"
    "class File:\n def __init__(self, mode): ...",
    "triton.py": "import os, sys\nif 'tensorflow' in sys.modules: os.abort()",
    "broken.py": "import tensorflow\ntensorflow.nothing",
    "private.py": "raise ImportError('no answer from \"https://user:hunter2@example.org/a?token=b\"')",
    "quitter.py": "import os\nos._exit(3)",
}
GOOD = "import tensorflow as tf\ntf.nn.relu.anything\ntf.late.value\n"


@pytest.fixture
def check(tmp_path, catalog, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "site-packages", PACKAGES)))

    def run(files, before=None):
        project = write(tmp_path / "project", files)
        needs = Codebase(project, [project], catalog).needs()
        results = run_checks_in(sys.executable, role_programs("verify/files/*.py"), CheckTask(("code",), code=needs))
        (verdict,) = with_verdict(results, needs, lambda _names: before)
        return verdict

    return run


def test_a_dead_file_is_named_with_those_that_import_it(check):
    result = check({"a.py": GOOD, "old.py": GOOD + "tf.contrib.slim.x\nimport absent.part", "b.py": "import old"})
    assert result.status == "passed" and result.detail.startswith("1 of 3 files resolve")
    assert result.files == {"old.py": ["absent", "tensorflow.contrib"], "b.py": ["old.py"]}


def test_a_keyword_that_a_function_does_not_take_is_named_and_alone_stops_nothing(check):
    calls = "io.load(path=1, strict=1, safe=1)\nio.save(any=1)\nio.File(mode=1, size=1)\nio.File.open(any=1)"
    result = check({"a.py": f"from tensorflow import io\n{calls}"})
    assert result.files == {"a.py": ["tensorflow.io.File(size=)", "tensorflow.io.load(safe=)"]}
    assert result.leaves_no_whole_file


def test_an_import_inside_a_function_breaks_no_other_file(check):
    result = check({"a.py": GOOD + "import b", "b.py": "def plot():\n  import absent"})
    assert (result.status, result.files) == ("passed", {"b.py": ["absent"]})


def test_it_fails_where_no_file_has_its_names_of_tensorflow(check):
    result = check(
        {"a.py": GOOD + "tf.Session", "b.py": "from tensorflow.nn import dynamic_rnn", "c.py": "import json"}
    )
    assert result.status == "failed" and "tensorflow:Session" in result.unresolved


def test_it_neither_fails_nor_verifies_where_each_file_lacks_something_else(check):
    result = check({"a.py": GOOD + "import broken"})
    assert result.leaves_no_whole_file and "has no attribute 'nothing'" in result.detail
    assert result.unresolved["broken"]["frames"] == ["broken"]


def test_it_fails_for_a_name_that_only_the_live_generation_has(check):
    files = {"a.py": GOOD, "b.py": "import absent, other"}
    assert check(files, before={"absent": {}, "other": {}}).status == "passed"
    assert list(check(files, before={"absent": {}}).unresolved) == ["other"]


def test_only_the_order_that_the_code_uses_counts(check):
    assert check({"a.py": "import triton\n" + GOOD}).status == "passed"
    result = check({"a.py": GOOD + "import triton"})
    assert (result.status, list(result.unresolved)) == ("failed", ["tensorflow then triton"])
    assert "SIGABRT" in result.detail


def test_a_module_that_ends_the_process_hides_no_other(check):
    result = check({"a.py": GOOD, "b.py": "import quitter, zipfile, zzz\nquitter.a\nzipfile.ZipFile"})
    assert result.files == {"b.py": ["quitter (it ends the process)", "zzz"]}


def test_a_password_in_an_error_reaches_no_report(check):
    result = check({"a.py": GOOD, "b.py": "import private"})
    assert "no answer" in result.detail and "hunter2" not in str(result.to_data())


def test_none_of_the_code_is_run(check, tmp_path):
    assert check({"a.py": f"{GOOD}import b", "b.py": f"open('{tmp_path}/ran', 'w')"}).status == "passed"
    assert not (tmp_path / "ran").exists()
