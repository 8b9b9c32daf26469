"""Environments as plain pip makes them. tfrig supplies only the interpreter, and for one case a CUDA toolkit."""

import json
import os
import subprocess

import pytest

from tests.support.playbooks import CHECKOUT

T4 = {"gpus": [{"arch": "7.5"}], "nvidia_driver": "580.95.05"}
NOISE = ("Unable to register", "TensorRT", "nvinfer")


@pytest.fixture
def role(playbook, tmp_path, x86_64):
    def alone(name, **settings):
        tell = {"copy": {"content": f"{{{{ tfrig_{name}_result | to_json }}}}", "dest": str(tmp_path / "told.json")}}
        play = {"hosts": "all", "gather_facts": False, "roles": [f"tfrig.stack.{name}"], "tasks": [tell]}
        (tmp_path / "mine.yml").write_text(json.dumps([play]))
        collections = {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "playbooks/collections")}
        playbook("mine.yml", checkout=tmp_path, environment=collections, **settings).succeeded()
        return json.loads((tmp_path / "told.json").read_text())

    return alone


@pytest.fixture
def pip(role, tmp_path):
    def install(python, *requirements):
        if not (tmp_path / "venv").exists():
            subprocess.run(
                [f"{role('python', python=python)['paths'][0]}/bin/python", "-m", "venv", tmp_path / "venv"], check=True
            )
            install(python, "--upgrade", "pip")
        command = [tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", "--no-cache-dir", *requirements]
        subprocess.run(command, check=True)

    return install


@pytest.fixture
def doctor(playbook, tmp_path):
    def examine(library_path="", **settings):
        (tmp_path / "home").mkdir(exist_ok=True)
        variables = {"LD_LIBRARY_PATH": library_path, "HOME": str(tmp_path / "home")}
        outcome = playbook("doctor.yml", environment=variables, doctor_python=tmp_path / "venv", **settings)
        assert not [text for text in NOISE if text in outcome.output] and not outcome.changed
        assert os.listdir(tmp_path / "home") == [".ansible"]
        return outcome

    return examine


@pytest.mark.long
def test_1_15_with_protobuf_4_then_healthy_then_on_a_gpu_host(pip, doctor):
    pip("3.7", "tensorflow==1.15.5")
    outcome = doctor()
    problem = outcome.problem()
    assert problem["code"] == "package-incompatible" and "protobuf<3.21" in problem["message"]
    assert "Descriptors cannot" in problem["evidence"]
    assert outcome.env["examined"]["remedy"] == {"tfrig_tensorflow": "1.15"} and len(outcome.env["problems"]) == 1
    subprocess.run(problem["fix"].removeprefix("Run: "), shell=True, check=True)
    assert doctor().succeeded().env["warnings"] == []
    assert doctor(hardware=T4).problem()["code"] == "cpu-only-build"
    assert "did not finish in 1 s" in doctor(doctor_timeout=1).problem()["evidence"]


@pytest.mark.long
def test_2_10_with_numpy_2_and_then_healthy_with_no_cuda(pip, doctor):
    pip("3.10", "tensorflow==2.10.1")
    problem = doctor().problem()
    assert problem["code"] == "package-incompatible" and "numpy<2" in problem["message"]
    pip("3.10", "numpy<2")
    doctor().succeeded()


@pytest.mark.long
def test_2_16_1_with_its_cuda_and_no_library_path(pip, doctor):
    pip("3.11", "tensorflow[and-cuda]==2.16.1")
    problem = doctor().problem()
    assert problem["code"] == "library-path" and "libcudnn.so.8" in problem["message"]
    path = subprocess.check_output(
        f'{problem["fix"].partition(": ")[2]}; echo "$LD_LIBRARY_PATH"', shell=True, env={}, text=True
    )
    assert "library-path" not in [each["code"] for each in doctor(path.strip(":\n")).env["problems"]]


@pytest.mark.long
def test_2_4_with_cuda_11_2(pip, role, doctor):
    pip("3.8", "tensorflow==2.4.4")
    directories = [role(name, tensorflow="2.5", accelerator="cuda")["library_paths"] for name in ("cuda", "cudnn")]
    problem = doctor(":".join(directory for each in directories for directory in each)).problem()
    assert problem["code"] == "cuda-mismatch" and "libcusolver.so.10" in problem["message"]
    assert "libcusolver.so.11" in problem["evidence"] and "CUDA 11.0" in problem["fix"]


@pytest.mark.long
def test_tensorflow_cpu_on_a_gpu_host(pip, doctor):
    pip("3.12", "tensorflow-cpu==2.19.*")
    assert doctor(hardware=T4).problem()["code"] == "cpu-only-build"
    doctor().succeeded()


def test_a_python_that_is_not_there_or_has_no_tensorflow(playbook):
    assert playbook("doctor.yml", doctor_python="/no/python").problem()["code"] == "python-unusable"
    assert playbook("doctor.yml").problem()["code"] == "tensorflow-missing"
