"""The steps of a cluster's check. Each ends on every host before the next begins, and leaves a note for the others."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.common.checks import Check
from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError, first_few, known
from ...module_utils.common.fs import digest_of, write_atomically
from ...module_utils.ops.cluster import AwaitJob, Call, Endpoint, Join, Leave, Progress, StartJob
from ...module_utils.store.entries import content_id
from ..base.collection import role_programs
from ..base.run_cache import once
from ..base.versions import at_least
from ..cluster import mpirun, verdicts
from ..cluster.verdicts import Member, per_second
from ..lockfile.text import differences
from .pipeline import find_live
from .results import Assembled, Failed, HostResult, Machine, Stage, Verified
from .session import Session
from .verify import task_for

MOST_HOSTS = 1024
FIRST_WITH_THE_STRATEGY = "1.15"
#: A wait ends this soon after another host has failed. A warden outlives the time limit, so that its logs can be read.
SLICE_SECONDS, GRACE_SECONDS = 5, 30
TRAINING_FIX = "open all TCP ports between the hosts for NCCL, or set tfrig_cluster_interface."
MPI_FIX = "open all TCP ports between the hosts, since MPI chooses its own, or set tfrig_cluster_interface."


class Clustered(Stage):
    """The hosts that took part, and the bytes a second of `tcp`, `tensorflow` and `mpi`."""

    hosts: tuple[str, ...]
    endpoint: Endpoint
    rates: dict[str, int]
    status = "ok"


class TakingPart(Stage):
    """With the checks that have passed so far."""

    endpoint: Endpoint
    checks: tuple[Check, ...]
    rates: dict[str, int]


@dataclass
class Cluster:
    """As one host sees it. `directory` holds the notes of all."""

    session: Session
    #: A host that fails leaves it.
    batch: list[str]
    directory: Path
    #: The name or address by which Ansible reaches this host.
    known_as: str

    def advance(self, step: str, host: HostResult | None) -> HostResult:
        if step == "join":
            return self._find().each(Assembled, self._join)
        return known(host).each(TakingPart, lambda _machine, env: self._step(getattr(self, f"_{step}"), env))

    def _step(self, step: Callable[[TakingPart], Stage], env: TakingPart) -> Stage:
        self._checks, self._checking = list(env.checks), ""
        try:
            result = step(env)
        except TfrigError as error:
            if error.problem.code == "unreachable":
                raise
            failed = [Check(self._checking, "failed", error.problem.message)] if self._checking else []
            result = Failed(env, "failed", (error.problem,), (*self._checks, *failed))
        if isinstance(result, TakingPart):
            return replace(result, checks=tuple(self._checks))
        self.session.remote.call(Leave(env.endpoint.directory))
        return result

    def _find(self) -> HostResult:
        names = list(self.session.settings.envs)
        if names[1:]:
            message = f"This host has several environments: {', '.join(names)}."
            raise TfrigError("bad-value", message, f"Name one, as in -e tfrig_only={names[0]}.")
        if not 2 <= len(self.hosts) <= MOST_HOSTS:
            message = f"A cluster has 2 to {MOST_HOSTS} hosts, and this play has {len(self.hosts)}."
            raise TfrigError(
                "cluster-size", message, "Choose them with -i and --limit. verify.yml checks a single host."
            )
        return find_live(self.session)

    def _join(self, machine: Machine, env: Assembled) -> TakingPart:
        session, lock, settings = self.session, env.locked.lock, self.session.settings.cluster
        if env.damage:
            raise TfrigError.of(env.damage)
        if not at_least(lock.stack.tensorflow, FIRST_WITH_THE_STRATEGY):
            message = f"TensorFlow {lock.stack.tensorflow} has no MultiWorkerMirroredStrategy that can be checked."
            raise TfrigError("cluster-release", message, f"Take {FIRST_WITH_THE_STRATEGY} or later.")
        task = {"token": self._run["token"], "host": session.host, "seconds": self._left + GRACE_SECONDS}
        programs, place = role_programs("cluster_check/files/[!_]*"), (settings.interface, self.known_as, settings.port)
        endpoint = session.remote.call(Join(env.name, env.generation, programs, task, *place))
        is_wanted = all(warning.code != "lock-differs" for warning in env.warnings)
        gpus = task_for(session, lock, machine.hardware).gpu_count
        write_atomically(self.directory / f"{content_id(lock)}.lock", dumps(lock))
        self._note("join", Member(endpoint, content_id(lock), is_wanted, gpus, machine.root, lock.stack))
        return TakingPart(env, endpoint, (), {})

    def _connect(self, env: TakingPart) -> TakingPart:
        joined, own, self._checking = self._read("join"), self.session.host, "cluster-lock"
        leader = verdicts.leader(joined)
        odd = [host for host in joined if host not in self._members]
        if own in odd or (odd and len(self._members) < 2):
            host = own if own in odd else odd[0]
            ours, theirs = (loads((self.directory / f"{joined[x].lock_id}.lock").read_text()) for x in (leader, host))
            found = first_few(differences(ours, theirs) or ["its settings differ"], verdicts.SHOWN)
            message = f"{host} is on another lock than {first_few(list(self._members), 3)}: {found}."
            raise TfrigError("cluster-lock", message, "Give these hosts the same settings, and run gpu_box.yml on all.")
        absent = first_few([host for host in self.hosts if host not in self._members], verdicts.SHOWN)
        if len(self._members) < 2:
            self._checking = ""
            raise TfrigError("cluster-size", f"No other host can take part: {absent}.", "Their reports say why.")
        self._passed(f"{len(self._members)} hosts")
        self._note("connect", self.session.remote.call(Call(self._run["token"], self._others)))
        warning = Problem("cluster-partial", f"The check goes on without {absent}.", "Their reports say why.")
        return replace(env, warnings=(warning,) * bool(absent))

    def _train(self, env: TakingPart) -> TakingPart:
        own, calls, self._checking = env.endpoint, self._read("connect"), "cluster-network"
        verdicts.network(self._members, calls)
        rate, to = calls[own.host].rate, self._others[0].host
        self._passed(f"port {own.port} of {own.address} ({own.interface}); {per_second(rate)} to {to}")
        workers = [member.endpoint.place for member in self._members.values()]
        task = {**self._rank, "workers": workers, "gpus": self._gpus}
        variables = {"NCCL_SOCKET_IFNAME": f"={own.interface}", "NCCL_DEBUG": "WARN", "TF_CPP_MIN_LOG_LEVEL": "1"}
        kfd = (bool(env.locked.lock.needs.gfx and self._gpus), next(iter(self.session.settings.gpu_users), None))
        command = [f"{own.generation}/bin/python", "rank_train.py"]
        self.session.remote.call(StartJob(own.directory, "train", command, variables, task, *kfd))
        if self._has_mpi:
            task = {**self._rank, "variables": mpirun.rank_variables(self._members[own.host])}
            self.session.remote.call(StartJob(own.directory, "mpi", [], {}, task))
        return replace(env, rates={"tcp": rate}, warnings=(*env.warnings, *verdicts.slow_link(own, to, calls)))

    def _await_training(self, env: TakingPart) -> TakingPart:
        """The first host then starts mpirun, which waits for the next step."""
        members, call = list(self._members.values()), self.session.remote.call
        is_done = self._await(env, "train").facts.get("stage") == "done"
        if is_done and self._has_mpi and not self._rank["index"]:
            task = {**self._rank, "variables": mpirun.rank_variables(members[0])}
            call(StartJob(env.endpoint.directory, "mpi", *mpirun.mpirun(members), task))
            distant = len({member.endpoint.address for member in members}) - 1
            self._note("launch", call(AwaitJob(env.endpoint.directory, "mpi", self._left, distant)).launches)
        return env

    def _mpi(self, env: TakingPart) -> TakingPart:
        self._checking, seconds = "cluster-train", self.session.settings.cluster.seconds
        fix = TRAINING_FIX if self._gpus else "set tfrig_cluster_interface."
        rate = verdicts.ranks("Training", self._members, self._read("train"), seconds, fix)
        self._passed(f"{len(self._members)} hosts end with equal weights; an all-reduce moves {per_second(rate)}")
        if self._gpus:
            self._checks.append(Check("cluster-nccl", "passed", f"{self._gpus} GPUs on each host"))
        elif env.locked.lock.stack.accelerator != "cpu":
            idle = first_few([host for host, member in self._members.items() if not member.gpus], verdicts.SHOWN)
            self._checks.append(Check("cluster-nccl", "skipped", f"there is no GPU on {idle}"))
        members, launches = list(self._members.values()), self._read("launch").get(next(iter(self._members)), [])
        if command := mpirun.launch_for(self._members[env.endpoint.host], members, launches):
            task = {**self._rank, "variables": mpirun.rank_variables(self._members[env.endpoint.host])}
            self.session.remote.call(StartJob(env.endpoint.directory, "mpi", command, {}, task))
        return replace(env, rates={**env.rates, "tensorflow": rate})

    def _await_mpi(self, env: TakingPart) -> TakingPart:
        if self._has_mpi:
            self._await(env, "mpi")
        return env

    def _leave(self, env: TakingPart) -> Clustered:
        rates = dict(env.rates)
        if self._has_mpi:
            self._checking, seconds = "cluster-mpi", self.session.settings.cluster.seconds
            rates["mpi"] = verdicts.ranks("MPI", self._members, self._read("mpi"), seconds, MPI_FIX)
            self._passed(f"{len(self._members)} ranks agree; an all-reduce moves {per_second(rates['mpi'])}")
        return Clustered(Verified(env, tuple(self._checks)), tuple(self._members), env.endpoint, rates)

    def _await(self, env: TakingPart, job: str) -> Progress:
        while True:
            progress = self.session.remote.call(AwaitJob(env.endpoint.directory, job, min(SLICE_SECONDS, self._left)))
            has_ended = progress.status is not None or progress.facts.get("stage") == "done"
            is_lost = any(x.status and x.facts.get("stage") != "done" for x in self._read(job).values())
            if has_ended or is_lost or not self._left:
                self._note(job, progress)
                return progress

    def _passed(self, detail: str) -> None:
        self._checks.append(Check(self._checking, "passed", detail))
        self._checking = ""

    @cached_property
    def _run(self) -> dict[str, Any]:
        """The first host to come starts the clock."""
        self.directory.mkdir(exist_ok=True)
        facts = {"token": secrets.token_hex(), "began": time.time(), "hosts": self.batch}
        return once(self.directory, "run", lambda: facts)

    @property
    def hosts(self) -> list[str]:
        return list(self._run["hosts"])

    @property
    def _left(self) -> int:
        return max(0, int(self._run["began"] + self.session.settings.cluster.seconds - time.time()))

    @cached_property
    def _members(self) -> dict[str, Member]:
        joined = self._read("join")
        lock_id = joined[verdicts.leader(joined)].lock_id
        return {host: member for host, member in joined.items() if member.lock_id == lock_id}

    @property
    def _others(self) -> tuple[Endpoint, ...]:
        """The next in the ring comes first."""
        ends, index = [member.endpoint for member in self._members.values()], self._rank["index"]
        return (*ends[index + 1 :], *ends[:index])

    @property
    def _rank(self) -> dict[str, int]:
        index = list(self._members).index(self.session.host)
        return {"index": index, "size": len(self._members), "seconds": self._left + GRACE_SECONDS}

    @property
    def _gpus(self) -> int:
        """The strategy wants as many on each host."""
        return min(member.gpus for member in self._members.values())

    @property
    def _has_mpi(self) -> bool:
        return "mpi" in self._members[self.session.host].stack.components

    def _note(self, step: str, value: object) -> None:
        write_atomically(self.directory / f"{digest_of(self.session.host)}.{step}", dumps(value))

    def _read(self, step: str) -> dict[str, Any]:
        paths = {host: self.directory / f"{digest_of(host)}.{step}" for host in self.hosts}
        return {host: loads(path.read_text()) for host, path in paths.items() if path.exists()}
