"""What only the command asks of its own machine: a project's venv, and the list of all that ROOT holds."""

from __future__ import annotations

import subprocess
from typing import List

from ..common.data import Data
from ..common.errors import TfrigError, last_lines
from ..generation import checkouts
from ..generation.environment import installed
from ..store.entries import entries_of
from ..store.manifest import Manifest
from .base import Host, Operation
from .status import PastGeneration, history_of


class MakeVenv(Operation[None]):
    """Makes or renews it. What the user has put there stays."""

    environment: str

    def run(self, host: Host) -> None:
        program, venv = host.root.link(host.claim(self.environment)) / "bin/tfrig-venv", host.venvs[self.environment]
        result = subprocess.run([program, "--move", venv], env={"LC_ALL": "C.UTF-8"}, capture_output=True, check=False)
        if result.returncode:
            message = f"{venv} cannot be made: {last_lines(result.stderr.decode(errors='replace'), 1)}"
            raise TfrigError("venv-unusable", message, "The environment itself is live.")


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
