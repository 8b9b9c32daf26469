"""gc and uninstall. Both first list what goes, and list nothing that does not carry our marks."""

from __future__ import annotations

import contextlib
import os
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator

from ..common.data import Data, field
from ..common.errors import TfrigError
from ..common.fs import BY_HASH, remove
from ..generation import checkouts, kernel, modulefiles, nodes
from ..generation.environment import Environment, installed
from ..generation.generation import Generation
from ..hardware import site
from ..store.build_files import is_running, remove_build_files
from ..store.entries import content_id, entries_of
from ..store.gc_roots import LIFETIME_SECONDS, GcRoot, GcRoots, is_held, processes_using
from ..store.manifest import RECORDS
from ..store.space import freed_by
from .base import Host, Operation

STORE_NAME = re.compile(r"([0-9a-f]{16}-[\w.+!~-]+?)(\.lock|\.\w+\.tmp)?")
CACHE_NAME = re.compile(r"([0-9a-f]{64})(\.part|\.lock)?")
BUILD_NAME = re.compile(r"([0-9a-f]{16}|cache)")
#: What a killed run leaves among our own files.
SCRATCH = {"kept": r"\..+\.json\.\d+\.tmp", "envs": r"\..+\.new", "generations": r"\..+\.lock"}
#: Innermost first.
DIRECTORIES = (*("cache/sha256", "cache/builds", "cache"), *("modules/tfrig", "modules", "releases", "nodes"), *SCRATCH)


class Spared(Data):
    """Something that gc would have removed, and has kept."""

    #: What it is and why it stays, such as `generation 2 of default, in use by 4711 (python)`.
    description: str
    #: Whether it stays only because a module names it.
    for_module: bool = False


class Cleaned(Data):
    generations: list[str]
    entries: int
    freed: int
    spared: list[Spared]
    #: What stays because it holds files that tfrig did not install.
    left: list[str]
    #: Those that went with their generations.
    modules: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return bool(self.generations or self.entries or self.freed)


class CollectGarbage(Operation[Cleaned]):
    keep: int
    keep_cache: bool
    #: Whether the generations that modules name stay, or which of them. None leaves it to the host.
    keep_modules: bool | list[str] | None = None
    #: None leaves it to ROOT's file system.
    is_shared: bool | None = None
    #: The environments whose generations may go. With none, those of all.
    names: tuple[str, ...] = ()
    supports_dry = True

    def run(self, host: Host) -> Cleaned:
        is_site = (host.root.is_shared() if self.is_shared is None else self.is_shared) or site.has_modules()

        def keeps(environment: Environment, version: str) -> bool:
            if self.keep_modules is None:
                return is_site and not checkouts.project_of(host.root, environment.name)
            if isinstance(self.keep_modules, bool):
                return self.keep_modules
            name = environment.modules.name
            return any(f"{x}.".startswith(f"{y}.") for x in (version, f"{name}/{version}") for y in self.keep_modules)

        return Cleaner(host).collect(self.keep, self.keep_cache, keeps, tuple(map(host.name_in_root, self.names)))


class Uninstall(Operation[Cleaned]):
    #: With none, everything.
    names: tuple[str, ...]
    force: bool
    supports_dry = True

    def run(self, host: Host) -> Cleaned:
        return Cleaner(host).uninstall(tuple(map(host.name_in_root, self.names)), self.force)


