"""Times a user's script in a generation."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

from ..common.errors import TfrigError
from ..common.formatting import last_lines
from .checks import NOISE, ending_of

#: So many bytes of the end of a failed script's output are read.
LOG_TAIL = 20_000


def time_script(
    generation: Path, script: Path, arguments: Sequence[str], directory: str, variables: dict[str, str]
) -> float:
    """Run a script in a generation, and return its seconds. Its output is kept only to explain a failure."""
    command = [str(generation / "bin/python"), str(script), *arguments]
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        status = subprocess.call(
            command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        seconds = time.perf_counter() - started
        if status:
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL))
            output = last_lines(NOISE.sub("", log.read().decode(errors="replace")), 3) or "it printed nothing"
            fix = "The script must run to its end with no input. Run it by itself, to see that it does."
            raise TfrigError("benchmark-failed", f"{script.name} {ending_of(status)}: {output.rstrip('.')}.", fix)
    return seconds


def users_variables(locked_variables: dict[str, str]) -> dict[str, str]:
    """Return this process's variables, less those of an active environment, which would count for both sides."""
    ours = dict(locked_variables)
    for assignment in os.environ.get("TFRIG_WAS_SET", "").split():
        name, __, value = assignment.partition("=")
        ours[name] = value
    return {
        name: value
        for name, value in os.environ.items()
        if ours.get(name) != value and not name.startswith("TFRIG_") and name != "VIRTUAL_ENV"
    }
