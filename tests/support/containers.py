"""One container, and our playbooks aimed at it."""

import contextlib
import subprocess
from functools import partial
from types import SimpleNamespace

from tests.support.playbooks import run_playbook
from tools import docker


@contextlib.contextmanager
def container(image, directory, *options, network="host"):
    start = ["docker", "run", "--detach", "--rm", f"--network={network}", "--volume=/opt", "--volume=/home", *options]
    name = subprocess.check_output([*start, image, "sleep", "3600"], text=True)[:12]

    def shell(script, *arguments, user="root"):
        command = ["docker", "exec", f"--user={user}", name, "sh", "-ec", script, "-", *arguments]
        return subprocess.check_output(command, text=True)

    def playbook(playbook_name, *more, **settings):
        connection = ("-c", "community.docker.docker", "-e", "ansible_python_interpreter=/usr/bin/python3")
        variables = {"ANSIBLE_COLLECTIONS_PATH": str(docker.COLLECTIONS), "ANSIBLE_PIPELINING": "1"}
        return run_playbook(
            directory, playbook_name, *connection, *more, inventory=f"{name},", environment=variables, **settings
        )

    try:
        yield SimpleNamespace(name=name, shell=shell, playbook=partial(playbook, cache_dir=directory / "cache"))
    finally:
        subprocess.run(["docker", "rm", "--force", "--volumes", name], capture_output=True, check=True)
