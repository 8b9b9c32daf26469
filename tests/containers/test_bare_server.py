"""Packages that need programs and libraries, for a user with no root on a server that has only Python."""

import os
import ssl
import subprocess

import pytest

from tests.support.containers import container
from tests.support.playbooks import copy_checkout
from tools.docker import IMAGE_VARIABLE

pytestmark = pytest.mark.long
#: Each project's dependency file, and code that needs more than the wheels hold.
PROJECTS = {
    "images": ("tensorflow\nopencv-python", "import cv2, numpy; print(cv2.flip(numpy.eye(2), 0).sum())"),
    "drawing": ("pydot", "import pydot; print(len(pydot.Dot().create_png()) and 2.0)"),
    "audio": (
        "spleeter",
        "import numpy; from spleeter.audio.adapter import AudioAdapter; audio = AudioAdapter.default()\n"
        "audio.save('./quiet.wav', numpy.zeros((8000, 2)), 8000); print(float(audio.load('quiet.wav')[0].shape[1]))",
    ),
}


def as_user(box, script, *arguments):
    try:
        return box.shell(f"cd; exec 2>&1; {script}", *arguments, user="tester")
    except subprocess.CalledProcessError as error:
        pytest.fail(error.output)


@pytest.fixture(scope="module")
def boxes(container_environment, tmp_path_factory, x86_64):
    """Two containers that share a checkout in /shared. The second has no network."""
    shared = tmp_path_factory.mktemp("shared")
    copy_checkout(shared / "tfrig")
    authorities = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile
    options = [f"--volume={shared}:/shared", f"--volume={authorities}:/etc/ssl/certs/ca-certificates.crt:ro"]
    image = container_environment[IMAGE_VARIABLE]
    with (
        container(image, shared, *options, "--env=PIP_CERT=/etc/ssl/certs/ca-certificates.crt") as online,
        container(image, shared, options[0], network="none") as offline,
    ):
        for box in (online, offline):
            box.shell("useradd -m -u 1234 tester; chown -R tester /shared")
        yield online, offline


@pytest.mark.parametrize("name", PROJECTS)
def test_the_project_runs_after_an_install_and_from_its_bundle_with_no_network(name, boxes):
    online, offline = boxes
    requirements, code = PROJECTS[name]
    tfrig = "/shared/tfrig/run tfrig"
    steps = f'mkdir {name}; cd {name}; echo "$1" > requirements.txt; {tfrig} install; {tfrig} bundle'
    steps += f"; mkdir /shared/{name}; mv tfrig-bundle.tar /shared/{name}; cp requirements.txt tfrig.yml /shared/{name}"
    assert as_user(online, f'{steps}; {tfrig} run python -c "$2"', requirements, code).endswith("2.0\n")
    steps = f'cd /shared/{name}; {tfrig} install --set bundle=tfrig-bundle.tar; {tfrig} run python -c "$1"'
    assert as_user(offline, steps, code).endswith("2.0\n")
