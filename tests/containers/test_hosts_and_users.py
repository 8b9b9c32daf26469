"""What a role has learnt belongs to the host and the user that ran it."""

import json
import sys
from functools import partial

import pytest

from tests.support.containers import container
from tests.support.playbooks import holds, role, run_play, run_playbook
from tools import docker


@pytest.mark.long
def test_delegate_to_and_become_get_a_probe_and_a_store_of_their_own(container_environment, x86_64, tmp_path):
    def is_in(root):
        return holds(f"tfrig_python_result.paths[0].startswith('{root}/store/')")

    with container(container_environment[docker.IMAGE_VARIABLE], tmp_path) as box:
        box.shell("useradd --create-home tester")
        there = {"delegate_to": box.name}
        tasks = [role("python"), is_in(tmp_path / "home/tfrig"), role("python", **there), is_in("/root/tfrig")]
        tasks += [
            role("python", **there, become=True, become_user="tester", become_method="su"),
            is_in("/home/tester/tfrig"),
        ]
        tasks += [role("python", **there), is_in("/root/tfrig")]
        (tmp_path / "python").write_text(f"#!/bin/sh\nHOME='{tmp_path}/home' exec '{sys.executable}' \"$@\"\n")
        (tmp_path / "python").chmod(0o755)
        hosts = {
            "here": {"ansible_connection": "local", "ansible_python_interpreter": str(tmp_path / "python")},
            box.name: {
                "ansible_connection": "community.docker.docker",
                "ansible_python_interpreter": "/usr/bin/python3",
            },
        }
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        run_play(
            partial(run_playbook, tmp_path, inventory=tmp_path / "hosts.json", cache_dir=tmp_path / "cache"),
            *(tmp_path, {"hosts": "here", "tasks": tasks}, "--check"),
            environment={"ANSIBLE_COLLECTIONS_PATH": docker.COLLECTIONS_PATH},
            root="~/tfrig",
            tensorflow="1.4",
            hardware={"gpus": []},
        ).succeeded()


@pytest.mark.long
def test_a_password_reaches_a_host_whose_sudo_is_sudo_rs(container_environment, x86_64, tmp_path):
    """As on Ubuntu 26.04, with Debian 13's packages."""
    with container(docker.ensure_image("trixie"), tmp_path) as box:
        box.shell(
            """apt-get -qq update; apt-get -qq install sudo sudo-rs; useradd -mG sudo tester; echo tester:pw | chpasswd
            mv /usr/bin/sudo /usr/bin/sudo.ws; ln -s sudo-rs /usr/bin/sudo"""
        )
        options = ("-u", "tester", "-b", "-e", "ansible_become_password=pw")
        assert box.playbook("plan.yml", *options).succeeded().report["status"] == "planned"
        refused = box.playbook("plan.yml", *options, "-e", "ansible_become_exe=/usr/bin/sudo")
        assert "privilege escalation" in refused.problem()["message"]
