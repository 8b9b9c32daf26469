"""What concerns a project on the controller's own machine: its venv and its record, and the list of all in ROOT."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any, List

from ..common.data import Data, field
from ..common.errors import TfrigError, not_none
from ..common.formatting import last_lines
from ..common.fs import read_json, read_text, write_atomically
from ..generation import checkouts, venv_packages
from ..generation.environment import installed_environments
from ..store.entries import entries_of
from ..store.manifest import RECORDS, Manifest
from .base import Host, Operation
from .status import PastGeneration, history_of

#: In a generation: the project's files as they were when it was last installed.
PROJECT_RECORD = f"{RECORDS}/project.json"


class ProjectRecord(Data):
    """What a rollback to a generation restores."""

    #: The environment's keys in tfrig.yml. None for a generation that was installed with no such record.
    settings: dict[str, Any] | None = None
    #: The text of each of its lock files, by the file's name.
    locks: dict[str, str] = field(default_factory=dict)
    #: After a rollback to it: a digest of the project's requirements then.
    rolled_back_at: str = ""


class ReadProjectRecord(Operation[ProjectRecord]):
    """Read the project's record in a generation. The reply is empty where there is none."""

    environment: str
    #: None stands for the live generation.
    generation: int | None = None

    supports_dry = True

    def run(self, host: Host) -> ProjectRecord:
        environment = host.environment(self.environment)
        generation = environment.generation(self.generation) if self.generation else environment.live()
        record = read_json(generation.directory / PROJECT_RECORD) if generation else None
        return ProjectRecord(**record) if record else ProjectRecord()


class WriteProjectRecord(Operation[None]):
    """Keep the project's record in a generation that is staged."""

    environment: str
    generation: int
    record: ProjectRecord

    def run(self, host: Host) -> None:
        _write_record(host.environment(self.environment).generation(self.generation).directory, self.record)


def _write_record(generation: Path, record: ProjectRecord) -> None:
    if read_json(generation / PROJECT_RECORD) != vars(record):
        write_atomically(generation / PROJECT_RECORD, json.dumps(vars(record)))


class FoundStaged(Data):
    """The directory of the generation that was last staged, which may be empty, and whether it is not live yet."""

    directory: str
    is_waiting: bool


class FindStaged(Operation[FoundStaged]):
    """Find an environment's staged generation."""

    environment: str
    supports_dry = True

    def run(self, host: Host) -> FoundStaged:
        environment = host.environment(self.environment)
        staged = environment.staged()
        live = environment.live()
        if staged is None:
            return FoundStaged("", is_waiting=False)
        return FoundStaged(str(staged.directory), is_waiting=live is None or live.number != staged.number)


class VenvChanges(Data):
    """The titles of the packages in a venv that were moved."""

    shadowing: list[str]
    for_another_python: list[str]
    restored: list[str]


class FollowLive(Operation[VenvChanges]):
    """Make a project's venv run what the live generation has, and keep the project's record there."""

    environment: str
    record: ProjectRecord
    #: Whether a venv that is not there yet is made.
    makes_venv: bool

    def run(self, host: Host) -> VenvChanges:
        link = host.root.link(host.claim(self.environment))
        venv = Path(host.venvs[self.environment])
        live = not_none(host.environment(self.environment).live())
        _write_record(live.directory, self.record)
        follows_link = f"tfrig = {link}" in read_text(venv / "pyvenv.cfg").splitlines()
        is_ours = follows_link and venv.stat().st_uid == os.geteuid()
        if not (self.makes_venv or is_ours):
            return VenvChanges(shadowing=[], for_another_python=[], restored=[])
        unfit, restored = venv_packages.fit_to_python(venv, not_none(live.lock).stack.python)
        shadowing = venv_packages.set_aside_shadows(venv, live.directory)
        command = [str(link / "bin/tfrig-venv"), "--move", str(venv)]
        result = subprocess.run(command, env={"LC_ALL": "C.UTF-8"}, capture_output=True, check=False)
        if result.returncode:
            message = f"{venv} cannot be made: {last_lines(result.stderr.decode(errors='replace'), 1)}"
            raise TfrigError("venv-unusable", message, "The environment itself is live.")
        restored = [title for title in restored if title not in shadowing]
        return VenvChanges(shadowing=shadowing, for_another_python=unfit, restored=restored)


class Listing(Data):
    """One environment in ROOT, with the project to which it belongs."""

    name: str
    path: str
    project: str | None
    generations: list[PastGeneration]
    #: For each generation, the bytes of its store entries by their names.
    sizes: list[dict[str, int]]


class ListEnvironments(Operation[List[Listing]]):
    """List every environment in ROOT that has been live."""

    supports_dry = True

    def run(self, host: Host) -> list[Listing]:
        measured: dict[str, int] = {}
        listings = []
        for environment in installed_environments(host.root):
            history = history_of(environment) if host.root.is_ours else []
            if history:
                listing = Listing(
                    name=environment.name,
                    path=str(environment.link),
                    project=checkouts.project_of(host.root, environment.name),
                    generations=history,
                    sizes=[_entry_sizes(host, past, measured) for past in history],
                )
                listings.append(listing)
        return listings


def _entry_sizes(host: Host, generation: PastGeneration, measured: dict[str, int]) -> dict[str, int]:
    """Return the bytes of each of a generation's entries, by name. `measured` keeps them for other generations."""
    sizes = {}
    for entry in entries_of(generation.lock):
        name = entry.name
        if name not in measured:
            manifest = Manifest.read(host.store.path(entry)) or Manifest()
            measured[name] = sum(size for size, *__ in manifest.files.values())
        sizes[name] = measured[name]
    return sizes
