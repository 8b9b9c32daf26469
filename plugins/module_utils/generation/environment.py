"""The numbered generations of one environment, and the link to the live one."""

from __future__ import annotations

import contextlib
import os
import re
import time
from pathlib import Path
from typing import ContextManager

from ..common.errors import TfrigError, not_none
from ..common.fs import flush_directory, flush_to_disk, link_atomically, locked
from ..common.lock import ENVIRONMENT_NAME, Lock
from ..store import manifest
from ..store.entries import entries_of, generation_id
from ..store.root import Root
from ..store.store import Store
from . import kernel, modulefiles, ownership
from .generation import Checking, Generation, Verification


class Environment:
    def __init__(self, root: Root, name: str, store: Store | None = None) -> None:
        self.name = name
        self.link = root.link(name)
        self._root, self._directory = root, root.generations(name)
        self._store = store or Store(root)

    def generation(self, number: int) -> Generation:
        return Generation(self._directory / str(number))

    def generations(self) -> list[Generation]:
        return [generation for generation in map(self.generation, self._numbers()) if generation.is_ours]

    def owns_link(self) -> bool:
        target = Path(os.path.realpath(self.link))
        return target.parent == Path(os.path.realpath(self._directory)) and target.name.isdecimal()

    def live(self) -> Generation | None:
        if not os.path.lexists(self.link):
            return None
        if not self.owns_link():
            message = f"{self.link} exists, and tfrig did not make it."
            raise TfrigError("name-taken", message, "Move it away, or set tfrig_root to another directory.")
        return self.generation(int(os.path.basename(os.path.realpath(self.link)))) if self.link.is_dir() else None

    @property
    def modules(self) -> modulefiles.Modulefiles:
        return modulefiles.Modulefiles(self._root, ownership.name_of(self._root, self.name))

    @property
    def bindings(self) -> dict[str, int]:
        """A release of TensorFlow -> the generation that its module loads: the last one that was live."""
        return modulefiles.bindings(self._root, self.name)

    def is_published(self, generation: Generation, lock: Lock | None) -> bool:
        """Whether its modules and its kernel lead to it."""
        version = lock.stack.tensorflow if lock else ""
        is_bound = self.bindings.get(version) == generation.number
        return is_bound and self.modules.has(version) and kernel.is_published(self.link)

    def recent(self, older: int) -> list[int]:
        """The live generation and `older` more: first those to which rollbacks would lead, then the newest."""
        records = {each.number: each.record for each in self.generations()}
        usable = {number: record for number, record in records.items() if record and record["was_live"]}
        live = self.live() if self.owns_link() else None
        line = [live.number] if live else []
        parents = {number: record["parent"] for number, record in usable.items() if record["parent"] in usable}
        while line and (parent := parents.get(line[-1])) and parent not in line:
            line.append(parent)
        return [*line, *sorted(usable.keys() - set(line), reverse=True)][: older + 1]

    def assemble(self, lock: Lock, programs: dict[str, str], replaces_live: bool = False) -> Generation:
        """Return a generation of `lock` that is ready for verification: one that another run has made, or a new one."""
        from .assemble import assemble  # noqa: PLC0415  A run with nothing to do need not compile it.

        with self.locked():
            for generation in self.generations():
                record = generation.record
                if record is None and not self._is_live(generation):
                    generation.remove()
                elif (
                    record
                    and (not record["was_live"] or (self._is_live(generation) and not replaces_live))
                    and record["id"] == generation_id(lock, programs)
                    and not generation.drift(self._store)
                ):
                    return generation
            generation = self.generation(max(self._numbers(), default=0) + 1)
            try:
                (generation.directory / manifest.RECORDS).mkdir(parents=True)
                listed, warnings = assemble(generation.directory, self.link, lock, self._store, programs)
                generation.finish(lock, generation_id(lock, programs), listed, warnings)
            except BaseException:
                generation.remove()
                raise
            return generation

    def record_verification(self, generation: Generation, verified: Verification | None) -> None:
        with self.locked():
            if generation.record:
                generation.update_record(verified=verified)

    def record_outcome(self, generation: Generation, passed: bool) -> None:
        """Whoever may only read ROOT can verify too, and leaves no note."""
        with contextlib.suppress(OSError), self.locked():
            if generation.record:
                generation.update_record(checked=Checking(at=int(time.time()), passed=passed))

    def switch(self, generation: Generation, instead_of: Generation | None = None) -> bool:
        """Make a verified generation the live one, with one rename. False where it is that already.

        One that has been live keeps its parent. So does a copy `instead_of` it, and a repair of the live one.
        """
        with self.locked():
            record, lock = generation.record, generation.lock
            if not (lock and record and record["verified"]):
                message = f"Generation {generation.number} of {self.name} is gone, or has not passed verification."
                raise TfrigError("not-verified", message, "Run gpu_box.yml again.")
            if not record["was_live"]:
                flush_to_disk(generation.directory)  # After a power cut the link must not lead to empty files.
            # Before the switch, so that a directory which cannot be written leaves the old generation live.
            self.modules.write(lock.stack.tensorflow)
            kernel.publish(self.link, generation.directory)
            if self._is_live(generation):
                modulefiles.bind(self._root, self.name, lock.stack.tensorflow, generation.number)
                return False
            if not record["was_live"]:
                live = self.live()
                before = (instead_of or live or generation).record
                is_copy = instead_of or (before and before["id"] == record["id"])
                generation.update_record(
                    parent=before and before["parent"] if is_copy else live and live.number, was_live=True
                )
            link_atomically(self.link, os.path.relpath(generation.directory, os.path.realpath(self.link.parent)))
            modulefiles.bind(self._root, self.name, lock.stack.tensorflow, generation.number)
            flush_directory(self.link.parent)
            kernel.withdraw_unused(self.link)
            return True

    def return_to(self, generation: Generation, programs: dict[str, str]) -> Generation:
        """Switch to an earlier generation or, where its own directory is damaged, to a copy made from the store."""
        lock, record = generation.lock, generation.record
        if not (drift := generation.drift(self._store)):
            self.switch(generation)
            return generation
        if not (lock and record) or any(map(self._store.lacks, entries_of(lock))):
            message = f"Generation {generation.number} of {self.name} is damaged: {drift[0]}."
            fix = "Choose another with tfrig_generation, or restore its settings and lock and run gpu_box.yml."
            raise TfrigError("files-damaged", message, fix)
        copy = self.assemble(lock, programs)
        copy.write_driver_path(not_none(record["verified"])["on"])
        copy.update_record(verified=record["verified"], checked=generation.checked)
        self.switch(copy, instead_of=generation)
        return copy

    def discard(self, generation: Generation) -> None:
        """Remove a generation that failed verification, unless it has been in use."""
        with self.locked():
            if not ((record := generation.record) and record["was_live"]):
                generation.remove()
        with contextlib.suppress(OSError):
            self._directory.rmdir()

    def locked(self) -> ContextManager[None]:
        return locked(self._directory.with_name(f".{self.name}.lock"))

    def _numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self._directory.glob("*") if re.fullmatch(r"[1-9][0-9]*", path.name))

    def _is_live(self, generation: Generation) -> bool:
        live = self.live()
        return live is not None and live.number == generation.number


def installed_environments(root: Root) -> list[Environment]:
    """Every environment of which something is left, whether or not the settings still name it."""
    names = {path.name for directory in ("generations", "envs") for path in (root.path / directory).glob("*")}
    found = [Environment(root, name) for name in sorted(names) if ENVIRONMENT_NAME.fullmatch(name)]
    marks = (root.owner_file, root.venv_link)
    return [
        x for x in found if x.generations() or x.owns_link() or any(os.path.lexists(mark(x.name)) for mark in marks)
    ]


installed = installed_environments
