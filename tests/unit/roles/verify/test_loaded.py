"""Which loaded libraries count as foreign, and the names under which the driver can be opened."""

import shutil
import subprocess
import sys

import pytest

from plugins.module_utils.generation.driver_names import DRIVER_NAMES, library_that_needs
from tests.support.fake_nvidia import library
from tests.support.playbooks import CHECKOUT

FOREIGN = """
import ctypes, os, sys, loaded
for path in sys.argv[2:]:
    ctypes.CDLL(path)
print(*map(os.path.basename, loaded.foreign_libraries(sys.argv[1])))
"""


@pytest.mark.parametrize(
    ("loading", "foreign"),
    [
        (["ours/cuda/lib64/libcudnn.so.8", "host/libnvinfer.so.8.6.1"], ""),
        (["ours/cuda/lib64/libcudnn.so.8", "host/libcudnn.so.9.1.0"], ""),
        (["host/libcudnn.so.8.9.7"], "libcudnn.so.8.9.7"),
        (["ours/cuda/lib64/libcudnn.so.8", "host/libcudnn.so.8.9.7"], "libcudnn.so.8.9.7"),
        (["host/libcudnn.so.9.1.0"], "libcudnn.so.9.1.0"),
    ],
)
def test_a_library_is_foreign_only_in_place_of_the_generations_own(loading, foreign, tmp_path):
    for path in (tmp_path / name for name in {"ours/cuda/lib64/libcudnn.so.8", *loading}):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(library(path.name, {"version": 1}))
    command = [sys.executable, "-B", "-c", FOREIGN, tmp_path / "ours", *(tmp_path / name for name in loading)]
    assert subprocess.check_output(command, cwd=CHECKOUT / "roles/verify/files", text=True).strip() == foreign


@pytest.mark.parametrize("name", DRIVER_NAMES)
def test_the_unversioned_name_leads_to_the_driver_wherever_the_loader_finds_it(name, tmp_path):
    for directory in ("ours", "driver"):
        (tmp_path / directory).mkdir()
    (tmp_path / "ours" / name).write_bytes(library_that_needs(DRIVER_NAMES[name]))
    (tmp_path / "driver" / DRIVER_NAMES[name]).write_bytes(library(DRIVER_NAMES[name], {"answer": 42}))
    command = [sys.executable, "-c", f"import ctypes; print(ctypes.CDLL({name!r}).answer())"]
    variables = {"LD_LIBRARY_PATH": f"{tmp_path}/driver:{tmp_path}/ours"}
    assert subprocess.check_output(command, env=variables, text=True) == "42\n"
    shutil.rmtree(tmp_path / "driver")
    assert subprocess.run(command, env=variables, capture_output=True, check=False).returncode == 1
