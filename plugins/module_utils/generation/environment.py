"""The numbered generations of one environment, and the link to the live one."""

from __future__ import annotations

import contextlib
import os
import re
import time
from pathlib import Path
from typing import ContextManager

from ..common.errors import TfrigError, not_none
from ..common.fs import flush_directory, flush_to_disk, link_atomically, locked, remove
from ..common.lock import ENVIRONMENT_NAME, Lock
from ..common.text import Command, Setting, text
from ..store import manifest
from ..store.entries import entries_of, generation_id
from ..store.root import Root
from ..store.store import Store
from . import kernel, modulefiles, ownership
from .generation import Checking, Generation, GenerationRecord, Verification


class Environment:
    """One name under ROOT. Each method that changes a generation or the link holds the environment's file lock."""

    def __init__(self, root: Root, name: str, store: Store | None = None) -> None:
        self.name = name
        self.link = root.link(name)
        self.staged_link = root.staged_link(name)
        self._root = root
        self._directory = root.generations(name)
        self._store = store or Store(root)

    def generation(self, number: int) -> Generation:
        return Generation(self._directory / str(number))

    def generations(self) -> list[Generation]:
        """Return the generations that tfrig has begun or finished, oldest first."""
        return [generation for generation in map(self.generation, self._numbers()) if generation.is_ours]

    def owns_link(self) -> bool:
        """Return whether ROOT/envs/NAME leads to a generation of this environment, even one that is gone."""
        target = Path(os.path.realpath(self.link))
        return target.parent == Path(os.path.realpath(self._directory)) and target.name.isdecimal()

    def live(self) -> Generation | None:
        """Return the live generation, if there is one. Raise if someone else's file is in the link's place."""
        if not os.path.lexists(self.link):
            return None
        if not self.owns_link():
            message = f"{self.link} exists, and tfrig did not make it."
            fix = text("Move it away, or change ", self._root.named_by, " to another directory.")
            raise TfrigError("name-taken", message, fix)
        if not self.link.is_dir():
            return None
        return self.generation(int(os.path.basename(os.path.realpath(self.link))))

    def staged(self) -> Generation | None:
        """Return the generation that was last staged. It may be live since, and a switch to any other forgets it."""
        target = Path(os.path.realpath(self.staged_link))
        is_ours = target.parent == Path(os.path.realpath(self._directory)) and target.name.isdecimal()
        return self.generation(int(target.name)) if is_ours and target.is_dir() else None

    def is_staged(self, generation: Generation) -> bool:
        staged = self.staged()
        return staged is not None and staged.number == generation.number

    def stage(self, generation: Generation) -> bool:
        """Keep a verified generation for a later switch. Return False if it is staged already."""
        with self.locked():
            self._verified(generation)
            if self.is_staged(generation):
                return False
            self._link_to(generation, self.staged_link)
            return True

    def forget_finished_staging(self) -> None:
        """Remove the link to a staged generation that is live, so that it cannot pass for the result of this run."""
        staged = self.staged()
        if staged and self._is_live(staged):
            remove(self.staged_link)

    @property
    def modules(self) -> modulefiles.Modulefiles:
        return modulefiles.Modulefiles(self._root, ownership.name_of(self._root, self.name))

    @property
    def bindings(self) -> dict[str, int]:
        """For each release of TensorFlow, the generation that its module loads: the last one that was live."""
        return modulefiles.bindings(self._root, self.name)

    def is_published(self, generation: Generation, lock: Lock | None) -> bool:
        """Return whether the modules and the Jupyter kernel lead to this generation."""
        version = lock.stack.tensorflow if lock else ""
        is_bound = self.bindings.get(version) == generation.number
        return is_bound and self.modules.has(version) and kernel.is_published(self.link)

    def recent(self, older: int) -> list[int]:
        """Return the numbers of the live generation and `older` more: first its ancestors, and then the newest."""
        records = {each.number: each.record for each in self.generations()}
        usable = {number: record for number, record in records.items() if record and record["was_live"]}
        live = self.live() if self.owns_link() else None
        parents = {number: record["parent"] for number, record in usable.items() if record["parent"] in usable}
        lineage = []
        ancestor = live.number if live else None
        while ancestor is not None and ancestor not in lineage:
            lineage.append(ancestor)
            ancestor = parents.get(ancestor)
        others = sorted(usable.keys() - set(lineage), reverse=True)
        return [*lineage, *others][: older + 1]

    def assemble(self, lock: Lock, programs: dict[str, str], replaces_live: bool = False) -> Generation:
        """Return a generation of `lock` that is ready for verification: one that another run has made, or a new one."""
        from .assemble import assemble  # noqa: PLC0415  A run with nothing to do need not compile it.

        with self.locked():
            for generation in self.generations():
                record = generation.record
                if record is None and not self._is_live(generation):
                    generation.remove()
                if record is None:
                    continue
                may_serve = not record["was_live"] or (self._is_live(generation) and not replaces_live)
                if may_serve and record["id"] == generation_id(lock, programs) and not generation.drift(self._store):
                    return generation
            generation = self.generation(max(self._numbers(), default=0) + 1)
            try:
                (generation.directory / manifest.RECORDS).mkdir(parents=True)
                tree, warnings = assemble(generation.directory, self.link, lock, self._store, programs)
                generation.finish(lock, generation_id(lock, programs), tree.manifest, warnings, tree.own_size)
            except BaseException:
                generation.remove()
                raise
            return generation

    def record_verification(self, generation: Generation, verified: Verification | None) -> None:
        """Store the results that let a generation go live, unless it has been removed meanwhile."""
        with self.locked():
            if generation.record:
                generation.update_record(verified=verified)

    def record_outcome(self, generation: Generation, passed: bool) -> None:
        """Store the time and outcome of a verification. A user who may only read ROOT can verify, and stores none."""
        with contextlib.suppress(OSError), self.locked():
            if generation.record:
                generation.update_record(checked=Checking(at=int(time.time()), passed=passed))

    def switch(self, generation: Generation, instead_of: Generation | None = None) -> bool:
        """Make a verified generation the live one, with one rename. Return False if it is live already.

        `instead_of` is the damaged generation of which this one is a copy.
        """
        with self.locked():
            record, lock = self._verified(generation)
            if not record["was_live"]:
                flush_to_disk(generation.directory)  # After a power cut the link must not lead to empty files.
            # Before the switch, so that a directory which cannot be written leaves the old generation live.
            self.modules.write(lock.stack.tensorflow)
            kernel.publish(self.link, generation.directory)
            if self._is_live(generation):
                modulefiles.bind(self._root, self.name, lock.stack.tensorflow, generation.number)
                return False
            if not record["was_live"]:
                generation.update_record(parent=self._parent_for(record, instead_of), was_live=True)
            self._link_to(generation, self.link)
            if self.staged() and not self.is_staged(generation):
                remove(self.staged_link)
            modulefiles.bind(self._root, self.name, lock.stack.tensorflow, generation.number)
            flush_directory(self.link.parent)
            kernel.withdraw_unused(self.link)
            return True

    def _verified(self, generation: Generation) -> tuple[GenerationRecord, Lock]:
        """Return the record and the lock of a generation, or refuse one that has not passed its checks."""
        record = generation.record
        lock = generation.lock
        if not (lock and record and record["verified"]):
            message = f"Generation {generation.number} of {self.name} is gone, or has not passed verification."
            raise TfrigError("not-verified", message, text("Run ", Command("install"), " again."))
        return record, lock

    @staticmethod
    def _link_to(generation: Generation, link: Path) -> None:
        link_atomically(link, os.path.relpath(generation.directory, os.path.realpath(link.parent)))

    def _parent_for(self, record: GenerationRecord, instead_of: Generation | None) -> int | None:
        """Return the parent of a generation that goes live for the first time.

        That is the live one. But a copy `instead_of` another, or a repair of the live one, takes the original's parent.
        """
        live = self.live()
        if instead_of:
            original = instead_of.record
            return original["parent"] if original else None
        if live is None:
            return None
        live_record = live.record
        if live_record and live_record["id"] == record["id"]:
            return live_record["parent"]
        return live.number

    def return_to(self, generation: Generation, programs: dict[str, str]) -> Generation:
        """Switch to an earlier generation or, where its own directory is damaged, to a copy made from the store."""
        lock = generation.lock
        record = generation.record
        drift = generation.drift(self._store)
        if not drift:
            self.switch(generation)
            return generation
        if not (lock and record) or any(map(self._store.lacks, entries_of(lock))):
            message = f"Generation {generation.number} of {self.name} is damaged: {drift[0]}."
            fix = text(
                "Choose another with ",
                Setting("generation"),
                ", or restore its settings and lock and run ",
                Command("install"),
                ".",
            )
            raise TfrigError("files-damaged", message, fix)
        copy = self.assemble(lock, programs)
        copy.write_driver_path(not_none(record["verified"])["on"])
        copy.update_record(verified=record["verified"], checked=generation.checked)
        self.switch(copy, instead_of=generation)
        return copy

    def discard(self, generation: Generation) -> None:
        """Remove a generation that failed verification, unless it is staged or has been in use."""
        with self.locked():
            record = generation.record
            if not (record and (record["was_live"] or self.is_staged(generation))):
                generation.remove()
        with contextlib.suppress(OSError):
            self._directory.rmdir()

    def locked(self) -> ContextManager[None]:
        """Return the lock that keeps other runs from changing this environment."""
        return locked(self._directory.with_name(f".{self.name}.lock"))

    def has_files(self) -> bool:
        """Return whether anything is left of the environment: a generation, its link or the mark of its owner."""
        if self.generations() or self.owns_link():
            return True
        return os.path.lexists(self._root.owner_file(self.name)) or os.path.lexists(self._root.venv_link(self.name))

    def _numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self._directory.glob("*") if re.fullmatch(r"[1-9][0-9]*", path.name))

    def _is_live(self, generation: Generation) -> bool:
        live = self.live()
        return live is not None and live.number == generation.number


def installed_environments(root: Root) -> list[Environment]:
    """Return every environment of which something is left, whether or not the settings still name it."""
    names = {path.name for directory in ("generations", "envs") for path in (root.path / directory).glob("*")}
    found = [Environment(root, name) for name in sorted(names) if ENVIRONMENT_NAME.fullmatch(name)]
    return [environment for environment in found if environment.has_files()]
