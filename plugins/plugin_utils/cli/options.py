"""What the user has typed."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Options:
    """The values of one command line. The common options count both before and after the command's name."""

    project: str = ""
    env: str = ""
    inventory: tuple[str, ...] = ()
    limit: str = ""
    become: bool = False
    ask_become_pass: bool = False
    as_json: bool = False
    quiet: bool = False
    verbose: bool = False
    yes: bool = False
    dry: bool = False
    everything: bool = False
    no_dev: bool = False
    no_install: bool = False
    no_switch: bool = False
    #: Whether `tfrig run` takes the staged generation, and the directory of that, once it has been found.
    staged: bool = False
    generation: str = ""
    #: Where `add` and `remove` find their lines: among the conda packages, in a group, or else among the packages.
    conda: bool = False
    group: str = ""
    dev: bool = False
    #: The levels that `tfrig tree` shows, or 0 for all, and the package that `tfrig why` explains.
    depth: int = 0
    package: str = ""
    gpus: tuple[str, ...] = ()
    driver: str = ""
    #: The KEY=VALUE of each --set.
    pairs: tuple[str, ...] = ()
    #: The lines to add to tfrig.yml, or the packages to remove from it.
    packages: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()
    #: What `tfrig init` reads in place of the whole project: these paths, or the environment of this Python.
    paths: tuple[str, ...] = ()
    source_python: str = ""
    #: The program that `tfrig run` starts, and its arguments.
    program: tuple[str, ...] = ()
    #: The settings that have an option or an argument of their own, by their keys.
    given: dict[str, Any] = field(default_factory=dict)

    def typed_directory(self, key: str) -> str:
        """Return the directory that a setting's option or its environment variable names, or an empty string."""
        return self.given.get(key) or os.environ.get(f"TFRIG_{key.upper()}", "")

    def directory(self, key: str) -> str:
        """Return `typed_directory` as an absolute path on this machine."""
        typed = self.typed_directory(key)
        return os.path.abspath(os.path.expanduser(typed)) if typed else ""

    def find_project(self) -> Path | None:
        """Return the directory of --project, or else the nearest one upwards, if it has a tfrig.yml."""
        start = Path(self.project or ".").resolve()
        candidates = [start] if self.project else [start, *start.parents]
        return next((directory for directory in candidates if (directory / "tfrig.yml").exists()), None)
