"""The result of each stage. Each keeps the one before it, so the last tells all that happened to an environment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ...module_utils.common.checks import Check
from ...module_utils.common.data import Data, field
from ...module_utils.common.driver import AmdgpuFacts, AmdgpuPlan, NvidiaFacts, NvidiaPlan
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.lock import Lock, Needs, Stack
from ...module_utils.generation.generation import Checking
from ...module_utils.ops.gc import Cleaned
from ...module_utils.ops.install import Transfers
from ..config.hardware import Hardware
from ..resolver.build_recipe import Recipe

S = TypeVar("S", bound="Stage")


class Stage(Data):
    before: Stage | None
    warnings: tuple[Problem, ...] = field(default=(), kw_only=True)
    changes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def status(self) -> str:
        """As in the report."""
        return "planned"

    @property
    def stages(self) -> list[Stage]:
        """Oldest first."""
        return [*(self.before.stages if self.before else ()), self]

    def find(self, kind: type[S]) -> S | None:
        return next((stage for stage in reversed(self.stages) if isinstance(stage, kind)), None)

    @property
    def name(self) -> str:
        return not_none(self.find(Named)).environment

    @property
    def locked(self) -> Locked:
        """For the stages that follow the lock."""
        return not_none(self.find(Locked))


class Named(Stage):
    environment: str


class Observed(Named):
    """As the probe has found it. All are None where nothing is live."""

    generation: int | None = None
    live: Stack | None = None
    checked: Checking | None = None
    #: The packages of a project's venv that take the place of locked ones.
    shadows: tuple[str, ...] = ()


class Requested(Stage):
    tensorflow: str


class Planned(Stage):
    stack: Stack
    needs: Needs
    optimizations: tuple[str, ...]


class Unbuilt(Stage):
    """Its wheel must be built before there can be a lock."""

    recipe: Recipe


class Built(Stage):
    path: str
    sha256: str


class Locked(Stage):
    lock: Lock
    path: str | None = None
    #: Whether the file was, or would be, written.
    written: bool = False
    #: The lock that it replaces: the live generation's, or else the file's.
    previous: Lock | None = None
    #: Whether the live generation's own files are damaged, so that a new one takes its place.
    replaces_live: bool = False

    @classmethod
    def after(cls, before: Stage, lock: Lock, *rest: Any, **more: Any) -> Locked:
        """A lock has the last word on the plan: the user's packages may have moved a library."""
        return cls(Planned(before, lock.stack, lock.needs, lock.optimizations), lock, *rest, **more)


class Installing(Stage):
    #: The entries that the store still lacks, and how far their files are.
    missing: tuple[str, ...]
    transfers: Transfers
    #: The hashes of the files that the cache did not have at the start.
    downloads: tuple[str, ...]
    #: The entries that are in the store before their component's turn -> whether they had to be installed.
    early: dict[str, bool] = field(default_factory=dict, kw_only=True)


class Assembled(Stage):
    generation: int
    #: For one that is live already, how it differs from its manifests.
    damage: Problem | None = None


class Verified(Stage):
    checks: tuple[Check, ...]
    #: False for the record of an earlier run.
    now: bool = True


class Live(Stage):
    switched: bool = False
    published: bool = False
    #: As the switch has found it. Another checkout may have taken a name since the probe.
    path: str | None = None
    status = "ok"


class Failed(Stage):
    #: `refused` where the host is untouched, else `failed`.
    how: str
    problems: tuple[Problem, ...]
    checks: tuple[Check, ...] = ()

    @property
    def status(self) -> str:
        return self.how


class Machine(Data):
    hardware: Hardware
    #: As it will be with the best driver that the settings allow. Environments are planned for this.
    target: Hardware
    #: Empty for a host that is not contacted.
    root: str
    #: Whether other nodes may share ROOT.
    shared: bool
    #: Where they may differ from the settings': the environments' names in ROOT.
    names: dict[str, str] = field(default_factory=dict)

    def path_of(self, environment: str) -> str:
        return f"{self.root}/envs/{self.names.get(environment, environment)}"


class Drivers(Data):
    """What each vendor's driver still needs, and the facts from which that was planned."""

    nvidia: NvidiaPlan | None = None
    amdgpu: AmdgpuPlan | None = None
    nvidia_facts: NvidiaFacts | None = None
    amdgpu_facts: AmdgpuFacts | None = None
    #: Whether this run has worked on the NVIDIA driver, and the packages that it has held.
    nvidia_checked: bool = False
    held: tuple[str, ...] = ()

    @property
    def plans(self) -> list[NvidiaPlan | AmdgpuPlan]:
        return [plan for plan in (self.nvidia, self.amdgpu) if plan]


class Stop(Data):
    #: `refused`, `failed`, `unreachable`, or `pending` for a host that waits for a reboot.
    status: str
    problem: Problem


class Upkeep(Data):
    """What `status` tells of the host itself."""

    #: The bytes that gc would free. None where it could not run.
    garbage: int | None
    reboot_pending: bool
    #: Why gpu_box.yml would refuse to work on the driver.
    driver_problem: Problem | None = None


class HostResult(Data):
    name: str
    goal: str
    dry: bool = False
    machine: Machine | None = None
    envs: tuple[Stage, ...] = ()
    drivers: Drivers = Drivers()
    stop: Stop | None = None
    cleaned: Cleaned | None = None
    upkeep: Upkeep | None = None
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        found = [status for status in ("failed", "refused", "planned") if any(x.status == status for x in self.envs)]
        return self.stop.status if self.stop else next(iter(found), "ok")

    @property
    def problems(self) -> list[Problem]:
        own = [self.stop.problem] if self.stop and self.stop.status != "pending" else []
        return own + [problem for env in self.envs if isinstance(env, Failed) for problem in env.problems]

    @property
    def unfinished(self) -> list[Stage]:
        return [env for env in self.envs if env.status == "planned" and not self.stop]

    def stopped(self, problem: Problem, status: str = "refused") -> HostResult:
        status = {"unreachable": "unreachable", "host-failed": "failed"}.get(problem.code, status)
        return replace(self, stop=Stop(status, problem))

    def then(self, step: Callable[[HostResult], HostResult], on_error: str = "refused") -> HostResult:
        """A step of the whole host. A problem stops it, and no later step runs."""
        try:
            return self if self.stop else step(self)
        except TfrigError as error:
            return self.stopped(error.problem, on_error)

    def each(self, kind: type[S], step: Callable[[Machine, S], Stage], on_error: str = "failed") -> HostResult:
        """Advance the environments that are at one stage. A problem ends that environment, and no other."""

        def advanced(env: Stage) -> Stage:
            return attempt(partial(step, not_none(self.machine)), env, on_error) if isinstance(env, kind) else env

        return self.then(lambda host: replace(host, envs=tuple(map(advanced, host.envs))))


def attempt(step: Callable[[S], Stage], env: S, on_error: str) -> Stage:
    try:
        return step(env)
    except TfrigError as error:
        if error.problem.code == "unreachable":
            raise
        return Failed(env, on_error, (error.problem,))
