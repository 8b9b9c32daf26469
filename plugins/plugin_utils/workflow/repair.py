"""When a check fails for a choice of tfrig's own, changes that choice and tries again.

Each try is a lock that exists only in memory, with a generation from the same store. The best that passes takes the
failed lock's place. If none does, the first failure stands.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...module_utils.common.checks import Check
from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.fs import digest_of, locked
from ...module_utils.common.lock import Lock, Repair
from ...module_utils.common.suites import MODEL_PREFIX
from ...module_utils.common.text import Set, text
from ...module_utils.ops.generation import AbandonInstall
from ..inference.faults import Fault, faults_of
from ..inference.remedies import Remedies
from ..locker.create import Locker
from ..sources.indexes import OwnIndexes
from . import pipeline
from .directories import with_projects
from .host_result import HostResult
from .lock import check_lock
from .lock_choice import LockChoice, news_of_repairs, unless_in_conflict
from .plan import discover, resolve_or_refuse
from .results import Assembled, Failed, Locked, Requested, Stage, Verified
from .session import Session

S = TypeVar("S", bound=Stage)
#: The end of a verification.
Outcome = Verified | Failed
#: For each try that may be installed, this many repairs may turn out not to resolve.
CONFLICTS_PER_TRY = 2


def repair_all(session: Session, host: HostResult[S]) -> HostResult[S]:
    """Repair each environment whose verification has just failed, as far as the settings allow."""
    settings = session.settings
    if session.dry or settings.frozen or session.sources.bundle or not settings.repair_tries:
        return host

    def repaired(env: Stage) -> Stage:
        return _Repairer(session, host, env).run() if isinstance(env, Verified | Failed) and _needs_repair(env) else env

    return host.then(lambda host: replace(host, envs=tuple(map(repaired, host.envs))), "failed")


def _needs_repair(env: Outcome) -> bool:
    """Return whether checks have failed in an intact generation, or the user's code lacks much in a new lock."""
    assembled = env.before
    if not isinstance(assembled, Assembled) or assembled.damage:
        return False
    if isinstance(env, Failed):
        if assembled.locked.previous and any(_is_a_failed_model(check) for check in env.checks):
            return False  # Whether to hold an upgrade back for a model, or to convert that, is the user's to say.
        return [problem.code for problem in env.problems] == ["verification-failed"]
    return assembled.locked.written and any(check.unresolved for check in env.checks)


def _is_a_failed_model(check: Check) -> bool:
    return check.status == "failed" and check.name.startswith(MODEL_PREFIX)


