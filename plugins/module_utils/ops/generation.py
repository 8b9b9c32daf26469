"""Assembles, checks and switches generations. `programs` maps file names to their source."""

from __future__ import annotations

import contextlib
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import List

from ..common.checks import Check, CheckTask, Ran, UserCommands
from ..common.code import CodeNeeds
from ..common.data import Data
from ..common.errors import Problem, TfrigError, not_none
from ..common.formatting import first_few
from ..common.fs import digest_of, flush_to_disk
from ..common.lock import Lock
from ..common.suites import CODE, IMPORT_PREFIX, MODELS, PACKAGE_SUITES
from ..common.text import Command, Setting, text
from ..generation import ownership
from ..generation.carry import CarryOver
from ..generation.checks import failed_imports, gpus_to_blame, run_checks, run_checks_in, run_preflight
from ..generation.code_check import Unresolved, unresolved_in, with_verdict
from ..generation.command_checks import run_commands
from ..generation.environment import installed_environments
from ..generation.generation import Generation, Verification, VerifiedOn
from ..generation.predictions import with_comparisons
from ..generation.timing import time_script, users_variables
from ..generation.user_command import run_users_command
from ..hardware import site
from ..hardware.probe import probe
from ..store.entries import content_id
from ..store.gc_roots import GcRoots
from .base import Host, Operation


class Assembly(Data):
    """The number of a generation that has been assembled, and its warnings."""

    generation: int
    warnings: tuple[Problem, ...]


class Assemble(Operation[Assembly]):
    """Make a generation of a lock's entries, which the store must have."""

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
        with host.cache_for(content_id(self.lock)) as cache:
            cache.discard_all()
        return Assembly(generation.number, tuple(generation.warnings))


class AbandonInstall(Operation[None]):
    """Leave to gc a generation that will not go live."""

    environment: str
    lock: Lock

    def run(self, host: Host) -> None:
        GcRoots(host.root).end(host.name_in_root(self.environment), self.lock)


class Checked(Data):
    """The results of a generation's checks, and what explains their failures."""

    checks: tuple[Check, ...]
    #: The GPUs whose other jobs would explain the failures.
    busy: list[str]
    #: The checks that have failed, and that fail in the live generation too. They block nothing.
    inherited: list[str]


