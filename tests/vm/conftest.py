"""What only a real kernel can show. `./run test -m long tests/vm` runs these."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from plugins.module_utils.common.fs import locked
from tests.faults.conftest import chance, new_box  # noqa: F401
from tests.vm.machine import Machine
from tools import docker

IMAGE = "tfrig-test:vm"


@pytest.fixture(scope="session")
def image(container_environment, x86_64):
    with locked(docker.VENV / "vm.lock"):
        command = ["docker", "build", "--network=host", f"--build-arg=BASE={docker.ensure_image()}", f"--tag={IMAGE}"]
        subprocess.run([*command, Path(__file__).parent], check=True)
    return IMAGE


@pytest.fixture
def new_machine(image, tmp_path_factory):
    with contextlib.ExitStack() as stack:

        def started(**options):
            machine = Machine(image, tmp_path_factory.mktemp("vm"), **options).start()
            stack.callback(machine.stop)
            return machine

        yield started
