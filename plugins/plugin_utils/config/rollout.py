"""A canary, then batches. Ansible's `serial` makes the batches, and this says whether the next one may go on."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few
from . import values

KEYS = ("canary", "batch", "max_failures")
NAMES_SHOWN = 5


@dataclass(frozen=True)
class Rollout:
    canary: int = 0
    #: A number of hosts, or a share such as `25%`.
    batch: str = "100%"
    #: In percent of the hosts that have had their turn.
    max_failures: int = 100

    @property
    def serial(self) -> list[int | str]:
        return [*([self.canary] if self.canary else []), self.batch]

    def check_batch(self, host: str, hosts: Sequence[str], batch: Sequence[str]) -> None:
        """Refuse a host whose settings ask for a smaller batch than the play has made."""
        if not set(batch) <= set(hosts[self._batch(hosts.index(host), len(hosts))]):
            raise TfrigError(
                "bad-value",
                "tfrig_canary or tfrig_batch is set for this host, but the play does not run in those batches.",
                "Batches belong to a whole play: set them in group_vars/all or with -e, or --limit the run to the "
                f"group that has them. In a play of your own, add serial: {json.dumps(self.serial)}.",
            )

    def check(self, host: str, hosts: Sequence[str], status_of: Callable[[str], str | None]) -> None:
        """`hosts` are in the play's order. One that failed before tfrig could report on it has no status."""
        earlier = {name: status_of(name) for name in hosts[: self._batch(hosts.index(host), len(hosts)).start]}
        fix = "Repair those hosts, or leave them out with --limit, and run again."
        if unproven := [name for name in list(earlier)[: self.canary] if earlier[name] not in ("ok", "planned")]:
            message = (
                f"This host was left as it is, since the canary {first_few(unproven, NAMES_SHOWN)} has not passed."
            )
            raise TfrigError("rollout-stopped", message, fix)
        failed = [name for name, status in earlier.items() if status not in ("ok", "planned", "pending", "stopped")]
        if 100 * len(failed) > self.max_failures * len(earlier) or "stopped" in earlier.values():
            share = f"more than {self.max_failures}% of those before it have failed: {first_few(failed, NAMES_SHOWN)}"
            raise TfrigError("rollout-stopped", f"This host was left as it is, since {share}.", fix)

    def _batch(self, position: int, total: int) -> slice:
        size = max(1, int(int(self.batch[:-1]) / 100 * total)) if self.batch.endswith("%") else int(self.batch)
        start = position - (position - self.canary) % size
        return slice(0, self.canary) if position < self.canary else slice(start, start + size)


def parse_rollout(given: dict[str, Any]) -> Rollout:
    """`given` has the variables without their prefix."""
    batch = values.text("tfrig_batch", given.get("batch", "100%")).replace(" ", "")
    if not re.fullmatch(r"[1-9][0-9]{0,5}%?", batch):
        raise values.bad_value("tfrig_batch", given["batch"], "Give a number of hosts, or a share such as 25%.")
    share = str(given.get("max_failures", 100)).strip().removesuffix("%").strip()
    if not (share.isdecimal() and int(share) <= 100):
        raise values.bad_value("tfrig_max_failures", given["max_failures"], "Give a share from 0% to 100%.")
    canary = given.get("canary", 0)
    is_flag = str(canary).strip().lower() in values.TRUE + values.FALSE
    return Rollout(
        int(values.flag("", canary)) if is_flag else values.count("tfrig_canary", canary, 0), batch, int(share)
    )
