"""Containers that answer SSH, on a network with no route out.

python -m tools.ssh_hosts DIRECTORY [NAME ...]      starts them; with no names, removes those that DIRECTORY knows
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from plugins.module_utils.common.fs import digest_of, remove
from tools import docker

USER = "tester"
PREPARE = f"""
apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends openssh-server sudo
mkdir -p /run/sshd; useradd --create-home --groups sudo {USER}; echo {USER}:right | chpasswd
"""
START = f"""
install -d -o {USER} /home/{USER} /home/{USER}/.ssh; echo "$1" > /home/{USER}/.ssh/authorized_keys
/usr/sbin/sshd; exec sleep infinity
"""


def _docker(*arguments: str) -> str:
    return subprocess.check_output(["docker", *arguments], text=True).strip()


def image() -> str:
    """Add sshd and a user to the test image, unless that is done. Return the new image."""
    base = docker.environment()[docker.IMAGE_VARIABLE]
    name = f"{base}-ssh"
    if not _docker("images", "--quiet", name):
        container = _docker("run", "--detach", "--network=host", base, "sh", "-ec", PREPARE)
        if _docker("wait", container) != "0":
            sys.exit(f"Installing sshd failed: {_docker('logs', container)}")
        _docker("commit", container, name)
        _docker("rm", container)
    return name


def start(directory: Path, names: list[str]) -> dict[str, dict[str, str]]:
    """Start a container for each name, and return the inventory variables of each.

    In `directory`, the file NAME holds a host's address, homes/NAME is its /home, and `key` is the user's SSH key.
    """
    directory.mkdir(parents=True, exist_ok=True)
    network = _network(directory)
    key = directory / "key"
    from_image = image()
    if not key.exists():
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key)], check=True)
        _docker("network", "create", "--internal", network)
    shared = {
        "ansible_user": USER,
        "ansible_private_key_file": str(key),
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_ssh_common_args": "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR",
    }
    hosts = {}
    for name in names:
        options = ["--detach", "--init", f"--name={name}", f"--network={network}", f"--label={network}"]
        options += [f"--volume={directory / 'homes' / name}:/home", from_image]
        _docker("run", *options, "sh", "-ec", START, "-", (directory / "key.pub").read_text().strip())
        ip = _docker("inspect", "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", name)
        (directory / name).write_text(ip)
        hosts[name] = {"ansible_host": ip, **shared}
    return hosts


def stop(directory: Path) -> None:
    """Remove the containers and the network that `start` has made for this directory, and then the directory."""
    network = _network(directory)
    if containers := _docker("ps", "--all", "--quiet", f"--filter=label={network}").split():
        _docker("rm", "--force", "--volumes", *containers)
        # Only root can remove what their user has written.
        _docker(
            "run",
            "--rm",
            "--network=none",
            f"--volume={directory}:/directory",
            image(),
            "rm",
            "-rf",
            "/directory/homes",
        )
    _docker("network", "rm", "--force", network)
    remove(directory)


def _network(directory: Path) -> str:
    return f"tfrig-{digest_of(str(directory))}"


if __name__ == "__main__":
    if sys.argv[2:]:
        start(Path(sys.argv[1]), sys.argv[2:])
    else:
        stop(Path(sys.argv[1]))
