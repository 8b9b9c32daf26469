import os
import platform

import pytest

from plugins.plugin_utils.catalog.loader import shipped_catalog
from tools import docker


@pytest.fixture(scope="session")
def catalog():
    return shipped_catalog()


@pytest.fixture(scope="session")
def x86_64():
    if platform.machine() != "x86_64":
        pytest.skip("this test installs wheels that exist for x86-64 only")


@pytest.fixture(scope="session")
def container_environment():
    """Variables for Ansible or Molecule on containers, with the image built."""
    if reason := docker.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs containers: {reason}")
    return docker.environment()


@pytest.fixture(autouse=True)
def every_gpu_is_visible(monkeypatch):
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
