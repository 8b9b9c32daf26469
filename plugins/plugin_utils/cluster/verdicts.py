"""A check that has failed is raised, with the host, port or interface at fault."""

import math
import statistics
from collections import Counter, defaultdict

from ...module_utils.common.data import Data
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few, human_size
from ...module_utils.common.lock import Stack
from ...module_utils.ops.cluster import Called, Endpoint, Progress

SHOWN = 5
#: A link with less than this share of the usual rate gets a warning.
SLOW = 0.25
#: In the order in which a rank passes them -> what one that stays there has not done.
STAGES = {
    None: "was not started",
    "started": "did not finish its import",
    "loaded": "did not join the others",
    "joined": "joined, and did not finish",
}


class Member(Data):
    endpoint: Endpoint
    #: That of its lock's content, and whether it is the one that the lock directory has for this host.
    lock_id: str
    is_wanted: bool
    gpus: int
    root: str
    stack: Stack


def leader(members: dict[str, Member]) -> str:
    """The first host with the lock that most have. In a tie, one that the lock directory has wins."""
    counts = Counter(member.lock_id for member in members.values())
    return max(members, key=lambda host: (counts[members[host].lock_id], members[host].is_wanted))


def network(members: dict[str, Member], calls: dict[str, Called]) -> None:
    _require_all(members, calls)
    callers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for caller, called in calls.items():
        for host, fault in called.faults.items():
            callers[host, fault].append(caller)
    if not callers:
        return
    lines = [
        f"{first_few(those, 3)} cannot reach {host} on port {x.port} of {x.address} ({x.interface}): {fault}"
        for (host, fault), those in sorted(callers.items(), key=lambda item: -len(item[1]))
        for x in [members[host].endpoint]
    ]
    is_mtu = any("large" in fault for __, fault in callers)
    fix = "Open that port between the hosts, or set tfrig_cluster_port or tfrig_cluster_interface."
    more = f"; and {len(lines) - SHOWN} more" if lines[SHOWN:] else ""
    fix = "Give those interfaces and their switch the same MTU." if is_mtu else fix
    raise TfrigError("cluster-network", f"{'; '.join(lines[:SHOWN])}{more}.", fix)


def slow_link(own: Endpoint, to: str, calls: dict[str, Called]) -> tuple[Problem, ...]:
    usual, rate = statistics.median(each.rate or 0 for each in calls.values()), calls[own.host].rate or 0
    message = f"{own.host} ({own.interface}) sends {per_second(rate)} to {to}, and most hosts send {per_second(usual)}."
    return (Problem("cluster-slow", message, "Check both interfaces with ethtool."),) * (rate < SLOW * usual)


def ranks(what: str, members: dict[str, Member], progress: dict[str, Progress], seconds: int, fix: str) -> int:
    """Gives the rate of the all-reduce. A rank that has died is to blame before those that waited for it."""
    _require_all(members, progress)
    unfinished = {host: each for host, each in progress.items() if each.facts.get("stage") != "done"}
    stages = {host: list(STAGES).index(each.facts.get("stage")) for host, each in unfinished.items()}
    if ended := sorted((host for host, each in unfinished.items() if each.status is not None), key=stages.__getitem__):
        host, first = ended[0], unfinished[ended[0]]
        message = f"{what} ended on {_at(members[host])} with status {first.status}: {first.said.rstrip('.')}."
        raise TfrigError("cluster-failed", message, f"verify.yml tells whether that host works alone. If so, {fix}")
    if unfinished:
        last = [host for host in unfinished if stages[host] == min(stages.values())]
        how, names = STAGES[unfinished[last[0]].facts.get("stage")], first_few([_at(members[x]) for x in last], SHOWN)
        message = f"{what} did not end within the {seconds} s of the check. On {names}, its rank {how}."
        raise TfrigError("cluster-timeout", message, f"Raise tfrig_cluster_timeout, or {fix}")
    usual = Counter(x for each in progress.values() for x in each.facts["results"]).most_common(1)[0][0]
    for host, each in progress.items():
        results, expected = each.facts["results"], each.facts["expected"]
        if set(results) != {usual} or not math.isclose(usual, expected, rel_tol=1e-4):
            message = f"{what} ended on {host} with {results}. Most have {usual}, and {expected} is right."
            raise TfrigError("cluster-failed", message, "Check that host's memory, GPUs and network.")
    return min(int(each.facts["rate"]) for each in progress.values())


def per_second(rate: float) -> str:
    return f"{human_size(rate)}/s"


def _at(member: Member) -> str:
    return f"{member.endpoint.host} ({member.endpoint.interface}, {member.endpoint.address})"


def _require_all(members: dict[str, Member], notes: dict[str, Called] | dict[str, Progress]) -> None:
    if absent := [host for host in members if host not in notes]:
        message = f"The check has lost {first_few(absent, SHOWN)} on its way."
        raise TfrigError("cluster-failed", message, "That host's report says why.")
