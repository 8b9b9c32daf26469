"""The import of the user's packages, by the real runner, in a generation that is this Python and a directory."""

import sys
import zipfile
from ctypes.util import find_library

import pytest

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.generation.checks import gpus_to_blame, run_checks
from plugins.plugin_utils.base.collection import role_programs
from tests.support.fake_gpus import write_nvidia_smi
from tests.support.indexes import wheel_in

HIDDEN = "import os; hidden = os.environ.get('CUDA_VISIBLE_DEVICES') == '-1'\n"
NO_DRIVER = "raise ImportError('libcuda.so.1: cannot open shared object file: No such file or directory')"


@pytest.fixture
def check(tmp_path):
    packages = tmp_path / "lib/python3/site-packages"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").write_text(f"#!/bin/sh\nPYTHONPATH='{packages}' exec '{sys.executable}' \"$@\"")
    (tmp_path / "bin/python").chmod(0o755)

    def results(gpu_count=0, **files):
        for name, own in files.items():
            wheel = wheel_in(tmp_path, name, "1", files=own if isinstance(own, dict) else {f"{name}.py": own})
            zipfile.ZipFile(wheel).extractall(packages)
        task = CheckTask(("packages", "packages_with_gpus"), 60, packages=tuple(files), gpu_count=gpu_count)
        found = run_checks(tmp_path, role_programs("verify/files/*.py"), task)
        return {each.package: (each.status, each.detail) for each in found}

    return results


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import absent", "No module named 'absent'"),
        ("import os; os.abort()", "SIGABRT"),
        ("exit()", "ends the process"),
    ],
)
def test_one_that_does_not_import_fails_with_its_error(code, error, check):
    found = check(acme=code, sound="")
    assert found["acme"][0] == "failed" and error in found["acme"][1] and found["sound"] == ("passed", "sound")


def test_one_may_need_another_to_be_imported_first(check):
    found = check(bridge="import sys; sys.modules['toolkit']", crash="import os; os.abort()", toolkit="")
    assert found["bridge"] == ("passed", "bridge, after your other packages")


def test_the_gpus_are_hidden_unless_a_package_fails_without_them(check):
    found = check(gpu_count=1, greedy=f"{HIDDEN}assert hidden", needy=f"{HIDDEN}assert not hidden")
    assert found == {"greedy": ("passed", "greedy"), "needy": ("passed", "needy")}


def test_one_that_needs_a_driver_is_skipped_only_where_there_is_none(check):
    assert check(acme=NO_DRIVER, gpu_count=1)["acme"][0] == "failed"
    assert check(acme=NO_DRIVER)["acme"][0] == ("failed" if find_library("cuda") else "skipped")


def test_stray_scripts_of_a_package_are_not_run(check):
    files = {"yaml/__init__.py": "", "run_demo.py": "1 / 0", "tests/__init__.py": "1 / 0"}
    assert check(pyyaml=files) == {"pyyaml": ("passed", "yaml")}


@pytest.mark.parametrize("name", ["tensorflow-hub", "import-acme", "companions", "packages"])
def test_a_busy_gpu_is_not_blamed_for_a_check_on_the_cpu(name, tmp_path, monkeypatch):
    write_nvidia_smi(tmp_path, ["T4"], **{"memory.used": "14800 MiB", "memory.free": "200 MiB"})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert gpus_to_blame([name]) == [] != gpus_to_blame(["fit"])
