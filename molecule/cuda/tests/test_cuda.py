import json
import re
import subprocess

import pytest
import testinfra

from plugins.module_utils.generation.driver_names import DRIVER_NAMES
from tests.support import fake_gpus
from tests.support.playbooks import TRAIN, role, run_play
from tools import docker

ROOT = "/home/tester/my stacks"
ENV = f"{ROOT}/envs/default"
PYTHON = f"{ENV}/bin/python"
HOSTILE = "PATH=/usr/local/cuda/bin:/usr/bin:/bin LD_LIBRARY_PATH=/usr/local/nvidia/cudnn/lib"
HOSTILE += " XLA_FLAGS=--xla_gpu_cuda_data_dir=/usr/local/cuda"
OPEN_THE_DRIVER = "import ctypes; ctypes.CDLL('libcuda.so.1')"
WHERE = """
import ctypes, json, os, shutil, sys
ctypes.CDLL(sys.argv[1])
libraries = {line[line.index("/"):].strip() for line in open("/proc/self/maps") if "libcudnn" in line}
print(json.dumps([*libraries, shutil.which("ptxas"), os.environ.get("XLA_FLAGS", "").rpartition("=")[2].strip('"')]))
"""
#: What NVIDIA's libraries open only for graphics, a fabric, a plugin or NVIDIA's own tools, and do without.
#: Only CUDA 11's CUPTI has the last two: beside its hooks for graphics, and for hardware counters.
OPTIONAL = re.compile(
    r"lib(E?GL|X11|OpenCL|nvidia-(opencl|vksc-core)|nvoptix|cask_\w+|doca_\w+|gdrapi|ibverbs|mlx5|nccl-\w+"
    r"|dl|nvperf_host)\.so"
)


@pytest.fixture(scope="module")
def host():
    return testinfra.get_host("docker://tester@tfrig-cuda")


@pytest.fixture(scope="module")
def cudnn(host):
    version = json.loads(host.file(f"{ENV}/.tfrig/lock.json").content)["stack"]["components"]["cudnn"]
    return f"libcudnn.so.{version.split('.')[0]}"


@pytest.fixture
def as_root():
    return testinfra.get_host("docker://root@tfrig-cuda")


def test_any_other_python_gets_the_other_cuda(host, cudnn):
    library, ptxas, _ = json.loads(host.check_output("python3 -c %s %s", WHERE, cudnn))
    assert library.startswith("/usr/local/nvidia/") and ptxas == "/usr/local/bin/ptxas"


def test_ours_wins_even_where_the_caller_points_to_the_other(host, cudnn):
    found = json.loads(host.check_output(f"env {HOSTILE} %s -c %s %s", PYTHON, WHERE, cudnn))
    assert len(found) >= 3 and all(path.startswith(f"{ROOT}/generations/") for path in found)


def test_it_trains_in_an_empty_environment(host):
    assert host.check_output("env -i %s -c %s", PYTHON, TRAIN).startswith("trained")


def test_only_gpu_libraries_are_on_the_library_path(host):
    path = host.check_output("env -i %s -c %s", PYTHON, "import os; print(os.environ['LD_LIBRARY_PATH'])")
    directory, driver_names = path.split(":")
    assert sorted(host.file(driver_names).listdir()) == sorted(DRIVER_NAMES)
    names = host.file(directory).listdir()
    assert names and all(
        name.startswith(("libcu", "libn", "nvshmem", "libcheckpoint", "libpcsampling", "libacc")) for name in names
    )
    assert not [name for name in names if name.startswith("libcuda.so")]


def test_the_report_says_which_checks_ran(playbook):
    env = playbook("verify.yml").succeeded().env
    checks = {check["name"]: check["status"] for check in env["checks"]}
    assert checks.pop("gpus") == "skipped"
    assert set(checks.values()) == {"passed"}
    assert {"xla", "loader", "libraries", "cudnn-parts", "ptxas", "libdevice"} <= set(checks)
    assert [warning["code"] for warning in env["warnings"]] == ["no-gpu-checked"]


