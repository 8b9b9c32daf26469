"""The machine is reset at once, and loses all that its kernel had not yet written."""

import itertools
import json
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.small_stack import TRAIN

pytestmark = pytest.mark.long
ROOT, LINK, CUTS = Path("/opt/tfrig"), "/opt/tfrig/envs/default", 30
#: A run, and its operation in which the power goes. `done` is just after the run has reported success.
FIRST_INSTALL = [("install", "Install"), ("install", "Assemble"), ("install", "Switch"), ("install", "done")]
ROUND = [("install", "Fetch"), ("install", "Install"), ("install", "Switch"), ("rollback", "QuickRollback")]
ROUND += [
    ("gc", "CollectGarbage"),
    ("install", "Assemble"),
    ("install", "done"),
    ("rollback", "done"),
    ("gc", "CollectGarbage"),
]
ROUND += [("install", "Install"), ("install", "RunChecks"), ("install", "Switch"), ("gc", "CollectGarbage")]
#: As on a machine with much memory, data waits for a long time. The journal of names and sizes does not.
LAZY_WRITES = "cd /proc/sys/vm; echo 0 > dirty_writeback_centisecs; echo 80 | tee dirty_ratio dirty_background_ratio"


def trains(machine):
    """The live version, or None where there is no link. sha256sum checks each of its files first."""
    if not machine.shell(f"readlink {LINK} || true"):
        return None
    files = json.loads(machine.shell(f"cat {LINK}/.tfrig/manifest.json"))["files"]
    sums = "".join(f"{listed[1]}  {name}\n" for name, listed in files.items())
    output = machine.shell(f'cd {LINK}; sha256sum --check --status; bin/python -B -c "$1"', TRAIN, stdin=sums)
    return int(output.removeprefix("trained "))


def cut(machine, box, goal, fault, settings):
    """False where the run had fewer changes than the fault counts on."""
    boot = machine.boot_id
    machine.shell(LAZY_WRITES)
    if told := box.run(goal, {"fault": fault}, **settings):
        assert told["problems"] == []
        command = f"cd /code; python3 -c 'from tests.faults.striker import cut_power; cut_power({fault['commit']})'"
        subprocess.run(machine.ssh(command), capture_output=True, check=False)
    machine.wait(not_boot=boot)
    return told is None


def test_after_each_cut_the_live_environment_is_whole_and_the_next_run_converges(new_machine, new_box, chance):
    here = new_box()  # To count each operation's changes.
    first, sizes = Counter(here.install(1)["changes"]), Counter(here.install(2)["changes"])
    sizes += Counter(here.must("rollback")["changes"]) + Counter(here.must("gc", keep=0)["changes"])
    machine, box = new_machine().wait(), new_box(ROOT)
    box = replace(box, distant=(("ssh", machine.for_the_fault_driver(box.mirror)),))
    numbers, cuts, live, parent = itertools.count(1), Counter(), None, None
    for index, (goal, operation) in enumerate(itertools.chain(FIRST_INSTALL, itertools.cycle(ROUND))):
        if index < len(FIRST_INSTALL):
            machine.shell(f"rm -rf {ROOT}/envs {ROOT}/generations {ROOT}/store/*-learner-*; sync")
            live = None
        elif goal != "install" and parent is None:
            parent = live, machine.shell(f"basename $(readlink {LINK})").strip()
            box.install(live := next(numbers))
        generation = machine.shell(f"basename $(readlink {LINK} || echo 0)").strip()
        wanted = next(numbers) if goal == "install" else parent[0] if goal == "rollback" else live
        settings = box.settings(wanted) if goal == "install" else {"keep": 0}
        settings |= {"generation": parent[1]} if goal == "rollback" else {}
        fault = {"kind": "power", "operation": operation, "commit": chance.random() < 0.7}
        fault["which"] = chance.randint(1, (sizes if index else first)[operation] or 1)

        was_cut_short = cut(machine, box, goal, fault, settings)
        cuts[operation] += was_cut_short or operation == "done"
        assert trains(machine) in ((live, wanted) if was_cut_short else (wanted,)), (index, fault)
        box.must(goal, **settings)
        assert trains(machine) == wanted, (index, fault)
        parent, live = (live, generation) if live and goal == "install" else None, wanted
        if not index or cuts.total() == CUTS:
            box.must("verify", check_hashes=True)
        if cuts.total() == CUTS:
            break
    print(f"\n{cuts.total()} power cuts: {dict(cuts)}")
