"""The state of one host's run: its machine, its drivers, and the stage of each environment.

`HostResult[S]` says in its type which stages the environments of a host have reached. A step must take all of those,
so mypy reports a step that is left out.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic, Literal, TypeVar, cast

from ...module_utils.common.data import Data, field
from ...module_utils.common.driver import AmdgpuFacts, AmdgpuPlan, NvidiaFacts, NvidiaPlan
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.text import Text
from ...module_utils.ops.cleaner import Cleaned
from ..config.hardware import Hardware
from .goals import Goal
from .results import EnvironmentStatus, Failed, Outcome, S, Stage
from .session import Session

T = TypeVar("T", bound=Stage)
S_co = TypeVar("S_co", bound=Stage, covariant=True)

#: The statuses of a host in the report. It is `pending` while it waits for a reboot.
StopStatus = Literal[Outcome, "unreachable", "pending"]
HostStatus = Literal[EnvironmentStatus, StopStatus]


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