class _Repairer:
    """The search for one environment on one host."""

    def __init__(self, session: Session, host: HostResult[Stage], failed: Outcome) -> None:
        self._session = session
        self._host = host
        self._first = failed
        self._locked = not_none(failed.find(Locked))
        self._requested = not_none(failed.find(Requested))
        self._choice = LockChoice.of(session, host.probed, self._requested)
        self._indexes = OwnIndexes(self._choice.request, session.sources, host.probed.hardware.arch)
        self._tried: list[Repair] = []
        self._installs = 0

    def run(self) -> Outcome:
        """Return the first outcome, or a better one. One host of a class searches, and the others take its result."""
        if not self._faults(self._first):
            return self._first
        record = self._session.run_dir / f"{digest_of(str(self._locked.path))}.repaired"
        with locked(record.with_suffix(".repairing")):
            found = self._choice.find()
            lock = found.lock
            if not (lock and found.fresh):
                return self._first
            if record.exists():
                better = self._install(lock) if lock.repairs != self._locked.lock.repairs else None
            else:
                record.touch()
                lock, better = self._search(lock)
                if better:
                    self._choice.directory.hold(found, lock)
        if not isinstance(better, Verified):
            return self._with_what_was_tried(self._first)
        self._abandon(self._first)
        return better

    def _search(self, lock: Lock) -> tuple[Lock, Verified | None]:
        """Return the best lock with its outcome. The search goes on while the user's code lacks what it can mend."""
        best = None
        while found := self._improve(lock, best or self._first):
            if best:
                self._abandon(best)
            lock, best = found
        return lock, best

    def _improve(self, lock: Lock, start: Outcome) -> tuple[Lock, Verified] | None:
        """Try repairs until one is better than `start`. One that only gets further stays for the next fault."""
        most = self._session.settings.repair_tries
        faults = self._faults(start)
        waiting = self._remedies(lock, faults)
        while self._installs < most and len(self._tried) < most * (1 + CONFLICTS_PER_TRY):
            repair = next((each for each in waiting if each.change not in (old.change for old in self._tried)), None)
            if repair is None:
                break
            self._tried.append(repair)
            self._session.remote.say(f"trying {repair.change}, since {repair.reason}")
            candidate = unless_in_conflict(partial(self._lock_with, lock, repair))
            outcome = self._install(candidate) if candidate and _is_worth_it(candidate, start) else None
            if not (candidate and outcome):
                continue
            if isinstance(outcome, Verified) and _is_better(outcome, start):
                return candidate, outcome
            self._abandon(outcome)
            later = self._faults(outcome)
            if _has_got_further(faults, later):
                lock = candidate
                faults = later
                waiting = self._remedies(lock, faults)
        return None

    def _faults(self, outcome: Outcome) -> list[Fault]:
        checks = (check for check in outcome.checks if isinstance(outcome, Failed) or check.unresolved)
        return list(faults_of(checks, self._session.catalog.companions.names))

    def _remedies(self, lock: Lock, faults: list[Fault]) -> Iterator[Repair]:
        return Remedies(lock, self._locked.previous, self._indexes, self._session.catalog).for_faults(faults)

    def _lock_with(self, lock: Lock, repair: Repair) -> Lock:
        """Return a lock with one more repair. All that the repair leaves alone keeps its version."""
        session = self._session
        request = self._choice.request
        hardware = self._host.probed.target
        discovered = discover(request, session.catalog, session.sources)
        plan = resolve_or_refuse(request, hardware, session.catalog, lock.stack, discovered)
        locker = Locker(hardware, session.catalog, session.sources)
        return locker.lock_best(plan, request, lock, None, (), False, discovered, (*lock.repairs, repair)).portable

    def _install(self, lock: Lock) -> Outcome | None:
        """Install a lock and verify it. Return None if it does not get as far as its checks."""
        session = self._session
        self._installs += 1
        first = self._locked
        env = Locked.after(self._requested, lock, first.path, written=True, previous=first.previous)
        env = replace(env, changes=news_of_repairs(lock, first.previous))
        host: HostResult[Locked] = HostResult(self._host.name, session.goal, machine=self._host.machine, envs=(env,))
        host = pipeline.update_locks(session, pipeline.update_locks(session, host, with_projects), check_lock)
        stored = pipeline.install_missing(session, pipeline.find_work(session, host))
        verified = pipeline.verify_all(session, pipeline.assemble_all(session, stored))
        if verified.stop:
            raise TfrigError.of(verified.stop.problem)
        (outcome,) = verified.envs
        return outcome if isinstance(outcome, Verified | Failed) and outcome.checks else None

    def _abandon(self, outcome: Outcome) -> None:
        """Leave a generation that has passed, and will not go live, to gc."""
        if isinstance(outcome, Verified):
            self._session.remote.call(AbandonInstall(outcome.name, outcome.lock))

    def _with_what_was_tried(self, outcome: Outcome) -> Outcome:
        if not (isinstance(outcome, Failed) and self._tried):
            return outcome
        (problem,) = outcome.problems
        tried = "; ".join(repair.change for repair in self._tried)
        sentence = text(f" These were tried, and are not enough or do not fit your request: {tried}.")
        if self._installs == self._session.settings.repair_tries:
            sentence = text(sentence, " For more tries, ", Set("repair_tries", 2 * self._installs), ".")
        return replace(outcome, problems=(replace(problem, message=text(problem.message, sentence)),))


def _is_worth_it(lock: Lock, start: Outcome) -> bool:
    """Return whether a lock is no worse than the fault. Where some file runs already, TensorFlow stays."""
    is_usable = isinstance(start, Verified) and not any(check.leaves_no_whole_file for check in start.checks)
    return not is_usable or lock.stack.tensorflow == not_none(start.find(Locked)).lock.stack.tensorflow


def _is_better(outcome: Verified, start: Outcome) -> bool:
    """Return whether a generation has passed where `start` has failed, or leaves the user's files lacking less."""
    return isinstance(start, Failed) or _count_of_lacking(outcome) < _count_of_lacking(start)


def _count_of_lacking(outcome: Verified) -> tuple[int, int]:
    """Return how many of the user's files lack something, and how many things they lack."""
    lacks = [names for check in outcome.checks for names in check.files.values()]
    return len(lacks), sum(map(len, lacks))


def _has_got_further(before: list[Fault], after: list[Fault]) -> bool:
    """Return whether some fault has gone, and no check fails that has passed."""
    gone = {fault.signature for fault in before} - {fault.signature for fault in after}
    return bool(after and gone) and {fault.check for fault in after} <= {fault.check for fault in before}
