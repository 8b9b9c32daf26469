"""The first round trip of every run: the host's hardware, and the state of its environments."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from ..common.data import Data, field
from ..common.errors import Problem, TfrigError, not_none
from ..common.fs import digest_of, explained_os_errors
from ..common.hardware import ProbedHardware
from ..common.lock import Lock
from ..generation.environment import Environment, installed_environments
from ..generation.generation import Checking, Generation, GenerationRecord
from ..hardware.probe import probe
from ..store.root import SYSTEM_ROOT, USERS_ROOT
from .base import Host, Operation

DRIFT_SHOWN = 20


class LiveGeneration(Data):
    """The state of the generation that is live, or of the one that is staged."""

    generation: int
    record: GenerationRecord | None
    lock: Lock | None
    checked: Checking | None
    #: Whether its modules and kernel lead to it.
    published: bool
    #: Whether a shared ROOT knows that it is this node's.
    is_assigned: bool
    #: The first few differences from its manifests.
    drift: list[str]
    drift_count: int
    #: Whether its own files differ, and not only those of its store entries.
    is_damaged: bool
    #: What pip has put into the project's venv in place of locked packages.
    shadows: list[str]


class Process(Data):
    """A process, and the generation that it runs."""

    generation: int
    pid: int
    name: str


class PastGeneration(Data):
    """A generation that is or has been live."""

    generation: int
    live: bool
    #: When it was assembled, in seconds since 1970.
    made: int
    record: GenerationRecord
    lock: Lock


class Status(Data):
    """A host's hardware, its ROOT, and the environments that were asked about."""

    hardware: ProbedHardware | None = None
    root: str = ""
    shared: bool = False
    installed: tuple[str, ...] = ()
    live: dict[str, LiveGeneration | None] = field(default_factory=dict)
    #: The generation that was last staged, of each environment that has one. It may be the live one.
    staged: dict[str, LiveGeneration] = field(default_factory=dict)
    #: Each environment's generations, oldest first.
    history: dict[str, list[PastGeneration]] = field(default_factory=dict)
    #: Why ROOT cannot be used.
    problem: Problem | None = None
    rolled_back: tuple[str, ...] = ()
    #: Each environment's name in ROOT. A project's may differ, and so may that of a class on a shared ROOT.
    names: dict[str, str] = field(default_factory=dict)
    #: The bytes that gc would free. Only a `Survey` tells it.
    garbage: int | None = None
    #: Whether a package has asked for a reboot. Only a `Survey` tells it.
    reboot_required: bool = False
    #: The processes that run an older generation, by their environment. Only a `Survey` tells it.
    older: dict[str, list[Process]] = field(default_factory=dict)
    #: Where no ROOT is named: the default ROOT with or without `become`, whichever this is not, and what is live there.
    other_root: str = ""
    live_elsewhere: tuple[str, ...] = ()


class Probe(Operation[Status]):
    """Find the hardware, check ROOT, and read the live generation or the history of each environment."""

    environments: tuple[str, ...] = ()
    #: Whether to list their generations, in place of comparing the live one with its manifests.
    history: bool = False
    #: Whether it is that of an install, which may leave a snapshot.
    renews: bool = False
    #: Whether that install stages.
    stages: bool = False
    supports_dry = True

    def run(self, host: Host) -> Status:
        status = Status(hardware=probe(), root=str(host.root.path), shared=host.root.is_shared())
        if not host.root_dir:
            status = _with_other_root(status)
        try:
            with explained_os_errors(host.root_named_by):
                host.root.check()
                installed = [environment.name for environment in installed_environments(host.root)]
                status = replace(status, installed=tuple(installed) if host.root.is_ours else ())
                names = {name: host.name_in_root(name) for name in (*host.venvs, *self.environments)}
                status = replace(status, names=names)
                if self.history:
                    history = {name: history_of(host.environment(name)) for name in self.environments}
                    return replace(status, history=history)
                live = {name: live_in(host, name, renew=self.renews) for name in self.environments}
                if self.stages and not host.dry:
                    for name in self.environments:
                        host.environment(name).forget_finished_staging()
                return replace(status, live=live, staged=staged_in(host, live))
        except TfrigError as error:
            return replace(status, problem=error.problem)


