"""Runs a command of the user's, and keeps the end of what it prints."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import threading
import uuid
from pathlib import Path
from typing import Sequence

from ..common.checks import Ran
from ..common.errors import TfrigError, not_none
from ..common.fs import read_bytes
from ..common.redaction import exported_secrets, redact
from .checks import ending_of

#: This much of the end of the output is kept.
KEPT_BYTES = 20_000
#: Every process that a command starts inherits this variable, by which it is found even in a session of its own.
MARK = "TFRIG_STARTED_BY"
SECONDS_FOR_THE_LAST_OUTPUT = 5


def run_users_command(command: Sequence[str], directory: str, variables: dict[str, str], seconds: float) -> Ran:
    """Run a command with no input. Whatever it has started is killed when it ends, or when its time is up."""
    mark = uuid.uuid4().hex
    try:
        process = subprocess.Popen(
            command,
            cwd=directory or None,
            env={**variables, MARK: mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        message = f"{command[0]} cannot be started: {error.strerror}."
        raise TfrigError("bad-value", message, "Give the command as you would type it.") from error
    kept = bytearray()
    reader = threading.Thread(target=_keep_the_end, args=(process, kept), daemon=True)
    reader.start()
    has_timed_out = False
    try:
        ending = ending_of(process.wait(seconds))
    except subprocess.TimeoutExpired:
        ending = f"did not finish in {seconds:.0f} s"
        has_timed_out = True
    finally:
        _kill_all(process.pid, mark)
        process.wait()
    reader.join(SECONDS_FOR_THE_LAST_OUTPUT)
    output = kept.decode(errors="replace")
    for secret in exported_secrets():
        output = output.replace(secret, "...")
    return Ran(ending, redact(output), has_timed_out)


def _keep_the_end(process: subprocess.Popen[bytes], kept: bytearray) -> None:
    with not_none(process.stdout) as output:
        while block := os.read(output.fileno(), KEPT_BYTES):
            kept[:] = (kept + block)[-KEPT_BYTES:]


def _kill_all(group: int, mark: str) -> None:
    """Kill a process group, and each process that has left it and has the mark."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
    for process in Path("/proc").glob("[0-9]*"):
        if f"{MARK}={mark}".encode() in read_bytes(process / "environ"):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(int(process.name), signal.SIGKILL)
