"""One change to the system. It is simulated first, and undone whole if it fails or is killed."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from ..common import commands
from ..common.driver import Simulation
from ..common.errors import TfrigError
from ..common.formatting import last_lines
from ..common.fs import read_text
from ..hardware.probe import loaded_module
from . import dpkg, journal
from .backup import Backup
from .client import Apt
from .repack import repack
from .solver import INSTALL
from .sources import AptSources


class Transaction:
    def __init__(self, apt: Apt) -> None:
        self.apt, self.files = apt, Backup(journal.DIRECTORY)
        self.sources, self._record = AptSources(self.files), journal.Record(loaded=loaded_module(Path("/")))

    def prepare(self, simulation: Simulation) -> None:
        """Fetch the new packages, and save those that they replace."""
        must("fetch the", self.apt.get(*INSTALL, "--download-only", *simulation.arguments))
        for name, version in simulation.before.items():
            if version:
                self._save(name, version)
        self._record.versions = {name: [old, simulation.install.get(name)] for name, old in simulation.before.items()}
        self._record.residual = [name for name, state in dpkg.states().items() if state[0] == "config-files"]
        self._record.held, self._record.automatic = dpkg.held(), commands.output("apt-mark", "showauto").split()
        journal.note(self._record)

    def install(self, simulation: Simulation) -> None:
        must("install the", self.apt.get(*INSTALL, *simulation.arguments))

    def after_undo(self, *command: str) -> None:
        self._record.afterwards.append(list(command))
        journal.note(self._record)

    def _save(self, name: str, version: str) -> None:
        target = journal.saved_package(name)
        if not self.apt.download(name, version, target):
            must(f"save {name}, in order to change the", repack(name, target))


@contextlib.contextmanager
def transaction(apt: Apt) -> Iterator[Transaction]:
    with journal.exclusive() as lock:
        journal.recover(apt)
        journal.start_guardian(apt, lock)
        journal.DIRECTORY.mkdir(mode=0o700)
        try:
            with apt.trusting() as trusting:
                yield Transaction(replace(trusting, inherited=(lock,)))
        except BaseException as error:
            cause = _explained(error)
            try:
                journal.undo(apt)
            except TfrigError as stuck:
                first = cause.problem.message if cause else repr(error)
                raise TfrigError.of(replace(stuck.problem, message=f"{first} {stuck.problem.message}")) from error
            if cause and cause.problem.code == "driver-failed":
                raise TfrigError.of(replace(cause.problem, fix=f"All was undone. {cause.problem.fix}")) from error
            raise
        journal.close()


def _explained(error: BaseException) -> TfrigError | None:
    if isinstance(error, OSError):
        return TfrigError("driver-failed", f"Could not change the driver: {error}.", "Check /var and /etc for room.")
    return error if isinstance(error, TfrigError) else None


def must(verb: str, result: tuple[int, str]) -> None:
    if result[0]:
        errors = re.findall(r"^(?:Error!|E:|dpkg: error) .*", result[1], re.MULTILINE)[:3]
        message = f"Could not {verb} driver: {' | '.join(errors) or last_lines(result[1], 4)}{build_errors()}"
        raise TfrigError("driver-failed", message, "Repair that, and run again.")


def build_errors() -> str:
    logs = "".join(
        read_text(x) for name in ("nvidia*", "amdgpu") for x in Path("/var/lib/dkms").glob(f"{name}/*/build/make.log")
    )
    error = re.search(r"^.*\b(error:|Error \d).*", logs, re.MULTILINE)
    return f" (DKMS said: {error[0].strip()})" if error else ""


def needs_root(reason: str) -> TfrigError:
    message = f"Setting up the GPU driver takes root, and {reason}."
    return TfrigError("root-needed", message, "Run with -K as a user who may use sudo. Only this step uses it.")
