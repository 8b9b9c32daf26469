"""Assembles, checks and switches generations. `programs` maps file names to their source."""

from __future__ import annotations

import contextlib
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import List

from ..common.checks import Check, CheckTask
from ..common.data import Data
from ..common.errors import Problem, TfrigError
from ..common.fs import digest_of, flush_to_disk
from ..common.lock import Lock
from ..generation import ownership
from ..generation.carry import Ledger
from ..generation.checks import failed_imports, gpus_to_blame, run_checks, run_checks_in, run_preflight
from ..generation.environment import installed
from ..generation.generation import Generation, Verification, VerifiedOn
from ..generation.timing import seconds_of, users_variables
from ..hardware import site
from ..hardware.probe import probe
from ..store.gc_roots import GcRoots
from .base import Host, Operation


class Assembly(Data):
    generation: int
    warnings: tuple[Problem, ...]


class Assemble(Operation[Assembly]):
    environment: str
    lock: Lock
    programs: dict[str, str]
    #: Whether the live generation was found damaged. It is then replaced, even if the store's repair has mended it.
    replaces_live: bool = False

    def run(self, host: Host) -> Assembly:
        host.root.check_writable()
        name = ownership.reserve(host.root, host.claim(self.environment), self.lock)
        try:
            generation = host.environment(self.environment).assemble(self.lock, self.programs, self.replaces_live)
        except TfrigError:
            GcRoots(host.root).end(name, self.lock)
            raise
        return Assembly(generation.number, tuple(generation.warnings))


class AbandonInstall(Operation[None]):
    """Leave to gc a generation that will not go live."""

    environment: str
    lock: Lock

    def run(self, host: Host) -> None:
        GcRoots(host.root).end(host.name_in_root(self.environment), self.lock)


class Checked(Data):
    checks: tuple[Check, ...]
    #: The GPUs whose other jobs would explain the failures.
    busy: list[str]
    #: The checks that have failed, and that fail in the live generation too. They block nothing.
    inherited: list[str]


class RunChecks(Operation[Checked]):
    environment: str
    generation: int
    programs: dict[str, str]
    task: CheckTask
    on: VerifiedOn
    #: Whether a pass is noted in the generation, and one that fails and was never live is removed.
    record: bool = False
    #: For a verification, whose time and outcome are noted: whether its files are as they should be.
    is_intact: bool | None = None
    supports_dry = True

    def run(self, host: Host) -> Checked:
        owner = host.environment(self.environment)
        generation = owner.generation(self.generation)
        lock, probed = generation.lock, digest_of(probe()) if self.record else ""
        if self.record and lock:
            generation.note_driver_path(self.on)
            ledger = Ledger(lock, self.task, self.programs, [self.on, probed, site.variables()])
            for earlier in _live_beside(host, generation):
                if not ledger.carried:
                    ledger.carry_over(earlier, generation, host.store)
            with ThreadPoolExecutor(2) as meanwhile:  # The checks leave a core and the disk idle.
                flushed = meanwhile.submit(flush_to_disk, generation.directory)
                meanwhile.submit(generation.drift, host.store, renew=True)
                checks = run_checks(generation.directory, self.programs, self.task, ledger=ledger)
            flushed.result()  # The kernel tells of a failed write only once, so the switch's own flush would pass.
            if all(check.status != "failed" for check in checks):
                ledger.write(generation)
        else:
            checks = run_checks(generation.directory, self.programs, self.task, self.on.get("driver_path", ""))
        failed = [check.name for check in checks if check.status == "failed"]
        inherited = self._failing_before(owner.live(), generation, checks) if self.record else []
        blocking = [name for name in failed if name not in inherited]
        busy = gpus_to_blame(blocking) if self.on["driver"] else []
        if self.is_intact is not None and not (host.dry or busy):
            owner.note_checked(generation, self.is_intact and not failed)
        if self.record and not blocking:
            passed = Verification(on=self.on, probed=probed, checks=[check.to_data() for check in checks])
            owner.note_verified(generation, passed)
        elif self.record and not busy:
            owner.discard(generation)
            if lock:
                GcRoots(host.root).end(owner.name, lock)
        return Checked(tuple(checks), busy, inherited)

    def _failing_before(self, live: Generation | None, new: Generation, checks: list[Check]) -> list[str]:
        """Return the failed imports of packages that this change leaves alone, and that fail in `live` as well."""
        before, after = live.lock if live else None, new.lock
        if not (live and before and after):
            return []
        same = tuple(name for name in failed_imports(checks) if _is_unchanged(name, before, after))
        if same and live.number != new.number:
            suites = tuple(suite for suite in self.task.suites if suite.startswith("packages"))
            task = replace(self.task, suites=suites, packages=tuple(sorted(before.named_packages)), only_packages=same)
            same = tuple(
                failed_imports(run_checks(live.directory, self.programs, task, self.on.get("driver_path", "")))
            )
        return [f"import-{name}" for name in same]


