"""A project with programs, native libraries, groups and a setup.py, installed from the real registries."""

import subprocess

import pytest
import trustme

from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.command import Command
from tests.support.mirror import Mirror
from tests.support.releases import NEWEST

long = pytest.mark.long
SETUP = """
from setuptools import setup
setup(
    name="thesis", version="1.0", py_modules=["thesis"], install_requires=["soundfile==0.10.3.post1"],
    extras_require={"serve": ["itsdangerous"]},
)
"""
SETTINGS = f"""
tensorflow: "{NEWEST}"
requirements: setup.py
conda_packages: [jq]
groups: {{dev: [iniconfig]}}
"""
LOADED = "print(*{line.split(None, 5)[-1] for line in open('/proc/self/maps') if 'libsndfile' in line})"
COMPILED_SETUP = """
import numpy
from setuptools import Extension, setup
extension = Extension("fast.core", ["fast/core.cpp"], include_dirs=[numpy.get_include(), "include", "/usr/include"])
setup(name="fast", version="1.0", packages=["fast"], ext_modules=[extension],
      extras_require={"tf": ["tensorflow>=2.14,<2.16"]})
"""
CORE = """
#include <Python.h>
#include <string>
#include "answer.h"
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "core", nullptr, -1, nullptr};
PyMODINIT_FUNC PyInit_core() {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddStringConstant(module, "ANSWER", std::to_string(ANSWER).c_str());
    return module;
}
"""


def write(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(content)


def lock_of(tfrig):
    (path,) = tfrig.directory.glob("locks/*.lock.txt")
    return read_lock(path)


@pytest.fixture
def new(tmp_path, cache_dir, x86_64):
    return Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "thesis")


@pytest.fixture(scope="module")
def tfrig(tmp_path_factory, cache_dir, x86_64):
    home = tmp_path_factory.mktemp("whole")
    command = Command(home, home / "my root", cache_dir).at(home / "my thesis")
    write(command.directory, {"setup.py": SETUP, "thesis.py": "", "tfrig.yml": SETTINGS})
    checks = {check["name"]: check["status"] for check in command.env("install")["checks"]}
    assert checks["conda-jq"] == checks["conda-libsndfile"] == checks["import-iniconfig"] == "passed"
    return command


def test_a_program_is_on_path_and_the_hosts_own_are_left_alone(tfrig):
    script = 'echo "[41]" | jq ".[0] + 1"; command -v openssl git || :; echo "${LD_LIBRARY_PATH-}"'
    answer, *rest = tfrig("run", "sh", "-c", script).stdout.splitlines()
    assert answer == "42" and not any(str(tfrig.root.parent) in line for line in rest)


def test_python_finds_a_supplied_library_and_its_children_do_not(tfrig):
    assert tfrig.python(f"import soundfile; {LOADED}").startswith(str(tfrig.root / "store"))
    assert "native" not in tfrig.python("import os; os.system('echo $LD_LIBRARY_PATH')")


def test_the_project_of_a_setup_py_is_editable(tfrig):
    (tfrig.directory / "thesis.py").write_text("print('edited')")
    assert tfrig.python("import thesis") == "edited"


def test_pkg_resources_and_summaries_work(tfrig):
    code = "import pkg_resources, tensorflow as tf\nwith tf.summary.create_file_writer('logs').as_default():"
    assert tfrig.python(f"{code}\n  print(bool(tf.summary.scalar('loss', 1.0, step=1)))") == "True"


def test_pip_freeze_lists_only_what_can_be_installed_elsewhere(tfrig):
    lines = [line for line in tfrig("run", "pip", "freeze").stdout.splitlines() if not line.startswith("#")]
    assert [line for line in lines if line.startswith("tensorflow")] == [
        f"tensorflow_cpu=={lock_of(tfrig).wheel.version}"
    ]
    assert f"-e {tfrig.directory}" in lines and not any(line.startswith("thesis") for line in lines)


