"""A canary, then batches. Ansible's `serial` makes the batches, and this says whether the next one may go on."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.text import Setting, text
from .records.commands import RolloutSettings
from .records.model import read_fields, records_of

KEYS = tuple(record.key for record in records_of(RolloutSettings).values())
NAMES_SHOWN = 5
PASSED = ("ok", "staged", "planned")
NOT_FAILED = (*PASSED, "pending", "stopped")


class Rollout(RolloutSettings):
    """The batches of a fleet. Only playbooks have any, so these messages name Ansible's own flags."""

    @property
    def serial(self) -> list[int | str]:
        """The sizes of the batches, as the keyword `serial` of a play takes them."""
        return [self.canary, self.batch] if self.canary else [self.batch]

    def check_batch(self, host: str, hosts: Sequence[str], batch: Sequence[str]) -> None:
        """Refuse a host whose settings ask for a smaller batch than the play has made."""
        expected = hosts[self._batch(hosts.index(host), len(hosts))]
        if set(batch) <= set(expected):
            return
        settings = text(Setting("canary"), " or ", Setting("batch"))
        message = text(settings, " is set for this host, but the play does not run in those batches.")
        fix = (
            "Batches belong to a whole play: set them in group_vars/all or with -e, or --limit the run to the "
            f"group that has them. In a play of your own, add serial: {json.dumps(self.serial)}."
        )
        raise TfrigError("bad-value", message, fix)

    def check(self, host: str, hosts: Sequence[str], status_of: Callable[[str], str | None]) -> None:
        """Refuse to change a host if a canary has not passed, or if too many hosts of the earlier batches have failed.

        `hosts` are in the play's order. One that failed before tfrig could report on it has no status.
        """
        earlier = hosts[: self._batch(hosts.index(host), len(hosts)).start]
        statuses = {name: status_of(name) for name in earlier}
        unproven = [name for name in earlier[: self.canary] if statuses[name] not in PASSED]
        if unproven:
            raise _stopped(f"the canary {first_few(unproven, NAMES_SHOWN)} has not passed")
        failed = [name for name in earlier if statuses[name] not in NOT_FAILED]
        if 100 * len(failed) > self.max_failures * len(earlier) or "stopped" in statuses.values():
            names = first_few(failed, NAMES_SHOWN)
            raise _stopped(f"more than {self.max_failures}% of those before it have failed: {names}")

    def _batch(self, position: int, total: int) -> slice:
        """Return the positions of the hosts that are in one batch with the host at `position`."""
        if position < self.canary:
            return slice(0, self.canary)
        size = self._batch_size(total)
        start = position - (position - self.canary) % size
        return slice(start, start + size)

    def _batch_size(self, total: int) -> int:
        if not self.batch.endswith("%"):
            return int(self.batch)
        share = int(self.batch.removesuffix("%")) / 100
        return max(1, int(share * total))


def _stopped(reason: str) -> TfrigError:
    fix = "Repair those hosts, or leave them out with --limit, and run again."
    return TfrigError("rollout-stopped", f"This host was left as it is, since {reason}.", fix)


def parse_rollout(given: dict[str, Any]) -> Rollout:
    """Return the rollout that the settings in `given`, which has them by their keys, ask for."""
    return Rollout(**read_fields(Rollout, given))
