"""One host's part of a cluster's check. roles/cluster_check/files/warden.py stays between these, and runs the jobs."""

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
from typing import Any

from ..common.data import Data
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import read_link, read_text, write_atomically
from ..generation.checks import NOISE
from ..hardware import kfd, network, site
from .base import Host, Operation

#: Where none is set, the first of these that is free.
PORTS = range(29500, 29532)
CALL_SECONDS, SENDING_SECONDS, LEAVING_SECONDS = 8.0, 0.5, 20.0


class Endpoint(Data):
    host: str
    interface: str
    address: str
    port: int
    #: The warden's directory, and the live generation's.
    directory: str
    generation: str

    @property
    def place(self) -> str:
        return f"{self.address}:{self.port}"


class Join(Operation[Endpoint]):
    environment: str
    generation: int
    programs: dict[str, str]
    #: What the warden is told: the `token` of the run, the `host` that it is, and the `seconds` that it has.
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
            for name, source in {**self.programs, "warden.json": task}.items():
                write_atomically(directory / name, source, 0o755)
            quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            command = [sys.executable, "-B", "warden.py"]
            subprocess.Popen(command, cwd=directory, pass_fds=[listener.fileno()], start_new_session=True, **quiet)
            port = listener.getsockname()[1]
        generation = host.environment(self.environment).generation(self.generation).directory
        return Endpoint(self.task["host"], interface, address, port, str(directory), str(generation))

    def _listener(self, address: str) -> socket.socket:
        """TensorFlow listens on every address, so the port must be free on all."""
        for port in [self.port] if self.port else PORTS:
            try:
                return socket.create_server(("", port), backlog=socket.SOMAXCONN)
            except OSError as error:
                reason = os.strerror(error.errno or 0)
        message = f"Port {port} of {address} cannot be opened: {reason}."
        raise TfrigError("cluster-network", message, "Set tfrig_cluster_port to one that is free.")


class Called(Data):
    #: A host -> why it was not reached.
    faults: dict[str, str]
    #: Bytes a second to the first of the others.
    rate: int | None


class Call(Operation[Called]):
    token: str
    others: tuple[Endpoint, ...]
    supports_dry = True

    def run(self, host: Host) -> Called:
        with ThreadPoolExecutor(128) as pool:
            answers = list(pool.map(self._call, self.others, [SENDING_SECONDS, *[0] * len(self.others)]))
        faults = {other.host: x for other, x in zip(self.others, answers) if isinstance(x, str)}
        return Called(faults, answers[0] if isinstance(answers[0], int) else None)

    def _call(self, other: Endpoint, seconds: float) -> int | str:
        """Large packets go too, since a wrong MTU lets only small ones through."""
        fault = f"no answer in {CALL_SECONDS:.0f} s"
        try:
            with socket.create_connection((other.address, other.port), CALL_SECONDS) as line, line.makefile(
                "rb"
            ) as said:
                line.sendall(self.token.encode())
                if said.readline(1000).strip() != json.dumps(other.host).encode():
                    return "another host or program answers"
                fault, began, block = "small packets pass, and large ones do not", time.monotonic(), bytes(1 << 17)
                line.sendall(block)
                while time.monotonic() < began + seconds:
                    line.sendall(block)
                line.shutdown(socket.SHUT_WR)
                return int(int(said.readline(100) or 0) / (time.monotonic() - began))
        except OSError as error:
            return (error.strerror or fault).lower()


class StartJob(Operation[None]):
    directory: str
    name: str
    #: With none, only the task is written, for a rank that mpirun starts.
    command: list[str]
    variables: dict[str, str]
    task: dict[str, Any]
    #: Whether it needs the group of /dev/kfd, and as whom root runs it.
    needs_kfd: bool = False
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
    #: The last line of the rank's journal. It has the `stage`.
    facts: dict[str, Any]
    #: None while it runs.
    status: int | None
    log_tail: str
    #: For mpirun: each host to which it would go by ssh, and then the command.
    launches: list[str]


class AwaitJob(Operation[JobProgress]):
    """Until it is done, has ended or has asked for so many launches."""

    directory: str
    name: str
    seconds: float
    launches: int | None = None
    supports_dry = True

    def run(self, host: Host) -> JobProgress:
        directory, deadline = _existing(self.directory), time.monotonic() + self.seconds
        while True:
            status = read_link(directory / f"{self.name}.status")
            journal = read_text(directory / f"{self.name}.jsonl").splitlines()
            facts, launches = json.loads(journal[-1]) if journal else {}, list(directory.glob("*.launch"))
            has_launched = self.launches is not None and len(launches) >= self.launches
            if status or facts.get("stage") == "done" or has_launched or time.monotonic() > deadline:
                said = last_lines(NOISE.sub("", read_text(directory / f"{self.name}.log")), 3)[-700:]
                return JobProgress(facts, int(status) if status else None, said, list(map(read_text, launches)))
            time.sleep(0.1)


class Leave(Operation[None]):
    directory: str
    supports_dry = True

    def run(self, host: Host) -> None:
        directory, deadline = Path(self.directory), time.monotonic() + LEAVING_SECONDS
        with contextlib.suppress(FileNotFoundError):
            (directory / "leave").touch()
        while directory.exists() and time.monotonic() < deadline:
            time.sleep(0.05)


def _existing(directory: str) -> Path:
    if not os.path.isdir(directory):
        raise TfrigError(
            "cluster-timeout", "The check has run out of time on this host.", "Raise tfrig_cluster_timeout."
        )
    return Path(directory)
