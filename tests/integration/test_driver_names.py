"""The real cuDNN 8.6 beside the driver's real library, under the one name that a host is sure to have."""

import shutil
import subprocess

import pytest

from tools import debian

OPEN_THE_PARTS = "import ctypes; print(ctypes.CDLL('libcudnn.so.8').cudnnCnnInferVersionCheck())"


@pytest.mark.long
def test_cudnn_finds_a_driver_that_has_no_unversioned_name(playbook, tmp_path, x86_64):
    python = playbook("gpu_box.yml", tensorflow="2.12", accelerator="cuda").succeeded().env["path"] + "/bin/python"
    (tmp_path / "driver").mkdir()
    shutil.copy(debian.driver_library(), tmp_path / "driver/libcuda.so.1")
    variables = {"LD_LIBRARY_PATH": str(tmp_path / "driver")}
    assert subprocess.check_output([python, "-c", OPEN_THE_PARTS], env=variables, text=True) == "0\n"
