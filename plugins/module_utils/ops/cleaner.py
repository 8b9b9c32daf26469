"""Removes what gc or an uninstall lets go. It lists all of that first, and nothing that lacks tfrig's marks."""

from __future__ import annotations

import contextlib
import os
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Callable, Dict, Iterator, List

from ..common.data import Data, field
from ..common.errors import TfrigError
from ..common.fs import BY_HASH, remove
from ..common.text import Command, Set, text
from ..generation import kernel, modulefiles, nodes
from ..generation.environment import Environment, installed_environments
from ..generation.generation import Generation
from ..store.build_files import is_running, remove_build_files
from ..store.entries import content_id, entries_of
from ..store.gc_roots import LIFETIME_SECONDS, GcRoot, GcRoots, is_held, processes_using
from ..store.manifest import MANIFEST
from ..store.space import size_of
from .base import Host

STORE_NAME = re.compile(r"([0-9a-f]{16}-[\w.+!~-]+?)(\.lock|\.\w+\.tmp)?")
CACHE_NAME = re.compile(r"([0-9a-f]{64})(\.part|\.lock)?")
INCOMING_NAME = re.compile(r"([0-9a-f]{16})(\.lock)?")
BUILD_NAME = re.compile(r"([0-9a-f]{16}|cache)")
#: The names of the files that a killed run leaves in each directory.
SCRATCH = {"kept": r"\..+\.json\.\d+\.tmp", "envs": r"\..+\.new", "staged": r"\..+\.new", "generations": r"\..+\.lock"}
#: The directories that an uninstall removes if they are empty, the innermost first.
DIRECTORIES = (
    "cache/sha256",
    "cache/builds",
    "cache",
    "incoming",
    "modules/tfrig",
    "modules",
    "releases",
    "nodes",
    *SCRATCH,
)
#: The processes that use each generation and entry, by its directory.
Users = Dict[Path, List[str]]


class Spared(Data):
    """Something that gc would have removed, and has kept."""

    #: What it is and why it stays, such as `generation 2 of default, in use by 4711 (python)`.
    description: str
    #: Whether it stays only because a module names it.
    for_module: bool = False


class Cleaned(Data):
    """What gc or an uninstall has removed, or would remove in a dry run."""

    generations: list[str]
    #: The number of store entries.
    entries: int
    #: The number of bytes.
    freed: int
    spared: list[Spared]
    #: The paths that stay because they hold files that tfrig did not install.
    left: list[str]
    #: The modules that went with their generations.
    modules: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        """Whether anything was removed."""
        return bool(self.generations or self.entries or self.freed)