@pytest.mark.parametrize(
    ("memory", "code", "said"),
    [("3, 14900", "verification-failed", "sees 0 of 1 GPUs"), ("14800, 103", "gpu-busy", "14800 MiB in use")],
)
def test_a_gpu_that_cannot_be_used_is_broken_or_busy(memory, code, said, as_root, playbook):
    """The fake for nvidia-smi reports a Tesla T4 that TensorFlow cannot find."""
    card = "0x1EB810DE, 580.95.05, Tesla T4, [N/A], 7.5"
    script = f'#!/bin/sh\ncase "$1" in *memory*) echo "0, Default, {memory}" ;; *) echo "{card}" ;; esac\n'
    as_root.check_output("printf %s %s > /usr/bin/nvidia-smi && chmod 755 /usr/bin/nvidia-smi", "%s", script)
    try:
        problem = playbook("verify.yml").problem()
        assert problem["code"] == code and said in problem["message"]
    finally:
        as_root.check_output("rm /usr/bin/nvidia-smi")


def test_a_site_whose_driver_is_only_on_the_library_path(host, playbook, tmp_path):
    """The fake driver runs the preflight and nothing more, so TensorFlow's own use of the GPU must be waived."""
    fake_gpus.write_nvidia_smi(tmp_path / "site", ["T4"] * 4)
    fake_gpus.write_libcuda(tmp_path / "site", ["T4"] * 4)
    subprocess.run(["docker", "cp", tmp_path / "site", "tfrig-cuda:/"], check=True)
    site = {"LD_LIBRARY_PATH": "/site", "PATH": "/site:/usr/bin:/bin", "CUDA_VISIBLE_DEVICES": "1,3"}
    play, collections = (
        {"tasks": [role("gpu_box", environment=site)]},
        {"ANSIBLE_COLLECTIONS_PATH": docker.COLLECTIONS_PATH},
    )
    first, again = (
        run_play(playbook, tmp_path, play, environment=collections, skip_checks="gpus,gpu-nccl").succeeded()
        for __ in "12"
    )
    checks = {check["name"]: check for check in first.env["checks"]}
    assert checks["preflight"]["detail"] == "GPU 0 (Fake) ran PTX 4.0; GPU 1 (Fake) ran PTX 4.0"
    assert checks["gpus"] == {"name": "gpus", "status": "skipped", "detail": "waived by tfrig_skip_checks"}
    for outcome in (first, again):
        assert {"gpus-hidden", "checks-waived"} <= {warning["code"] for warning in outcome.env["warnings"]}
        assert "with checks waived (gpus" in outcome.output and "and verified" not in outcome.output
    assert not again.changed
    assert host.run("python3 -c %s", OPEN_THE_DRIVER).failed
    assert host.run("env -i %s -c %s", PYTHON, OPEN_THE_DRIVER).succeeded


@pytest.mark.long
def test_a_deleted_part_of_cudnn_is_named_and_then_repaired(host, playbook):
    path = host.check_output("realpath %s/cuda/lib64/libcudnn_cnn*.so.? | head -n 1", ENV)
    part = "libcudnn_cnn" + path.rpartition("libcudnn_cnn")[2].partition(".so")[0]
    host.check_output("rm %s", path)
    outcome = playbook("verify.yml")
    assert part in outcome.problem()["message"]
    failed = {check["name"]: check["detail"] for check in outcome.env["checks"] if check["status"] == "failed"}
    assert part in failed["cudnn-parts"]
    repaired = playbook("gpu_box.yml").succeeded()
    assert repaired.env["generation"] == 2 and "fetch" not in repaired.output


@pytest.mark.long
def test_every_unversioned_name_that_the_stack_opens_is_supplied(host):
    script = "cat %s/cuda/lib64/*.so | grep -aoP '(?<=\\x00)lib[\\w+-]+\\.so(?=\\x00)' | sort -u"
    opened = set(host.check_output(f"export LC_ALL=C; {script}", ENV).split())
    supplied = {name for place in ("lib64", "driver") for name in host.file(f"{ENV}/cuda/{place}").listdir()}
    assert "libcuda.so" in opened and [name for name in opened - supplied if not OPTIONAL.fullmatch(name)] == []
