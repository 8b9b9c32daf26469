"""A project's .venv: the record of what it was installed from, and how a program starts in it."""

import json
import os
import signal
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ..base.stamps import STAMPS
from .options import Options

RECORD = "tfrig.json"
#: The stamps of the files from which an environment was installed, by their kind and path.
Stamps = dict[tuple[str, str], str]
#: Activates the venv that is its first argument, and is replaced by the program that follows.
ACTIVATE_AND_EXEC = 'VIRTUAL_ENV_DISABLE_PROMPT=${VIRTUAL_ENV_DISABLE_PROMPT-1}; . "$1" && shift && exec "$@"'


class Venv(NamedTuple):
    """A venv that tfrig has made, and the content of its record."""

    path: Path
    record: dict[str, Any]


def write_record(venv: Path, environment: str, root: str, link: str, stamps: Stamps, groups: list[str]) -> None:
    """Record what a venv was installed from. `root` is empty for the usual ROOT."""
    record = {
        "project": str(venv.parent),
        "environment": environment,
        "root": root,
        "link": link,
        "groups": groups,
        "stamps": [[kind, path, stamp] for (kind, path), stamp in stamps.items()],
    }
    (venv / RECORD).write_text(json.dumps(record))


def renew_record(options: Options, stamps: Stamps) -> None:
    """Accept the files as they are now, with no install."""
    path, record = _chosen(options)[0]
    write_record(path, record["environment"], record["root"], record["link"], stamps, record.get("groups", []))


def remembered_root(project: Path) -> str:
    """Return the ROOT that an earlier install of this project was given, or an empty string."""
    venvs = _venvs_of(project)
    return str(venvs[0].record["root"]) if venvs else ""


def remembered_groups(options: Options) -> list[str] | None:
    """Return the groups that the last install of this project was given, or None if that is not known."""
    venvs = _chosen(options)
    return venvs[0].record.get("groups") if venvs else None


def is_usable(options: Options) -> bool:
    """Return whether the venv is there, and leads to a live environment in the chosen ROOT."""
    venvs = _chosen(options)
    if not venvs:
        return False
    record = venvs[0].record
    return options.directory("root") in ("", record["root"]) and Path(record["link"], "bin/python").exists()


def is_up_to_date(options: Options) -> bool:
    """Return whether the venv is usable, and nothing from which it was installed has changed."""
    if not is_usable(options):
        return False
    record = _chosen(options)[0].record
    return all(STAMPS[kind](path) == stamp for kind, path, stamp in _recorded_stamps(record))


def path_of(options: Options) -> Path:
    """Return the venv of the chosen environment, which must have been installed."""
    return _chosen(options)[0].path


def exec_in_venv(venv: Path, program: tuple[str, ...]) -> NoReturn:
    """Replace this process with a program in the venv. Signals, input and the exit status are then the program's."""
    _exec(["/bin/sh", "-c", ACTIVATE_AND_EXEC, "tfrig", str(venv / "bin/activate")], program, dict(os.environ))


def exec_in_generation(generation: Path, program: tuple[str, ...]) -> NoReturn:
    """Replace this process with a program in a generation that is not live. The venv's own packages are not there."""
    from ...module_utils.generation.entering import command_in, variables_for  # noqa: PLC0415

    _exec(command_in(generation, ()), program, variables_for(generation))


def _exec(activating: list[str], program: tuple[str, ...], variables: dict[str, str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if _needs_an_interpreter(program[0]):
        program = ("python", *program)
    variables.pop("TFRIG_COMMAND", None)
    os.execve(activating[0], [*activating, *program], variables)


def _needs_an_interpreter(name: str) -> bool:
    """Return whether this is a Python script that the shell could not start."""
    is_script = name.endswith(".py") and os.path.isfile(name)
    return is_script and not ("/" in name and os.access(name, os.X_OK))


def _recorded_stamps(record: dict[str, Any]) -> list[list[str]]:
    """Return the kind, path and stamp of each file in a record.

    A record of tfrig 0.1 shows too little, so it gets a stamp that calls for one install. After a rollback that install
    would undo it, so there the few files that the record has must do.
    """
    if "stamps" in record:
        return list(record["stamps"])
    live = Path(record["link"]).resolve()
    is_rolled_back = any(int(other.name) > int(live.name) for other in live.parent.glob("[0-9]*"))
    if is_rolled_back:
        return [["content", path, digest] for path, digest in record["files"].items()]
    return [["file", record["project"], "unknown"]]


def _chosen(options: Options) -> list[Venv]:
    """Return the venv of --env, or else the project's .venv, in a list that is empty if it is not there."""
    project = options.find_project()
    venvs = _venvs_of(project) if project else []
    if options.env:
        return [venv for venv in venvs if venv.record["environment"] == options.env]
    return [venv for venv in venvs if venv.path.name == ".venv"]


def _venvs_of(project: Path) -> list[Venv]:
    """Return a project's venvs. Those that were copied along with another project's directory do not count."""
    venvs = []
    for path in sorted(project.glob(f".venv*/{RECORD}")):
        try:
            record = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue
        if record["project"] == str(project):
            venvs.append(Venv(path.parent, record))
    return venvs
