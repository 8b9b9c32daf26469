"""Hosts over real SSH: a run with nothing to do, a status and a rollback beside a ping, and the bytes from upstream."""

from __future__ import annotations

import itertools
import json
from pathlib import Path

from benchmarks.counting_proxy import CountingProxy
from benchmarks.timing import RELEASE, in_turns, output, playbook, seconds, show
from tools import ssh_hosts

HOSTS = 20
ROUNDS = 5
PING = [{"hosts": "all", "gather_facts": False, "tasks": [{"ansible.builtin.ping": None}]}]
#: The smallest release that has tf.keras. What is counted does not depend on the size.
SMALL_RELEASE = "1.4"


def round_trips(work: Path, _rounds: int) -> None:
    """Time the runs that take one round trip to each host, beside a ping.

    One host is provisioned twice, so that it has a generation to go back to. The others are linked copies of it.
    """
    settings = {"tensorflow": RELEASE, "fetch": "controller"}
    homes = work / "ssh/homes"
    names = [f"tfrig-benchmark-{number}" for number in range(HOSTS)]
    try:
        first = ssh_hosts.start(work / "ssh", ["tfrig-benchmark"])
        for packages in (["tomli-w"], []):
            output(playbook("gpu_box.yml", work, first, packages=packages, **settings))
        for name in names:
            output(["cp", "--archive", "--link", str(homes / "tfrig-benchmark"), str(homes / name)])
        hosts = ssh_hosts.start(work / "ssh", names)
        (work / "ping.yml").write_text(json.dumps(PING))
        ping = playbook(str(work / "ping.yml"), work, hosts)
        converged = playbook("gpu_box.yml", work, hosts, **settings)
        output(converged)  # Both sides start with their connections open.
        in_turns(
            f"Converged run on {HOSTS} hosts beside one ping", ROUNDS, lambda: seconds(converged), lambda: seconds(ping)
        )
        status = playbook("status.yml", work, hosts, **settings)
        in_turns(f"Status of {HOSTS} hosts beside one ping", ROUNDS, lambda: seconds(status), lambda: seconds(ping))
        turns = itertools.cycle([1, 2])

        def rollback() -> float:
            return seconds(playbook("rollback.yml", work, hosts, generation=next(turns), **settings))

        rollback()  # A copy has no snapshot of its own, which an install would have left.
        in_turns(f"Rollback of {HOSTS} hosts beside one ping", ROUNDS, rollback, lambda: seconds(ping))
    finally:
        ssh_hosts.stop(work / "ssh")


def upstream(work: Path, _rounds: int) -> None:
    """Count the bytes that 10 hosts and 1 host need. The hosts have no route out, and the controller only a proxy."""

    def megabytes(count: int) -> float:
        directory = work / str(count)
        try:
            hosts = ssh_hosts.start(directory / "ssh", [f"tfrig-benchmark-{number}" for number in range(count)])
            with CountingProxy() as proxy:
                settings = {"tensorflow": SMALL_RELEASE, "proxy": proxy.url}
                output(
                    playbook("gpu_box.yml", directory, hosts, fetch="auto" if count > 1 else "controller", **settings)
                )
            return proxy.received / 1e6
        finally:
            ssh_hosts.stop(directory / "ssh")

    show("Bytes from upstream for 10 hosts beside 1", [megabytes(10)], [megabytes(1)], "MB")
