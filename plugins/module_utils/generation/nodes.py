"""Which environment each node of a shared ROOT has under a name. Every hardware class has one of its own.

ROOT/nodes/NAME/NODE is a link whose text is that environment's name. It is written at the switch, and the modulefiles
read it. NODE@HOST is written as an install begins: several hosts of an inventory may be one machine.
"""

from __future__ import annotations

import glob
import os
from pathlib import Path

from ..common.fs import digest_of, link_atomically, read_link
from ..store.root import Root


class Node:
    def __init__(self, root: Root, name: str, host: str) -> None:
        self._name, self._directory = name, directory_of(root, name)
        self._live = self._directory / os.uname().nodename.replace("/", "_")
        self._chosen = self._live.with_name(f"{self._live.name}@{digest_of(host)[:6]}")

    @property
    def environment(self) -> str:
        return read_link(self._chosen) or read_link(self._live) or self._name

    @property
    def is_settled(self) -> bool:
        """Whether an install has chosen its environment, and has ended."""
        choices = self._directory.glob(f"{glob.escape(self._live.name)}@*")
        return self._chosen.is_symlink() and read_link(self._live) in map(read_link, choices)

    def is_alone_in(self, environment: str) -> bool:
        return all(read_link(link) != environment for link in self._directory.glob("*@*") if link != self._chosen)

    def choose(self, environment: str) -> None:
        link_atomically(self._chosen, environment)
        if environment != self._name:
            (self._directory / ".mixed").touch()

    def settle(self) -> None:
        if environment := read_link(self._chosen):
            link_atomically(self._live, environment)


def directory_of(root: Root, name: str) -> Path:
    return root.path / "nodes" / name
