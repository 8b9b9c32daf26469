"""What the hosts of a cluster's check know of each other. They are processes of their own, so it waits in files."""

import secrets
import time
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.fs import digest_of, write_atomically
from ...module_utils.ops.cluster import Endpoint
from ..base.run_cache import once
from ..cluster.verdicts import Member, leader


class Notes:
    """The notes of one check.

    The first host to come starts the clock. Its `batch` counts for all, since a host that fails leaves the batch.
    """

    def __init__(self, directory: Path, host: str, batch: list[str], seconds: int) -> None:
        directory.mkdir(exist_ok=True)
        self.directory = directory
        self._host = host
        self.token, began, self.hosts = once(directory, "run", lambda: (secrets.token_hex(), time.time(), batch))
        self._deadline = began + seconds

    def write(self, step: str, value: object) -> None:
        """Leave this host's note of a step."""
        write_atomically(self.directory / f"{digest_of(self._host)}.{step}", dumps(value))

    def read(self, step: str) -> dict[str, Any]:
        """Return the notes of a step, by the host that has left each."""
        paths = {host: self.directory / f"{digest_of(host)}.{step}" for host in self.hosts}
        return {host: loads(path.read_text()) for host, path in paths.items() if path.exists()}

    @property
    def seconds_left(self) -> int:
        return max(0, int(self._deadline - time.time()))

    @cached_property
    def members(self) -> dict[str, Member]:
        """The hosts that have joined with the lock that most have."""
        joined = self.read("join")
        lock_id = joined[leader(joined)].lock_id
        return {host: member for host, member in joined.items() if member.lock_id == lock_id}

    @property
    def index(self) -> int:
        """The rank of this host among the members."""
        return list(self.members).index(self._host)

    @property
    def others(self) -> tuple[Endpoint, ...]:
        """The endpoints of the other members, starting with the next in the ring."""
        ends = [member.endpoint for member in self.members.values()]
        return (*ends[self.index + 1 :], *ends[: self.index])

    @property
    def gpus(self) -> int:
        """The number of GPUs that each host uses. The strategy wants as many on each."""
        return min(member.gpus for member in self.members.values())

    @property
    def has_mpi(self) -> bool:
        return "mpi" in self.members[self._host].stack.components
