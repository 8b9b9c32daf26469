"""Programs that embed the environment's Python, or link TensorFlow's C API."""

import os
import subprocess

import pytest

from tests.support.command import Command
from tests.support.programs import needs
from tests.support.releases import NEWEST
from tests.support.repositories import write
from tools.conda_programs import program

pytestmark = pytest.mark.long
#: TensorFlow's own loader opens every GPU library, which needs no GPU.
IN_PYTHON = """
import ctypes, os, tensorflow as tf
for name in ("libcudnn.so.8", "libcudnn_cnn_infer.so.8", "libcublas.so.12", "libnvrtc.so", "libcusolver.so.11"):
    ctypes.CDLL(name)
assert "xla_gpu_cuda_data_dir" in os.environ["XLA_FLAGS"]
print("sum", int(tf.reduce_sum([1, 2])))
"""
IN_C = """
#include <stdio.h>
#include <tensorflow/c/c_api.h>
int main(void) {
    TF_Status *status = TF_NewStatus();
    TF_Graph *graph = TF_NewGraph();
    TF_Tensor *value = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float)), *result;
    *(float *)TF_TensorData(value) = 3;
    TF_OperationDescription *step = TF_NewOperation(graph, "Const", "three");
    TF_SetAttrTensor(step, "value", value, status);
    TF_SetAttrType(step, "dtype", TF_FLOAT);
    TF_Output output = {TF_FinishOperation(step, status), 0};
    step = TF_NewOperation(graph, "Square", "nine");
    TF_AddInput(step, output);
    output.oper = TF_FinishOperation(step, status);
    TF_Session *session = TF_NewSession(graph, TF_NewSessionOptions(), status);
    TF_SessionRun(session, NULL, NULL, NULL, 0, &output, &result, 1, NULL, 0, NULL, status);
    printf("%s %g", TF_Message(status), *(float *)TF_TensorData(result));
}
"""


@pytest.fixture
def tfrig(tmp_path, cache_dir, x86_64):
    return Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "project")


def test_r_gets_the_launchers_variables_and_the_gpus_libraries(tfrig):
    path = tfrig.env("install", "2.15", "--accelerator=cuda")["path"]
    write(tfrig.directory, {"inner.py": IN_PYTHON})
    rscript = program("Rscript", "1", "r-reticulate")
    for python in (f"{path}/bin/python", f"{tfrig.directory}/.venv/bin/python"):
        variables = {"PATH": os.defpath, "HOME": str(tfrig.directory), "RETICULATE_PYTHON": python}
        command = [rscript, "-e", "reticulate::py_run_file('inner.py')"]
        assert "sum 3" in subprocess.check_output(command, cwd=tfrig.directory, env=variables, text=True)


@pytest.mark.parametrize("release", ["2.15", NEWEST])
def test_a_c_program_compiles_and_runs_with_pkg_configs_flags(tfrig, release):
    tfrig("install", release)
    write(tfrig.directory, {"a.c": IN_C})
    flags = f"$({program('pkg-config', '0.29')} --cflags --libs tensorflow)"
    tfrig("run", "sh", "-c", f"{needs('gcc')} a.c {flags}")
    assert subprocess.check_output([tfrig.directory / "a.out"], env={}, text=True) == " 9"
