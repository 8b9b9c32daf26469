"""Looks after one host's part of a cluster's check, in a directory of its own. It runs in the host's own Python.

It answers the other hosts until the first job, and starts each NAME.job that appears. At its deadline, or once there is
a file `leave`, it kills all that it has started, whether or not the controller is still there.
"""

import contextlib
import ctypes
import glob
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from typing import Any, Dict, List

#: With this option, a process that leaves its parent, as MPI's daemons do, becomes ours.
PR_SET_CHILD_SUBREAPER = 36


def answer(connection: socket.socket, task: Dict[str, Any]) -> None:
    """Send this host's name to a caller that knows the run's token, and then the count of the bytes that it sends."""
    with contextlib.suppress(OSError), connection:
        connection.settimeout(30)
        if connection.recv(len(task["token"]), socket.MSG_WAITALL).decode(errors="replace") == task["token"]:
            connection.sendall(json.dumps(task["host"]).encode() + b"\n")
            chunks = iter(lambda: connection.recv(1 << 20), b"")
            count = sum(map(len, chunks))
            connection.sendall(b"%d\n" % count)


def listen(listener: socket.socket, task: Dict[str, Any]) -> None:
    """Answer each caller in a thread of its own, until the socket is closed."""
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=answer, args=(listener.accept()[0], task), daemon=True).start()


def start(name: str) -> "subprocess.Popen[bytes]":
    """Start the command of NAME.job, with its output in NAME.log."""
    with open(f"{name}.job") as stream, open(f"{name}.log", "wb") as log:
        job = json.load(stream)
        return subprocess.Popen(job["command"], env=job["variables"], stdout=log, stderr=log)


def children() -> List[int]:
    """Return the id of each process whose parent is this one."""
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as stream:
            parent = stream.read().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                found.append(int(path.split("/")[2]))
    return found


def supervise(listener: socket.socket, deadline: float) -> None:
    """Start each job that appears, and link NAME.status to its exit status, until the deadline or the file `leave`."""
    jobs: Dict[str, subprocess.Popen[bytes]] = {}
    while time.monotonic() < deadline and not os.path.exists("leave"):
        for name in {path[: -len(".job")] for path in glob.glob("*.job")} - jobs.keys():
            if not jobs:  # TensorFlow needs the port.
                listener.shutdown(socket.SHUT_RDWR)
                listener.close()
            jobs[name] = start(name)
        for name, process in jobs.items():
            if process.returncode is None and process.poll() is not None:
                os.symlink(str(process.returncode), f"{name}.status")
        time.sleep(0.1)


def main() -> None:
    """Supervise the jobs, and then kill all that is left of them and remove the directory."""
    with open("supervisor.json") as stream:
        task = json.load(stream)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    listener = socket.socket(fileno=task["listener"])
    threading.Thread(target=listen, args=(listener, task), daemon=True).start()
    try:
        supervise(listener, time.monotonic() + task["seconds"])
    finally:
        while children():
            for child in children():
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        shutil.rmtree(os.getcwd())


if __name__ == "__main__":
    main()
