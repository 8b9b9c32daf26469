"""A project's .venv: the record of what it was installed from, and how a program starts in it."""

import json
import os
import signal
from pathlib import Path
from typing import Any, NoReturn

from ..base.stamps import STAMPS
from .options import Options

RECORD = "tfrig.json"


#: The kind of a stamp and a path -> that stamp.
Inputs = dict[tuple[str, str], str]


def note(venv: Path, environment: str, root: str, link: str, inputs: Inputs) -> None:
    """`root` is empty for the usual one. `inputs` are all that say what the environment holds."""
    record = {"project": str(venv.parent), "environment": environment, "root": root, "link": link}
    stamps = [[kind, path, stamp] for (kind, path), stamp in inputs.items()]
    (venv / RECORD).write_text(json.dumps({**record, "stamps": stamps}))


def renew(options: Options, inputs: Inputs) -> None:
    """Accept the inputs as they are now, with no install."""
    venv, record = _chosen(options)[0]
    note(venv, record["environment"], record["root"], record["link"], inputs)


def chosen_root(project: Path) -> str:
    """The one that an earlier command was given."""
    return next((str(record["root"]) for __, record in _records(project)), "")


def is_usable(options: Options) -> bool:
    """Return whether the venv is there, and leads to a live environment in the chosen ROOT."""
    for __, record in _chosen(options):
        return options.directory("root") in ("", record["root"]) and Path(record["link"], "bin/python").exists()
    return False


def current(options: Options) -> Path | None:
    """Return the venv, if nothing has changed since it was installed."""
    if not is_usable(options):
        return None
    venv, record = _chosen(options)[0]
    return venv if all(STAMPS[kind](path) == stamp for kind, path, stamp in _stamps(record)) else None


def _stamps(record: dict[str, Any]) -> list[list[str]]:
    """A record of tfrig 0.1 shows too little, so it calls for one install. After a rollback, that would undo it."""
    if "stamps" in record:
        return list(record["stamps"])
    live = Path(record["link"]).resolve()
    if any(int(other.name) > int(live.name) for other in live.parent.glob("[0-9]*")):
        return [["content", path, digest] for path, digest in record["files"].items()]
    return [["file", record["project"], "unknown"]]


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
