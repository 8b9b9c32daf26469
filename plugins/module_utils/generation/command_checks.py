"""The checks `check-NAME`, each of which runs a command of the user's in a generation."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re
import tarfile
import tempfile
from pathlib import Path
from typing import Iterator

from ..common.checks import TIMEOUT, Check, UserCommands
from .entering import command_in, variables_for
from .user_command import run_users_command

LINES_SHOWN = 15
LONGEST_LINE = 300
#: This matches a terminal's escape sequences, and the other characters that could steer one.
CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def run_commands(generation: Path, checks: UserCommands, waived: tuple[str, ...]) -> list[Check]:
    """Run the commands one after the other, and return their results."""
    variables = {**variables_for(generation), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    results = []
    with _directory(checks.place) as directory:
        for name, command in checks.commands.items():
            if any(fnmatch.fnmatchcase(name, pattern) for pattern in waived):
                results.append(Check.waived(name))
                continue
            ran = run_users_command(command_in(generation, command), directory, variables, checks.seconds)
            if ran.ending:
                detail = f"it {ran.ending}{_last_lines(ran.output)}"
                results.append(Check(name, "failed", detail, fault=TIMEOUT if ran.has_timed_out else ""))
            else:
                results.append(Check(name, "passed", "it has succeeded"))
    return results


@contextlib.contextmanager
def _directory(place: str) -> Iterator[str]:
    """Yield a directory, or a temporary one with the files of the controller's tar file."""
    if os.path.isdir(place):
        yield place
        return
    with tempfile.TemporaryDirectory(prefix="tfrig-checks-") as copy:
        with tarfile.open(place) as archive:
            archive.extractall(copy)
        yield copy


def _last_lines(output: str) -> str:
    lines = (CONTROL.sub("", line).rstrip() for line in output.splitlines())
    last = [line[:LONGEST_LINE] for line in lines if line][-LINES_SHOWN:]
    return ", after these lines:" + "".join(f"\n    {line}" for line in last) if last else ""
