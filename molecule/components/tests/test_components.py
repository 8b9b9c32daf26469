import json

import pytest
import testinfra

from tests.support.playbooks import CHECKOUT

ROOT = "/home/tester/.local/share/tfrig"
ENV = f"{ROOT}/envs/default"
CALL = "import ctypes, sys; print(getattr(ctypes.CDLL(sys.argv[1]), sys.argv[2])())"
#: What TensorFlow's guide to custom operations does, with nvcc in place of g++.
BUILD_AND_USE = """
import subprocess, tensorflow as tf
flags = [flag for flag in tf.sysconfig.get_compile_flags() + tf.sysconfig.get_link_flags() if "-l:" not in flag]
library = "--linker-options=-l:libtensorflow_framework.so.2"
options = ["--shared", "--compiler-options=-fPIC", "--expt-relaxed-constexpr", "-DGOOGLE_CUDA=1", "-DNDEBUG", "-w"]
subprocess.run(["nvcc", *options, *flags, "add_one.cu", library, "-o", "add_one.so"], check=True)
result = tf.load_op_library("./add_one.so").add_one([1.0, 41.0]).numpy().tolist()
from tensorflow.python.framework import kernels
print(result, sorted(kernel.device_type for kernel in kernels.get_registered_kernels_for_op("AddOne").kernel))
"""


@pytest.fixture(scope="module")
def host():
    return testinfra.get_host("docker://tester@tfrig-components")


@pytest.fixture(scope="module")
def told(host):
    return lambda role: json.loads(host.file(f"/home/tester/{role}.json").content)


def test_the_roles_made_no_environment(host):
    assert not host.file(f"{ROOT}/envs").exists


@pytest.mark.parametrize(
    ("role", "soname", "function", "answer"),
    [("cudnn", "libcudnn.so.8", "cudnnGetVersion", 8600), ("tensorrt", "libnvinfer.so.8", "getInferLibVersion", 8503)],
)
def test_the_libraries_answer_from_where_their_roles_say(role, soname, function, answer, host, told):
    directories = ":".join(path for each in (role, "cuda", "cudnn") for path in told(each)["library_paths"])
    python = f"{told('python')['paths'][0]}/bin/python"
    assert host.check_output("LD_LIBRARY_PATH=%s %s -c %s %s %s", directories, python, CALL, soname, function) == str(
        answer
    )


def test_nccl_came_although_the_wheel_has_its_own(host, told):
    assert told("nccl")["version"] == "2.16.5" and host.file(f"{told('nccl')['library_paths'][0]}/libnccl.so.2").exists


def test_the_programs_run_from_where_their_roles_say(host, told):
    assert host.check_output("%s/bin/mpirun -n 2 echo rank", told("mpi")["paths"][0]).split() == ["rank", "rank"]
    assert "release 12.2" in host.check_output("%s/bin/nvcc --version", told("nvcc")["paths"][0])


def test_mkl_dnn_is_the_wheel_and_its_switch(told):
    assert told("mkl_dnn")["variables"] == {"TF_ENABLE_ONEDNN_OPTS": "1"} and told("tf_wheel")["variables"] == {}
    assert set(told("mkl_dnn")["paths"]) == set(told("tf_wheel")["paths"])


def test_all_together_install_and_verify(playbook):
    wanted = ["tensorrt", "nccl", "mkl_dnn", "mpi", "jupyter"]
    env = playbook("gpu_box.yml", **{"with": wanted}).succeeded().env
    assert set(wanted) <= {check["name"] for check in env["checks"] if check["status"] == "passed"}
    assert env["components"]["tensorrt"] == "8.5.3"


def test_the_kernel_is_registered_for_the_user(host):
    assert "tfrig-default" in host.check_output("%s/bin/jupyter kernelspec list", ENV)


def test_a_custom_cuda_operation_compiles_and_loads(host, playbook):
    playbook("gpu_box.yml", envs={"ops": {"tensorflow": "2.15", "with": ["nvcc"]}}).succeeded()
    source = (CHECKOUT / "tests/fixtures/add_one.cu").read_text()
    host.check_output("cd && printf %s %s > add_one.cu", "%s", source)
    output = host.check_output("cd && env -i %s -c %s", f"{ROOT}/envs/ops/bin/python", BUILD_AND_USE)
    assert output.splitlines()[-1] == "[2.0, 42.0] ['CPU', 'GPU']"
