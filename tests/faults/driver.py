"""One run of tfrig's own workflow and host operations in this process, with a fault at a chosen file operation.

Without Ansible's start-up, a random moment falls into the real work. It reads its task as JSON, and prints the report.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.errors import Problem, TfrigError
from plugins.module_utils.common.text import Words
from plugins.module_utils.net import client
from plugins.module_utils.ops.gc import CollectGarbage
from plugins.module_utils.ops.generation import RunChecks
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.locker.create import Locker
from plugins.plugin_utils.lockfile.text import read_lock
from plugins.plugin_utils.report.host import host_report
from plugins.plugin_utils.report.summary import summary
from plugins.plugin_utils.sources import prefetcher
from plugins.plugin_utils.workflow import gc, goals, pipeline, transaction
from plugins.plugin_utils.workflow.local import local_host
from plugins.plugin_utils.workflow.rollback import roll_back_all
from plugins.plugin_utils.workflow.session import Session
from plugins.plugin_utils.workflow.status import status_all
from plugins.plugin_utils.workflow.switch import confirm_staged, switch_staged
from tests.faults.striker import Striker

LEARNER_SUITE = "import learner\ndef checks(task):\n    yield 'fit', learner.train\n"


class DistantStriker:
    """Talks to a `Striker` on another machine, which the command starts. If that dies, so does this run."""

    def __init__(self, command, fault):
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(json.dumps(fault), file=self._process.stdin)

    def serve(self, name, request):
        print(json.dumps([name, request]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline() or os.kill(0, signal.SIGKILL))


class FaultyHost:
    def __init__(self, task, settings):
        self.is_local = self.shares_cache = "ssh" not in task
        self._task = task
        fault = task.get("fault") or {}
        self._striker = Striker(fault) if self.is_local else DistantStriker(task["ssh"], fault)
        self._host = replace(local_host(settings), shared_cache=None, venvs={}, name=task.get("host", "box"))
        self.changes = {}
        self.calls = []

    def call(self, operation):
        name = type(operation).__name__
        self.calls.append(name)
        if self._task.get("gc_before_each"):
            CollectGarbage(keep=0, keep_cache=False).run(self._host)
        if isinstance(operation, RunChecks) and operation.task.stack.package == "learner" and not operation.settled:
            programs = {**operation.programs, "check_tensorflow.py": LEARNER_SUITE}
            operation = replace(operation, programs=programs, task=replace(operation.task, suites=("tensorflow",)))
        text, self.changes = self._striker.serve(name, dumps([self._host, operation]))
        if isinstance(reply := loads(text), Problem):
            raise TfrigError.of(reply)
        return reply

    def say(self, step, transfers=""):
        pass


def hooks_for(task):
    """With an `edit`, the run changes a project's file and locks anew, as `tfrig add` does.

    No index has what the small stack needs, so the lock that it resolves to is given. Locking lasts until that exists.
    """
    if "edit" not in task:
        return transaction.Hooks()
    path, text, lock = task["edit"]

    def lock_best(*_):
        while not Path(lock).exists():
            time.sleep(0.01)
        return read_lock(Path(lock))

    Locker.lock_best = lock_best
    return transaction.Hooks(save_project=lambda journal: journal.write(Path(path), text.encode()))


def main(task):
    client.PAUSES = (0.01,) * 4
    client.STALL_SECONDS = 1.0
    prefetcher.LEAST_FREE_BYTES = 0
    vars(prefetcher).update(task.get("prefetcher", {}))
    settings = parse_settings({f"tfrig_{key}": value for key, value in task["settings"].items()}, None, local=True)
    remote = FaultyHost(task, settings)
    commands = {
        "install": (goals.INSTALL, partial(transaction.install_all, hooks=hooks_for(task))),
        "switch": (goals.SWITCH, lambda session: switch_staged(session, confirm_staged(session))),
        "status": (goals.STATUS, status_all),
        "rollback": (goals.ROLLBACK, roll_back_all),
        "verify": (goals.VERIFY, pipeline.verify_live),
        "gc": (goals.GC, gc.collect_garbage),
        "uninstall": (goals.UNINSTALL, gc.uninstall),
    }
    goal, command = commands[task["goal"]]
    with tempfile.TemporaryDirectory(dir=task["scratch"]) as scratch:
        session = Session(
            host=task.get("host", "box"),
            goal=goal,
            settings=settings,
            remote=remote,
            run_dir=Path(scratch),
            scratch=Path(scratch),
            holds_locks=goal.installs,
        )
        host = command(session)
    words = Words()
    result = {
        "report": host_report(host, words),
        "summary": summary(host, words),
        "problems": [problem.worded(words) for problem in host.problems],
        "host": dumps(host),
        "peak": 1000 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]),
        "changes": remote.changes,
        "calls": remote.calls,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
