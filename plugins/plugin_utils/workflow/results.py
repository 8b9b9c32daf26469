"""The state of one host's run, which passes from role to role."""

from __future__ import annotations

import contextlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ...module_utils.common.errors import Problem, TfrigError, known
from ...module_utils.common.fs import digest_of, remove
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import Transfer
from ...module_utils.net.client import Network
from ..config.hardware import Hardware
from ..config.request import Request
from ..driver.amdgpu_plan import AmdgpuPlan
from ..driver.nvidia_plan import DriverPlan
from ..lockfile.text import Lock
from ..resolver.build_recipe import Recipe
from ..resolver.model import Stack
from .upload import Piece


class Remote(Protocol):
    """A host, as Ansible reaches it."""

    #: Whether its cache is the controller's.
    shares_cache: bool

    def probe(
        self, root: str | None, environments: list[str], detail: str, revert_to: int | None = None
    ) -> dict[str, Any]:
        """With `revert_to`, a generation or 0 for the parent, it also switches where module_utils/revert.py may."""

    def call(self, operation: str, root: str, network: Network | None = None, **arguments: Any) -> dict[str, Any]: ...

    def send(self, root: str, chunk: list[Piece]) -> None:
        """Copy from the controller's cache into the host's, which checks each file once it is whole."""

    def receive(self, path: str, target: Path) -> None:
        """Copy a file of the host's to the controller."""

    def say(self, text: str) -> None:
        """Tell whoever is watching, now."""


@dataclass
class Env:
    name: str
    #: As in the report. An environment stays `planned` until it is live or has failed.
    status: str = "planned"
    request: Request | None = None
    #: The oldest NVIDIA driver that it can use.
    driver_floor: str | None = None
    #: The AMD GPUs that it uses.
    gfx: list[str] = field(default_factory=list)
    stack: Stack | None = None
    lock: Lock | None = None
    lock_path: Path | None = None
    lock_changed: bool = False
    #: The lock that this one replaces: the live generation's, or else the file's.
    previous: Lock | None = None
    warnings: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    optimizations: tuple[str, ...] = ()
    #: The wheel that must be built before there can be a lock, and the one that has been.
    to_build: Recipe | None = None
    built: dict[str, str] = field(default_factory=dict)
    benchmark: dict[str, Any] = field(default_factory=dict)
    #: Names of the entries that the store lacks; None until the host has been asked.
    missing: list[str] | None = None
    #: The files of those entries, in the order in which they are needed.
    transfers: dict[LockedFile, Transfer] = field(default_factory=dict)
    #: Those of them that the cache did not hold at the start.
    downloads: list[LockedFile] = field(default_factory=list)
    generation: int | None = None
    checks: list[dict[str, Any]] = field(default_factory=list)
    verified_now: bool = False
    switched: bool = False
    #: For the doctor: the Python, what it loads, and the settings that would give a working stack.
    examined: dict[str, Any] = field(default_factory=dict)
    #: For a rollback, the generations that the host has.
    history: list[dict[str, Any]] = field(default_factory=list)

    @property
    def locked(self) -> Lock:
        """For the steps that come after locking."""
        return known(self.lock)

    @contextlib.contextmanager
    def ending_as(self, status: str) -> Iterator[None]:
        """A problem ends this environment's run, and no other's."""
        try:
            yield
        except TfrigError as error:
            self.status = status
            self.problems.append(error.problem)


@dataclass
class Run:
    host: str
    #: `plan`, `lock`, `bundle`, `install`, `verify`, `rollback`, `gc`, `uninstall`, `doctor` or `build`.
    goal: str
    #: Whether a role started it for itself, with no playbook of ours around it.
    standalone: bool = False
    #: Under --check, nothing is written.
    dry: bool = False
    #: The entries of `tfrig_with` that the roles of a user's playbook stand for.
    implied: frozenset[str] = frozenset()
    #: The play that it belongs to, and a digest of the variables that it was planned from.
    play: str = ""
    variables: str = ""
    #: Whether the environments that are pending have their generations.
    assembled: bool = False
    root: str = ""
    #: Whether other nodes may share ROOT.
    shared: bool = False
    hardware: Hardware | None = None
    #: What the driver still needs, whether its role has been at work, and the packages that were held.
    driver: DriverPlan | None = None
    amdgpu: AmdgpuPlan | None = None
    #: `nvidia` or `amd`: whose steps are under way.
    driver_vendor: str = "nvidia"
    driver_done: bool = False
    driver_held: list[str] = field(default_factory=list)
    driver_facts: dict[str, Any] = field(default_factory=dict)
    amdgpu_facts: dict[str, Any] = field(default_factory=dict)
    #: What must happen before the run can go on.
    waiting: Problem | None = None
    #: What gc or uninstall removed, and the sentences about it.
    cleaned: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    envs: dict[str, Env] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    #: Set by a problem of the whole host: `refused`, `failed` or `unreachable`; or `pending`.
    stopped: str | None = None

    @property
    def pending(self) -> list[Env]:
        return [env for env in self.envs.values() if env.status == "planned" and not self.stopped]

    @property
    def driver_plans(self) -> list[DriverPlan | AmdgpuPlan]:
        return [plan for plan in (self.driver, self.amdgpu) if plan]

    @property
    def status(self) -> str:
        found = {env.status for env in self.envs.values()}
        return self.stopped or next((each for each in ("failed", "refused", "planned") if each in found), "ok")

    def wait_for(self, step: Problem) -> None:
        for env in self.pending:
            env.status = "pending"
        self.stopped, self.waiting = "pending", step

    def stop(self, status: str, problem: Problem) -> None:
        for env in self.pending:
            env.status = "failed" if status == "unreachable" else status
        self.stopped = status
        self.problems.append(problem)


class RunFile:
    """Tasks run in processes of their own, so the state waits in Ansible's private directory for this run."""

    def __init__(self, directory: Path, host: str) -> None:
        self._path = directory / f"{digest_of(host)}.run"

    def load(self) -> Run | None:
        return pickle.loads(self._path.read_bytes()) if self._path.exists() else None  # noqa: S301

    def save(self, run: Run) -> None:
        self._path.write_bytes(pickle.dumps(run))

    def forget(self) -> None:
        remove(self._path)