def test_python_and_requests_trust_the_hosts_certificates(tfrig, tmp_path, container_environment):
    """In a container whose own file of certificates has a company's, and no variable names it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Mirror(authority.issue_cert("127.0.0.1")) as server:
        server.files["data"] = b"the data"
        code = "import sys, requests, urllib.request as u; url = sys.argv[1]\n"
        code += "print(u.urlopen(url).read(), requests.get(url).content)"
        volumes = [
            f"--volume={tfrig.root}:{tfrig.root}:ro",
            f"--volume={tmp_path}/ca.pem:/etc/ssl/certs/ca-certificates.crt:ro",
        ]
        python = str(tfrig.root / "envs/default/bin/python")
        start = ["docker", "run", "--rm", "--network=host", *volumes, container_environment["TFRIG_TEST_IMAGE"]]
        output = subprocess.check_output([*start, python, "-c", code, f"{server.url}/files/data"], text=True)
    assert output.split("' b'") == ["b'the data", "the data'\n"]


def test_production_has_no_dev_group_from_the_same_lock_and_run_keeps_to_that(tfrig):
    before = tfrig.files()
    has_it = "import importlib.util as u; print(bool(u.find_spec('iniconfig')))"
    tfrig("install", "--frozen", "--no-dev")
    (tfrig.directory / "tfrig.yml").write_text(SETTINGS + "# A remark.\n")
    assert tfrig.python(has_it) == "False"
    (tfrig.directory / "tfrig.yml").write_text(SETTINGS)
    assert tfrig.files() == before
    assert tfrig.problem("install", "--extra", "srve")["code"] == "no-such-section"


@long
def test_a_setup_py_that_fails_shows_its_own_error(new):
    write(new.directory, {"setup.py": "open('MISSING.md')"})
    assert "FileNotFoundError" in new.problem("lock", "2.15")["message"]


@long
def test_a_setup_py_with_cpp_is_built_on_the_host_and_stays_editable(new):
    files = {"setup.py": COMPILED_SETUP, "fast/__init__.py": "", "fast/core.cpp": CORE}
    write(new.directory, files | {"include/answer.h": "#define ANSWER 41"})
    assert new.env("install")["tensorflow"] == "2.15.1"
    (new.directory / "fast/more.py").write_text("from .core import ANSWER")
    assert new.python("import fast.more; print(fast.more.ANSWER)") == "41"
    committed = new.files()
    (new.directory / "include/answer.h").write_text("#define ANSWER 42")
    assert new.python("import fast.more; print(fast.more.ANSWER)") == "42"
    assert new.files() == committed and not list(new.directory.glob("fast/*.so"))
    (new.directory / "include/answer.h").write_text("#define ANSWER undeclared_name")
    message = new.problem("install")["message"]
    assert "undeclared_name" in message and len(message) < 400


@long
def test_source_packages_with_setup_requires_or_a_conda_library_are_built(new):
    write(new.directory, {"tfrig.yml": "tensorflow: '2.15'\nconda_packages: [portaudio]\n"})
    new("add", "avro-python3==1.9.2.1", "pyaudio==0.2.14")
    assert new.python("import avro.io, pyaudio; print(pyaudio.get_portaudio_version() > 0)") == "True"


@long
def test_a_date_gives_the_newest_version_of_that_day(new):
    new("add", "scikit-image", "pandas", "--as-of", "2019-02-21")
    assert new.python("import skimage, pandas; print(skimage.__version__, pandas.__version__)") == "0.14.2 0.24.1"


@long
def test_every_library_and_program_of_the_catalog_is_where_it_says(new):
    native = shipped_catalog().native
    names = sorted({*native.libraries.values(), *native.uses})
    write(new.directory, {"tfrig.yml": f"tensorflow: '{NEWEST}'\nconda_packages: [{', '.join(names)}]\n"})
    checks = {check["name"]: check["status"] for check in new.env("install")["checks"]}
    assert [checks[f"conda-{name}"] for name in names] == ["passed"] * len(names)
    loading = f"import ctypes\nfor name in {sorted(native.libraries)}: ctypes.CDLL(name)\n"
    loading += "print(open('/proc/self/maps').read())"
    loaded = [line.split(None, 5)[-1] for line in new.python(loading).splitlines() if ".so" in line]
    of_the_host = {path.rpartition("/")[2].partition(".")[0] for path in loaded if not path.startswith(str(new.root))}
    assert of_the_host.isdisjoint(soname.partition(".")[0] for soname in native.libraries)
    assert new.env("status")["status"] == "ok"  # No program has written into the store.