def _is_unchanged(package: str, before: Lock, after: Lock) -> bool:
    """Return whether the user has named the package in both locks, in one version."""
    return package in before.named_packages and before.packages[package] == after.packages.get(package)


def _live_beside(host: Host, generation: Generation) -> list[Generation]:
    """The live generations whose results may carry over, its own environment's first. A repair takes none."""
    record = generation.record
    found: list[Generation] = []
    for environment in installed(host.root):
        with contextlib.suppress(TfrigError):
            if (live := environment.live()) and live.record:
                is_own = live.directory.parent == generation.directory.parent
                if is_own and record and live.record["id"] == record["id"]:
                    return []
                found.insert(0 if is_own else len(found), live)
    return found


class RunPreflight(Operation[List[Check]]):
    programs: dict[str, str]
    task: CheckTask
    supports_dry = True

    def run(self, host: Host) -> list[Check]:
        return run_preflight(self.programs, self.task)


class RunDoctorChecks(Operation[List[Check]]):
    """The doctor's checks, in any Python."""

    python: str
    programs: dict[str, str]
    task: CheckTask
    supports_dry = True

    def run(self, host: Host) -> list[Check]:
        return run_checks_in(self.python, self.programs, self.task)


class TimeScript(Operation[float]):
    """One run, in seconds. `text` is the script, for a host that has none at that path."""

    environment: str
    generation: int
    script: str
    text: str | None
    arguments: tuple[str, ...]
    #: Where it runs. None is the script's own directory, or for `text` a temporary one.
    directory: str | None
    #: Those of the lock that is measured, and the venv whose own packages both sides get.
    variables: dict[str, str]
    venv: str | None

    def run(self, host: Host) -> float:
        generation = host.environment(self.environment).generation(self.generation).directory
        variables = {**users_variables(self.variables), **({"TFRIG_VENV": self.venv} if self.venv else {})}
        script = Path(self.directory or "", os.path.expanduser(self.script)).absolute()
        with tempfile.TemporaryDirectory(prefix="tfrig-benchmark-") as scratch:
            if not script.is_file() and self.text is None:
                raise TfrigError("bad-value", f"There is no file {self.script}.", "Correct tfrig_benchmark_script.")
            if not script.is_file():
                (script := Path(scratch, script.name)).write_bytes(os.fsencode(self.text or ""))
            return seconds_of(generation, script, self.arguments, self.directory or str(script.parent), variables)


class Switched(Data):
    #: False where it was live already.
    switched: bool
    #: Whether its modulefiles or kernel had to be written.
    published: bool
    path: str


class Switch(Operation[Switched]):
    environment: str
    generation: int

    def run(self, host: Host) -> Switched:
        owner = host.environment(self.environment)
        generation = owner.generation(self.generation)
        lock, node = generation.lock, host.node(self.environment)
        # To give an older ROOT's modules their versions is no change, on which a play would restart its services.
        was_published = owner.is_published(generation, lock) or bool(owner.modules.single_files)
        switched = owner.switch(generation)
        if node:
            node.settle()
        if lock:
            GcRoots(host.root).end(owner.name, lock)
        return Switched(switched, not was_published, str(owner.link))


class Rollback(Operation[int]):
    """Gives the number that is live now: a damaged generation comes back as a copy."""

    environment: str
    generation: int
    programs: dict[str, str]

    def run(self, host: Host) -> int:
        host.root.check_writable()
        owner = host.environment(self.environment)
        with host.root.guard():
            return owner.return_to(owner.generation(self.generation), self.programs).number
