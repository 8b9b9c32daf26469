"""The apt source against a real archive: Debian's signed index, and NVIDIA's CUDA 11.8 as Debian packs it."""

import json
import subprocess
import sys
from dataclasses import asdict

import pytest
import yaml

from tests.support.playbooks import copy_checkout
from tools import debian

SMALL = ("libcudart11.0", "libcupti11.8")
LARGE = ("libcublas11", "libcublaslt11", "libcufft10", "libcurand10", "libcusolver11", "libcusparse11", "libnvrtc11.2")
ASK = """
import ctypes, sys
cudart = ctypes.CDLL(sys.argv[1] + "/libcudart.so.11.0")
cudart.cudaGetErrorName.restype = ctypes.c_char_p
print(cudart.cudaGetErrorName(100))
"""


def with_debians_cuda(directory, packages):
    checkout = copy_checkout(directory / "checkout")
    vendors, toolkits = (yaml.safe_load((checkout / f"catalog/{name}.yml").read_text()) for name in ("vendors", "cuda"))
    vendors["repositories"]["debian-12"] = asdict(debian.NON_FREE)
    toolkit = next(each for each in toolkits if each["version"] == "11.8")
    toolkit.update(source="apt", packages=dict.fromkeys(packages, "* debian-12"))
    (checkout / "catalog/vendors.yml").write_text(json.dumps(vendors))
    (checkout / "catalog/cuda.yml").write_text(json.dumps(toolkits))
    return checkout


@pytest.fixture
def settings(container_environment, x86_64):
    return {"tensorflow": "2.13", "accelerator": "cuda", "mirrors": {"nvidia": debian.url()}}


@pytest.mark.long
def test_the_cuda_role_unpacks_debians_packages(playbook, settings, tmp_path):
    checkout = with_debians_cuda(tmp_path, SMALL)
    tell = {"copy": {"content": "{{ tfrig_cuda_result | to_json }}", "dest": str(tmp_path / "told.json")}}
    play = {"hosts": "all", "gather_facts": False, "roles": ["tfrig.stack.cuda"], "tasks": [tell]}
    (checkout / "mine.yml").write_text(json.dumps([play]))
    playbook("mine.yml", checkout=checkout, **settings).succeeded()
    (directory,) = [
        path for path in json.loads((tmp_path / "told.json").read_text())["library_paths"] if "cudart" in path
    ]
    assert directory.startswith(str(tmp_path / "my root/store"))
    assert "cudaErrorNoDevice" in subprocess.check_output([sys.executable, "-c", ASK, directory], text=True)


@pytest.mark.long
def test_tensorflow_verifies_on_debians_cuda(playbook, settings, tmp_path):
    checks = (
        playbook("gpu_box.yml", checkout=with_debians_cuda(tmp_path, SMALL + LARGE), **settings)
        .succeeded()
        .env["checks"]
    )
    assert "libcublas.so.11" in next(check["detail"] for check in checks if check["name"] == "loader")
