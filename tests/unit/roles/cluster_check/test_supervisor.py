"""The real supervisor, with no controller to tell it to leave."""

import os
import time
from pathlib import Path

from plugins.module_utils.ops.base import Host
from plugins.module_utils.ops.cluster import AwaitJob, Call, Join, StartJob
from plugins.plugin_utils.base.collection import role_programs


def test_it_answers_only_its_own_run_and_at_its_deadline_kills_what_has_left_its_parent(tmp_path):
    host = Host(str(tmp_path))
    task = {"token": "ours", "host": "a", "seconds": 4}
    end = Join("default", 1, role_programs("cluster_check/files/supervisor.py"), task, "lo", "", None).run(host)
    assert Call("ours", (end,)).run(host).rate and Call("else", (end,)).run(host).faults
    StartJob(end.directory, "job", ["sh", "-c", "setsid sleep 600 & echo $!"], {}, {}).run(host)
    daemon = Path("/proc", AwaitJob(end.directory, "job", 30).run(host).log_tail)
    assert b"sleep" in (daemon / "cmdline").read_bytes()
    deadline = time.monotonic() + 30
    while os.path.exists(end.directory) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not daemon.exists() and not os.path.exists(end.directory)
