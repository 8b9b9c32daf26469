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
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import Repair, RequestData
from ...module_utils.common.sections import GROUP, section
from ...module_utils.common.text import PerAdapter, Setting, Text, text
from ...module_utils.ops.base import Operation
from ...module_utils.ops.driver import ReadDebianMirror
from ..base.journal import Journal
from ..catalog.loader import Catalog, shipped_catalog
from ..config import values
from ..config.request import Request, parse_request
from ..config.sections import no_such_section
from ..config.settings import Settings
from ..lockfile.bundle import Bundle
from ..lockfile.classes import HostClasses
from ..sources.clients import Sources
from ..sources.prefetcher import Prefetcher
from .goals import Goal

Reply = TypeVar("Reply")
#: What a user changes to move `Session.run_dir` and `Session.scratch`.
TEMPORARY_DIRECTORY = PerAdapter("Ansible's local_tmp", "TMPDIR")
#: The flag that sets `Session.dry`.
DRY_RUN = PerAdapter("--check", "--dry-run")


class Remote(Protocol):
    """A host, as an adapter reaches it."""

    is_local: bool
    #: Whether its cache is the controller's.
    shares_cache: bool

    def call(self, operation: Operation[Reply]) -> Reply:
        """Run an operation in one round trip. A problem on the host is raised here, as `TfrigError`."""

    def upload(self, path: Path) -> str:
        """Copy a file to the host, and return the path of the copy."""

    def download(self, path: str, target: Path) -> None:
        """Copy a file of the host to `target`."""

    def say(self, step: Text, transfers: str = "") -> None:
        """Show what the run is doing now. `transfers` says how much has been fetched, if anything is to be."""


@dataclass(frozen=True)
class Session:
    """The goal, the settings and the connection of one host, for one command or one task."""

    host: str
    goal: Goal
    settings: Settings
    remote: Remote
    #: A temporary directory that the hosts of one run share.
    run_dir: Path
    #: A temporary directory for this session alone.
    scratch: Path
    #: Whether the run only says what it would do, and writes nothing.
    dry: bool = False
    #: Whether a new lock waits in `run_dir`, for the transaction to write it.
    holds_locks: bool = False
    #: Whether this host is one of several remote ones in the inventory.
    is_fleet: bool = False
    #: The extras that the roles of a user's play add to the setting `with`.
    implied: frozenset[str] = frozenset()
    #: Whether there is an inventory. Nothing else tells which locks are still in use.
    has_inventory: bool = True
    #: The files and directories of the inventory.
    inventory_sources: tuple[str, ...] = ()
    #: Whether a project's venv is made where there is none yet.
    makes_venvs: bool = False
    #: The groups that are installed if an environment has them, beside those of the setting `install_groups`.
    default_groups: tuple[str, ...] = ()
    #: The repairs that another class has needed in this run. A new lock starts with them.
    repairs: tuple[Repair, ...] = ()
    #: The hosts that this run works on.
    hosts_of_run: Container[str] = ()
    #: Returns the other hosts of the inventory that make this request of an environment.
    others_wanting: Callable[[str, RequestData], Iterable[str]] = lambda _name, _request: ()
    catalog: Catalog = field(default_factory=shipped_catalog)
    #: It begins the large downloads before the lock is made.
    prefetcher: Prefetcher = field(default_factory=Prefetcher)
    #: The names of the entries that this session has installed. No other environment fetches their files again.
    installed: set[str] = field(default_factory=set, init=False, repr=False)
    _requests: dict[str, Request] = field(default_factory=dict, init=False, repr=False)

    @property
    def contacts_host(self) -> bool:
        return self.settings.probe or not self.goal.works_offline

    @cached_property
    def sources(self) -> Sources:
        """Where files come from. For the run that makes a bundle, that bundle is the product and no source."""
        settings = self.settings
        bundle = Bundle(settings.bundle) if settings.bundle and self.goal.reads_bundle else None
        mirror = partial(self.remote.call, ReadDebianMirror()) if self.contacts_host else debian_mirror
        is_served = self.is_fleet or self._cut_off.exists()
        for_hosts = settings.fetch == "controller" or (settings.fetch == "auto" and is_served)
        return Sources(settings, self.scratch, bundle, mirror, for_hosts, self.run_dir)

    def fetch_on_the_controller(self) -> None:
        """Have the controller fetch for this host, for the rest of the run."""
        self._cut_off.touch()
        self.sources.fetches_for_hosts = True

    @property
    def _cut_off(self) -> Path:
        return self.run_dir / f"{digest_of(self.host)}.cut-off"

    @cached_property
    def journal(self) -> Journal:
        """The record of what this session writes to the project, by which that can be undone."""
        return Journal(Path(tempfile.mkdtemp(dir=self.scratch)))

    @contextmanager
    def failing_once(self, work: str, code: str) -> Iterator[None]:
        """Raise the problem with this code at once if another host of the run has had it at the same work."""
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
        """Return the record of which hardware class each host had when it last locked this environment."""
        return HostClasses(self.settings.cache_dir, self.settings.lock_dir, name)

    def is_wanted_elsewhere(self, name: str, hardware_class: str, request: RequestData) -> bool:
        """Return whether another host, which may be of this hardware class, makes this request."""
        return any(self.host_classes(name).may_be(host, hardware_class) for host in self.others_wanting(name, request))

    def asked(self, name: str) -> Request:
        """Return the request of the settings alone, without what roles add."""
        if name not in self.settings.configured and not self.sources.bundle:
            names = ", ".join(self.settings.configured)
            fix = text("Name an environment of ", Setting("envs"), f": {names}.")
            raise values.bad_value(Setting("only"), name, fix)
        if name not in self._requests:
            self._requests[name] = parse_request(self.settings.envs.get(name, {}), self.catalog)
        return self._requests[name]

    def request(self, name: str) -> Request:
        """Return the request that is planned and locked. It may hold passwords, so no result keeps it."""
        asked = self.asked(name)
        request = replace(asked, extras=tuple(sorted({*asked.extras, *self.implied - asked.wanted})))
        request = request.including(self._groups_of(asked))
        # Only a project's own .venv is beside its source. Any other environment gets a copy.
        return request if name in self.settings.venvs and not self.goal.copies_projects else request.as_copies()

    def _groups_of(self, request: Request) -> list[str]:
        """Return the keys of the groups to install. Refuse a group that is asked for, and that no environment has."""
        for group in self.settings.install_groups:
            key = section(GROUP, group)
            if key not in request.sections and not self.sources.bundle:
                known = {other for name in self.settings.envs for other in self.asked(name).sections}
                if key not in known:
                    raise no_such_section(GROUP, group, known)
        keys = (section(GROUP, group) for group in (*self.default_groups, *self.settings.install_groups))
        return [key for key in keys if key in request.sections]
