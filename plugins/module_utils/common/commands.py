"""Runs the system's own programs, in English and with no questions."""

from __future__ import annotations

import os
import subprocess
from typing import Any, NamedTuple

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#: With these, a program answers in English, asks nothing and restarts no service.
QUIET = {"LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_MODE": "l", "PATH": SYSTEM_PATH}
NOT_FOUND = 127


class Result(NamedTuple):
    """A program's exit status, and its standard output and error together."""

    status: int
    output: str


def run(
    *command: str,
    seconds: float | None = None,
    stdin: str = "",
    variables: dict[str, str] | None = None,
    **options: Any,
) -> Result:
    """Run a program to its end. One that is not there, or takes more than `seconds`, has the status `NOT_FOUND`."""
    try:
        result = subprocess.run(
            command,
            env={**os.environ, **QUIET, **(variables or {})},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=seconds,
            check=False,
            **options,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Result(NOT_FOUND, str(error))
    return Result(result.returncode, result.stdout)


def succeeds(*command: str, seconds: float | None = None) -> bool:
    """Run a program, and return whether its exit status is 0."""
    return run(*command, seconds=seconds).status == 0


def output(*command: str) -> str:
    """Return the output of a program that answers quickly, or an empty string if it fails."""
    result = run(*command, seconds=30)
    return "" if result.status else result.output.strip()
