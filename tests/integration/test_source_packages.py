"""Packages that have no wheel, from the real registries and from repositories of the tests' own."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.git_projects import commit

pytestmark = pytest.mark.long
#: Like many an old project, it imports NumPy and does not declare that.
SETUP = """
import numpy
from setuptools import Extension, setup
version = ("NUMPY", '"%s"' % numpy.__version__)
answer = Extension("answer", ["answer.c"], include_dirs=[numpy.get_include()], define_macros=[version])
setup(name="answer", version="1.0", ext_modules=[answer], install_requires=["tomli-w"])
"""
MODULE = """
#include <Python.h>
#include <numpy/arrayobject.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "answer", NUMPY};
PyMODINIT_FUNC PyInit_answer(void) { import_array(); return PyModule_Create(&module); }
"""


def imported(outcome):
    checks = outcome.succeeded().env["checks"]
    return {check["name"].removeprefix("import-") for check in checks if check["status"] == "passed"}


def python(env, code):
    return subprocess.check_output([f"{env['path']}/bin/python", "-c", code], env={}, text=True).strip()


def test_they_are_read_by_their_own_python_and_imply_the_compiler(playbook, x86_64):
    outcome = playbook("gpu_box.yml", packages=["tensorflow==1.13.1", "absl-py==0.7.1", "regex==2017.4.5"])
    assert "regex" in imported(outcome) and "compiler" in outcome.env["components"]
    # A pin of what TensorFlow itself needs has no check of its own.
    assert python(outcome.env, "import absl.flags; print(absl.__name__)") == "absl"


def test_what_a_setup_py_needs_and_does_not_declare(playbook, x86_64):
    outcome = playbook("gpu_box.yml", tensorflow="1.15", packages=["cython", "pycocotools==2.0.0", "markupsafe==1.0"])
    assert {"cython", "pycocotools", "markupsafe"} <= imported(outcome)
    area = "from pycocotools import mask; import numpy; print(mask.area(mask.encode(numpy.ones((6, 7), 'uint8', 'F'))))"
    assert python(outcome.env, area) == "42"
    builds = read_lock(Path(outcome.env["lock"])).builds
    assert builds["pycocotools"].tools["cython"] and builds["markupsafe"].tools["setuptools"].startswith("45.")


def test_a_build_tool_gets_the_bound_that_the_package_lacks(playbook, x86_64):
    outcome = playbook("gpu_box.yml", tensorflow="2.13", python="3.10", packages=["tf-models-official==2.13.0"])
    assert "tf-models-official" in imported(outcome)
    assert python(outcome.env, "import yaml; print(yaml.__version__)") == "5.4.1"


def test_one_host_builds_for_its_class_and_again_for_another_numpy_and_a_failure_changes_nothing(
    playbook, tmp_path, x86_64
):
    """The hosts are two ROOTs on this machine."""
    commit(tmp_path / "answer", {"setup.py": SETUP, "answer.c": MODULE})
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"one": local, "two": local}}}))

    def run(numpy, **more):
        request = {"tensorflow": "1.15.5", "wheel": "official", "skip_checks": "fit,save-load,autograph,xla"}
        request["packages"] = [f"git+{(tmp_path / 'answer').as_uri()}", f"numpy=={numpy}"]
        places = {"inventory": tmp_path / "hosts.json", "root": f"{tmp_path}/root {{{{ inventory_hostname }}}}"}
        outcome = playbook("gpu_box.yml", **request, **places, **more)
        return outcome, [report["envs"]["default"] for report in outcome.reports.values()]

    for numpy in ("1.17.5", "1.18.5"):
        outcome, envs = run(numpy)
        assert outcome.succeeded().output.count("building answer 1.0") == 1
        assert [python(env, "import answer, tomli_w; print(answer.__doc__)") for env in envs] == [numpy] * 2
    commit(tmp_path / "answer", {"answer.c": MODULE + "int broken = ;"})
    outcome, failed = run(numpy, update="answer")
    assert outcome.status and outcome.output.count("building answer 1.0") == 1
    for (problem,) in (env["problems"] for env in failed):
        assert re.search(r"answer\.c:6:\d+: error: ", problem["message"]) and len(problem["message"]) < 200
        assert "running build_ext" in Path(re.search(r"log is (.*/log)\.", problem["fix"])[1]).read_text()
    assert [python(env, "import answer; print(answer.__doc__)") for env in envs] == [numpy] * 2
