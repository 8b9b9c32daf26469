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
from ..generation.environment import installed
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
    #: The name of each of its lock files -> that file's text.
    locks: dict[str, str] = field(default_factory=dict)
    #: After a rollback to it: a digest of the project's requirements then.
    rolled_back_at: str = ""


class ReadProjectRecord(Operation[ProjectRecord]):
    environment: str
    #: None for the live one.
    generation: int | None = None

    supports_dry = True

    def run(self, host: Host) -> ProjectRecord:
        environment = host.environment(self.environment)
        generation = environment.generation(self.generation) if self.generation else environment.live()
        record = read_json(generation.directory / PROJECT_RECORD) if generation else None
        return ProjectRecord(**record) if record else ProjectRecord()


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
        link, venv = host.root.link(host.claim(self.environment)), Path(host.venvs[self.environment])
        live = not_none(host.environment(self.environment).live())
        if read_json(live.directory / PROJECT_RECORD) != vars(self.record):
            write_atomically(live.directory / PROJECT_RECORD, json.dumps(vars(self.record)))
        is_ours = (
            f"tfrig = {link}" in read_text(venv / "pyvenv.cfg").splitlines() and venv.stat().st_uid == os.geteuid()
        )
        if not (self.makes_venv or is_ours):
            return VenvChanges([], [], [])
        unfit, restored = venv_packages.fit_to_python(venv, not_none(live.lock).stack.python)
        shadowing = venv_packages.set_aside_shadows(venv, live.directory)
        command = [str(link / "bin/tfrig-venv"), "--move", str(venv)]
        result = subprocess.run(command, env={"LC_ALL": "C.UTF-8"}, capture_output=True, check=False)
        if result.returncode:
            message = f"{venv} cannot be made: {last_lines(result.stderr.decode(errors='replace'), 1)}"
            raise TfrigError("venv-unusable", message, "The environment itself is live.")
        return VenvChanges(shadowing, unfit, [title for title in restored if title not in shadowing])


class Listing(Data):
    name: str
    path: str
    project: str | None
    generations: list[PastGeneration]
    #: For each of them, the bytes of its store entries by their names.
    sizes: list[dict[str, int]]


class ListEnvironments(Operation[List[Listing]]):
    supports_dry = True

    def run(self, host: Host) -> list[Listing]:
        known: dict[str, int] = {}

        def sizes(generation: PastGeneration) -> dict[str, int]:
            entries = entries_of(generation.lock)
            for entry in (entry for entry in entries if entry.name not in known):
                files = (Manifest.read(host.store.path(entry)) or Manifest()).files
                known[entry.name] = sum(size for size, *__ in files.values())
            return {entry.name: known[entry.name] for entry in entries}

        return [
            Listing(x.name, str(x.link), checkouts.project_of(host.root, x.name), past, list(map(sizes, past)))
            for x in installed(host.root)
            if host.root.is_ours and (past := history_of(x))
        ]
