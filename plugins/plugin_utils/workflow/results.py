"""The result of each stage. Each keeps the one before it, so the last tells all that happened to an environment.

`HostResult[S]` says in its type which stages the environments of a host have reached. A step must take all of those,
so mypy reports a step that is left out.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, Literal, TypeVar, cast

from ...module_utils.common.checks import Check
from ...module_utils.common.data import Data, field
from ...module_utils.common.driver import AmdgpuFacts, AmdgpuPlan, NvidiaFacts, NvidiaPlan
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.lock import Lock, Needs, Stack
from ...module_utils.common.text import Text
from ...module_utils.generation.generation import Checking
from ...module_utils.ops.cleaner import Cleaned
from ...module_utils.ops.install import Transfers
from ...module_utils.ops.status import Process
from ..config.hardware import Hardware
from ..resolver.build_recipe import Recipe
from .goals import Goal
from .session import Session

S = TypeVar("S", bound="Stage")
T = TypeVar("T", bound="Stage")
S_co = TypeVar("S_co", bound="Stage", covariant=True)

#: How a step has gone wrong. After a refusal the host is untouched.
Outcome = Literal["refused", "failed"]
#: The statuses of the report. A host is `pending` while it waits for a reboot.
EnvironmentStatus = Literal["planned", "staged", "ok", Outcome]
StopStatus = Literal[Outcome, "unreachable", "pending"]
HostStatus = Literal[EnvironmentStatus, StopStatus]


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


class Live(AfterLock):
    """An environment whose verified generation is in use."""

    before: Verified
    #: The environment's link. A switch gives it anew, since another checkout may have taken a name since the probe.
    path: str
    switched: bool = False
    published: bool = False
    status = "ok"

    @property
    def has_switched(self) -> bool:
        return self.switched

    @property
    def generation(self) -> int:
        return self.before.generation

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.before.checks


class Staged(AfterLock):
    """An environment whose verified generation waits for the switch."""

    before: Verified
    #: The link to that generation.
    path: str
    #: False if it was staged before this run.
    is_new: bool = False
    status = "staged"

    @property
    def generation(self) -> int:
        return self.before.generation

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.before.checks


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


class Machine(Data):
    """What the probe has found out about a host."""

    hardware: Hardware
    #: The hardware as it will be with the best driver that the settings allow. Environments are planned for this.
    target: Hardware
    #: ROOT. It is empty for a host that is not contacted.
    root: str
    #: Whether other nodes may share ROOT.
    shared: bool
    #: The environments' names in ROOT, where they may differ from those in the settings.
    names: dict[str, str] = field(default_factory=dict)

    def staged_path_of(self, environment: str) -> str:
        """Return the link that leads to an environment's staged generation."""
        return f"{self.root}/staged/{self.names.get(environment, environment)}"

    def path_of(self, environment: str) -> str:
        """Return the link that leads to an environment's live generation."""
        return f"{self.root}/envs/{self.names.get(environment, environment)}"


class Drivers(Data):
    """What each vendor's driver still needs, and the facts from which that was planned."""

    nvidia: NvidiaPlan | None = None
    amdgpu: AmdgpuPlan | None = None
    nvidia_facts: NvidiaFacts | None = None
    amdgpu_facts: AmdgpuFacts | None = None
    #: Whether this run has worked on the NVIDIA driver.
    nvidia_checked: bool = False
    #: The packages that this run has put on hold.
    held: tuple[str, ...] = ()

    @property
    def plans(self) -> list[NvidiaPlan | AmdgpuPlan]:
        return [plan for plan in (self.nvidia, self.amdgpu) if plan]


class Stop(Data):
    """Why the run of a whole host has ended early."""

    status: StopStatus
    problem: Problem


class HostHealth(Data):
    """What `status` tells of the host itself."""

    #: The bytes that gc would free. It is None where gc could not run.
    reclaimable_bytes: int | None
    reboot_pending: bool
    #: Why an install would refuse to work on the driver.
    driver_problem: Problem | None = None


