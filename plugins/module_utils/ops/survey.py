"""All that `status` asks of a host, in one round trip. It compares no files with their manifests."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace

from ..common.errors import TfrigError
from ..generation import ownership
from ..store.gc_roots import processes_running
from .base import Host, Operation
from .gc import CollectGarbage
from .status import Probe, Process, Status, live_in, staged_in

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
        live = {name: live_in(host, name, compares=False) for name in names}
        staged = staged_in(host, live, compares=False)
        status = replace(status, names=names, live=live, staged=staged, older=_on_older_generations(host, list(names)))
        with contextlib.suppress(TfrigError, OSError):  # gc itself says what stops it.
            return replace(status, garbage=self.gc.run(replace(host, dry=True)).freed)
        return status


def _on_older_generations(host: Host, names: list[str]) -> dict[str, list[Process]]:
    """Return the processes that run a generation which is neither live nor staged, by the name of its environment."""
    older = {}
    for name in names:
        environment = host.environment(name)
        current = {generation.number for generation in (environment.live(), environment.staged()) if generation}
        for generation in environment.generations():
            if generation.number not in current:
                older[generation.directory] = name
    found: dict[str, list[Process]] = {}
    for directory, pid, program in processes_running(host.root) if older else ():
        if directory in older:
            found.setdefault(older[directory], []).append(Process(int(directory.name), pid, program))
    return found
