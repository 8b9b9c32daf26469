"""Hands a playbook's problems, unworded, to the command that has started it and shows them in its own words."""

import os
from pathlib import Path

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem
from ...module_utils.common.fs import digest_of, read_text

#: The environment variable in which the command names a directory of its own for the problems.
PROBLEMS_DIRECTORY = "TFRIG_PROBLEMS_DIRECTORY"


def save_problems(host: str, problems: list[Problem]) -> None:
    """Leave a host's problems for the command, if it has asked for them."""
    if directory := os.environ.get(PROBLEMS_DIRECTORY):
        Path(directory, digest_of(host)).write_text(dumps(problems))


def load_problems(directory: Path, host: str) -> list[Problem]:
    """Return the problems that were left for a host. One that has failed outside tfrig's tasks has none."""
    problems: list[Problem] = loads(read_text(directory / digest_of(host)) or "[]")
    return problems