class QuickRollback(Operation[Status]):
    """Probe the host, and roll back to an intact generation which was verified on this very hardware and driver.

    Any other generation, and any fault, is left to the controller, which can explain it. The history is as it was.
    """

    environments: tuple[str, ...]
    #: None stands for the live generation's parent.
    generation: int | None

    def run(self, host: Host) -> Status:
        status = Probe(self.environments, history=True).run(host)
        rolled_back = []
        for name, history in status.history.items():
            target = self._target(history)
            if not target or not_none(target.record["verified"]).get("probed") != digest_of(status.hardware):
                continue
            earlier = host.environment(name).generation(target.generation)
            with contextlib.suppress(TfrigError, OSError), host.root.guard():
                if not earlier.drift(host.store, renew=True) and host.environment(name).switch(earlier):
                    rolled_back.append(name)
        return replace(status, rolled_back=tuple(rolled_back))

    def _target(self, history: list[PastGeneration]) -> PastGeneration | None:
        """Return the generation to go back to, unless it is gone or is live already."""
        number = self.generation or next((past.record["parent"] for past in history if past.live), None)
        return next((past for past in history if past.generation == number and not past.live), None)


def live_in(host: Host, name: str, compares: bool = True, renew: bool = False) -> LiveGeneration | None:
    """Return the state of an environment's live generation, or None if it has none.

    With `compares`, its files are compared with their manifests. With `renew`, that may leave a snapshot.
    """
    live = host.environment(name).live()
    return _state_of(host, name, live, compares, renew) if live else None


def staged_in(host: Host, live: dict[str, LiveGeneration | None], compares: bool = True) -> dict[str, LiveGeneration]:
    """Return the state of the staged generation of each of these environments that has one."""
    found = {}
    for name, state in live.items():
        staged = host.environment(name).staged()
        if staged and state and staged.number == state.generation:
            found[name] = state
        elif staged and staged.record:
            found[name] = _state_of(host, name, staged, compares, renew=False)
    return found


def _with_other_root(status: Status) -> Status:
    """Add what is live in root's default ROOT or, under sudo, in that of the user who has become root."""
    other = SYSTEM_ROOT
    if os.geteuid() == 0:
        other = os.path.expanduser(USERS_ROOT.replace("~", "~" + os.environ.get("SUDO_USER", "")))
    with contextlib.suppress(OSError):
        names = sorted(link.name for link in Path(other, "envs").iterdir() if (link / "bin/python").exists())
        return replace(status, other_root=other, live_elsewhere=tuple(names))
    return status


def _state_of(host: Host, name: str, generation: Generation, compares: bool, renew: bool) -> LiveGeneration:
    node = host.node(name)
    drift = generation.drift(host.store, renew) if compares else []
    lock = generation.lock
    return LiveGeneration(
        generation=generation.number,
        record=generation.record,
        lock=lock,
        checked=generation.checked,
        published=host.environment(name).is_published(generation, lock),
        is_assigned=not node or node.is_settled,
        drift=drift[:DRIFT_SHOWN],
        drift_count=len(drift),
        is_damaged=bool(drift and host.store.drift(generation.directory)),
        shadows=_shadows(host.venvs[name], generation.directory) if name in host.venvs else [],
    )


def _shadows(venv: str, generation: Path) -> list[str]:
    from ..generation.venv_packages import shadows  # noqa: PLC0415  A fleet's hosts need not compile it.

    return [package.title for package in shadows(Path(venv), generation)]


def history_of(environment: Environment) -> list[PastGeneration]:
    """Return the generations of an environment that are or have been live, oldest first."""
    live = environment.live()
    history = []
    for generation in environment.generations():
        record = generation.record
        lock = generation.lock if record and record["was_live"] else None
        if record and lock:
            is_live = live is not None and live.number == generation.number
            made = int(generation.lock_file.stat().st_mtime)
            history.append(
                PastGeneration(generation=generation.number, live=is_live, made=made, record=record, lock=lock)
            )
    return history