class Cleaner:
    """One run of gc or of an uninstall. It sorts the generations into staying and going, and then sweeps."""

    def __init__(self, host: Host) -> None:
        self._root = host.root
        #: This may be the controller's cache, which serves other ROOTs too.
        self._cache = host.cache_dir / BY_HASH
        self._dry = host.dry
        self._staying: list[Generation] = []
        #: The staying generations whose environment is not being cleaned.
        self._others: list[Generation] = []
        self._going: list[Generation] = []
        #: The gc roots that stay.
        self._gc_roots: list[GcRoot] = []
        #: The links and records that go.
        self._records: list[Path] = []
        self._spared: list[Spared] = []

    def collect(
        self, keep: int, keep_cache: bool, keeps_module: Callable[[Environment, str], bool], names: tuple[str, ...]
    ) -> Cleaned:
        """Run gc. `keeps_module` says whether the module of one version of an environment keeps its generation."""
        with self._exclusive() as (environments, gc_roots):
            users = processes_using(self._root)
            self._sort_gc_roots(gc_roots, stays=lambda gc_root: not gc_root.is_expired)
            for gc_root in self._gc_roots:
                if gc_root.pending:
                    self._spared.append(Spared(f"an install of {gc_root.environment} that is under way"))
            for environment in environments:
                if names and environment.name not in names:
                    generations = environment.generations()
                    self._others += generations
                    self._staying += generations
                else:
                    self._sort_generations(environment, keep, keeps_module, users)
            return self._sweep(environments, users, keep_cache)

    def uninstall(self, names: tuple[str, ...], force: bool) -> Cleaned:
        """Remove the named environments or, if none is named, everything. Without `force`, refuse what is in use."""
        everything = not names
        with self._exclusive() as (environments, gc_roots):
            users = processes_using(self._root)
            leaving = [environment for environment in environments if everything or environment.name in names]
            remaining = [environment for environment in environments if environment not in leaving]
            self._sort_gc_roots(gc_roots, stays=lambda gc_root: not everything and gc_root.environment not in names)
            self._going = [generation for environment in leaving for generation in environment.generations()]
            self._staying = [generation for environment in remaining for generation in environment.generations()]
            if not force:
                self._check_unused(users, everything)
            for environment in leaving:
                self._records += self._records_of(environment)
            if not self._dry:  # The modules go before the environments, by which a later run would find them.
                for name in _module_names(leaving) - _module_names(remaining):
                    modulefiles.Modulefiles(self._root, name).keep_only(None)
                    remove(nodes.directory_of(self._root, name))
            cleaned = self._sweep(environments, {} if force else users, keep_cache=not everything)
        if self._dry:
            return cleaned
        self._remove_directories(leaving, everything)
        if everything and not cleaned.left and self._root.path.is_dir():
            return replace(cleaned, left=[str(self._root.path / name) for name in sorted(os.listdir(self._root.path))])
        return cleaned

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[tuple[list[Environment], list[GcRoot]]]:
        """Lock ROOT and all of its environments, unless this is a dry run. Yield the environments and the gc roots."""
        with contextlib.ExitStack() as stack:
            if not self._root.is_ours:
                yield [], []
                return
            if not self._dry:
                self._root.check_writable()
                stack.enter_context(self._root.guard())
            # The gc roots are read first: one that has just ended has left a generation, which is then seen.
            gc_roots = GcRoots(self._root).all()
            environments = installed_environments(self._root)
            if not self._dry:
                for environment in environments:
                    stack.enter_context(environment.locked())
            yield environments, gc_roots

    def _sort_gc_roots(self, gc_roots: list[GcRoot], stays: Callable[[GcRoot], bool]) -> None:
        for gc_root in gc_roots:
            if stays(gc_root):
                self._gc_roots.append(gc_root)
            else:
                self._records.append(gc_root.path)

    def _sort_generations(
        self, environment: Environment, keep: int, keeps_module: Callable[[Environment, str], bool], users: Users
    ) -> None:
        recent = environment.recent(keep)
        bindings = environment.bindings.items()
        module_versions = {number: version for version, number in bindings if keeps_module(environment, version)}
        for generation in environment.generations():
            if generation.number in recent:
                self._staying.append(generation)
            elif environment.is_staged(generation):
                self._spare(generation, "which is staged")
            elif using := _users_of(generation, users):
                self._spare(generation, f"in use by {using}")
            elif version := module_versions.get(generation.number):
                self._spare(generation, f"named by the module {_module(environment, version)}", for_module=True)
            elif self._is_pending(generation):
                self._staying.append(generation)
            else:
                self._going.append(generation)

    def _spare(self, generation: Generation, reason: str, for_module: bool = False) -> None:
        self._staying.append(generation)
        self._spared.append(Spared(f"{_title(generation)}, {reason}", for_module))

    def _is_pending(self, generation: Generation) -> bool:
        """Return whether an install that is under way has assembled this generation, and is yet to switch to it."""
        record = generation.record
        lock = generation.lock
        if not (record and lock) or record["was_live"]:
            return False
        return any(gc_root.pending == content_id(lock) for gc_root in self._gc_roots)

    def _check_unused(self, users: Users, everything: bool) -> None:
        """Refuse if a process uses a generation that is going or, when `everything` goes, any entry."""
        busy = []
        for generation in self._going:
            if using := _users_of(generation, users):
                busy.append(f"{_title(generation)} by {using}")
        if everything and not busy:
            busy = [f"{directory.name} by {', '.join(processes)}" for directory, processes in users.items()]
        if busy:
            fix = text("Stop those processes, or ", Set("force", True), ".")
            raise TfrigError("in-use", f"These are in use: {'; '.join(busy[:5])}.", fix)

    def _records_of(self, environment: Environment) -> list[Path]:
        """Return an environment's links and Jupyter kernels, and the records of its owner and its venv."""
        paths = [environment.link] if environment.owns_link() else []
        if environment.staged():
            paths.append(environment.staged_link)
        paths += kernel.published(environment.link)
        return [*paths, self._root.owner_file(environment.name), self._root.venv_link(environment.name)]

    def _sweep(self, environments: list[Environment], users: Users, keep_cache: bool) -> Cleaned:
        """Remove the generations that are going, and all that neither a process nor a staying one needs."""
        entries, files = self._required(keep_cache)
        entries.update(directory.name for directory in users)
        modules = self._unbind(environments)
        stored = [path for path, name in self._matching(self._root.store, STORE_NAME) if name not in entries]
        paths = [*self._records, *stored, *self._unwanted_downloads(files, keep_cache)]
        builds = self._unwanted_builds(keep_cache)
        freed = size_of(paths + builds) + sum(generation.own_size for generation in self._going)
        left = [] if self._dry else self._remove(paths, stored, builds)
        return Cleaned(
            generations=[_title(generation) for generation in self._going],
            entries=sum(path.suffix not in (".lock", ".tmp") for path in stored),
            freed=freed,
            spared=self._spared,
            left=left,
            modules=modules,
        )

    def _required(self, keep_cache: bool) -> tuple[set[str], set[str]]:
        """Return the names of the entries, and the hashes of the downloads, that gc roots and generations keep."""
        entries: set[str] = set()
        files: set[str] = set()
        for gc_root in self._gc_roots:
            entries.update(gc_root.entries)
            if keep_cache or gc_root.pending:
                files.update(gc_root.files)
        for generation in self._staying:
            lock = generation.lock
            if lock is None and generation.record is None and generation in self._others:
                continue  # A killed run has left it unfinished.
            if lock is None:
                message = f"{_title(generation)} has lost its lock, so nothing tells which entries it needs."
                raise TfrigError("files-damaged", message, text("Run ", Command("install"), " to replace it."))
            entries.update(entry.name for entry in entries_of(lock))
            if keep_cache or generation in self._others:
                files.update(file.sha256 for file in lock.files)
        return entries, files

    def _unbind(self, environments: list[Environment]) -> list[str]:
        """Remove the module of each generation that goes, unless another class has that version. Return their names."""
        staying = {generation.directory for generation in self._staying}
        versions: dict[str, set[str]] = {environment.modules.name: set() for environment in environments}
        gone = set()
        for environment in environments:
            for version, number in environment.bindings.items():
                if environment.generation(number).directory in staying:
                    versions[environment.modules.name].add(version)
                else:
                    gone.add(_module(environment, version))
                    self._records.append(modulefiles.bindings_dir(self._root, environment.name) / version)
        if not self._dry:
            for name, kept in versions.items():
                modulefiles.Modulefiles(self._root, name).keep_only(kept)
        return sorted(gone)

    def _remove(self, paths: list[Path], stored: list[Path], builds: list[Path]) -> list[str]:
        """Remove all that goes, and return the directories of generations that hold files of the user's."""
        for path in self._records:  # The links go first, so that nothing new starts.
            remove(path)
        left = []
        for generation in self._going:
            if not generation.remove():
                left.append(str(generation.directory))
        for path in builds:
            remove_build_files(path)
        for path in paths:
            if path in stored and path.is_dir():
                remove(path / MANIFEST)  # Without it, what a kill leaves is ignored.
            remove(path)
        return left

    def _unwanted_downloads(self, wanted: set[str], keep_cache: bool) -> list[Path]:
        """Return the downloads that go. One that no generation lists goes only from ROOT, and not from a shared cache.

        With `keep_cache`, a recent one of those stays, since a first install may just have fetched it.
        """
        locks = [generation.lock for generation in self._going + self._staying]
        listed = {file.sha256 for lock in locks if lock for file in lock.files}
        cutoff = time.time() - (LIFETIME_SECONDS if keep_cache else 0)
        own = self._root.cache / BY_HASH
        unwanted = []
        for directory in dict.fromkeys((own, self._cache)):
            for path, sha256 in self._matching(directory, CACHE_NAME):
                if sha256 in wanted:
                    continue
                if sha256 in listed or (directory == own and path.lstat().st_mtime <= cutoff):
                    unwanted.append(path)
        under_way = {gc_root.pending for gc_root in self._gc_roots}
        for path, install in self._matching(self._root.incoming, INCOMING_NAME):
            with contextlib.suppress(FileNotFoundError):  # A lock file comes and goes.
                if install not in under_way and path.lstat().st_mtime <= cutoff:
                    unwanted.append(path)
        return unwanted

    def _unwanted_builds(self, keep_cache: bool) -> list[Path]:
        """Return the directories of builds and Bazel's cache, unless the cache is kept or a build is running.

        A build that has failed can be resumed, so it goes only with the cache.
        """
        directories = [path for path, __ in self._matching(self._root.builds, BUILD_NAME)]
        running = [Spared(f"the build in {directory}") for directory in directories if is_running(directory)]
        self._spared += running
        return [] if keep_cache or running else directories

    def _matching(self, directory: Path, pattern: re.Pattern[str]) -> list[tuple[Path, str]]:
        """Return each path in a directory whose name matches, with the pattern's first group."""
        names = os.listdir(directory) if self._root.is_ours and directory.is_dir() else []
        return [(directory / found[0], found[1]) for found in map(pattern.fullmatch, names) if found]

    def _remove_directories(self, leaving: list[Environment], everything: bool) -> None:
        """Remove what killed runs have left, and then the directories that an uninstall has emptied."""
        if everything:
            for name, pattern in SCRATCH.items():
                for path, __ in self._matching(self._root.path / name, re.compile(f"({pattern})")):
                    remove(path)
        directories = [self._root.generations(environment.name) for environment in leaving]
        directories += [modulefiles.bindings_dir(self._root, environment.name) for environment in leaving]
        scratch_links = [path for directory in directories for path in directory.glob(".*.new") if path.is_symlink()]
        for link in scratch_links:
            remove(link)
        if everything and self._root.is_ours:
            directories += [self._root.path / name for name in DIRECTORIES]
        for directory in directories:
            with contextlib.suppress(OSError):
                directory.rmdir()
        if everything:
            self._root.remove_if_empty()


def generation_title(number: int, environment: str) -> str:
    """Return the name by which messages and `Cleaned.generations` know a generation."""
    return f"generation {number} of {environment}"


def _title(generation: Generation) -> str:
    return generation_title(generation.number, generation.directory.parent.name)


def _module(environment: Environment, version: str) -> str:
    return f"tfrig/{environment.modules.name}/{version}"


def _module_names(environments: list[Environment]) -> set[str]:
    return {environment.modules.name for environment in environments}


def _users_of(generation: Generation, users: Users) -> str | None:
    """Return a phrase that names the processes which use a generation, or None if there is none."""
    if processes := users.get(generation.directory):
        return ", ".join(processes[:3])
    return "a process of another user or container" if is_held(generation.lock_file) else None
