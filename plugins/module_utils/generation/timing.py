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

LOG_SHOWN = 20_000


def time_script(
    generation: Path, script: Path, arguments: Sequence[str], directory: str, variables: dict[str, str]
) -> float:
    """From its start to its end. Its output is kept only to explain a failure."""
    command = [str(generation / "bin/python"), str(script), *arguments]
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        status = subprocess.call(
            command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        seconds = time.perf_counter() - started
        if status:
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_SHOWN))
            said = last_lines(NOISE.sub("", log.read().decode(errors="replace")), 3) or "it printed nothing"
            fix = "It must run to its end with no input. See that it does by itself."
            raise TfrigError("benchmark-failed", f"{script.name} {ending_of(status)}: {said.rstrip('.')}.", fix)
    return seconds


def users_variables(of_the_lock: dict[str, str]) -> dict[str, str]:
    """Less what an active environment has set, which would else count for both sides."""
    ours = {**of_the_lock, **dict(pair.partition("=")[::2] for pair in os.environ.get("TFRIG_WAS_SET", "").split())}
    return {
        name: value
        for name, value in os.environ.items()
        if ours.get(name) != value and not name.startswith("TFRIG_") and name != "VIRTUAL_ENV"
    }


seconds_of = time_script
