"""What the controller can ask of a host. Each operation is one round trip, and takes and gives plain data."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any, Iterator

from ..apt.client import Apt
from ..apt.sources import debian_mirror
from ..common.errors import TfrigError
from ..common.fs import digest_of, explained_os_errors
from ..common.lock import LockedFile
from ..common.names import SHARED_LIBRARY
from ..driver.amdgpu import amdgpu_facts, set_up_amdgpu
from ..driver.nvidia_facts import driver_facts
from ..driver.nvidia_install import DriverSteps
from ..generation import integrations, ownership
from ..generation.checks import busy_gpus, examine, run_checks
from ..generation.environment import Environment
from ..hardware.probe import probe
from ..net.cache import Cache, Fetcher, transfers_from_data, transfers_to_data
from ..net.client import Network
from ..store.entries import entries_for
from ..store.gc_roots import GcRoots
from ..store.manifest import Manifest
from ..store.root import Root
from ..store.store import Store
from .build import BuildJob
from .gc import Cleaner

OPERATIONS = (
    *("survey", "fetch", "adopt", "install", "assemble", "verify", "switch", "rollback", "collect", "uninstall"),
    *("driver_facts", "driver", "amdgpu_facts", "amdgpu", "debian_mirror", "examine"),
    *("release", "measure", "build"),
)
#: With `dry`, these change nothing.
DRY_OPERATIONS = (
    "survey",
    "verify",
    "collect",
    "uninstall",
    "driver_facts",
    "amdgpu_facts",
    "debian_mirror",
    "examine",
)


class Operations:
    def __init__(
        self, root: Root, cache: str | None, network: Network, check_hashes: bool = False, dry: bool = False
    ) -> None:
        self._root, self._network, self._dry = root, network, dry
        self._store, self._holds = Store(root, check_hashes), GcRoots(root)
        self._cache = Cache(Path(cache) if cache else root.cache)
        self._cache_variable = "tfrig_cache_dir" if cache else "tfrig_root"

    def survey(
        self, environment: str, lock: dict[str, Any], component: str | None, claim: dict[str, str] | None
    ) -> dict[str, Any]:
        """Which entries the store lacks and how much of their files is cached. From now on gc spares the rest.

        A host with a shared ROOT makes a `claim`, which another's can refuse.
        """
        holding = not self._dry and (bool(claim) or self._root.is_ours) and self._root.is_writable
        if holding:
            self._hold(environment, lock, claim)
        elif claim:
            ownership.check_owner(self._root, environment, lock, claim)
        missing = [entry for entry in entries_for(lock, component) if self._store.lacks(entry)]
        try:
            if missing:
                self._root.check_writable()
                self._store.check_room(missing, self._cache)
        except TfrigError:
            if holding:
                self._holds.end(environment, lock)
            raise
        received = {file.sha256: self._cache.received(file) for entry in missing for file in entry.files}
        return {"missing": [entry.name for entry in missing], "received": received}

    def fetch(self, now: list[Any], later: list[Any], seconds: float) -> dict[str, Any]:
        transfers = transfers_from_data(now + later)
        with self._filling_cache():
            Fetcher(self._cache, self._network, seconds).fetch(transfers, transfers_from_data(later))
        return {"transfers": transfers_to_data(transfers)}

    def adopt(self, pieces: list[Any], path: str) -> dict[str, Any]:
        """Take pieces of files into the cache, which the controller has sent one after the other at `path`."""
        with self._filling_cache(), open(path, "rb") as stream:
            for data, start, end in pieces:
                file, after = LockedFile(**data), stream.tell() + end - start
                if not self._cache.add(file, stream, start, end):
                    raise TfrigError("hash-mismatch", f"{file.basename} was damaged on its way here.", "Run again.")
                stream.seek(after)
        with contextlib.suppress(PermissionError):  # Ansible removes it later.
            os.unlink(path)
        return {}

    def install(
        self, environment: str, lock: dict[str, Any], component: str, missing: list[str], later: list[Any], keep: bool
    ) -> dict[str, Any]:
        """The files in `later` are fetched meanwhile: unpacking leaves the network idle, and often a core.

        With `keep`, the component is used without a generation, and gc keeps it all the same.
        """
        transfers, installed = transfers_from_data(later), []
        if missing:
            self._hold(environment, lock)
            with Fetcher(self._cache, self._network).meanwhile(transfers):
                installed = self._store.install(lock, missing, self._cache)
        entries = entries_for(lock, component)
        if keep and self._root.is_ours and self._root.is_writable:
            with self._root.guard():
                self._holds.keep(environment, component, entries)
                self._holds.end(environment, lock)
        paths = [self._store.path(entry) for entry in entries if entry.main.component == component]
        where = {"paths": list(map(str, paths)), "library_paths": _library_dirs(paths)}
        return {"installed": installed, "transfers": transfers_to_data(transfers), **where}

    def assemble(self, environment: str, lock: dict[str, Any], programs: dict[str, str]) -> dict[str, Any]:
        self._root.check_writable()
        self._hold(environment, lock)
        return {"generation": self._environment(environment).assemble(lock, programs).number}

    def verify(
        self, environment: str, generation: int, programs: dict[str, str], task: dict[str, Any], record: bool
    ) -> dict[str, Any]:
        """With `record`, a pass is noted in the generation, and one that is at fault and was never live is removed."""
        owner = self._environment(environment)
        subject = owner.generation(generation)
        lock = subject.lock
        checks = run_checks(subject.directory, programs, task)
        failed = [check["name"] for check in checks if check["status"] == "failed"]
        busy = busy_gpus(failed) if task["hardware"]["driver"] else []
        if record and not failed:
            owner.note_verified(subject, {"on": task["hardware"], "probed": digest_of(probe()), "checks": checks})
        elif record and not busy:
            owner.discard(subject)
            if lock:
                self._holds.end(environment, lock)
        return {"checks": checks, "busy": busy}

    def switch(self, environment: str, generation: int) -> dict[str, Any]:
        owner = self._environment(environment)
        subject = owner.generation(generation)
        was_published, switched = integrations.is_published(owner.link), owner.switch(subject)
        if lock := subject.lock:
            self._holds.end(environment, lock)
        return {"switched": switched, "changed": switched or not was_published}

    def release(self, environment: str, lock: dict[str, Any]) -> dict[str, Any]:
        self._holds.end(environment, lock)
        return {}

    def measure(
        self, environment: str, generation: int, programs: dict[str, str], task: dict[str, Any]
    ) -> dict[str, Any]:
        return {"checks": run_checks(self._environment(environment).generation(generation).directory, programs, task)}

    def build(self, step: str, name: str, **arguments: Any) -> dict[str, Any]:
        return dict(getattr(BuildJob(self._root, self._cache, name), step)(**arguments))

    def rollback(self, environment: str, generation: int, programs: dict[str, str]) -> dict[str, Any]:
        self._root.check_writable()
        owner = self._environment(environment)
        with self._root.guard():
            return {"generation": owner.return_to(owner.generation(generation), programs).number}

    def collect(self, keep: int, keep_cache: bool) -> dict[str, Any]:
        return Cleaner(self._root, self._cache, self._dry).collect(keep, keep_cache)

    def uninstall(self, names: list[str], force: bool) -> dict[str, Any]:
        return Cleaner(self._root, self._cache, self._dry).uninstall(names, force)

    def examine(self, python: str, programs: dict[str, str], task: dict[str, Any]) -> dict[str, Any]:
        return {"checks": examine(python, programs, task)}

    def driver_facts(self) -> dict[str, Any]:
        return driver_facts()

    def driver(self, plan: dict[str, Any], timeout: float, proxy: str | None) -> dict[str, Any]:
        return DriverSteps(plan, Apt(timeout, proxy)).carry_out()

    def amdgpu_facts(self, users: list[str]) -> dict[str, Any]:
        return amdgpu_facts(users)

    def amdgpu(self, plan: dict[str, Any], timeout: float, proxy: str | None) -> dict[str, Any]:
        return set_up_amdgpu(plan, Apt(timeout, proxy))

    def debian_mirror(self) -> dict[str, Any]:
        return {"url": debian_mirror()}

    def _environment(self, name: str) -> Environment:
        return Environment(self._root, name, self._store)

    def _hold(self, environment: str, lock: dict[str, Any], claim: dict[str, str] | None = None) -> None:
        self._root.create()
        with self._root.guard():
            if claim and ownership.check_owner(self._root, environment, lock, claim):
                ownership.note_owner(self._root, environment, lock, claim)
            self._holds.begin(environment, lock)

    @contextlib.contextmanager
    def _filling_cache(self) -> Iterator[None]:
        in_root = self._cache_variable == "tfrig_root"
        with explained_os_errors(
            self._cache_variable
        ), self._root.provisional() if in_root else contextlib.nullcontext():
            yield


def _library_dirs(entries: list[Path]) -> list[str]:
    directories = {
        str((entry / name).parent)
        for entry in entries
        for name in (Manifest.read(entry) or Manifest()).files
        if SHARED_LIBRARY.search(f"/{name}")
    }
    return sorted(directories)
