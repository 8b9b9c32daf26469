"""One run of tfrig's own planner and host operations in this process, with a fault at a chosen file operation.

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
from dataclasses import asdict
from pathlib import Path

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.fs import explained_os_errors
from plugins.module_utils.net import client as web
from plugins.module_utils.ops.install import Operations
from plugins.module_utils.ops.quick_rollback import revert
from plugins.module_utils.ops.status import look
from plugins.module_utils.store.root import Root
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.lockfile.text import ORDER, TOOLS
from plugins.plugin_utils.report import host as report
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.workflow.gc import clean
from plugins.plugin_utils.workflow.install import Installer
from plugins.plugin_utils.workflow.probe import Planner
from plugins.plugin_utils.workflow.results import Run
from plugins.plugin_utils.workflow.rollback import Rollback
from plugins.plugin_utils.workflow.verify import verify

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.symlink", "os.chmod", "subprocess.Popen"}
LEARNER_SUITE = "import learner\ndef checks(task):\n    yield 'fit', learner.train\n"


class Host:
    """`fault` has the `kind` (`kill`, `kill-alone` or `fill`), the `operation`, and at `which` of its changes."""

    shares_cache = True

    def __init__(self, task, settings):
        self._task, self._settings, self._fault = task, settings, task.get("fault") or {}
        self._operation, self.changes, self.calls = None, Counter(), []
        sys.addaudithook(self._audit)

    def _audit(self, event, arguments):
        if self._operation and (event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))):
            self.changes[self._operation] += 1
            if (self._operation, self.changes[self._operation]) == (
                self._fault.get("operation"),
                self._fault.get("which"),
            ):
                delay = self._fault.get("delay")
                threading.Timer(delay, self._strike).start() if delay else self._strike()

    def _strike(self):
        if self._fault["kind"] == "fill":
            ballast = f"of={self._fault['ballast']}"
            subprocess.run(["dd", "if=/dev/zero", ballast, "bs=64k"], capture_output=True, check=False)
        else:  # Alone, it leaves its installers running.
            os.kill(os.getpid() if self._fault["kind"] == "kill-alone" else 0, signal.SIGKILL)

    def probe(self, root, environments, detail, revert_to=None):
        if revert_to is None:
            return json.loads(json.dumps(look(root, environments, detail)))
        self._operation = "rollback"
        try:
            return json.loads(json.dumps(revert(root, environments, revert_to, self._settings.check_hashes)))
        finally:
            self._operation = None

    def call(self, operation, root, network=None, **arguments):
        self.calls.append(operation)
        if self._task.get("gc_before_each"):
            Operations(Root(root), None, web.Network()).collect(keep=0, keep_cache=False)
        if operation == "verify" and arguments["task"]["stack"]["package"] == "learner":
            arguments["programs"]["check_learner.py"], arguments["task"]["suites"] = LEARNER_SUITE, ["learner"]
        host = Operations(Root(root), None, network or web.Network(), self._settings.check_hashes)
        self._operation = operation
        try:
            with explained_os_errors("tfrig_root"):
                return json.loads(json.dumps(getattr(host, operation)(**json.loads(json.dumps(arguments)))))
        finally:
            self._operation = None

    def say(self, text):
        pass


def install(planner):
    """The steps of gpu_box.yml."""
    run, installer = planner.run, Installer(planner.run, planner.remote, planner.sources)
    planner.start()
    for env in run.pending:
        with env.ending_as("failed"):
            installer.survey(env, None)
            for role in ORDER[len(TOOLS) :]:
                installer.install(env, role)
            installer.assemble(env)
            verify(run, env, planner.remote)
            if not env.problems:
                installer.switch(env)


def main(task):
    web.PAUSES, web.STALL_SECONDS = (0.01,) * 4, 1.0
    settings = parse_settings({f"tfrig_{key}": value for key, value in task["settings"].items()}, None, local=True)
    host, run = Host(task, settings), Run(task.get("host", "box"), task["goal"])
    steps = {"install": install, "rollback": lambda planner: Rollback(planner).start(), "verify": Planner.start}
    with tempfile.TemporaryDirectory(dir=task["scratch"]) as scratch:
        sources = Sources(settings, Path(scratch))
        try:
            steps.get(run.goal, clean)(
                Planner(run, settings, shipped_catalog(), host, sources, Path(scratch), lambda *_: False)
            )
        except TfrigError as error:
            run.stop("refused", error.problem)
    problems = [*run.problems, *(problem for env in run.envs.values() for problem in env.problems)]
    told = {"report": report.host_report(run), "problems": list(map(asdict, problems)), "changes": host.changes}
    told["calls"] = host.calls
    print(json.dumps({**told, "summary": report.summary(run)}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
