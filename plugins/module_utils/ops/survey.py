"""All that `status` asks of a host, in one round trip. It compares no files with their manifests."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace

from ..common.errors import TfrigError
from ..generation import ownership
from .base import Host, Operation
from .gc import CollectGarbage
from .status import Probe, Status, live_in

REBOOT_REQUIRED = "/run/reboot-required"


class Survey(Operation[Status]):
    """Probe the host, read its live generations, and find what gc would free."""

    environments: tuple[str, ...]
    #: Whether the other environments in ROOT are read too.
    with_others: bool
    gc: CollectGarbage
    supports_dry = True

    def run(self, host: Host) -> Status:
        status = replace(Probe().run(host), reboot_required=os.path.exists(REBOOT_REQUIRED))
        if status.problem:
            return status
        wanted = list(self.environments)
        if self.with_others:
            wanted += [ownership.name_of(host.root, name) for name in status.installed]
        names = {name: host.name_in_root(name) for name in wanted}
        status = replace(status, names=names, live={name: live_in(host, name, compares=False) for name in names})
        with contextlib.suppress(TfrigError, OSError):  # gc itself says what stops it.
            return replace(status, garbage=self.gc.run(replace(host, dry=True)).freed)
        return status
