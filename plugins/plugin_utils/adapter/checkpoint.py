"""What passes between tasks. Each is a process of its own, so it waits in the run's directory, as JSON."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible import constants

from ...module_utils.common.data import Data, decode, dumps, encode, field, loads
from ...module_utils.common.errors import not_none
from ...module_utils.common.fs import digest_of, write_atomically
from ...module_utils.common.lock import Lock
from ..workflow.results import HostResult


def run_directory() -> Path:
    """Private to one run of Ansible, which removes it when it ends."""
    path = Path(constants.DEFAULT_LOCAL_TMP, "tfrig")
    path.mkdir(exist_ok=True)
    return path


class Checkpoint(Data):
    #: None where the next task must plan.
    host: HostResult | None = None
    #: Whether it is the plan of a whole install, which the roles follow even if a variable changes meanwhile.
    whole: bool = False
    #: The components that roles have added to the request, and a digest of all that it was planned from.
    implied: tuple[str, ...] = ()
    inputs: str = ""
    assembled: bool = False
    #: The components whose roles have run on their own, each with the `inputs` that it was installed for.
    installed: dict[str, str] = field(default_factory=dict)
    #: The components whose roles are sure to follow. The first of them installs all.
    ahead: tuple[str, ...] = ()


class CheckpointFile:
    """`key` is `MACHINE.USER`: digests of the play and the host that runs the task, and of the user there."""

    def __init__(self, key: str) -> None:
        self.key, self._path = key, run_directory() / f"{key}.checkpoint"
        self._after_driver = run_directory() / f"{key.partition('.')[0]}.driver"

    def load(self) -> Checkpoint:
        if not self._path.exists():
            return Checkpoint()
        checkpoint: Checkpoint = json.loads(self._path.read_text(), object_hook=_decode)
        host, noted = checkpoint.host, self.after_driver
        if host and noted and self._after_driver.stat().st_mtime_ns > self._path.stat().st_mtime_ns:
            machine = replace(not_none(host.machine), hardware=not_none(noted.machine).hardware)
            return replace(checkpoint, host=replace(host, machine=machine, drivers=noted.drivers, stop=noted.stop))
        return checkpoint

    def save(self, checkpoint: Checkpoint) -> None:
        self._path.write_text(json.dumps(checkpoint, default=_encode))

    def note_driver(self, host: HostResult) -> None:
        """The driver is the machine's, so other users' tasks must hear of a change, or of a reboot that is due."""
        self._after_driver.write_text(dumps(replace(host, envs=())))

    @property
    def after_driver(self) -> HostResult | None:
        return loads(self._after_driver.read_text()) if self._after_driver.exists() else None


def _encode(value: object) -> object:
    """A lock is kept once for all hosts, and a checkpoint has only its digest."""
    if not isinstance(value, Lock):
        return encode(value)
    path = run_directory() / f"{digest_of(text := dumps(value))}.lock.json"
    if not path.exists():
        write_atomically(path, text)
    return {"@lock": path.name}


def _decode(found: dict[str, Any]) -> object:
    return loads((run_directory() / found["@lock"]).read_text()) if "@lock" in found else decode(found)


def last_result_path(host: str) -> Path:
    return run_directory() / f"{digest_of(host)}.result"
