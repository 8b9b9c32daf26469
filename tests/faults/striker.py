"""The host's half of a run with a fault: it serves operations, and strikes at a chosen change to a file.

As a program, on another machine, it answers each line of JSON with one.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter

from plugins.module_utils.ops import base, driver, gc, generation, install, status  # noqa: F401

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.symlink", "os.chmod", "subprocess.Popen"}


def cut_power(commit):
    """With `commit`, another program has just made the file system write its journal, and none of our data."""
    if commit:
        with open("/var/tmp/other", "w") as stream:
            os.fsync(stream.fileno())
    with open("/proc/sysrq-trigger", "w") as stream:
        stream.write("b")


class Striker:
    """Serves operations. `fault` has its `kind`, the class name of an `operation`, and at `which` of its changes."""

    def __init__(self, fault):
        self._fault = fault
        self._operation = None
        self.changes = Counter()
        sys.addaudithook(self._audit)

    def serve(self, name, request):
        self._operation = name
        reply = base.serve(request)
        self._operation = None
        return reply, self.changes

    def _audit(self, event, arguments):
        if self._operation and (event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))):
            name = self._operation
            if name == "FetchAndInstall":  # Its two halves go by the names of the operations that do one each.
                is_download = any(place in str(arguments[0]) for place in ("/cache/sha256", "/incoming"))
                name = "Fetch" if is_download and event != "os.symlink" else "Install"
            self.changes[name] += 1
            if name == self._fault.get("operation") and self.changes[name] == self._fault.get("which"):
                if delay := self._fault.get("delay"):
                    threading.Timer(delay, self._strike).start()
                else:
                    self._strike()

    def _strike(self):
        if self._fault["kind"] == "fill":
            ballast = f"of={self._fault['ballast']}"
            subprocess.run(["dd", "if=/dev/zero", ballast, "bs=64k"], capture_output=True, check=False)
        elif self._fault["kind"] == "power":
            cut_power(self._fault["commit"])
        else:  # Alone, it leaves its installers running.
            os.kill(os.getpid() if self._fault["kind"] == "kill-alone" else 0, signal.SIGKILL)


if __name__ == "__main__":
    striker = Striker(json.loads(sys.stdin.readline()))
    for line in sys.stdin:
        print(json.dumps(striker.serve(*json.loads(line))), flush=True)
