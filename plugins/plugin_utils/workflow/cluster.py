"""The steps of a cluster's check. Each ends on every host before the next begins, and leaves a note for the others."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...module_utils.common.checks import Check
from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import write_atomically
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import Command, PerAdapter, Setting, Words, text
from ...module_utils.ops.cluster import AwaitJob, Call, Endpoint, JobProgress, Join, Leave, StartJob
from ...module_utils.store.entries import content_id
from ..base.collection import role_programs
from ..base.versions import at_least
from ..cluster import mpirun, verdicts
from ..cluster.verdicts import Member, per_second
from ..lockfile.text import differences
from .cluster_notes import Notes
from .host_result import HostResult, Machine
from .pipeline import find_live
from .probe import several_environments
from .results import AfterLock, Assembled, Failed, Stage, Verified
from .session import Session
from .verify import task_for

#: The steps, in the order in which every host takes them.
STEPS = ("join", "connect", "train", "await_training", "mpi", "await_mpi", "leave")
MOST_HOSTS = 1024
FIRST_WITH_THE_STRATEGY = "1.15"
#: A wait ends this soon after another host has failed.
SLICE_SECONDS = 5
#: A supervisor outlives the time limit by this much, so that its logs can be read.
GRACE_SECONDS = 30
INTERFACE_FIX = text("name the interface in ", Setting("cluster_interface"), ".")
NCCL_FIX = text("open all TCP ports between the hosts for NCCL, or ", INTERFACE_FIX)
MPI_FIX = text("open all TCP ports between the hosts, since MPI chooses its own, or ", INTERFACE_FIX)


class TakingPart(AfterLock):
    """An environment whose host has joined the cluster."""

    before: Assembled
    endpoint: Endpoint
    #: The checks that have passed so far.
    checks: tuple[Check, ...]
    rates: dict[str, int]


class Clustered(AfterLock):
    """An environment that has trained across the hosts of a cluster."""

    hosts: tuple[str, ...]
    endpoint: Endpoint
    #: The bytes a second of `tcp`, `tensorflow` and `mpi`.
    rates: dict[str, int]
    status = "ok"


@dataclass
class Cluster:
    """A cluster's check, as one host sees it."""

    session: Session
    notes: Notes
    #: The name or address by which Ansible reaches this host.
    known_as: str
    #: The checks that have ended so far.
    _checks: list[Check] = field(default_factory=list)
    #: The name of the check that a problem would fail now, if any.
    _checking: str = ""

    def advance(self, step: str, host: HostResult[Stage] | None) -> HostResult[TakingPart | Clustered]:
        """Take one of `STEPS`. `host` is the result of the step before it."""
        if step == "join":
            return self._find().advance(self.session, self._join)
        later_steps: dict[str, Callable[[TakingPart], TakingPart | Clustered]] = {
            "connect": self._connect,
            "train": self._train,
            "await_training": self._await_training,
            "mpi": self._mpi,
            "await_mpi": self._await_mpi,
            "leave": self._leave,
        }

        def take(_session: Session, _machine: Machine, env: TakingPart) -> TakingPart | Clustered | Failed:
            return self._take(later_steps[step], env)

        return not_none(host).expect(TakingPart).advance(self.session, take)

    def _take(
        self, step: Callable[[TakingPart], TakingPart | Clustered], env: TakingPart
    ) -> TakingPart | Clustered | Failed:
        """Run a step, and keep its checks. A host that fails or is done leaves the cluster."""
        self._checks = list(env.checks)
        self._checking = ""
        result: TakingPart | Clustered | Failed
        try:
            result = step(env)
        except TfrigError as error:
            if error.problem.code == "unreachable":
                raise
            if self._checking:
                self._checks.append(Check(self._checking, "failed", Words().render(error.problem.message)))
            result = Failed(env, "failed", (error.problem,), tuple(self._checks))
        if isinstance(result, TakingPart):
            return replace(result, checks=tuple(self._checks))
        self.session.remote.call(Leave(env.endpoint.directory))
        return result

    def _find(self) -> HostResult[Assembled]:
        names = list(self.session.settings.envs)
        if len(names) > 1:
            raise TfrigError.of(several_environments(names))
        if not 2 <= len(self.notes.hosts) <= MOST_HOSTS:
            message = f"A cluster has 2 to {MOST_HOSTS} hosts, and this play has {len(self.notes.hosts)}."
            limit = PerAdapter(" and --limit", "")
            fix = text("Choose them with -i", limit, ". ", Command("verify"), " checks a single host.")
            raise TfrigError("cluster-size", message, fix)
        return find_live(self.session)

    def _join(self, session: Session, machine: Machine, env: Assembled) -> TakingPart:
        """Start this host's supervisor, and tell the others where it listens and which lock it has."""
        lock = env.lock
        if env.damage:
            raise TfrigError.of(env.damage)
        if not at_least(lock.stack.tensorflow, FIRST_WITH_THE_STRATEGY):
            message = f"TensorFlow {lock.stack.tensorflow} has no MultiWorkerMirroredStrategy that can be checked."
            raise TfrigError("cluster-release", message, f"Take {FIRST_WITH_THE_STRATEGY} or later.")
        operation = Join(
            environment=env.name,
            generation=env.generation,
            programs=role_programs("cluster_check/files/[!_]*"),
            task={"token": self.notes.token, "host": session.host, "seconds": self.notes.seconds_left + GRACE_SECONDS},
            interface=session.settings.cluster.interface,
            known_as=self.known_as,
            port=session.settings.cluster.port,
        )
        endpoint = session.remote.call(operation)
        is_wanted = all(warning.code != "lock-differs" for warning in env.warnings)
        gpus = task_for(session, lock, machine.hardware).gpu_count
        write_atomically(self.notes.directory / f"{content_id(lock)}.lock", dumps(lock))
        self.notes.write("join", Member(endpoint, content_id(lock), is_wanted, gpus, machine.root, lock.stack))
        return TakingPart(env, endpoint=endpoint, checks=(), rates={})

    def _connect(self, env: TakingPart) -> TakingPart:
        """Make sure that this host has the cluster's lock, and call every other member."""
        self._checking = "cluster-lock"
        self._check_same_lock()
        members = self.notes.members
        absent = first_few([host for host in self.notes.hosts if host not in members], verdicts.SHOWN)
        if len(members) < 2:
            self._checking = ""
            raise TfrigError("cluster-size", f"No other host can take part: {absent}.", "Their reports say why.")
        self._passed(f"{len(members)} hosts")
        self.notes.write("connect", self.session.remote.call(Call(self.notes.token, self.notes.others)))
        if not absent:
            return env
        warning = Problem("cluster-partial", f"The check goes on without {absent}.", "Their reports say why.")
        return replace(env, warnings=(warning,))

    def _check_same_lock(self) -> None:
        """Fail this host if its lock is not that of most, or if no other host has its lock."""
        joined: dict[str, Member] = self.notes.read("join")
        members = self.notes.members
        outsiders = [host for host in joined if host not in members]
        if self.session.host in outsiders:
            outsider = self.session.host
        elif outsiders and len(members) < 2:
            outsider = outsiders[0]
        else:
            return
        found = differences(self._lock_of(joined[verdicts.leader(joined)]), self._lock_of(joined[outsider]))
        shown = first_few(found or ["its settings differ"], verdicts.SHOWN)
        message = f"{outsider} is on another lock than {first_few(list(members), 3)}: {shown}."
        fix = text("Give these hosts the same settings, and run ", Command("install"), " on all.")
        raise TfrigError("cluster-lock", message, fix)

    def _lock_of(self, member: Member) -> Lock:
        lock: Lock = loads((self.notes.directory / f"{member.lock_id}.lock").read_text())
        return lock

    def _train(self, env: TakingPart) -> TakingPart:
        """Judge the calls between the hosts, and start this host's rank of the training."""
        self._checking = "cluster-network"
        own = env.endpoint
        calls = self.notes.read("connect")
        verdicts.network(self.notes.members, calls)
        rate = calls[own.host].rate
        neighbour = self.notes.others[0].host
        self._passed(f"port {own.port} of {own.address} ({own.interface}); {per_second(rate)} to {neighbour}")
        workers = [member.endpoint.place for member in self.notes.members.values()]
        operation = StartJob(
            directory=own.directory,
            name="train",
            command=[f"{own.generation}/bin/python", "rank_train.py"],
            variables={"NCCL_SOCKET_IFNAME": f"={own.interface}", "NCCL_DEBUG": "WARN", "TF_CPP_MIN_LOG_LEVEL": "1"},
            task={**self._rank, "workers": workers, "gpus": self.notes.gpus},
            needs_kfd=bool(env.lock.needs.gfx and self.notes.gpus),
            gpu_user=next(iter(self.session.settings.gpu_users), None),
        )
        self.session.remote.call(operation)
        if self.notes.has_mpi:
            self._start_mpi(env, command=[], variables={})
        warnings = (*env.warnings, *verdicts.slow_link(own, neighbour, calls))
        return replace(env, rates={"tcp": rate}, warnings=warnings)

    def _await_training(self, env: TakingPart) -> TakingPart:
        """Wait for the training to end. The first host then starts mpirun, which waits for the next step."""
        members = list(self.notes.members.values())
        is_done = _is_done(self._await(env, "train"))
        if is_done and self.notes.has_mpi and self.notes.index == 0:
            command, variables = mpirun.mpirun(members)
            self._start_mpi(env, command, variables)
            distant = len({member.endpoint.address for member in members}) - 1
            progress = self.session.remote.call(
                AwaitJob(env.endpoint.directory, "mpi", self.notes.seconds_left, distant)
            )
            self.notes.write("launch", progress.launches)
        return env

    def _mpi(self, env: TakingPart) -> TakingPart:
        """Judge the training, and start what mpirun has asked this host to launch."""
        self._checking = "cluster-train"
        members = self.notes.members
        fix = NCCL_FIX if self.notes.gpus else INTERFACE_FIX
        rate = verdicts.ranks("Training", members, self.notes.read("train"), self.session.settings.cluster.seconds, fix)
        self._passed(f"{len(members)} hosts end with equal weights; an all-reduce moves {per_second(rate)}")
        if self.notes.gpus:
            self._checks.append(Check("cluster-nccl", "passed", f"{self.notes.gpus} GPUs on each host"))
        elif env.lock.stack.accelerator != "cpu":
            idle = first_few([host for host, member in members.items() if not member.gpus], verdicts.SHOWN)
            self._checks.append(Check("cluster-nccl", "skipped", f"there is no GPU on {idle}"))
        first_host = next(iter(members))
        launches = self.notes.read("launch").get(first_host, [])
        if command := mpirun.launch_for(members[env.endpoint.host], list(members.values()), launches):
            self._start_mpi(env, command, variables={})
        return replace(env, rates={**env.rates, "tensorflow": rate})

    def _await_mpi(self, env: TakingPart) -> TakingPart:
        if self.notes.has_mpi:
            self._await(env, "mpi")
        return env

    def _leave(self, env: TakingPart) -> Clustered:
        """Judge MPI's ranks, and end the check."""
        members = self.notes.members
        rates = dict(env.rates)
        if self.notes.has_mpi:
            self._checking = "cluster-mpi"
            seconds = self.session.settings.cluster.seconds
            rates["mpi"] = verdicts.ranks("MPI", members, self.notes.read("mpi"), seconds, MPI_FIX)
            self._passed(f"{len(members)} ranks agree; an all-reduce moves {per_second(rates['mpi'])}")
        verified = Verified(env.before, tuple(self._checks), warnings=env.warnings)
        return Clustered(verified, hosts=tuple(members), endpoint=env.endpoint, rates=rates)

    def _start_mpi(self, env: TakingPart, command: list[str], variables: dict[str, str]) -> None:
        """Write the task of this host's MPI rank, and run the command if there is one."""
        task = {**self._rank, "variables": mpirun.rank_variables(self.notes.members[env.endpoint.host])}
        self.session.remote.call(StartJob(env.endpoint.directory, "mpi", command, variables, task))

    def _await(self, env: TakingPart, job: str) -> JobProgress:
        """Wait until a job ends here, fails on another host, or runs out of time. Leave its progress as a note."""
        while True:
            seconds = min(SLICE_SECONDS, self.notes.seconds_left)
            progress = self.session.remote.call(AwaitJob(env.endpoint.directory, job, seconds))
            has_ended = progress.status is not None or _is_done(progress)
            is_lost = any(other.status and not _is_done(other) for other in self.notes.read(job).values())
            if has_ended or is_lost or not self.notes.seconds_left:
                self.notes.write(job, progress)
                return progress

    def _passed(self, detail: str) -> None:
        self._checks.append(Check(self._checking, "passed", detail))
        self._checking = ""

    @property
    def _rank(self) -> dict[str, int]:
        """The part of a job's task that places this host among the others."""
        notes = self.notes
        return {"index": notes.index, "size": len(notes.members), "seconds": notes.seconds_left + GRACE_SECONDS}


def _is_done(progress: JobProgress) -> bool:
    return bool(progress.facts.get("stage") == "done")
