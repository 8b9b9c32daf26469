"""Judges each step of a cluster's check. A failure is raised as an error that names the host or port at fault."""

import math
import statistics
from collections import Counter, defaultdict

from ...module_utils.common.data import Data
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few, human_size
from ...module_utils.common.lock import Stack
from ...module_utils.common.text import Command, Setting, Text, text
from ...module_utils.ops.cluster import Called, Endpoint, JobProgress

#: How many hosts or faults a message lists.
SHOWN = 5
#: A link with less than this share of the usual rate gets a warning.
SLOW = 0.25
#: The stages of a rank, in order, each with what is said of a rank that got no further.
STAGES = {
    None: "was not started",
    "started": "did not finish its import",
    "loaded": "did not join the others",
    "joined": "joined, and did not finish",
}


class Member(Data):
    """One host of a cluster, with its live environment."""

    endpoint: Endpoint
    #: The digest of its lock's content.
    lock_id: str
    #: Whether that lock is the one that the lock directory has for this host.
    is_wanted: bool
    gpus: int
    root: str
    stack: Stack


def leader(members: dict[str, Member]) -> str:
    """Return the first host with the lock that most have. In a tie, a lock that the lock directory has wins."""
    counts = Counter(member.lock_id for member in members.values())
    return max(members, key=lambda host: (counts[members[host].lock_id], members[host].is_wanted))


def network(members: dict[str, Member], calls: dict[str, Called]) -> None:
    """Raise an error unless every host has reached every other."""
    _require_all(members, calls)
    callers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for caller, called in calls.items():
        for host, fault in called.faults.items():
            callers[host, fault].append(caller)
    if not callers:
        return
    lines = []
    for (host, fault), failed in sorted(callers.items(), key=lambda item: -len(item[1])):
        endpoint = members[host].endpoint
        where = f"port {endpoint.port} of {endpoint.address} ({endpoint.interface})"
        lines.append(f"{first_few(failed, 3)} cannot reach {host} on {where}: {fault}")
    if len(lines) > SHOWN:
        lines = [*lines[:SHOWN], f"and {len(lines) - SHOWN} more"]
    fix: Text
    if any(called.has_mtu_fault for called in calls.values()):
        fix = "Give those interfaces and their switch the same MTU."
    else:
        settings = text(Setting("cluster_port"), " or ", Setting("cluster_interface"))
        fix = text("Open that port between the hosts, or change ", settings, ".")
    raise TfrigError("cluster-network", f"{'; '.join(lines)}.", fix)


def slow_link(own: Endpoint, to: str, calls: dict[str, Called]) -> tuple[Problem, ...]:
    """Return a warning if this host sends to its neighbour much more slowly than most hosts send to theirs."""
    usual = statistics.median(called.rate or 0 for called in calls.values())
    rate = calls[own.host].rate or 0
    if rate >= SLOW * usual:
        return ()
    message = f"{own.host} ({own.interface}) sends {per_second(rate)} to {to}, and most hosts send {per_second(usual)}."
    return (Problem("cluster-slow", message, "Check both interfaces with ethtool."),)


def ranks(what: str, members: dict[str, Member], progress: dict[str, JobProgress], seconds: int, fix: Text) -> int:
    """Return the rate of the all-reduce, or raise an error unless every rank has finished with the right result.

    `fix` ends a sentence: it starts in lower case.
    """
    _require_all(members, progress)
    unfinished = {host: job for host, job in progress.items() if job.facts.get("stage") != "done"}
    if unfinished:
        raise _unfinished_error(what, members, unfinished, seconds, fix)
    usual, __ = Counter(result for job in progress.values() for result in job.facts["results"]).most_common(1)[0]
    for host, job in progress.items():
        results = job.facts["results"]
        expected = job.facts["expected"]
        if set(results) != {usual} or not math.isclose(usual, expected, rel_tol=1e-4):
            message = f"{what} ended on {host} with {results}. Most have {usual}, and {expected} is right."
            raise TfrigError("cluster-failed", message, "Check that host's memory, GPUs and network.")
    return min(int(job.facts["rate"]) for job in progress.values())


def _unfinished_error(
    what: str, members: dict[str, Member], unfinished: dict[str, JobProgress], seconds: int, fix: Text
) -> TfrigError:
    """Return the error that blames the rank which got least far. One that has died comes before those that waited."""
    stages = {host: list(STAGES).index(job.facts.get("stage")) for host, job in unfinished.items()}
    dead = [host for host, job in unfinished.items() if job.status is not None]
    if dead:
        host = min(dead, key=lambda host: stages[host])
        job = unfinished[host]
        message = f"{what} ended on {_at(members[host])} with status {job.status}: {job.log_tail.rstrip('.')}."
        advice = text(Command("verify"), " tells whether that host works alone. If so, ", fix)
        return TfrigError("cluster-failed", message, advice)
    slowest = [host for host in unfinished if stages[host] == min(stages.values())]
    names = first_few([_at(members[host]) for host in slowest], SHOWN)
    state = STAGES[unfinished[slowest[0]].facts.get("stage")]
    message = f"{what} did not end within the {seconds} s of the check. On {names}, its rank {state}."
    return TfrigError("cluster-timeout", message, text("Raise ", Setting("cluster_timeout"), ", or ", fix))


def per_second(rate: float) -> str:
    """Return a rate in bytes as a message shows it, such as `940 MB/s`."""
    return f"{human_size(rate)}/s"


def _at(member: Member) -> str:
    return f"{member.endpoint.host} ({member.endpoint.interface}, {member.endpoint.address})"


def _require_all(members: dict[str, Member], notes: dict[str, Called] | dict[str, JobProgress]) -> None:
    if absent := [host for host in members if host not in notes]:
        message = f"The check has lost {first_few(absent, SHOWN)} on its way."
        raise TfrigError("cluster-failed", message, "That host's report says why.")
