import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of
from plugins.module_utils.ops.cluster import Called, Endpoint, JobProgress
from plugins.plugin_utils.cluster import verdicts
from plugins.plugin_utils.cluster.verdicts import Member


def members(locks="aaa", wanted="111"):
    ends = [Endpoint(f"n{n}", "ib0", f"10.0.0.{n}", 29500, "", "") for n in range(len(locks))]
    return {x.host: Member(x, lock, one == "1", 0, "", None) for x, lock, one in zip(ends, locks, wanted, strict=True)}


def rank(stage="done", status=None, result=1.5):
    return JobProgress({"stage": stage, "results": [result], "expected": 1.5, "rate": 7}, status, "its last words", [])


def verdict(*ranks):
    return verdicts.ranks("Training", members(), dict(zip(members(), ranks, strict=False)), 300, "look.")


@pytest.mark.parametrize(("locks", "wanted", "leader"), [("abb", "100", "n1"), ("ab", "01", "n1"), ("ab", "11", "n0")])
def test_the_lock_of_most_hosts_counts_and_in_a_tie_the_wanted_one(locks, wanted, leader):
    assert verdicts.leader(members(locks, wanted)) == leader


@pytest.mark.parametrize(
    ("ranks", "code", "quoted"),
    [
        ([rank(), rank(result=1.5000001), rank()], "cluster-failed", r"n1 with \[1.5000001\]"),
        ([rank(result=2.0)] * 3, "cluster-failed", r"2\.0.*1\.5"),
        (
            [rank("joined", 1), rank("loaded"), rank("started", -9)],
            "cluster-failed",
            r"n2 \(ib0, 10.0.0.2\) with status -9: its last",
        ),
        ([rank("loaded"), rank("started"), rank("loaded")], "cluster-timeout", r"n1 \(ib0, 10.0.0.1\).*import"),
        ([rank(), rank()], "cluster-failed", "n2"),
    ],
)
def test_the_host_at_fault_is_named(ranks, code, quoted):
    assert verdict(rank(), rank(), rank()) == 7
    with pytest.raises(TfrigError, match=quoted) as error:
        verdict(*ranks)
    assert error.value.problem.code == code


def test_only_the_slow_link_gets_a_warning():
    calls = {host: Called({}, rate) for host, rate in zip(members(), (10**9, 10**7, 10**9), strict=True)}
    warned = [verdicts.slow_link(member.endpoint, "next", calls) for member in members().values()]
    assert list(map(len, warned)) == [0, 1, 0] and "n1 (ib0) sends 10 MB/s" in warned[1][0].message


@pytest.mark.parametrize("has_mtu_fault", [False, True])
def test_another_port_is_offered_unless_only_large_packets_fail(has_mtu_fault):
    calls = {host: Called({}, 1) for host in members()}
    calls["n0"] = Called({"n2": "a fault"}, 1, has_mtu_fault=has_mtu_fault)
    with pytest.raises(TfrigError, match=r"n0 .* n2 .* 29500") as error:
        verdicts.network(members(), calls)
    assert (Setting("cluster_port") in parts_of(error.value.problem.fix)) != has_mtu_fault
