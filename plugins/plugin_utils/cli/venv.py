"""A project's .venv: the record of what it was installed from, and how a program starts in it."""

import hashlib
import json
import os
import signal
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from .options import Options

RECORD = "tfrig.json"


def note(venv: Path, environment: str, root: str, link: str, files: Iterable[Path]) -> None:
    """`root` is empty for the usual one. `files` are all that say what the environment holds."""
    record = {"project": str(venv.parent), "environment": environment, "root": root, "link": link}
    (venv / RECORD).write_text(json.dumps({**record, "files": {str(path): _digest(path) for path in files}}))


def chosen_root(project: Path) -> str:
    """The one that an earlier command was given."""
    return next((str(record["root"]) for __, record in _records(project)), "")


def current(options: Options) -> Path | None:
    """The venv, if nothing has changed since it was installed. A rollback is no such change."""
    for venv, record in _chosen(options):
        is_there = options.directory("root") in ("", record["root"]) and Path(record["link"], "bin/python").exists()
        if is_there and all(_digest(Path(path)) == digest for path, digest in record["files"].items()):
            return venv
    return None


def of(options: Options) -> Path:
    return _chosen(options)[0][0]


def become(venv: Path, words: tuple[str, ...]) -> NoReturn:
    """Signals, input and the exit status are then the program's."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if words[0].endswith(".py") and os.path.isfile(words[0]) and not ("/" in words[0] and os.access(words[0], os.X_OK)):
        words = ("python", *words)
    script = 'VIRTUAL_ENV_DISABLE_PROMPT=${VIRTUAL_ENV_DISABLE_PROMPT-1}; . "$1" && shift && exec "$@"'
    os.environ.pop("TFRIG_COMMAND", None)
    os.execv("/bin/sh", ["sh", "-c", script, "tfrig", str(venv / "bin/activate"), *words])


def _chosen(options: Options) -> list[tuple[Path, dict[str, Any]]]:
    project = options.find_project()
    found = _records(project) if project else []
    return [x for x in found if (x[1]["environment"] == options.env if options.env else x[0].name == ".venv")]


def _records(project: Path) -> list[tuple[Path, dict[str, Any]]]:
    """A copy of a project has the records of the first, which say nothing of it."""
    found = []
    for path in sorted(project.glob(f".venv*/{RECORD}")):
        try:
            record = json.loads(path.read_bytes())
            found += [(path.parent, record)] if record["project"] == str(project) else []
        except (OSError, ValueError):
            continue
    return found


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return ""
