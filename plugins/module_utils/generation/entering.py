"""Starts a program in a generation that is not live, so that nothing of the live one can stand in for it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

#: Activates the generation $1, takes the live one's programs $2 off PATH again, and is replaced by what follows.
ENTER = """\
. "$1/bin/activate"
case "$PATH" in *:"$2":*) PATH=${PATH%%:"$2":*}:${PATH#*:"$2":} ;; esac
shift 2
exec "$@"
"""
#: These lead a generation's Python into a venv.
OF_A_VENV = ("VIRTUAL_ENV", "TFRIG_VENV", "TFRIG_GENERATION")


def command_in(generation: Path, command: Sequence[str]) -> list[str]:
    """Return the words that run a command with the generation's programs and libraries."""
    live = generation.parents[2] / "envs" / generation.parent.name
    return ["/bin/sh", "-c", ENTER, "tfrig", str(generation), str(live / "bin"), *command]


def variables_for(generation: Path) -> dict[str, str]:
    """Return this process's variables, without the paths that an activated environment or venv has added."""
    root = generation.parents[2]
    variables = {name: value for name, value in os.environ.items() if name not in OF_A_VENV}
    for name in ("PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"):
        entries = [entry for entry in variables.pop(name, "").split(":") if entry and not _is_activated(entry, root)]
        if entries:
            variables[name] = ":".join(entries)
    return {"PATH": os.defpath, **variables}


def _is_activated(entry: str, root: Path) -> bool:
    """Return whether a directory belongs to an environment of this ROOT, or holds the programs of any venv."""
    is_in_root = entry.startswith((f"{root}/generations/", f"{root}/envs/"))
    return is_in_root or os.path.exists(os.path.join(entry, "../pyvenv.cfg"))
