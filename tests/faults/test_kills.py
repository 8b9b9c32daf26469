"""kill -9 at random moments. After each, the environment trains, and the same command then converges."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.support.playbooks import CHECKOUT, run_playbook

#: The goal of the run that has each operation.
OPERATIONS = dict.fromkeys(("FindMissing", "Fetch", "Install", "Assemble", "RunChecks", "Switch"), "install")
OPERATIONS |= {"QuickRollback": "rollback", "CollectGarbage": "gc"}
ROUND = (
    "Fetch",
    "Install",
    "Assemble",
    "Switch",
    "QuickRollback",
    "CollectGarbage",
    "FindMissing",
    "RunChecks",
    "Install",
    "Switch",
    "CollectGarbage",
)
REAL_TRAINING = """
import tensorflow as tf
weight = tf.Variable(0.0)
step = tf.train.GradientDescentOptimizer(0.1).minimize((weight - 3) ** 2)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    assert abs([session.run([step, weight])[1] for _ in range(100)][-1] - 3) < 1e-3
print(tf.__version__)
"""


def earlier(box):
    """Return the newest generation that a rollback can go to."""
    numbers = {int(path.name) for path in box.link.resolve().parent.glob("[0-9]*")}
    return max(numbers - {int(box.link.resolve().name)}, default=None)


@pytest.mark.parametrize("wanted", [len(ROUND), pytest.param(200, marks=pytest.mark.long)])
def test_small_packages(wanted, new_box, chance):
    box, numbers, kills = new_box(), itertools.count(3), Counter()
    box.install(1)
    sizes = Counter(box.install(2)["changes"])
    sizes.update(box.must("rollback")["changes"])
    sizes.update(box.must("gc", keep=0)["changes"])
    for attempt, operation in enumerate(itertools.cycle(ROUND)):
        goal, before, size = OPERATIONS[operation], box.trains(), sizes[operation]
        if goal == "install":
            after = next(numbers)
            # Now and then the interpreter is another entry, and is installed too.
            another = operation == "Install" and attempt % 44 == 12
            settings = box.settings(after, without=["tzdata"] if another else [])
            size = 3000 if another else size
        else:
            if earlier(box) is None:
                box.install(before := next(numbers))
            settings = {"generation": earlier(box)} if goal == "rollback" else {"keep": 0}
            after = box.trains(box.link.resolve().with_name(str(earlier(box)))) if goal == "rollback" else before
        fault = {
            "kind": chance.choice(["kill", "kill-alone"]),
            "operation": operation,
            "which": chance.randint(1, size),
        }
        fault["delay"] = (
            chance.choice([0, chance.uniform(0, 0.1)]) if operation in ("Fetch", "Install", "RunChecks") else 0
        )
        if box.run(goal, {"fault": fault}, **settings) is None:
            kills[operation] += 1
        assert box.trains() in (before, after), fault
        box.must(goal, **settings)
        assert box.trains() == after, fault
        if kills.total() == wanted:
            break
    assert box.run("verify", check_hashes=True)["problems"] == []
    box.must("uninstall")
    assert not box.root.exists(), list(box.root.rglob("*"))
    print(f"\n{kills.total()} kills in {attempt + 1} runs: {dict(kills)}")


def kill_tree(top):
    """Kill a process and its descendants. Ansible's workers start sessions of their own."""
    children = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            children.setdefault(int(status.read_text().rpartition(")")[2].split()[1]), []).append(
                int(status.parent.name)
            )
    doomed = [top]
    for process in doomed:
        doomed += children.get(process, [])
    for process in doomed:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


@pytest.mark.long
def test_real_tensorflow(new_box, chance, x86_64):
    """Upgrades go through ansible-playbook, and its whole tree of processes is killed."""
    box, kills = new_box(), Counter()
    places = {"root": box.root, "cache_dir": box.directory / "cache", "hardware": {"gpus": []}}

    def settings(release):
        return {**places, "tensorflow": release, "lock_dir": box.directory / f"locks-{release}"}

    def trains():
        command = [box.link / "bin/python", "-B", "-c", REAL_TRAINING]
        return subprocess.check_output(command, env={}, stderr=subprocess.DEVNULL, text=True).strip()

    def upgrade(release):
        started = time.monotonic()
        run_playbook(box.directory, "gpu_box.yml", **settings(release)).succeeded()
        return time.monotonic() - started

    old, new = "1.4.1", "1.5.1"
    upgrade(old)
    seconds = upgrade(new)
    only_live = {"keep": 0, "keep_modules": False}  # Beside Lmod, the module of the new release would keep it.
    sizes = Counter(box.must("rollback")["changes"])
    ((switching, _),) = sizes.most_common(1)  # QuickRollback, or Rollback if the probe differs from Ansible's.
    sizes += Counter(box.must("gc", **only_live)["changes"])
    while kills["gpu_box.yml"] < 6:
        variables = {f"tfrig_{key}": value for key, value in settings(new).items()}
        command = [
            Path(sys.executable).with_name("ansible-playbook"),
            "gpu_box.yml",
            "-e",
            json.dumps(variables, default=str),
        ]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen(command, cwd=CHECKOUT, **quiet) as run:
            try:
                started = time.monotonic()
                run.wait(chance.uniform(0.15, 1) * seconds)
                seconds = time.monotonic() - started  # It was quicker than the first, which also downloaded.
            except subprocess.TimeoutExpired:
                kill_tree(run.pid)
                kills["gpu_box.yml"] += 1
        assert trains() in (old, new)
        upgrade(new)
        assert trains() == new
        for goal, operation, more in (
            ("rollback", switching, {"generation": earlier(box)}),
            ("gc", "CollectGarbage", only_live),
        ):
            fault = {"kind": "kill", "operation": operation, "which": chance.randint(1, sizes[operation])}
            kills[goal] += box.run(goal, {"fault": fault}, **more) is None
            assert trains() in (old, new)
            box.must(goal, **more)
        assert trains() == old
    run_playbook(box.directory, "verify.yml", check_hashes=True, **places).succeeded()
    print(f"\n{kills.total()} kills on TensorFlow: {dict(kills)}")
