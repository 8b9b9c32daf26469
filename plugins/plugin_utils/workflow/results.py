"""The result of each stage. Each keeps the one before it, so the last tells all that happened to an environment."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, TypeVar

from ...module_utils.common.checks import Check
from ...module_utils.common.data import Data, field
from ...module_utils.common.errors import Problem, not_none
from ...module_utils.common.lock import Lock, Needs, Stack
from ...module_utils.common.text import Text
from ...module_utils.generation.generation import Checking
from ...module_utils.ops.install import Transfers
from ...module_utils.ops.status import Process
from ..resolver.build_recipe import Recipe

S = TypeVar("S", bound="Stage")

#: How a step has gone wrong. After a refusal the host is untouched.
Outcome = Literal["refused", "failed"]
#: The statuses of an environment in the report.
EnvironmentStatus = Literal["planned", "staged", "ok", Outcome]


class Stage(Data):
    """How far one environment has come."""

    before: Stage | None
    warnings: tuple[Problem, ...] = field(default=(), kw_only=True)
    changes: tuple[Text, ...] = field(default=(), kw_only=True)

    @property
    def status(self) -> EnvironmentStatus:
        """The status that the report gives an environment which ends at this stage."""
        return "planned"

    @property
    def has_switched(self) -> bool:
        """Whether this run has made another of its generations live."""
        return bool(self.before and self.before.has_switched)

    @property
    def name(self) -> str:
        """The name of the environment."""
        return not_none(self.before).name

    @property
    def stages(self) -> list[Stage]:
        """All stages so far, oldest first."""
        earlier = self.before.stages if self.before else []
        return [*earlier, self]

    def find(self, kind: type[S]) -> S | None:
        """Return the latest stage of this kind that the environment has been through."""
        return next((stage for stage in reversed(self.stages) if isinstance(stage, kind)), None)


class Named(Stage):
    """The first stage, at which only the environment's name is known."""

    environment: str

    @property
    def name(self) -> str:
        return self.environment


class Observed(Named):
    """An environment as the probe has found it. Every field is empty where nothing is live."""

    generation: int | None = None
    live: Stack | None = None
    checked: Checking | None = None
    #: The packages of a project's venv that take the place of locked ones.
    shadows: tuple[str, ...] = ()
    lock: Lock | None = None
    #: The number and the stack of a generation that is staged, and not live.
    staged: int | None = None
    staged_stack: Stack | None = None
    #: The processes that run an older generation.
    older: tuple[Process, ...] = ()
    #: The other default ROOT, if the environment is live there.
    live_in: str = ""


class Requested(Stage):
    """An environment whose settings have been read."""

    tensorflow: str


class Planned(Stage):
    """An environment whose versions have been chosen."""

    stack: Stack
    needs: Needs
    optimizations: tuple[str, ...]
    #: For a plan that has no lock yet, the lock that its own would replace.
    previous: Lock | None = None


class Unbuilt(Stage):
    """An environment whose wheel must be built before there can be a lock."""

    recipe: Recipe


class Built(Stage):
    """An environment whose built wheel is in the controller's cache."""

    path: str
    sha256: str


class Locked(Stage):
    """An environment that has a lock."""

    lock: Lock
    #: The lock's file. A lock that was read from a generation has none.
    path: str | None = None
    #: Whether the file was, or would be, written.
    written: bool = False
    #: The lock that it replaces: the live generation's, or else the file's.
    previous: Lock | None = None
    #: Whether the live generation's own files are damaged, so that a new one takes its place.
    replaces_live: bool = False
    #: The store entries that the probe has just found intact, as parts of the live generation.
    intact: tuple[str, ...] = ()

    @classmethod
    def after(
        cls,
        before: Stage,
        lock: Lock,
        path: str | None = None,
        *,
        written: bool = False,
        previous: Lock | None = None,
        warnings: tuple[Problem, ...] = (),
    ) -> Locked:
        """Return this stage, after the lock's own plan. The user's packages may have moved a library of the first."""
        planned = Planned(before, lock.stack, lock.needs, lock.optimizations)
        return cls(planned, lock, path=path, written=written, previous=previous, warnings=warnings)

    @property
    def locked(self) -> Locked:
        """The stage itself, so that it can stand wherever a later stage can."""
        return self

    @property
    def file(self) -> Path:
        """The file of a lock that belongs in the lock directory."""
        return Path(not_none(self.path))


class AfterLock(Stage):
    """The base of the stages that follow the lock."""

    before: Locked | AfterLock

    @property
    def locked(self) -> Locked:
        return self.before.locked

    @property
    def lock(self) -> Lock:
        return self.locked.lock


class Installing(AfterLock):
    """An environment whose entries are on their way into the store."""

    #: The entries that the store still lacks.
    missing: tuple[str, ...]
    transfers: Transfers
    #: The hashes of the files that the cache did not have at the start.
    downloads: tuple[str, ...]
    #: The entries that are in the store before their component's turn, each with whether it had to be installed.
    early: dict[str, bool] = field(default_factory=dict, kw_only=True)


class Stored(AfterLock):
    """An environment whose components have all been installed into the store."""


class Assembled(AfterLock):
    """An environment that has a generation, which must still pass its checks."""

    generation: int
    #: For a generation that is live already, how it differs from its manifests.
    damage: Problem | None = None
    #: Where only the user's code, models and commands are to be checked again, the results of the other checks.
    settled: tuple[Check, ...] = ()


class Verified(AfterLock):
    """An environment whose generation has passed its checks."""

    before: Assembled
    checks: tuple[Check, ...]
    #: False where the results are the record of an earlier run.
    now: bool = True

    @property
    def generation(self) -> int:
        return self.before.generation


class AfterChecks(AfterLock):
    """The base of the stages that follow a verification."""

    before: Verified

    @property
    def generation(self) -> int:
        return self.before.generation

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.before.checks


class Live(AfterChecks):
    """An environment whose verified generation is in use."""

    #: The environment's link. A switch gives it anew, since another checkout may have taken a name since the probe.
    path: str
    switched: bool = False
    published: bool = False
    status = "ok"

    @property
    def has_switched(self) -> bool:
        return self.switched


class Staged(AfterChecks):
    """An environment whose verified generation waits for the switch."""

    #: The link to that generation.
    path: str
    #: False if it was staged before this run.
    is_new: bool = False
    status = "staged"


class Failed(Stage):
    """An environment that a problem has ended. No later step is given it."""

    outcome: Outcome
    problems: tuple[Problem, ...]
    checks: tuple[Check, ...] = ()

    @property
    def status(self) -> Outcome:
        return self.outcome


#: The stages at which an environment needs nothing more from the store.
HasGeneration = Assembled | Verified | Live
#: Where an environment can be once its lock has been compared with what is live.
Prepared = Locked | Assembled | Live
#: Where an environment can be between two tasks of an install.
InstallStage = Unbuilt | Locked | Installing | HasGeneration
