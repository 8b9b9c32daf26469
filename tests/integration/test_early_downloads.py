"""Which runs of the command and of the playbooks begin TensorFlow's download while they resolve.

The index holds back the page of the user's package until that download has ended. An install then stops at the
interpreter, of which the channel has no file.
"""

import hashlib
import json
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from plugins.module_utils.net.fetcher import LARGE
from plugins.plugin_utils.sources.prefetcher import LEAST_FREE_BYTES, LEFT_TO_THE_FETCHER
from tests.support.command import Command
from tests.support.playbooks import run_playbook
from tests.support.registries import Registries, RegistryPages
from tools import ssh_hosts

WHEEL = "tensorflow_cpu-2.15.1-py3-none-any.whl"
SECONDS_FOR_A_DOWNLOAD = 60
#: A lock that lasts this long gives an early download, which must not begin, the time to do so.
SECONDS_OF_A_SLOW_LOCK = 2


class SlowPages(RegistryPages):
    def answer(self, path):
        if path == "/simple/slow/":
            self.mirror.hung_up.wait(self.mirror.patience)
        super().answer(path)


@pytest.fixture
def cache():
    """The controller's cache. `tmp_path` may be in memory, which is too small for early downloads."""
    with tempfile.TemporaryDirectory() as directory:
        if shutil.disk_usage(directory).free < LEAST_FREE_BYTES:
            pytest.skip("this disk is too small for early downloads")
        yield Path(directory)


@pytest.fixture
def registries(x86_64):
    with Registries(SlowPages) as registries:
        registries.patience = SECONDS_FOR_A_DOWNLOAD
        registries.publish("tensorflow-cpu", "2.15.1", ["numpy"], code=random.Random(0).randbytes(LARGE))
        registries.publish("slow", "1")
        yield registries


@pytest.fixture
def settings(registries):
    mirrors = {"pypi": f"{registries.url}/simple", "conda": f"{registries.url}/conda"}
    return {"tensorflow": "2.15.1", "wheel": "official", "packages": ["slow"], "mirrors": mirrors}


@pytest.fixture
def play(tmp_path, cache, settings):
    places = {"root": tmp_path / "root", "cache_dir": cache, "lock_dir": tmp_path / "locks"}

    def run(name, *options, **more):
        return run_playbook(tmp_path, name, *options, hardware={"gpus": []}, **{**places, **settings, **more})

    return run


def early_bytes(registries):
    return len(registries.files[WHEEL]) - LEFT_TO_THE_FETCHER


def offsets(registries):
    """Return where each download of the wheel began. uv reads its metadata by ranges that have an end."""
    asked = [headers for path, headers in registries.requests if path.endswith(WHEEL)]
    ranges = [headers["Range"] for headers in asked if headers.get("User-Agent") == "tfrig"]
    return [int(each[6:-1]) for each in ranges if each.endswith("-")]


def sizes_of_parts(directory):
    return [path.stat().st_size for path in directory.rglob("*.part") if path.stat().st_size > 1_000_000]


def test_the_playbook_gives_the_early_bytes_to_the_host(play, registries, tmp_path):
    assert play("gpu_box.yml").problem()["code"] == "file-gone"
    assert offsets(registries) == [0] and sizes_of_parts(tmp_path / "root/incoming") == [early_bytes(registries)]


@pytest.mark.long
def test_they_reach_a_module_that_runs_in_another_process(play, registries, tmp_path):
    play("gpu_box.yml", "-e", "ansible_python_interpreter=/usr/bin/python3")
    assert sizes_of_parts(tmp_path / "root/incoming") == [early_bytes(registries)]


def test_a_refused_install_leaves_nothing(registries, settings, cache, tmp_path):
    command = Command(tmp_path, tmp_path / "root", cache).at(tmp_path / "project")
    registries.publish("slow", "2", ["numpy<1"])
    mirrors = [f"--set=mirrors.{source}={url}" for source, url in settings.pop("mirrors").items()]
    (command.directory / "tfrig.yml").write_text(json.dumps({**settings, "packages": ["slow==2"]}))
    assert command.problem("install", *mirrors)["code"] == "packages-conflict"
    assert offsets(registries) == [0] and not command.root.exists() and sizes_of_parts(cache) == []


@pytest.mark.long
def test_a_controller_that_fetches_for_its_hosts_goes_on_from_them(
    container_environment, play, registries, cache, tmp_path
):
    inventory = tmp_path / "hosts.json"
    try:
        hosts = ssh_hosts.start(tmp_path / "ssh", [f"tfrig-early-{os.getpid()}"])
        inventory.write_text(json.dumps({"all": {"hosts": hosts}}))
        play("gpu_box.yml", inventory=inventory, fetch="controller", root="~/root")
    finally:
        ssh_hosts.stop(tmp_path / "ssh")
    (download,) = (cache / "sha256").glob(f"{hashlib.sha256(registries.files[WHEEL]).hexdigest()}*")
    assert download.stat().st_size >= early_bytes(registries) and offsets(registries).count(0) == 1


@pytest.mark.long
@pytest.mark.parametrize("words", [["lock.yml"], ["gpu_box.yml", "--check"], ["gpu_box.yml", "--tags=plan"]])
def test_a_run_that_installs_nothing_fetches_nothing(words, play, registries):
    registries.patience = SECONDS_OF_A_SLOW_LOCK
    play(*words).succeeded()
    assert offsets(registries) == []
