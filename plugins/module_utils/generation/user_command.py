"""Runs a command of the user's, and keeps the end of what it prints."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
from typing import Sequence

from ..common.checks import Ran
from ..common.errors import TfrigError
from ..common.redaction import redact
from .checks import ending_of

#: This much of the end of the output is kept.
KEPT_BYTES = 20_000


def run_users_command(command: Sequence[str], directory: str, variables: dict[str, str], seconds: float) -> Ran:
    """Run a command with no input. Whatever it has started is killed when it ends, or when its time is up."""
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=directory or None,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            message = f"{command[0]} cannot be started: {error.strerror}."
            raise TfrigError("bad-value", message, "Give the command as you would type it.") from error
        has_timed_out = False
        try:
            ending = ending_of(process.wait(seconds))
        except subprocess.TimeoutExpired:
            ending = f"did not finish in {seconds:.0f} s"
            has_timed_out = True
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - KEPT_BYTES))
        return Ran(ending, redact(output.read().decode(errors="replace")), has_timed_out)
