"""What one task leaves for the next. Each task is a process of its own, so this waits in a file, as JSON."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ansible import constants

from ...module_utils.common.data import Data, decode, dumps, encode, field, loads
from ...module_utils.common.errors import not_none
from ...module_utils.common.fs import digest_of, read_json, write_atomically
from ...module_utils.common.lock import Lock
from ..workflow.host_result import HostResult
from ..workflow.results import Stage

#: The key under which a checkpoint names the file that holds a lock.
LOCK_KEY = "@lock"


def run_directory() -> Path:
    """Return a directory that is private to this run of Ansible, which removes it when the run ends."""
    path = Path(constants.DEFAULT_LOCAL_TMP, "tfrig")
    path.mkdir(exist_ok=True)
    return path


class Checkpoint(Data):
    """How far one user on one host has got in a play."""

    #: The result of the last task. If it is None, the next task must plan.
    host: HostResult[Stage] | None = None
    #: Whether one plan serves the whole job. The roles then follow it, even if a variable changes meanwhile.
    is_whole_job: bool = False
    #: The extras that roles have added to the request.
    extras: tuple[str, ...] = ()
    #: A digest of the variables and extras from which the plan was made.
    inputs: str = ""
    #: Whether the new generations have been assembled.
    is_assembled: bool = False
    #: Maps each component role that has run on its own to the `inputs` of the plan that it installed for.
    installed_roles: dict[str, str] = field(default_factory=dict)
    #: The components whose roles the whole job will include. The first of those roles installs them all.
    queued_components: tuple[str, ...] = ()
    #: The name of the directory through which the hosts of a cluster's check talk to each other.
    cluster_directory: str = ""


class CheckpointFile:
    """The file of one checkpoint. Its key `MACHINE.USER` is a digest of the play and host, and one of the user."""

    def __init__(self, key: str) -> None:
        self.key = key
        self._path = run_directory() / f"{key}.checkpoint"
        machine = key.partition(".")[0]
        self._driver_path = run_directory() / f"{machine}.driver"

    def load(self) -> Checkpoint:
        """Return the saved checkpoint, with what another user's task has done to the driver since it was saved."""
        if not self._path.exists():
            return Checkpoint()
        checkpoint: Checkpoint = json.loads(self._path.read_text(), object_hook=_decode)
        host = checkpoint.host
        driver = self.load_driver_state()
        if not (host and driver and self._driver_path.stat().st_mtime_ns > self._path.stat().st_mtime_ns):
            return checkpoint
        machine = replace(not_none(host.machine), hardware=not_none(driver.machine).hardware)
        return replace(checkpoint, host=replace(host, machine=machine, drivers=driver.drivers, stop=driver.stop))

    def save(self, checkpoint: Checkpoint) -> None:
        """Write the checkpoint for the next task."""
        self._path.write_text(json.dumps(checkpoint, default=_encode))

    def save_driver_state(self, host: HostResult[Stage]) -> None:
        """Tell the tasks of every user on this machine of a change to its driver, or of a reboot that is due."""
        self._driver_path.write_text(dumps(replace(host, envs=())))

    def load_driver_state(self) -> HostResult[Stage] | None:
        """Return the host as the last step of a driver's role has left it, or None if no such step has run."""
        return loads(self._driver_path.read_text()) if self._driver_path.exists() else None


def _encode(value: object) -> object:
    """Encode a value for JSON. A lock is written once for all hosts, and a checkpoint holds only that file's name."""
    if not isinstance(value, Lock):
        return encode(value)
    content = dumps(value)
    path = run_directory() / f"{digest_of(content)}.lock.json"
    if not path.exists():
        write_atomically(path, content)
    return {LOCK_KEY: path.name}


def _decode(encoded: dict[str, object]) -> object:
    if LOCK_KEY in encoded:
        return loads((run_directory() / str(encoded[LOCK_KEY])).read_text())
    return decode(encoded)


def last_result_path(host: str) -> Path:
    """Return the file from which the role gpu_box takes its result, whichever of its tasks came last."""
    return run_directory() / f"{digest_of(host)}.result"


def save_last_result(host: str, result: Mapping[str, object]) -> None:
    """Record how a task has ended. The record counts as changed if an earlier task of the job has changed something."""
    path = last_result_path(host)
    earlier = read_json(path) or {}
    record: dict[str, object] = {"changed": bool(result.get("changed") or earlier.get("changed"))}
    record["switched"] = bool(result.get("switched") or earlier.get("switched"))
    for key in ("failed", "msg", "report"):
        if key in result:
            record[key] = result[key]
    path.write_text(json.dumps(record))


def forget_last_result(host: str) -> None:
    """Start the record of a new job, which has changed nothing yet."""
    last_result_path(host).unlink(missing_ok=True)
