"""Runs the system's own programs, in English and with no questions."""

from __future__ import annotations

import os
import subprocess
from typing import Any

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
QUIET = {"LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_MODE": "l", "PATH": SYSTEM_PATH}
NOT_FOUND = 127


def run(
    *command: str,
    seconds: float | None = None,
    stdin: str = "",
    variables: dict[str, str] | None = None,
    **options: Any,
) -> tuple[int, str]:
    """Its exit status and all of its output. A program that is not there, or does not end in time, has failed."""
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
        return NOT_FOUND, str(error)
    return result.returncode, result.stdout


def output(*command: str) -> str:
    """Of a quick question; empty where it fails."""
    status, text = run(*command, seconds=30)
    return "" if status else text.strip()
