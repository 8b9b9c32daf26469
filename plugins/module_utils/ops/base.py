"""An operation is a frozen request with a `run` method, which gives its typed reply. Each costs one round trip."""

from __future__ import annotations

import contextlib
import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Iterator, TypeVar

from ..common.data import Data, dumps, field, loads
from ..common.errors import TfrigError, crash
from ..common.fs import explained_os_errors, locked
from ..common.text import Setting, Text
from ..generation import checkouts
from ..generation.environment import Environment
from ..generation.nodes import Node
from ..store.root import ROOT_SETTING, Root
from ..store.store import Store

if TYPE_CHECKING:
    from ..net.cache import Cache

Reply = TypeVar("Reply")
#: The argument spec of the modules host_*. A request may hold passwords.
ARGUMENTS = {"request": {"type": "str", "required": True, "no_log": True}}


class Host(Data):
    """The settings that every operation follows."""

    #: ROOT, as the user has given it. None is this user's default.
    root_dir: str | None = None
    #: The controller's cache, where this host is the controller.
    shared_cache: str | None = None
    #: Whether an install keeps even those downloads that can be fetched again.
    keeps_downloads: bool = False
    check_hashes: bool = False
    dry: bool = False
    #: For a project on this very machine, the venv of each of its environments, by the environment's name.
    venvs: dict[str, str] = field(default_factory=dict)
    #: The host's name in the inventory.
    name: str = "localhost"
    #: What a user changes to get another ROOT, and another shared cache. Fixes name them.
    root_named_by: Text = ROOT_SETTING
    shared_cache_named_by: Text = Setting("cache_dir")

    @cached_property
    def root(self) -> Root:
        """The host's ROOT."""
        return Root(self.root_dir, self.root_named_by)

    @cached_property
    def store(self) -> Store:
        """The store in the host's ROOT."""
        return Store(self.root, self.check_hashes, self.dry)

    @property
    def cache_dir(self) -> Path:
        """The directory of the cache that this host fills and reads."""
        return Path(self.shared_cache or self.root.cache)

    @property
    def cache_named_by(self) -> Text:
        """What a user changes to get another `cache_dir`."""
        return self.shared_cache_named_by if self.shared_cache else self.root_named_by

    def incoming(self, install: str) -> Path | None:
        """Return the directory for the downloads that an install does not keep, or None if it keeps all.

        `install` is the `content_id` of its lock. A shared ROOT keeps all, since its nodes use each other's.
        """
        return None if self.keeps_downloads or self.root.is_shared() else self.root.incoming / install

    @contextlib.contextmanager
    def cache_for(self, install: str | None) -> Iterator[Cache]:
        """Yield the cache as one install sees it. Another run of that install waits, since either removes files."""
        from ..net.cache import Cache  # noqa: PLC0415  The module host_status comes without that package.

        incoming = self.incoming(install) if install else None
        with locked(incoming.with_suffix(".lock")) if incoming else contextlib.nullcontext():
            yield Cache(self.cache_dir, incoming)

    def environment(self, name: str) -> Environment:
        """Return the environment that the user knows by this name."""
        return Environment(self.root, self.name_in_root(name), self.store)

    def node(self, name: str) -> Node | None:
        """Return this host as a node of ROOT, or None for a project's environment, which has one venv on all nodes."""
        return None if name in self.venvs else Node(self.root, name, self.name)

    def name_in_root(self, name: str) -> str:
        """Return an environment's name in ROOT, where that of a project or of a hardware class may have a suffix."""
        node = self.node(name)
        return node.environment if node else checkouts.name_in(self.root, name, self.venvs[name])

    def claim(self, name: str) -> str:
        """Return `name_in_root` for a caller that is about to write. No other checkout can then take that name."""
        return checkouts.claim(self.root, name, self.venvs[name]) if name in self.venvs else self.name_in_root(name)


class Operation(Data, Generic[Reply]):
    """A request to a host. Its fields are its arguments."""

    #: Whether it may run in a dry run, where it must change nothing.
    supports_dry = False

    def run(self, host: Host) -> Reply:
        """Do the work on the host, and return the reply."""
        raise NotImplementedError


def serve(request: str, *_operations: object) -> str:
    """Run a request, which is a `Host` and an operation as JSON. Return the reply or a `Problem`, as JSON.

    A module names the file of its operations, which is then all that Ansible ships to the host.
    """
    os.umask(0o022)  # Whoever can reach ROOT can use the environments, and only their owner can change them.
    try:
        host, operation = loads(request)
        if host.dry and not operation.supports_dry:
            raise AssertionError(f"{type(operation).__name__} would change the host in a dry run")
        with explained_os_errors(host.root_named_by):
            return dumps(operation.run(host))
    except TfrigError as error:
        return dumps(error.problem)
    except Exception as error:
        return dumps(crash(f"on this host, under {sys.executable}", error))
