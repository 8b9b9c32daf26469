"""The fault suite: real installs from a mirror on loopback. `./run faults` runs it in full."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.lockfile.text import read_lock
from plugins.plugin_utils.sources.clients import Sources
from tests.support.mirror import Mirror
from tests.support.playbooks import run_playbook
from tests.support.small_stack import Box


@pytest.fixture(scope="session")
def new_box(tmp_path_factory):
    directory = tmp_path_factory.mktemp("base")
    places = {"lock_dir": directory, "cache_dir": directory / "cache", "hardware": {"gpus": []}}
    path = Path(run_playbook(directory, "lock.yml", **places).succeeded().env["lock"])
    base = read_lock(path)
    files = [file for file in base.files if file.component != "tf_wheel"]
    sources = Sources(parse_settings({"tfrig_cache_dir": str(directory / "cache")}, None, local=True), directory)
    sources.fetch(files)

    def make(root=None):
        own = tmp_path_factory.mktemp("box")
        return Box(own, root or own / "my root", mirror, base, path.name)

    with Mirror() as mirror:
        mirror.files.update({file.file: sources.cache.path(file).read_bytes() for file in files})
        yield make


@pytest.fixture(scope="session")
def first_install(new_box):
    """A ROOT with one generation, and a copy of it. Python knows its path, so each module's box has this very one."""
    box = new_box()
    box.install(1)
    copy = box.directory / "copy"
    subprocess.run(["cp", "-a", box.root, copy], check=True)
    return box.root, copy


@pytest.fixture(scope="module")
def box(new_box, first_install):
    """The tests of a module share it. Each asks for versions of its own, and starts from whichever is live."""
    root, copy = first_install
    shutil.rmtree(root, ignore_errors=True)
    subprocess.run(["cp", "-a", copy, root], check=True)
    box = new_box(root)
    box.install(1)
    return box


@pytest.fixture
def chance():
    return random.Random(int(os.environ.get("TFRIG_FAULT_SEED", "1")))
