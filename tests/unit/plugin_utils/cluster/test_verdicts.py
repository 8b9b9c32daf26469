import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.ops.cluster import Called, Endpoint, Progress
from plugins.plugin_utils.cluster import verdicts
from plugins.plugin_utils.cluster.verdicts import Member


def members(locks="aaa", wanted="111"):
    ends = [Endpoint(f"n{n}", "ib0", f"10.0.0.{n}", 29500, "", "") for n in range(len(locks))]
    return {x.host: Member(x, lock, one == "1", 0, "", None) for x, lock, one in zip(ends, locks, wanted, strict=True)}


def rank(stage="done", status=None, result=1.5):
    return Progress({"stage": stage, "results": [result], "expected": 1.5, "rate": 7}, status, "its last words", [])


def verdict(*ranks):
    return verdicts.ranks("Training", members(), dict(zip(members(), ranks, strict=False)), 300, "look.")


@pytest.mark.parametrize(("locks", "wanted", "leader"), [("abb", "100", "n1"), ("ab", "01", "n1"), ("ab", "11", "n0")])
def test_the_lock_of_most_hosts_counts_and_in_a_tie_the_wanted_one(locks, wanted, leader):
    assert verdicts.leader(members(locks, wanted)) == leader


@pytest.mark.parametrize(
    ("ranks", "said"),
    [
        ([rank(), rank(result=1.5000001), rank()], r"ended on n1 with \[1.5000001\]"),
        ([rank(result=2.0)] * 3, "1.5 is right"),
        ([rank("joined", 1), rank("loaded"), rank("started", -9)], r"n2 \(ib0, 10.0.0.2\) with status -9: its last"),
        ([rank("loaded"), rank("started"), rank("loaded")], r"On n1 \(ib0, 10.0.0.1\), its rank did not finish its"),
        ([rank(), rank()], "has lost n2"),
    ],
)
def test_the_host_at_fault_is_named(ranks, said):
    assert verdict(rank(), rank(), rank()) == 7
    with pytest.raises(TfrigError, match=said):
        verdict(*ranks)


def test_only_the_slow_link_gets_a_warning():
    calls = {host: Called({}, rate) for host, rate in zip(members(), (10**9, 10**7, 10**9), strict=True)}
    warned = [verdicts.slow_link(member.endpoint, "next", calls) for member in members().values()]
    assert list(map(len, warned)) == [0, 1, 0] and "n1 (ib0) sends 10 MB/s" in warned[1][0].message
