"""An upgrade of two SSH hosts that have no route out, with a team's own model and check."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.command import Command
from tests.support.playbooks import CHECKOUT, holds, role, run_play, run_playbook
from tests.support.releases import NEWEST
from tests.support.repositories import write
from tools import ssh_hosts

pytestmark = pytest.mark.long
NAMES = ["tfrig-upgrade-1", "tfrig-upgrade-2"]
PYTHON = "/home/tester/.local/share/tfrig/envs/default/bin/python"
SAVE = """
import tensorflow as tf
layers = [tf.keras.layers.Dense(4, "relu", input_shape=(3,)), tf.keras.layers.Dense(1)]
tf.keras.Sequential(layers).save("/home/tester/net")
"""
SMOKE = """
import os, sys, tensorflow as tf
tf.keras.models.load_model("net")
if os.path.exists("/tmp/broken"):
    sys.exit("this host is broken")
"""
PREDICT = """
import tensorflow as tf
print(tf.__version__, "%.5f" % tf.keras.models.load_model("/home/tester/net")(tf.ones((1, 3)))[0, 0])
"""


@pytest.fixture
def inventory(container_environment, x86_64, tmp_path):
    path = tmp_path / "hosts.json"
    try:
        path.write_text(json.dumps({"all": {"hosts": ssh_hosts.start(tmp_path / "hosts", NAMES)}}))
        yield path
    finally:
        ssh_hosts.stop(tmp_path / "hosts")


def on(name, *command, user="tester"):
    return subprocess.check_output(["docker", "exec", f"--user={user}", name, *command], text=True).split()


def test_a_model_stops_the_upgrade_and_a_check_the_switch_until_both_are_mended(inventory, tmp_path):
    tfrig = Command(tmp_path, None, tmp_path / "cache").at(tmp_path / "project")

    def reports(*words, status=0):
        output = tfrig(*words, "-i", inventory, "--json", status=status).stdout
        return [json.loads(line) for line in output.splitlines()]

    write(tfrig.directory, {"tfrig.yml": "tensorflow: '2.15'\npython: '3.11'\n"})
    reports("install", "--limit", NAMES[0])
    reports("install")
    on(NAMES[0], PYTHON, "-c", SAVE)
    homes = [tmp_path / "hosts/homes" / name / "tester" for name in NAMES]
    for target in (tfrig.directory, homes[1]):
        subprocess.run(["cp", "-r", homes[0] / "net", target], check=True)
    old, prediction = on(NAMES[0], PYTHON, "-c", PREDICT)

    settings = "tensorflow: '2.15'\npython: '3.11'\nmodels: [net]\nchecks: {smoke: python tests/smoke.py}\n"
    write(tfrig.directory, {"tfrig.yml": settings, "tests/smoke.py": SMOKE})
    for report in reports("install", NEWEST, status=1):
        assert "keras2" in report["envs"]["default"]["problems"][0]["fix"] and not report["switched"]
    staged = reports("install", NEWEST, "--with=keras2", "--no-switch")
    assert [report["status"] for report in staged] == ["staged", "staged"]

    on(NAMES[1], "touch", "/tmp/broken")
    first, second = reports("switch", status=1)
    assert first["problems"][0]["code"] == "fleet-not-staged"
    assert "this host is broken" in second["envs"]["default"]["problems"][0]["message"]
    assert [on(name, PYTHON, "-c", PREDICT) for name in NAMES] == [[old, prediction]] * 2

    on(NAMES[1], "rm", "/tmp/broken")
    assert [report["switched"] for report in reports("switch")] == [True, True]
    for name in NAMES:
        version, predicted = on(name, PYTHON, "-c", PREDICT)
        assert version.startswith(NEWEST) and predicted == prediction
    assert [report["state"] for report in reports("status")] == ["ok", "ok"]


def test_one_host_with_no_route_under_mitogen_and_sudo(inventory, tmp_path):
    hosts = json.loads(inventory.read_text())["all"]["hosts"]
    inventory.write_text(json.dumps({"all": {"hosts": {NAMES[0]: hosts[NAMES[0]]}}}))
    uv = [CHECKOUT / ".venv/bin/uv", "pip", "install", "--system-certs", "-q", f"--python={sys.executable}"]
    subprocess.run([*uv, f"--target={tmp_path / 'mitogen'}", "mitogen"], check=True)
    strategies = str(tmp_path / "mitogen/ansible_mitogen/plugins/strategy")
    mitogen = {"ANSIBLE_STRATEGY_PLUGINS": strategies, "ANSIBLE_STRATEGY": "mitogen_linear"}
    mitogen |= {"PYTHONPATH": str(tmp_path / "mitogen"), "ANSIBLE_HOST_KEY_CHECKING": "0", "PATH": os.environ["PATH"]}

    def playbook(name, *options, **more):
        settings = {"tensorflow": "1.4", "cache_dir": tmp_path / "cache", **more}
        return run_playbook(tmp_path, name, *options, inventory=inventory, **settings)

    become = ("-b", "-e", "ansible_become_password=right")
    tasks = [role("gpu_box"), holds("tfrig_gpu_box_result.switched")]
    run_play(playbook, tmp_path, {"tasks": tasks}, *become, environment=mitogen, checks={"a": "true"}).succeeded()
    assert playbook("status.yml").succeeded().env["live"]["other_root"] == "/opt/tfrig"
