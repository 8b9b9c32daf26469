"""What every stage of one host's run works with."""

import tempfile
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol, TypeVar

from ...module_utils.apt.sources import debian_mirror
from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import RequestData
from ...module_utils.ops.base import Operation
from ...module_utils.ops.driver import ReadDebianMirror
from ..base.journal import Journal
from ..catalog.loader import Catalog, shipped_catalog
from ..config import values
from ..config.request import Request, parse_request
from ..config.settings import Settings
from ..lockfile.bundle import Bundle
from ..lockfile.classes import HostClasses
from ..sources.clients import Sources

Reply = TypeVar("Reply")
#: With `tfrig_probe: false`, these contact no host.
OFFLINE_GOALS = ("plan", "lock", "bundle", "build", "export")
READING_BUNDLES = ("plan", "lock", "install", "export")


class Remote(Protocol):
    """A host, as an adapter reaches it."""

    is_local: bool
    #: Whether its cache is the controller's.
    shares_cache: bool

    def call(self, operation: Operation[Reply]) -> Reply:
        """One round trip. A problem on the host is raised here, as `TfrigError`."""

    def upload(self, path: Path) -> str:
        """Gives the copy's path on the host."""

    def download(self, path: str, target: Path) -> None: ...

    def say(self, text: str) -> None:
        """Tell whoever is watching, now."""


@dataclass(frozen=True)
class Session:
    host: str
    #: `install`, `build`, `cluster`, or the name of another playbook.
    goal: str
    settings: Settings
    remote: Remote
    #: The hosts of one run share the first. The second is this step's own.
    run_dir: Path
    scratch: Path
    #: Under --check, nothing is written.
    dry: bool = False
    #: Whether a new lock waits in `run_dir`, for the transaction to write it.
    holds_locks: bool = False
    #: Whether the run has more than one remote host.
    is_fleet: bool = False
    #: What the roles of a user's play add to `tfrig_with`.
    implied: frozenset[str] = frozenset()
    #: Without one, nothing tells which locks are still in use.
    has_inventory: bool = True
    #: Whether a project's venv is made where there is none yet.
    makes_venvs: bool = False
    #: The hosts that this run works on.
    hosts_of_run: Container[str] = ()
    #: The other hosts of the inventory that make this request of an environment.
    others_wanting: Callable[[str, RequestData], Iterable[str]] = lambda _name, _request: ()
    catalog: Catalog = field(default_factory=shipped_catalog)
    _requests: dict[str, Request] = field(default_factory=dict, init=False, repr=False)

    @property
    def contacts_host(self) -> bool:
        return self.settings.probe or self.goal not in OFFLINE_GOALS

    @cached_property
    def sources(self) -> Sources:
        """For bundle.yml the bundle is what is to be written, and no source."""
        settings = self.settings
        bundle = Bundle(settings.bundle) if settings.bundle and self.goal in READING_BUNDLES else None
        mirror = partial(self.remote.call, ReadDebianMirror()) if self.contacts_host else debian_mirror
        for_hosts = settings.fetch == "controller" or (settings.fetch == "auto" and self.is_fleet)
        return Sources(settings, self.scratch, bundle, mirror, for_hosts, self.run_dir)

    @cached_property
    def journal(self) -> Journal:
        """It records what this step writes to the project."""
        return Journal(Path(tempfile.mkdtemp(dir=self.scratch)))

    @contextmanager
    def failing_once(self, work: str, code: str) -> Iterator[None]:
        """After one host of the run has failed at this work, the next would only fail in the same way."""
        record = self.run_dir / f"{work}.failed"
        if record.exists():
            raise TfrigError.of(loads(record.read_text()))
        try:
            yield
        except TfrigError as error:
            if error.problem.code == code:
                record.write_text(dumps(error.problem))
            raise

    def host_classes(self, name: str) -> HostClasses:
        return HostClasses(self.settings.cache_dir, self.settings.lock_dir, name)

    def is_wanted_elsewhere(self, name: str, hardware_class: str, request: RequestData) -> bool:
        return any(self.host_classes(name).may_be(host, hardware_class) for host in self.others_wanting(name, request))

    def asked(self, name: str) -> Request:
        """By the settings alone."""
        if name not in self.settings.configured and not self.sources.bundle:
            names = ", ".join(self.settings.configured)
            raise values.bad_value("tfrig_only", name, f"Name an environment of tfrig_envs: {names}.")
        if name not in self._requests:
            self._requests[name] = parse_request(self.settings.envs.get(name, {}), self.catalog)
        return self._requests[name]

    def request(self, name: str) -> Request:
        """It may hold passwords, so no result keeps it."""
        asked = self.asked(name)
        extras = tuple(sorted({*asked.extras, *self.implied - asked.wanted}))
        if name in self.settings.venvs and self.goal not in ("bundle", "export"):
            return replace(asked, extras=extras)
        # Only a project's own .venv is beside its source. Any other environment gets a copy.
        return replace(asked, extras=extras, own=tuple(replace(line, editable=False) for line in asked.own))
