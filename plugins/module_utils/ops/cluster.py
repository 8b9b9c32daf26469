"""One host's part of a cluster's check.

A supervisor, roles/cluster_check/files/supervisor.py, stays on the host between these operations and runs the jobs.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ..common.data import Data
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import read_link, read_text, write_atomically
from ..common.text import Setting, text
from ..generation.checks import NOISE
from ..hardware import kfd, network, site
from .base import Host, Operation

#: If the user names no port, the first of these that is free is taken.
PORTS = range(29500, 29532)
CALL_SECONDS = 8.0
#: For this long a host sends to another, to measure the link.
SENDING_SECONDS = 0.5
LEAVING_SECONDS = 20.0


class Endpoint(Data):
    """Where the other hosts reach one host of the cluster."""

    host: str
    interface: str
    address: str
    port: int
    #: The supervisor's directory.
    directory: str
    #: The live generation's directory.
    generation: str

    @property
    def place(self) -> str:
        """The address and the port, as TensorFlow takes them."""
        return f"{self.address}:{self.port}"


class Join(Operation[Endpoint]):
    """Start the host's supervisor, which listens for the other hosts."""

    environment: str
    generation: int
    programs: dict[str, str]
    #: The supervisor's task: the `token` of the run, the `host` that it is, and the `seconds` that it has.
    task: dict[str, Any]
    interface: str
    known_as: str
    port: int | None
    supports_dry = True

    def run(self, host: Host) -> Endpoint:
        interface, address = network.interface_for(self.interface, self.known_as)
        with self._listener(address) as listener:
            directory = Path(tempfile.mkdtemp(prefix="tfrig-cluster-"))
            task = json.dumps({**self.task, "listener": listener.fileno()})
            for name, source in {**self.programs, "supervisor.json": task}.items():
                write_atomically(directory / name, source, 0o755)
            subprocess.Popen(
                [sys.executable, "-B", "supervisor.py"],
                cwd=directory,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
            port = listener.getsockname()[1]
        generation = host.environment(self.environment).generation(self.generation).directory
        return Endpoint(
            host=self.task["host"],
            interface=interface,
            address=address,
            port=port,
            directory=str(directory),
            generation=str(generation),
        )

    def _listener(self, address: str) -> socket.socket:
        """Open a port on every address, since TensorFlow will listen on all of them."""
        ports = [self.port] if self.port else PORTS
        for port in ports:
            try:
                return socket.create_server(("", port), backlog=socket.SOMAXCONN)
            except OSError as error:
                reason = os.strerror(error.errno or 0)
        message = f"Port {port} of {address} cannot be opened: {reason}."
        raise TfrigError("cluster-network", message, text("Change ", Setting("cluster_port"), " to one that is free."))


class Called(Data):
    """How well one host has reached the others."""

    #: Why each host that was not reached was not, by its name.
    faults: dict[str, str]
    #: The bytes a second that went to the first of the others.
    rate: int | None
    #: Whether some host has answered small packets and then lost large ones, as it does with a wrong MTU.
    has_mtu_fault: bool = False


class _Outcome(NamedTuple):
    """The bytes a second that one host has received, or why it was not reached."""

    rate: int | None = None
    fault: str = ""
    is_mtu_fault: bool = False


class Call(Operation[Called]):
    """Connect to the supervisor of each other host, and measure the link to the first."""

    token: str
    others: tuple[Endpoint, ...]
    supports_dry = True

    def run(self, host: Host) -> Called:
        seconds = [SENDING_SECONDS if position == 0 else 0 for position in range(len(self.others))]
        with ThreadPoolExecutor(128) as pool:
            outcomes = list(pool.map(self._call, self.others, seconds))
        return Called(
            faults={other.host: outcome.fault for other, outcome in zip(self.others, outcomes) if outcome.fault},
            rate=outcomes[0].rate,
            has_mtu_fault=any(outcome.is_mtu_fault for outcome in outcomes),
        )

    def _call(self, other: Endpoint, seconds: float) -> _Outcome:
        """Make sure that a host's own supervisor answers, and send to it for `seconds`."""
        has_answered = False
        try:
            connection = socket.create_connection((other.address, other.port), CALL_SECONDS)
            with connection, connection.makefile("rb") as replies:
                connection.sendall(self.token.encode())
                if replies.readline(1000).strip() != json.dumps(other.host).encode():
                    return _Outcome(fault="another host or program answers")
                has_answered = True
                # One large block always goes, since a wrong MTU lets only small packets through.
                began = time.monotonic()
                block = bytes(1 << 17)
                connection.sendall(block)
                while time.monotonic() < began + seconds:
                    connection.sendall(block)
                connection.shutdown(socket.SHUT_WR)
                received = int(replies.readline(100) or 0)
                return _Outcome(rate=int(received / (time.monotonic() - began)))
        except OSError as error:
            if error.strerror:  # A timeout has none.
                return _Outcome(fault=error.strerror.lower())
            if has_answered:
                return _Outcome(fault="small packets pass, and large ones do not", is_mtu_fault=True)
            return _Outcome(fault=f"no answer in {CALL_SECONDS:.0f} s")


class StartJob(Operation[None]):
    """Have the supervisor run a command."""

    directory: str
    name: str
    #: If it is empty, only the task is written, for a rank that mpirun starts.
    command: list[str]
    variables: dict[str, str]
    task: dict[str, Any]
    #: Whether the job needs the group of /dev/kfd.
    needs_kfd: bool = False
    #: The user as whom root runs a job that needs that group.
    gpu_user: str | None = None
    supports_dry = True

    def run(self, host: Host) -> None:
        directory = _existing(self.directory)
        (directory / f"{self.name}.json").write_text(json.dumps(self.task))
        if self.command:
            command = kfd.as_gpu_user(self.command, self.gpu_user, directory) if self.needs_kfd else self.command
            own = {"PATH": os.defpath, "HOME": self.directory, "TMPDIR": self.directory, "PYTHONDONTWRITEBYTECODE": "1"}
            job = {"command": command, "variables": {**own, **self.variables, **site.variables()}}
            write_atomically(directory / f"{self.name}.job", json.dumps(job))


class JobProgress(Data):
    """How far a job has come."""

    #: The last line of the rank's journal. It has the `stage`.
    facts: dict[str, Any]
    #: The exit status, which is None while the job runs.
    status: int | None
    log_tail: str
    #: For mpirun: each host to which it would go by ssh, and then the command.
    launches: list[str]


class AwaitJob(Operation[JobProgress]):
    """Wait up to `seconds` until a job is done, has ended, or has asked for so many `launches`."""

    directory: str
    name: str
    seconds: float
    launches: int | None = None
    supports_dry = True

    def run(self, host: Host) -> JobProgress:
        directory = _existing(self.directory)
        deadline = time.monotonic() + self.seconds
        while True:
            status = read_link(directory / f"{self.name}.status")
            journal = read_text(directory / f"{self.name}.jsonl").splitlines()
            facts = json.loads(journal[-1]) if journal else {}
            launches = list(directory.glob("*.launch"))
            has_launched = self.launches is not None and len(launches) >= self.launches
            if status or facts.get("stage") == "done" or has_launched or time.monotonic() > deadline:
                log = NOISE.sub("", read_text(directory / f"{self.name}.log"))
                return JobProgress(
                    facts=facts,
                    status=int(status) if status else None,
                    log_tail=last_lines(log, 3)[-700:],
                    launches=[read_text(path) for path in launches],
                )
            time.sleep(0.1)


class Leave(Operation[None]):
    """Have the supervisor end its jobs and remove its directory, and wait for that."""

    directory: str
    supports_dry = True

    def run(self, host: Host) -> None:
        directory = Path(self.directory)
        deadline = time.monotonic() + LEAVING_SECONDS
        with contextlib.suppress(FileNotFoundError):
            (directory / "leave").touch()
        while directory.exists() and time.monotonic() < deadline:
            time.sleep(0.05)


def _existing(directory: str) -> Path:
    """Return the supervisor's directory. Refuse if the supervisor has given up and removed it."""
    if not os.path.isdir(directory):
        fix = text("Raise ", Setting("cluster_timeout"), ".")
        raise TfrigError("cluster-timeout", "The check has run out of time on this host.", fix)
    return Path(directory)
