"""One run of tfrig's own workflow and host operations in this process, with a fault at a chosen file operation.

Without Ansible's start-up, a random moment falls into the real work. It reads its task as JSON, and prints the report.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.errors import Problem, TfrigError
from plugins.module_utils.net import client
from plugins.module_utils.ops.base import Host, serve
from plugins.module_utils.ops.gc import CollectGarbage
from plugins.module_utils.ops.generation import RunChecks
from plugins.module_utils.ops.install import FindMissing
from plugins.module_utils.ops.status import QuickRollback
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.report.host import host_report
from plugins.plugin_utils.report.summary import summary
from plugins.plugin_utils.workflow import pipeline
from plugins.plugin_utils.workflow.gc import clean
from plugins.plugin_utils.workflow.rollback import roll_back_all
from plugins.plugin_utils.workflow.session import Session

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.symlink", "os.chmod", "subprocess.Popen"}
LEARNER_SUITE = "import learner\ndef checks(task):\n    yield 'fit', learner.train\n"
#: The names by which the tests choose an operation, where that is not its own in lower case.
STEPS = {FindMissing: "survey", RunChecks: "verify", CollectGarbage: "collect", QuickRollback: "rollback"}


class FaultyHost:
    """`fault` has the `kind` (`kill`, `kill-alone` or `fill`), the `operation`, and at `which` of its changes."""

    is_local = shares_cache = True

    def __init__(self, task, settings):
        self._task, self._fault = task, task.get("fault") or {}
        self._host = Host(settings.root, None, settings.check_hashes)
        self._operation, self.changes, self.calls = None, Counter(), []
        sys.addaudithook(self._audit)

    def _audit(self, event, arguments):
        if self._operation and (event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))):
            self.changes[self._operation] += 1
            if [self._operation, self.changes[self._operation]] == [self._fault.get(x) for x in ("operation", "which")]:
                delay = self._fault.get("delay")
                threading.Timer(delay, self._strike).start() if delay else self._strike()

    def _strike(self):
        if self._fault["kind"] == "fill":
            ballast = f"of={self._fault['ballast']}"
            subprocess.run(["dd", "if=/dev/zero", ballast, "bs=64k"], capture_output=True, check=False)
        else:  # Alone, it leaves its installers running.
            os.kill(os.getpid() if self._fault["kind"] == "kill-alone" else 0, signal.SIGKILL)

    def call(self, operation):
        self.calls.append(type(operation).__name__)
        if self._task.get("gc_before_each"):
            CollectGarbage(keep=0, keep_cache=False).run(self._host)
        if isinstance(operation, RunChecks) and operation.task.stack.package == "learner":
            programs = {**operation.programs, "check_learner.py": LEARNER_SUITE}
            operation = replace(operation, programs=programs, task=replace(operation.task, suites=("learner",)))
        self._operation = STEPS.get(type(operation), type(operation).__name__.lower())
        reply = loads(serve(dumps([self._host, operation])))
        self._operation = None
        if isinstance(reply, Problem):
            raise TfrigError.of(reply)
        return reply

    def say(self, text):
        pass


def main(task):
    client.PAUSES, client.STALL_SECONDS = (0.01,) * 4, 1.0
    settings = parse_settings({f"tfrig_{key}": value for key, value in task["settings"].items()}, None, local=True)
    remote, goal = FaultyHost(task, settings), task["goal"]
    commands = {"install": pipeline.install_all, "rollback": roll_back_all, "verify": pipeline.verify_live}
    with tempfile.TemporaryDirectory(dir=task["scratch"]) as scratch:
        host = commands.get(goal, clean)(Session(task.get("host", "box"), goal, settings, remote, *[Path(scratch)] * 2))
    told = {"report": host_report(host), "summary": summary(host), "problems": list(map(asdict, host.problems))}
    print(json.dumps({**told, "changes": remote.changes, "calls": remote.calls}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
