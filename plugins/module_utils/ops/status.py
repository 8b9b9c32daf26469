"""The first round trip of every run: the host's hardware, and the state of its environments."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path

from ..common.data import Data, field
from ..common.errors import Problem, TfrigError, not_none
from ..common.fs import digest_of, explained_os_errors
from ..common.hardware import ProbedHardware
from ..common.lock import Lock
from ..generation.environment import Environment, installed
from ..generation.generation import Checking, GenerationRecord
from ..hardware.probe import probe
from .base import Host, Operation

DRIFT_SHOWN = 20


class LiveGeneration(Data):
    generation: int
    record: GenerationRecord | None
    lock: Lock | None
    checked: Checking | None
    #: Whether its modules and kernel lead to it.
    published: bool
    #: Whether a shared ROOT knows that it is this node's.
    is_assigned: bool
    drift: list[str]
    drift_count: int
    #: Whether its own files differ, and not only those of its store entries.
    is_damaged: bool
    #: What pip has put into the project's venv in place of locked packages.
    shadows: list[str]


class PastGeneration(Data):
    """One that is or has been live."""

    generation: int
    live: bool
    #: In seconds since 1970.
    made: int
    record: GenerationRecord
    lock: Lock


class Status(Data):
    hardware: ProbedHardware | None = None
    root: str = ""
    shared: bool = False
    installed: tuple[str, ...] = ()
    live: dict[str, LiveGeneration | None] = field(default_factory=dict)
    #: Oldest first.
    history: dict[str, list[PastGeneration]] = field(default_factory=dict)
    #: Why ROOT cannot be used.
    problem: Problem | None = None
    rolled_back: tuple[str, ...] = ()
    #: Each environment's name in ROOT. A project's may differ, and so may that of a class on a shared ROOT.
    names: dict[str, str] = field(default_factory=dict)
    #: Only a survey tells these: the bytes that gc would free, and whether a package has asked for a reboot.
    garbage: int | None = None
    reboot_required: bool = False


class Probe(Operation[Status]):
    environments: tuple[str, ...] = ()
    #: Whether to list their generations, in place of comparing the live one with its manifests.
    history: bool = False
    #: Whether it is that of an install, which may leave a snapshot.
    renews: bool = False
    supports_dry = True

    def run(self, host: Host) -> Status:
        status = Status(probe(), str(host.root.path), host.root.is_shared())
        try:
            with explained_os_errors(host.root_named_by):
                host.root.check()
                status = replace(status, installed=tuple(x.name for x in installed(host.root) if host.root.is_ours))
                status = replace(status, names={x: host.name_in_root(x) for x in (*host.venvs, *self.environments)})
                if self.history:
                    return replace(status, history={x: history_of(host.environment(x)) for x in self.environments})
                return replace(status, live={x: live_in(host, x, renew=self.renews) for x in self.environments})
        except TfrigError as error:
            return replace(status, problem=error.problem)


class QuickRollback(Operation[Status]):
    """A probe that also rolls back, to an intact generation which was verified on this very hardware and driver.

    Any other generation, and any fault, is left to the controller, which can explain it. The history is as it was.
    """

    environments: tuple[str, ...]
    #: None for the live one's parent.
    generation: int | None

    def run(self, host: Host) -> Status:
        status, rolled_back = Probe(self.environments, history=True).run(host), []
        for name, history in status.history.items():
            number = self.generation or next((each.record["parent"] for each in history if each.live), None)
            for target in (each for each in history if each.generation == number and not each.live):
                if not_none(target.record["verified"]).get("probed") == digest_of(status.hardware):
                    earlier = host.environment(name).generation(target.generation)
                    with contextlib.suppress(TfrigError, OSError), host.root.guard():
                        if not earlier.drift(host.store, renew=True) and host.environment(name).switch(earlier):
                            rolled_back.append(name)
        return replace(status, rolled_back=tuple(rolled_back))


def live_in(host: Host, name: str, compares: bool = True, renew: bool = False) -> LiveGeneration | None:
    environment, node = host.environment(name), host.node(name)
    if (live := environment.live()) is None:
        return None
    drift, lock = live.drift(host.store, renew) if compares else [], live.lock
    return LiveGeneration(
        generation=live.number,
        record=live.record,
        lock=lock,
        checked=live.checked,
        published=environment.is_published(live, lock),
        is_assigned=not node or node.is_settled,
        drift=drift[:DRIFT_SHOWN],
        drift_count=len(drift),
        is_damaged=bool(drift and host.store.drift(live.directory)),
        shadows=_shadows(host.venvs[name], live.directory) if name in host.venvs else [],
    )


def _shadows(venv: str, generation: Path) -> list[str]:
    from ..generation.venv_packages import shadows  # noqa: PLC0415  A fleet's hosts need not compile it.

    return [each.title for each in shadows(Path(venv), generation)]


def history_of(environment: Environment) -> list[PastGeneration]:
    live = environment.live()
    return [
        PastGeneration(x.number, bool(live and live.number == x.number), int(x.lock_file.stat().st_mtime), record, lock)
        for x in environment.generations()
        if (record := x.record) and record["was_live"] and (lock := x.lock)
    ]