class RunChecks(Operation[Checked]):
    """Run the checks in a generation, and note their outcome there if asked to."""

    environment: str
    generation: int
    programs: dict[str, str]
    task: CheckTask
    on: VerifiedOn
    #: Whether a pass is noted in the generation, and one that fails and was never live is removed.
    record: bool = False
    #: For a verification, whose time and outcome are noted: whether its files are as they should be.
    is_intact: bool | None = None
    #: The results that stand without a run. They join those of the task.
    settled: tuple[Check, ...] = ()
    commands: UserCommands | None = None
    model_tolerance: float = 0
    supports_dry = True

    def run(self, host: Host) -> Checked:
        owner = host.environment(self.environment)
        generation = owner.generation(self.generation)
        lock = generation.lock
        probed = digest_of(probe()) if self.record else ""
        if self.record and lock and "tensorflow" in self.task.suites:
            checks = self._run_before_switch(host, generation, lock, probed)
        else:
            checks = run_checks(generation.directory, self.programs, self.task, self.on.get("driver_path", ""))
        if self.task.code:
            checks = with_verdict(checks, self.task.code, partial(self._unresolved_before, owner.live()))
        checks = [*self.settled, *self._with_models_compared(checks, owner.live())]
        inherited = self._failing_before(owner.live(), generation, checks) if self.record else []
        if self.commands and all(check.status != "failed" or check.name in inherited for check in checks):
            checks += self._run_commands(host, generation, self.commands)
        failed = [check.name for check in checks if check.status == "failed"]
        blocking = [name for name in failed if name not in inherited]
        busy = gpus_to_blame(blocking) if self.on["driver"] else []
        if self.is_intact is not None and not (host.dry or busy):
            owner.record_outcome(generation, self.is_intact and not failed)
        if self.record and not blocking:
            passed = Verification(on=self.on, probed=probed, checks=[check.to_data() for check in checks])
            owner.record_verification(generation, passed)
        elif self.record and not busy:
            owner.discard(generation)
            if lock:
                GcRoots(host.root).end(owner.name, lock)
        return Checked(checks=tuple(checks), busy=busy, inherited=inherited)

    def _run_before_switch(self, host: Host, generation: Generation, lock: Lock, probed: str) -> list[Check]:
        """Run the checks whose results cannot be carried over, and meanwhile flush the generation to the disk."""
        generation.write_driver_path(self.on)
        on = {key: value for key, value in self.on.items() if key != "project"}
        carry_over = CarryOver(lock, self.task, self.programs, [on, probed, site.variables()])
        for earlier in _live_beside(host, generation):
            if not carry_over.carried:
                carry_over.take_from(earlier, generation, host.store)
        with ThreadPoolExecutor(2) as background:  # The checks leave a core and the disk idle.
            flushed = background.submit(flush_to_disk, generation.directory)
            background.submit(generation.drift, host.store, renew=True)
            checks = run_checks(generation.directory, self.programs, self.task, carry_over=carry_over)
        flushed.result()  # The kernel tells of a failed write only once, so the switch's own flush would pass.
        if all(check.status != "failed" for check in checks):
            carry_over.write(generation)
        return checks

    def _with_models_compared(self, checks: list[Check], live: Generation | None) -> list[Check]:
        """Return the results, with each model's predictions held against those of the generation that it replaces."""

        def run_in_live(sizes: dict[str, int]) -> list[Check]:
            models = {name: self.task.models[name] for name in sizes}
            task = replace(self.task, suites=(MODELS,), models=models, input_sizes=sizes)
            return run_checks(not_none(live).directory, self.programs, task, self.on.get("driver_path", ""))

        is_replaced = live is not None and live.number != self.generation
        return with_comparisons(checks, run_in_live if is_replaced else None, self.model_tolerance)

    def _run_commands(self, host: Host, generation: Generation, commands: UserCommands) -> list[Check]:
        """Run the user's commands. They fail if they have changed the generation, which is then not what was locked."""
        was_intact = not generation.drift(host.store)
        results = run_commands(generation.directory, commands, self.task.waived)
        drift = generation.drift(host.store) if was_intact else []
        if drift:
            detail = f"your checks have changed the environment itself: {first_few(drift, 3)}"
            results[-1] = Check(results[-1].name, "failed", detail)
        return results

    def _unresolved_before(self, live: Generation | None, names: tuple[str, ...]) -> Unresolved | None:
        """Return those of the names that do not resolve in `live`, or None unless this generation is to replace it."""
        if not (self.record and live) or live.number == self.generation:
            return None
        task = replace(self.task, suites=(CODE,), code=CodeNeeds(names))
        return unresolved_in(run_checks(live.directory, self.programs, task, self.on.get("driver_path", "")))

    def _failing_before(self, live: Generation | None, new: Generation, checks: list[Check]) -> list[str]:
        """Return the failed imports of packages that this change leaves alone, and that fail in `live` as well."""
        before = live.lock if live else None
        after = new.lock
        if not (live and before and after):
            return []
        same = tuple(name for name in failed_imports(checks) if _is_unchanged(name, before, after))
        if same and live.number != new.number:
            suites = tuple(suite for suite in self.task.suites if suite in PACKAGE_SUITES)
            task = replace(self.task, suites=suites, packages=tuple(sorted(before.named_packages)), only_packages=same)
            checks_in_live = run_checks(live.directory, self.programs, task, self.on.get("driver_path", ""))
            same = tuple(failed_imports(checks_in_live))
        return [IMPORT_PREFIX + name for name in same]


def _is_unchanged(package: str, before: Lock, after: Lock) -> bool:
    """Return whether the user has named the package in both locks, in one version."""
    return package in before.named_packages and before.packages[package] == after.packages.get(package)


def _live_beside(host: Host, generation: Generation) -> list[Generation]:
    """Return the live generations whose results may carry over, its own environment's first. A repair takes none."""
    record = generation.record
    found: list[Generation] = []
    for environment in installed_environments(host.root):
        with contextlib.suppress(TfrigError):
            live = environment.live()
            if not (live and live.record):
                continue
            if live.directory.parent != generation.directory.parent:
                found.append(live)
            elif record and live.record["id"] == record["id"]:
                return []
            else:
                found.insert(0, live)
    return found


class RunPreflight(Operation[List[Check]]):
    """Have the driver run a tiny kernel on each GPU, which takes no environment."""

    programs: dict[str, str]
    task: CheckTask
    supports_dry = True

    def run(self, host: Host) -> list[Check]:
        return run_preflight(self.programs, self.task)


