"""Two machines with one ROOT. The first also serves it, and both reach it through the kernel's NFS client."""

import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.small_stack import TRAIN
from tests.vm.machine import free_port

pytestmark = pytest.mark.long
PYTHON = "/shared/tfrig/envs/default/bin/python"
SERVE = """
mkdir /export; echo '/export 10.1.0.0/24(rw,async,no_root_squash,no_subtree_check,fsid=0)' > /etc/exports
printf '[nfsd]\\ngrace-time=10\\nlease-time=30\\n' > /etc/nfs.conf; systemctl start nfs-server
"""
#: With the default, a client may take a minute to see another's switch.
MOUNT = "mkdir /shared; mount -t nfs4 -o acdirmin=1,acdirmax=1 10.1.0.1:/ /shared"
TURNS = 40
#: Each turn makes the file with the next number. That fails if another has the lock too, or if a cache hides a file.
TAKE_TURNS = f"""
import itertools, time
from pathlib import Path
from plugins.module_utils.common.fs import locked
directory = Path("/shared/turns")
for turn in range({TURNS}):
    with locked(directory / "lock"):
        free = next(path for number in itertools.count() if not (path := directory / str(number)).exists())
        time.sleep(0.1)
        free.touch(exist_ok=False)
"""


def trains(machine):
    return int(machine.shell('sleep 2; $1 -B -c "$2"', PYTHON, TRAIN).removeprefix("trained "))


@pytest.fixture
def box(new_box):
    return new_box(Path("/shared/tfrig"))


@pytest.fixture
def nodes(new_machine):
    ends = [f"127.0.0.1:{free_port()}" for __ in "ab"]
    cables = [f"socket,id=lan,udp={other},localaddr={own}" for own, other in (ends, ends[::-1])]
    card = "virtio-net-pci,netdev=lan,romfile=,mac=52:54:00:00:01:0"
    nodes = [new_machine(options=["-netdev", cable, "-device", f"{card}{n}"]) for n, cable in enumerate(cables)]
    for number, node in enumerate(nodes, 1):
        node.wait().shell(f"hostname node{number}; ip address add 10.1.0.{number}/24 dev eth1; ip link set eth1 up")
        node.shell((SERVE if number == 1 else "") + MOUNT)
    return nodes


def test_a_lock_has_one_holder_who_sees_what_the_last_one_did(nodes, box):
    for node in nodes:
        node.for_the_fault_driver(box.mirror)
    command = f"cd /code; python3 -c {shlex.quote(TAKE_TURNS)}"
    runs = [subprocess.Popen(node.ssh(command)) for node in nodes for __ in range(2)]
    assert [run.wait() for run in runs] == [0] * len(runs)
    assert len(nodes[0].shell("ls /export/turns").split()) == TURNS * len(runs)


def test_two_nodes_install_at_once_and_neither_removes_what_the_other_runs(nodes, box):
    boxes = [
        replace(box, distant=(("host", f"node{number}"), ("ssh", node.for_the_fault_driver(box.mirror))))
        for number, node in enumerate(nodes, 1)
    ]
    settings = box.settings(1)
    runs = [each.start("install", **settings) for each in boxes]
    assert [box.wait(run)["problems"] for run in runs] == [[], []]
    assert (
        list(map(trains, nodes)) == [1, 1]
        and nodes[0].shell("ls /export/tfrig/generations/default") == "1\nowner.json\n"
    )

    job = f"{PYTHON} -B -c 'print(flush=True); input(); {TRAIN}'"
    with subprocess.Popen(nodes[1].ssh(job), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as running:
        running.stdout.readline()
        boxes[0].install(2)
        assert list(map(trains, nodes)) == [2, 2]
        assert boxes[0].refuses("gc", keep=0)["code"] == "shared-root"
        assert "generation 1 of default, in use" in boxes[0].must("gc", keep=0, force=True)["summary"]
        assert running.communicate("\n")[0] == "trained 1\n"

    boxes[0].must("gc", keep=0, force=True)
    assert nodes[0].shell("ls /export/tfrig/generations/default") == "2\nowner.json\n"
    boxes[1].must("verify", check_hashes=True)