class HostResult(Data, Generic[S_co]):
    """The state of one host's run. Unless the host has stopped, each environment has failed or is at a stage `S_co`."""

    name: str
    goal: Goal
    dry: bool = False
    machine: Machine | None = None
    #: Every environment, at the stage where it is or where it has ended.
    envs: tuple[Stage, ...] = ()
    drivers: Drivers = Drivers()
    stop: Stop | None = None
    cleaned: Cleaned | None = None
    health: HostHealth | None = None
    #: Whole sentences about the host, and not about one environment.
    notes: tuple[Text, ...] = ()
    warnings: tuple[Problem, ...] = ()

    @property
    def status(self) -> HostStatus:
        """The status of the stop, or else the worst status of an environment."""
        if self.stop:
            return self.stop.status
        worst_first: tuple[EnvironmentStatus, ...] = ("failed", "refused", "planned", "staged")
        statuses = {env.status for env in self.envs}
        return next((status for status in worst_first if status in statuses), "ok")

    @property
    def has_switched(self) -> bool:
        """Whether this run has made another generation live in any environment."""
        return any(env.has_switched for env in self.envs)

    @property
    def problems(self) -> list[Problem]:
        """The problems of the host and its environments. Waiting for a reboot is none."""
        own = [self.stop.problem] if self.stop and self.stop.status != "pending" else []
        return own + [problem for env in self.envs if isinstance(env, Failed) for problem in env.problems]

    @property
    def active(self) -> list[S_co]:
        """The environments that the next step is given."""
        if self.stop:
            return []
        return [cast(S_co, env) for env in self.envs if not isinstance(env, Failed)]

    @property
    def unfinished(self) -> list[S_co]:
        """The active environments that still have work ahead."""
        return [env for env in self.active if env.status == "planned"]

    @property
    def probed(self) -> Machine:
        """The machine of a host that has not stopped at its probe."""
        return not_none(self.machine)

    def stopped(self, problem: Problem, status: StopStatus = "refused") -> HostResult[S_co]:
        """Return the host, stopped by a problem. A lost connection and a crash have statuses of their own."""
        by_code: dict[str, StopStatus] = {"unreachable": "unreachable", "host-failed": "failed"}
        return replace(self, stop=Stop(by_code.get(problem.code, status), problem))

    def then(
        self, step: Callable[[HostResult[S_co]], HostResult[S_co]], on_error: Outcome = "refused"
    ) -> HostResult[S_co]:
        """Run a step of the whole host. A problem stops the host, and no later step runs."""
        if self.stop:
            return self
        try:
            return step(self)
        except TfrigError as error:
            return self.stopped(error.problem, on_error)

    def advance(
        self, session: Session, step: Callable[[Session, Machine, S_co], T | Failed], on_error: Outcome = "failed"
    ) -> HostResult[T]:
        """Take each active environment through a step. A problem ends that environment, and no other."""

        def advanced(env: Stage) -> Stage:
            if isinstance(env, Failed):
                return env
            return attempt(partial(step, session, self.probed), env, on_error)

        result = self.then(lambda host: replace(host, envs=tuple(map(advanced, host.envs))))
        return cast("HostResult[T]", result)

    def expect(self, *kinds: type[T]) -> HostResult[T]:
        """Return the host with a narrower type, for a result whose stages mypy cannot know, such as a checkpoint's.

        Raise TypeError if an active environment is at any other stage.
        """
        for env in self.active:
            if not isinstance(env, kinds):
                expected = " or ".join(kind.__name__ for kind in kinds)
                raise TypeError(f"the environment {env.name} is {type(env).__name__}, and not {expected}")
        return cast("HostResult[T]", self)


def attempt(step: Callable[[S], T], env: S, on_error: Outcome) -> T | Failed:
    """Run a step of one environment, and turn its problem into a result. A lost connection is the whole host's."""
    try:
        return step(env)
    except TfrigError as error:
        if error.problem.code == "unreachable":
            raise
        return Failed(env, on_error, (error.problem,))