class RunDoctorChecks(Operation[List[Check]]):
    """Run the doctor's checks in any Python, which need not be tfrig's."""

    python: str
    programs: dict[str, str]
    task: CheckTask
    supports_dry = True

    def run(self, host: Host) -> list[Check]:
        return run_checks_in(self.python, self.programs, self.task)


class RunDoctorCommand(Operation[Ran]):
    """Run the user's own command for the doctor, with the directory of the examined Python first on PATH."""

    command: tuple[str, ...]
    directory: str
    python: str
    seconds: float

    def run(self, host: Host) -> Ran:
        path = os.pathsep.join([os.path.dirname(self.python), os.environ.get("PATH", os.defpath)])
        command = (self.python, *self.command) if self.command[0].endswith(".py") else self.command
        return run_users_command(command, self.directory, {**os.environ, "PATH": path}, self.seconds)


class TimeScript(Operation[float]):
    """Run a script once in a generation, and reply with the seconds that it took."""

    environment: str
    generation: int
    script: str
    #: The script's content, for a host that has no file at that path.
    text: str | None
    arguments: tuple[str, ...]
    #: Where it runs. None is the script's own directory, or for `text` a temporary one.
    directory: str | None
    #: The variables of the lock that is measured.
    variables: dict[str, str]
    #: The venv whose own packages both sides of a comparison get.
    venv: str | None

    def run(self, host: Host) -> float:
        generation = host.environment(self.environment).generation(self.generation).directory
        variables = dict(users_variables(self.variables))
        if self.venv:
            variables["TFRIG_VENV"] = self.venv
        script = Path(self.directory or "", os.path.expanduser(self.script)).absolute()
        with tempfile.TemporaryDirectory(prefix="tfrig-benchmark-") as scratch:
            if not script.is_file():
                if self.text is None:
                    fix = text("Correct ", Setting("benchmark_script"), ".")
                    raise TfrigError("bad-value", f"There is no file {self.script}.", fix)
                script = Path(scratch, script.name)
                script.write_bytes(os.fsencode(self.text))
            return time_script(generation, script, self.arguments, self.directory or str(script.parent), variables)


class Switched(Data):
    """What a switch has changed, and the path of the environment's link."""

    #: It is false if the generation was live already.
    switched: bool
    #: Whether its modulefiles or kernel had to be written.
    published: bool
    path: str


class Staging(Data):
    """Whether a generation was not staged before, and the path of the link to it."""

    is_new: bool
    path: str


class StageGeneration(Operation[Staging]):
    """Keep a verified generation, and leave the live one live."""

    environment: str
    generation: int

    def run(self, host: Host) -> Staging:
        owner = host.environment(self.environment)
        generation = owner.generation(self.generation)
        is_new = owner.stage(generation)
        GcRoots(host.root).end(owner.name, not_none(generation.lock))
        return Staging(is_new=is_new, path=str(owner.staged_link))


class Switch(Operation[Switched]):
    """Make a verified generation the live one."""

    environment: str
    generation: int
    #: Whether it must still be the staged one, with its files as they were.
    is_staged: bool = False

    def run(self, host: Host) -> Switched:
        owner = host.environment(self.environment)
        generation = owner.generation(self.generation)
        if self.is_staged and (not owner.is_staged(generation) or generation.drift(host.store)):
            message = f"Generation {self.generation} of {self.environment} has changed, or is no longer the staged one."
            raise TfrigError("not-staged", message, text("Run ", Command("install", {"switch": False}), " again."))
        lock = generation.lock
        node = host.node(self.environment)
        # To give an older ROOT's modules their versions is no change, on which a play would restart its services.
        was_published = owner.is_published(generation, lock) or bool(owner.modules.single_files)
        switched = owner.switch(generation)
        if node:
            node.settle()
        if lock:
            GcRoots(host.root).end(owner.name, lock)
        return Switched(switched=switched, published=not was_published, path=str(owner.link))


class Rollback(Operation[int]):
    """Go back to a generation, and reply with the number that is live then: a damaged one comes back as a copy."""

    environment: str
    generation: int
    programs: dict[str, str]

    def run(self, host: Host) -> int:
        host.root.check_writable()
        owner = host.environment(self.environment)
        with host.root.guard():
            return owner.return_to(owner.generation(self.generation), self.programs).number
