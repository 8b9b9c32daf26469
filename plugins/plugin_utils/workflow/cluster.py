"""The steps of a cluster's check. Each ends on every host before the next begins, and leaves a note for the others."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...module_utils.common.checks import Check
from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import write_atomically
from ...module_utils.ops.cluster import AwaitJob, Call, Endpoint, Join, Leave, Progress, StartJob
from ...module_utils.store.entries import content_id
from ..base.collection import role_programs
from ..base.versions import at_least
from ..cluster import mpirun, verdicts
from ..cluster.verdicts import Member, per_second
from ..lockfile.text import differences
from .cluster_notes import Notes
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
    """As one host sees it."""

    session: Session
    notes: Notes
    #: The name or address by which Ansible reaches this host.
    known_as: str
    #: Within a step: the checks so far, and the name of the one that a problem would fail.
    _checks: list[Check] = field(default_factory=list)
    _checking: str = ""

    def advance(self, step: str, host: HostResult | None) -> HostResult:
        if step == "join":
            return self._find().each(Assembled, self._join)
        return not_none(host).each(TakingPart, lambda _machine, env: self._step(getattr(self, f"_{step}"), env))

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
        if not 2 <= len(self.notes.hosts) <= MOST_HOSTS:
            message = f"A cluster has 2 to {MOST_HOSTS} hosts, and this play has {len(self.notes.hosts)}."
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
        task = {"token": self.notes.token, "host": session.host, "seconds": self.notes.seconds_left + GRACE_SECONDS}
        programs, place = role_programs("cluster_check/files/[!_]*"), (settings.interface, self.known_as, settings.port)
        endpoint = session.remote.call(Join(env.name, env.generation, programs, task, *place))
        is_wanted = all(warning.code != "lock-differs" for warning in env.warnings)
        gpus = task_for(session, lock, machine.hardware).gpu_count
        write_atomically(self.notes.directory / f"{content_id(lock)}.lock", dumps(lock))
        self.notes.write("join", Member(endpoint, content_id(lock), is_wanted, gpus, machine.root, lock.stack))
        return TakingPart(env, endpoint, (), {})

    def _connect(self, env: TakingPart) -> TakingPart:
        joined, own, self._checking = self.notes.read("join"), self.session.host, "cluster-lock"
        leader = verdicts.leader(joined)
        odd = [host for host in joined if host not in self.notes.members]
        if own in odd or (odd and len(self.notes.members) < 2):
            host = own if own in odd else odd[0]
            ours, theirs = (
                loads((self.notes.directory / f"{joined[x].lock_id}.lock").read_text()) for x in (leader, host)
            )
            found = first_few(differences(ours, theirs) or ["its settings differ"], verdicts.SHOWN)
            message = f"{host} is on another lock than {first_few(list(self.notes.members), 3)}: {found}."
            raise TfrigError("cluster-lock", message, "Give these hosts the same settings, and run gpu_box.yml on all.")
        absent = first_few([host for host in self.notes.hosts if host not in self.notes.members], verdicts.SHOWN)
        if len(self.notes.members) < 2:
            self._checking = ""
            raise TfrigError("cluster-size", f"No other host can take part: {absent}.", "Their reports say why.")
        self._passed(f"{len(self.notes.members)} hosts")
        self.notes.write("connect", self.session.remote.call(Call(self.notes.token, self.notes.others)))
        warning = Problem("cluster-partial", f"The check goes on without {absent}.", "Their reports say why.")
        return replace(env, warnings=(warning,) * bool(absent))

    def _train(self, env: TakingPart) -> TakingPart:
        own, calls, self._checking = env.endpoint, self.notes.read("connect"), "cluster-network"
        verdicts.network(self.notes.members, calls)
        rate, to = calls[own.host].rate, self.notes.others[0].host
        self._passed(f"port {own.port} of {own.address} ({own.interface}); {per_second(rate)} to {to}")
        workers = [member.endpoint.place for member in self.notes.members.values()]
        task = {**self._rank, "workers": workers, "gpus": self.notes.gpus}
        variables = {"NCCL_SOCKET_IFNAME": f"={own.interface}", "NCCL_DEBUG": "WARN", "TF_CPP_MIN_LOG_LEVEL": "1"}
        kfd = (bool(env.locked.lock.needs.gfx and self.notes.gpus), next(iter(self.session.settings.gpu_users), None))
        command = [f"{own.generation}/bin/python", "rank_train.py"]
        self.session.remote.call(StartJob(own.directory, "train", command, variables, task, *kfd))
        if self.notes.has_mpi:
            task = {**self._rank, "variables": mpirun.rank_variables(self.notes.members[own.host])}
            self.session.remote.call(StartJob(own.directory, "mpi", [], {}, task))
        return replace(env, rates={"tcp": rate}, warnings=(*env.warnings, *verdicts.slow_link(own, to, calls)))

    def _await_training(self, env: TakingPart) -> TakingPart:
        """The first host then starts mpirun, which waits for the next step."""
        members, call = list(self.notes.members.values()), self.session.remote.call
        is_done = self._await(env, "train").facts.get("stage") == "done"
        if is_done and self.notes.has_mpi and not self.notes.index:
            task = {**self._rank, "variables": mpirun.rank_variables(members[0])}
            call(StartJob(env.endpoint.directory, "mpi", *mpirun.mpirun(members), task))
            distant = len({member.endpoint.address for member in members}) - 1
            self.notes.write(
                "launch", call(AwaitJob(env.endpoint.directory, "mpi", self.notes.seconds_left, distant)).launches
            )
        return env

    def _mpi(self, env: TakingPart) -> TakingPart:
        self._checking, seconds = "cluster-train", self.session.settings.cluster.seconds
        fix = TRAINING_FIX if self.notes.gpus else "set tfrig_cluster_interface."
        rate = verdicts.ranks("Training", self.notes.members, self.notes.read("train"), seconds, fix)
        self._passed(f"{len(self.notes.members)} hosts end with equal weights; an all-reduce moves {per_second(rate)}")
        if self.notes.gpus:
            self._checks.append(Check("cluster-nccl", "passed", f"{self.notes.gpus} GPUs on each host"))
        elif env.locked.lock.stack.accelerator != "cpu":
            idle = first_few([host for host, member in self.notes.members.items() if not member.gpus], verdicts.SHOWN)
            self._checks.append(Check("cluster-nccl", "skipped", f"there is no GPU on {idle}"))
        members, launches = (
            list(self.notes.members.values()),
            self.notes.read("launch").get(next(iter(self.notes.members)), []),
        )
        if command := mpirun.launch_for(self.notes.members[env.endpoint.host], members, launches):
            task = {**self._rank, "variables": mpirun.rank_variables(self.notes.members[env.endpoint.host])}
            self.session.remote.call(StartJob(env.endpoint.directory, "mpi", command, {}, task))
        return replace(env, rates={**env.rates, "tensorflow": rate})

    def _await_mpi(self, env: TakingPart) -> TakingPart:
        if self.notes.has_mpi:
            self._await(env, "mpi")
        return env

    def _leave(self, env: TakingPart) -> Clustered:
        rates = dict(env.rates)
        if self.notes.has_mpi:
            self._checking, seconds = "cluster-mpi", self.session.settings.cluster.seconds
            rates["mpi"] = verdicts.ranks("MPI", self.notes.members, self.notes.read("mpi"), seconds, MPI_FIX)
            self._passed(f"{len(self.notes.members)} ranks agree; an all-reduce moves {per_second(rates['mpi'])}")
        return Clustered(Verified(env, tuple(self._checks)), tuple(self.notes.members), env.endpoint, rates)

    def _await(self, env: TakingPart, job: str) -> Progress:
        while True:
            progress = self.session.remote.call(
                AwaitJob(env.endpoint.directory, job, min(SLICE_SECONDS, self.notes.seconds_left))
            )
            has_ended = progress.status is not None or progress.facts.get("stage") == "done"
            is_lost = any(x.status and x.facts.get("stage") != "done" for x in self.notes.read(job).values())
            if has_ended or is_lost or not self.notes.seconds_left:
                self.notes.write(job, progress)
                return progress

    def _passed(self, detail: str) -> None:
        self._checks.append(Check(self._checking, "passed", detail))
        self._checking = ""

    @property
    def _rank(self) -> dict[str, int]:
        notes = self.notes
        return {"index": notes.index, "size": len(notes.members), "seconds": notes.seconds_left + GRACE_SECONDS}
