"""Old releases, installed for GPUs that came out after them. The GPU is declared, unless this machine has one."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from plugins.module_utils.common.fs import sha256_of
from plugins.module_utils.store.manifest import Manifest
from plugins.plugin_utils.lockfile.text import read_lock
from tests.support import gpu_oracle, nvidia_tools
from tests.support.command import Command
from tests.support.playbooks import TRAIN

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("x86_64")]


def passed(env):
    return {check["name"]: check["detail"] for check in env["checks"] if check["status"] == "passed"}


def test_2_8_for_an_h100(tmp_path):
    tfrig = Command(tmp_path, tmp_path / "root", tmp_path / "cache").at(tmp_path / "old")
    env = tfrig.env("install", "2.8", "--gpu", "H100")
    assert env["components"]["cuda"] == "11.8" and "feature-limited" in [each["code"] for each in env["warnings"]]
    assert set(passed(env)["loader"].split(", ")) == set(read_lock(tfrig.directory / env["lock"]).runtime.libraries)
    assert subprocess.check_output([f"{env['path']}/bin/python", "-c", TRAIN], text=True) == "trained 2.8.4\n"


class TestForAnRtx5090:
    @pytest.fixture(scope="class")
    @staticmethod
    def tfrig(tmp_path_factory):
        directory = tmp_path_factory.mktemp("patched")
        yield Command(directory, directory / "root", directory / "cache").at(directory / "old")
        shutil.rmtree(directory)

    @pytest.fixture(scope="class")
    @staticmethod
    def env(tfrig):
        return tfrig.env("install", "2.19", "--gpu", "RTX 5090")

    @pytest.fixture
    def lock(self, tfrig, env):
        return read_lock(tfrig.directory / env["lock"])

    @pytest.fixture
    def entry(self, tfrig, env):
        (directory,) = tfrig.root.glob("store/*-tensorflow-2.19.1")
        return directory

    def test_it_trains_and_is_sound(self, tfrig, env, lock):
        assert "wheel-patched" in [warning["code"] for warning in env["warnings"]]
        assert {"libcublas.so.12", "libcudnn.so.9"} <= set(passed(env)["loader"].split(", "))
        assert subprocess.check_output([f"{env['path']}/bin/python", "-c", TRAIN], text=True) == "trained 2.19.1\n"
        tfrig("verify", "--gpu", "RTX 5090", "--set", "check_hashes=true")

    def test_ptxas_compiles_every_patched_kernel(self, lock, entry, tmp_path):
        (patch,) = lock.patches
        library = entry / "site-packages" / patch.file
        assert sha256_of(library) == patch.after
        assert "sm_90.ptx" in nvidia_tools.cuobjdump("--list-ptx", library).stdout
        kernels = gpu_oracle.element_wise_ptx(library, tmp_path)
        assert len(kernels) == 1149 and all(re.search(r"^\.target sm_90$", text, re.MULTILINE) for text in kernels)
        jobs = [(text, gpu, 570) for text in kernels for gpu in (100, 120)]
        nvidia_tools.ptxas_of(570)  # Fetched once, before the threads start.
        with ThreadPoolExecutor(2) as pool:
            assert set(pool.map(lambda job: gpu_oracle.compile_error(*job), jobs)) == {None}

    def test_a_second_install_has_the_same_bytes(self, tfrig, entry, playbook, tmp_path):
        settings = {"tensorflow": "2.19", "lock_dir": tfrig.directory / "locks", "project": tfrig.directory}
        hardware = {"gpus": [{"name": "RTX 5090"}]}
        root = tmp_path / "other"
        playbook("gpu_box.yml", "--tags=tf_wheel", root=root, cache_dir=tfrig.cache, hardware=hardware, **settings)
        assert Manifest.read(root / "store" / entry.name) == Manifest.read(entry)
        library = "site-packages/tensorflow/libtensorflow_cc.so.2"
        assert sha256_of(root / "store" / entry.name / library) == sha256_of(entry / library)
