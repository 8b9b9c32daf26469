"""The driver on Ubuntu's package relations, with real apt and dpkg."""

import contextlib
import shutil

import pytest

from plugins.plugin_utils.catalog.loader import Catalog
from tests.support import fake_nvidia
from tests.support.apt_repository import DirectoryServer, Key, publish
from tests.support.containers import container
from tests.support.playbooks import CHECKOUT
from tests.ubuntu import archive
from tests.ubuntu.host import UbuntuHost
from tools import docker


@pytest.fixture(scope="session")
def key():
    with Key() as key:
        yield key


@pytest.fixture(scope="session")
def served(container_environment, x86_64, key, tmp_path_factory):
    directory = tmp_path_factory.mktemp("archive")
    archive.build(directory)
    for area in directory.iterdir():
        publish(area, key, "key.asc")
    return directory


@pytest.fixture(scope="session")
def new_host(container_environment, served, key, tmp_path_factory):
    code = tmp_path_factory.mktemp("code")
    shutil.copytree(CHECKOUT / "plugins/module_utils", code / "module_utils")
    shutil.copytree(CHECKOUT / "catalog", code / "catalog")
    catalog = Catalog(fake_nvidia.trust(code, key) / "catalog")
    options = ["--tmpfs=/sys/bus/pci/devices:mode=755", "--tmpfs=/sys/class", f"--volume={code}:/code:ro"]

    @contextlib.contextmanager
    def started():
        directory = tmp_path_factory.mktemp("host")
        with container(container_environment[docker.IMAGE_VARIABLE], directory, *options) as box:
            box.shell((CHECKOUT / "tests/fixtures/pass_for_a_gpu_host.sh").read_text(), archive.OLD_KERNEL)
            box.shell((CHECKOUT / "tests/ubuntu/prepare.sh").read_text())
            box.shell('printf %s "$1" > /key.asc', key.public.decode())
            yield UbuntuHost(box, directory, url, catalog)

    with DirectoryServer(served) as url:
        yield started


@pytest.fixture
def host(new_host):
    with new_host() as host:
        yield host
