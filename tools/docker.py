"""What the container tests need: Docker, a bare image and the collection that talks to it.

.venv/bin/python -m tools.docker      builds what is missing, and prints the image's name
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from plugins.module_utils.common.fs import locked
from tools.bootstrap import CHECKOUT, PINS, VENV

#: Names another image with a system Python, such as one made from Ubuntu's.
IMAGE_VARIABLE = "TFRIG_TEST_IMAGE"
SUITE = "bookworm"
BUILT_IMAGE = f"tfrig-test:{SUITE}"
COLLECTIONS = VENV / "collections"
COLLECTIONS_PATH = f"{CHECKOUT / 'playbooks/collections'}{os.pathsep}{COLLECTIONS}"
#: community.docker, and the one collection that it needs.
FROM_PYPI = ("ansible_collections/community/docker/", "ansible_collections/community/library_inventory_filtering_v1/")


def _succeeds(*command: str) -> bool:
    return bool(shutil.which(command[0])) and not subprocess.run(command, capture_output=True, check=False).returncode


def obstacle() -> str | None:
    """Return why containers cannot be used here, or None if they can."""
    if not _succeeds("docker", "info"):
        return "Docker is not installed, not running or not open to this user"
    if os.environ.get(IMAGE_VARIABLE) or _succeeds("docker", "image", "inspect", BUILT_IMAGE):
        return None
    if os.geteuid() or not shutil.which("debootstrap"):
        return f"building the test image takes debootstrap and root; or set {IMAGE_VARIABLE} to an image with Python"
    return None


def ensure_image(suite: str = SUITE) -> str:
    """Build Debian's smallest system with Python and the CA certificates, unless it is there. Return its name."""
    image = f"tfrig-test:{suite}"
    if not _succeeds("docker", "image", "inspect", image):
        with tempfile.TemporaryDirectory() as directory:
            tree, archive = Path(directory, "tree"), Path(directory, "image.tar")
            options = ["--variant=minbase", "--include=python3,ca-certificates"]
            subprocess.run(["debootstrap", *options, suite, str(tree)], stdout=sys.stderr, check=True)
            subprocess.run(
                ["tar", "-C", str(tree), "--exclude=./var/cache/apt/*", "-cf", str(archive), "."], check=True
            )
            subprocess.run(["docker", "import", str(archive), image], stdout=sys.stderr, check=True)
    return image


def ensure_collections() -> None:
    """Install community.docker from Galaxy or, where that is unreachable, from PyPI's `ansible` package."""
    with locked(VENV / "collections.lock"):
        if not (COLLECTIONS / "complete").exists():
            _install_collections()


def _install_collections() -> None:
    galaxy = [str(VENV / "bin/ansible-galaxy"), "collection", "install", "--timeout=10", "-p", str(COLLECTIONS)]
    if not _succeeds(*galaxy, "--force", "-r", str(CHECKOUT / "requirements.yml")):
        with tempfile.TemporaryDirectory() as directory:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--require-hashes", "-d", directory]
            subprocess.run([*pip, "-r", str(PINS / "collections.txt")], check=True)
            with zipfile.ZipFile(next(Path(directory).glob("*.whl"))) as wheel:
                wheel.extractall(COLLECTIONS, [name for name in wheel.namelist() if name.startswith(FROM_PYPI)])
    (COLLECTIONS / "complete").touch()


def environment() -> dict[str, str]:
    """Set up the image and the collections, and return the variables with which Ansible or Molecule finds them."""
    with locked(VENV / "containers.lock"):
        ensure_collections()
        image = os.environ.get(IMAGE_VARIABLE) or ensure_image()
        return {**os.environ, IMAGE_VARIABLE: image, "ANSIBLE_COLLECTIONS_PATH": COLLECTIONS_PATH}


if __name__ == "__main__":
    if reason := obstacle():
        sys.exit(f"No containers: {reason}.")
    print(environment()[IMAGE_VARIABLE])
