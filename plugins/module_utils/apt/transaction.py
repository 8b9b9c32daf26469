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
from ..common.text import PerAdapter, text
from ..hardware.probe import loaded_module
from . import dpkg, journal
from .backup import Backup
from .client import Apt
from .repack import repack
from .solver import INSTALL
from .sources import AptSources


class Transaction:
    """The steps of a change. Each notes in the journal what undoes it, before it acts."""

    def __init__(self, apt: Apt) -> None:
        self.apt = apt
        self.files = Backup(journal.DIRECTORY)
        self.sources = AptSources(self.files)
        self._record = journal.Record(loaded=loaded_module(Path("/")))

    def prepare(self, simulation: Simulation) -> None:
        """Fetch the new packages, and save those that they replace."""
        check_result("fetch the driver", self.apt.get(*INSTALL, "--download-only", *simulation.arguments))
        for name, version in simulation.before.items():
            if version:
                self._save(name, version)
        self._record.versions = {name: [old, simulation.install.get(name)] for name, old in simulation.before.items()}
        self._record.residual = [name for name, state in dpkg.states().items() if state.status == "config-files"]
        self._record.held = dpkg.held()
        self._record.automatic = dpkg.automatic()
        journal.write(self._record)

    def install(self, simulation: Simulation) -> None:
        """Install what `prepare` has fetched."""
        check_result("install the driver", self.apt.get(*INSTALL, *simulation.arguments))

    def after_undo(self, *command: str) -> None:
        """Have an undo run this command, once the files and packages are back."""
        self._record.afterwards.append(list(command))
        journal.write(self._record)

    def _save(self, name: str, version: str) -> None:
        target = journal.saved_package(name)
        if not self.apt.download(name, version, target):
            check_result(f"save {name}, in order to change the driver", repack(name, target))


@contextlib.contextmanager
def transaction(apt: Apt) -> Iterator[Transaction]:
    """Yield a `Transaction`, and undo all of it if the block raises or this process dies."""
    with journal.exclusive() as lock:
        journal.recover(apt)
        journal.start_watchdog(apt, lock)
        journal.DIRECTORY.mkdir(mode=0o700)
        try:
            with apt.with_certificates() as trusting:
                yield Transaction(replace(trusting, inherited=(lock,)))
        except BaseException as error:
            cause = _explained(error)
            try:
                journal.undo(apt)
            except TfrigError as stuck:
                first = cause.problem.message if cause else repr(error)
                message = text(first, " ", stuck.problem.message)
                raise TfrigError.of(replace(stuck.problem, message=message)) from error
            if cause and cause.problem.code == "driver-failed":
                fix = text("All was undone. ", cause.problem.fix)
                raise TfrigError.of(replace(cause.problem, fix=fix)) from error
            raise
        journal.close()


def _explained(error: BaseException) -> TfrigError | None:
    """Return an exception as an error for the user, or None if it is no fault that tfrig expects."""
    if isinstance(error, OSError):
        return TfrigError("driver-failed", f"Could not change the driver: {error}.", "Check /var and /etc for room.")
    return error if isinstance(error, TfrigError) else None


def check_result(action: str, result: commands.Result) -> None:
    """Raise an error that quotes a program, if it has failed. `action` completes the words `Could not`."""
    if result.status:
        errors = re.findall(r"^(?:Error!|E:|dpkg: error) .*", result.output, re.MULTILINE)[:3]
        quoted = " | ".join(errors) or last_lines(result.output, 4)
        raise TfrigError("driver-failed", f"Could not {action}: {quoted}{dkms_error()}", "Repair that, and run again.")


def dkms_error() -> str:
    """Return the first error in the logs of DKMS, in brackets for the end of a message, or an empty string."""
    logs = ""
    for module in ("nvidia*", "amdgpu"):
        logs += "".join(map(read_text, Path("/var/lib/dkms").glob(f"{module}/*/build/make.log")))
    error = re.search(r"^.*\b(error:|Error \d).*", logs, re.MULTILINE)
    return f" (DKMS said: {error[0].strip()})" if error else ""


def needs_root(reason: str) -> TfrigError:
    """Return the error for a change to the driver by a user who cannot become root."""
    message = f"Setting up the GPU driver takes root, and {reason}."
    run = PerAdapter(playbook="Run with -K", command="Run")
    return TfrigError("root-needed", message, text(run, " as a user who may use sudo. Only this step uses it."))
