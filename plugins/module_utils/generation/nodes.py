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
    """The links of this machine for one name. `host` is the name by which the run knows the machine."""

    def __init__(self, root: Root, name: str, host: str) -> None:
        self._name = name
        self._directory = directory_of(root, name)
        self._live = self._directory / os.uname().nodename.replace("/", "_")
        self._chosen = self._live.with_name(f"{self._live.name}@{digest_of(host)[:6]}")

    @property
    def environment(self) -> str:
        """The environment that this node has under the name: the one last chosen, or else the live one."""
        return read_link(self._chosen) or read_link(self._live) or self._name

    @property
    def is_settled(self) -> bool:
        """Whether an install has chosen this node's environment, and has switched to it."""
        choices = self._directory.glob(f"{glob.escape(self._live.name)}@*")
        return self._chosen.is_symlink() and read_link(self._live) in map(read_link, choices)

    def is_alone_in(self, environment: str) -> bool:
        """Return whether no other host has chosen this environment."""
        return all(read_link(link) != environment for link in self._directory.glob("*@*") if link != self._chosen)

    def choose(self, environment: str) -> None:
        """Record the environment into which this host is installing."""
        link_atomically(self._chosen, environment)
        if environment != self._name:
            (self._directory / ".mixed").touch()

    def settle(self) -> None:
        """Make the chosen environment the one that this node's modules load."""
        if environment := read_link(self._chosen):
            link_atomically(self._live, environment)


def directory_of(root: Root, name: str) -> Path:
    """Return the directory that holds the links of all nodes for one name."""
    return root.path / "nodes" / name