class Cleaner:
    """The cache may be the controller's, which serves other ROOTs too."""

    def __init__(self, host: Host) -> None:
        self._root, self._cache, self._dry = host.root, host.cache_dir / BY_HASH, host.dry
        self._staying: list[Generation] = []
        #: Those of the staying ones whose environment is not being cleaned.
        self._others: list[Generation] = []
        self._going: list[Generation] = []
        self._gc_roots: list[GcRoot] = []
        self._paths: list[Path] = []
        self._spared: list[Spared] = []

    def collect(
        self, keep: int, keep_cache: bool, keeps_module: Callable[[Environment, str], bool], names: tuple[str, ...]
    ) -> Cleaned:
        with self._exclusive() as (environments, gc_roots):
            users = processes_using(self._root)
            self._gc_roots = [gc_root for gc_root in gc_roots if not gc_root.is_expired]
            self._paths += [gc_root.path for gc_root in gc_roots if gc_root not in self._gc_roots]
            self._spared += [
                Spared(f"an install of {gc_root.environment} that is under way")
                for gc_root in self._gc_roots
                if gc_root.pending
            ]
            for environment in environments:
                if names and environment.name not in names:
                    generations = environment.generations()
                    self._others += generations
                    self._staying += generations
                    continue
                wanted = environment.recent(keep)
                named = {number: x for x, number in environment.bindings.items() if keeps_module(environment, x)}
                for generation in environment.generations():
                    if generation.number in wanted:
                        self._staying.append(generation)
                    elif using := _users_of(generation, users):
                        self._spare(generation, f"in use by {using}")
                    elif version := named.get(generation.number):
                        self._spare(generation, f"named by the module {_module(environment, version)}", for_module=True)
                    else:
                        (self._staying if self._is_pending(generation) else self._going).append(generation)
            return self._sweep(environments, users, keep_cache)

    def _spare(self, generation: Generation, reason: str, for_module: bool = False) -> None:
        self._staying.append(generation)
        self._spared.append(Spared(f"{_title(generation)}, {reason}", for_module))

    def uninstall(self, names: tuple[str, ...], force: bool) -> Cleaned:
        with self._exclusive() as (environments, gc_roots):
            users = processes_using(self._root)
            leaving = [each for each in environments if not names or each.name in names]
            self._gc_roots = [gc_root for gc_root in gc_roots if names and gc_root.environment not in names]
            self._paths += [gc_root.path for gc_root in gc_roots if gc_root not in self._gc_roots]
            for environment in environments:
                (self._going if environment in leaving else self._staying).extend(environment.generations())
            busy = [f"{_title(each)} by {using}" for each in self._going if (using := _users_of(each, users))]
            busy += [
                f"{directory.name} by {', '.join(users[directory])}" for directory in users if not names and not busy
            ]
            if busy and not force:
                fix = "Stop those processes, or set tfrig_force: true."
                raise TfrigError("in-use", f"These are in use: {'; '.join(busy[:5])}.", fix)
            for environment in leaving:
                self._paths += [environment.link] if environment.owns_link() else []
                self._paths += [*kernel.published(environment.link), self._root.owner_file(environment.name)]
                self._paths.append(self._root.venv_link(environment.name))
            gone = {x.modules.name for x in leaving} - {x.modules.name for x in environments if x not in leaving}
            for name in () if self._dry else gone:  # Before the environments, by which a later run would find them.
                modulefiles.Modulefiles(self._root, name).keep_only(None)
                remove(nodes.directory_of(self._root, name))
            answer = self._sweep(environments, {} if force else users, keep_cache=bool(names))
        if not self._dry:
            self._remove_dirs(leaving, whole=not names)
        left = sorted(os.listdir(self._root.path)) if not (names or self._dry) and self._root.path.is_dir() else []
        return replace(answer, left=answer.left or [str(self._root.path / name) for name in left])

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[tuple[list[Environment], list[GcRoot]]]:
        """GC roots are read first: one that has just ended has left a generation, which is then seen."""
        with contextlib.ExitStack() as stack:
            if not self._root.is_ours:
                yield [], []
                return
            if not self._dry:
                self._root.check_writable()
                stack.enter_context(self._root.guard())
            gc_roots, environments = GcRoots(self._root).all(), installed(self._root)
            for environment in [] if self._dry else environments:
                stack.enter_context(environment.locked())
            yield environments, gc_roots

    def _is_pending(self, generation: Generation) -> bool:
        record, lock = generation.record, generation.lock
        if not (record and lock) or record["was_live"]:
            return False
        return any(gc_root.pending == content_id(lock) for gc_root in self._gc_roots)

    def _unbind(self, environments: list[Environment]) -> list[str]:
        """A module goes with its generation, unless another class still has that version."""
        staying, gone = {generation.directory for generation in self._staying}, []
        versions: dict[str, set[str]] = {environment.modules.name: set() for environment in environments}
        for environment in environments:
            for version, number in environment.bindings.items():
                if environment.generation(number).directory in staying:
                    versions[environment.modules.name].add(version)
                else:
                    gone.append(_module(environment, version))
                    self._paths.append(modulefiles.bindings_dir(self._root, environment.name) / version)
        for name in () if self._dry else versions:
            modulefiles.Modulefiles(self._root, name).keep_only(versions[name])
        return sorted(set(gone))

    def _sweep(self, environments: list[Environment], users: dict[Path, list[str]], keep_cache: bool) -> Cleaned:
        entries = {name for gc_root in self._gc_roots for name in gc_root.entries} | {
            directory.name for directory in users
        }
        files = {name for gc_root in self._gc_roots if keep_cache or gc_root.pending for name in gc_root.files}
        for generation in self._staying:
            lock = generation.lock
            if lock is None and generation.record is None and generation in self._others:
                continue  # A killed run has left it unfinished.
            if lock is None:
                message = f"{_title(generation)} has lost its lock, so nothing tells which entries it needs."
                raise TfrigError("files-damaged", message, "Run gpu_box.yml to replace it.")
            entries.update(entry.name for entry in entries_of(lock))
            files.update(file.sha256 for file in lock.files if keep_cache or generation in self._others)
        modules = self._unbind(environments)
        stored = [path for path, name in self._named(self._root.store, STORE_NAME) if name not in entries]
        paths = [*self._paths, *stored, *self._unwanted_downloads(files, keep_cache)]
        builds = self._unwanted_builds(keep_cache)
        freed = freed_by([*paths, *builds, *(generation.directory for generation in self._going)])
        left: list[str] = []
        if not self._dry:
            for path in self._paths:  # The links go first, so that nothing new starts.
                remove(path)
            left += [str(each.directory) for each in self._going if not each.remove()]
            for path in builds:
                remove_build_files(path)
            for path in paths:
                if path in stored and path.is_dir():
                    remove(path / RECORDS / "manifest.json")  # Without it, what a kill leaves is ignored.
                remove(path)
        count = sum(path.suffix not in (".lock", ".tmp") for path in stored)
        return Cleaned(list(map(_title, self._going)), count, freed, self._spared, left, modules)

    def _unwanted_downloads(self, wanted: set[str], keep_cache: bool) -> list[Path]:
        """A recent file that no generation knows may be one that a first install has just fetched."""
        locks = filter(None, (each.lock for each in (*self._going, *self._staying)))
        known = {file.sha256 for lock in locks for file in lock.files}
        recent = time.time() - (LIFETIME_SECONDS if keep_cache else 0)
        own = self._root.cache / BY_HASH
        return [
            path
            for directory in dict.fromkeys((own, self._cache))
            for path, name in self._named(directory, CACHE_NAME)
            if name not in wanted and (name in known or (directory == own and path.lstat().st_mtime <= recent))
        ]

    def _unwanted_builds(self, keep_cache: bool) -> list[Path]:
        """One that has failed can be resumed, so it goes only with the cache. That also holds Bazel's."""
        directories = [path for path, __ in self._named(self._root.builds, BUILD_NAME)]
        running = [Spared(f"the build in {directory}") for directory in directories if is_running(directory)]
        self._spared += running
        return [] if keep_cache or running else directories

    def _named(self, directory: Path, pattern: re.Pattern[str]) -> list[tuple[Path, str]]:
        names = os.listdir(directory) if self._root.is_ours and directory.is_dir() else []
        return [(directory / found[0], found[1]) for found in map(pattern.fullmatch, names) if found]

    def _remove_dirs(self, leaving: list[Environment], whole: bool) -> None:
        for directory, pattern in SCRATCH.items() if whole else ():
            for path, __ in self._named(self._root.path / directory, re.compile(f"({pattern})")):
                remove(path)
        directories = [self._root.generations(each.name) for each in leaving]
        directories += [modulefiles.bindings_dir(self._root, each.name) for each in leaving]
        for scratch in [x for directory in directories for x in directory.glob(".*.new") if x.is_symlink()]:
            remove(scratch)
        for empty in [*directories, *(self._root.path / name for name in DIRECTORIES if whole and self._root.is_ours)]:
            with contextlib.suppress(OSError):
                empty.rmdir()
        if whole:
            self._root.remove_if_empty()


def _title(generation: Generation) -> str:
    return f"generation {generation.number} of {generation.directory.parent.name}"


def _module(environment: Environment, version: str) -> str:
    return f"tfrig/{environment.modules.name}/{version}"


def _users_of(generation: Generation, users: dict[Path, list[str]]) -> str | None:
    if processes := users.get(generation.directory):
        return ", ".join(processes[:3])
    return "a process of another user or container" if is_held(generation.lock_file) else None
