"""One generation's directory, and what is recorded of it."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, TypedDict, cast

from ..common.errors import Problem, newer_format
from ..common.fs import read_json, remove, write_atomically
from ..common.lock import Lock
from ..common.text import Words
from ..store import manifest
from ..store.entries import entries_of
from ..store.space import size_of
from ..store.store import Store
from .launcher import DRIVER_PATH

GENERATION_FORMAT = 1
#: Records of tfrig 0.1 have a package that does not import as a skipped check, whose detail starts so.
OLD_FAILED_IMPORT = "it does not import: "


class VerifiedOn(TypedDict, total=False):
    """What a verification vouches for. When it changes, the live generation is verified again."""

    gpus: list[str | None]
    driver: str | None
    #: This and the next keys are left out where they are empty.
    driver_path: str
    waived: list[str]
    #: A digest of what the user's code needs, and of their models.
    project: str


class Verification(TypedDict):
    """The results of the checks, and the host on which they ran."""

    on: VerifiedOn
    #: A digest of all that the probe found at that time.
    probed: str
    checks: list[dict[str, Any]]


class Checking(TypedDict):
    """When a generation was last verified, and whether it passed."""

    #: The time, in seconds since 1970.
    at: int
    passed: bool


class GenerationRecord(TypedDict):
    """A generation's .tfrig/generation.json."""

    format: int
    id: str
    parent: int | None
    was_live: bool
    #: The last verification that let it go live. Only imports that also failed in its parent may have failed there.
    verified: Verification | None


class Generation:
    """One numbered directory of an environment.

    Its .tfrig directory is made first, and marks it as ours. Its record is written last, and marks it finished.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.number = int(directory.name)
        self._records = directory / manifest.RECORDS
        self._record_file = self._records / "generation.json"
        self.lock_file = self._records / "lock.json"

    @property
    def is_ours(self) -> bool:
        """Whether tfrig made this directory, or it is empty."""
        is_dir = self.directory.is_dir() and not self.directory.is_symlink()
        return is_dir and (self._records.is_dir() or not os.listdir(self.directory))

    @property
    def record(self) -> GenerationRecord | None:
        """The content of generation.json, or None if the generation is unfinished. A newer format is refused."""
        record = read_json(self._record_file)
        if not isinstance(record, dict) or "format" not in record:
            return None
        if record["format"] != GENERATION_FORMAT:
            raise newer_format(f"The generation {self.directory}", record["format"], GENERATION_FORMAT)
        for check in (record.get("verified") or {}).get("checks", ()):
            if check["status"] == "skipped" and check["detail"].startswith(OLD_FAILED_IMPORT):
                check["status"] = "failed"
                record["checked"] = Checking(at=record.get("checked", {}).get("at", self._record_mtime), passed=False)
        return cast("GenerationRecord", record)

    @property
    def _record_mtime(self) -> int:
        return int(self._record_file.stat().st_mtime)

    @property
    def checked(self) -> Checking | None:
        """When this generation was last verified. Older records lack `checked`, so the file's mtime stands in."""
        record = self.record
        if not record or not record["verified"]:
            return None
        return cast(Checking, record.get("checked", Checking(at=self._record_mtime, passed=True)))

    @property
    def lock(self) -> Lock | None:
        """The lock from which it was assembled, or None if that file is missing or damaged."""
        try:
            return Lock.from_data(read_json(self.lock_file))
        except (KeyError, TypeError):
            return None

    @property
    def warnings(self) -> list[Problem]:
        """The warnings of its assembly."""
        record: dict[str, Any] = dict(self.record or ())
        return [Problem(**warning) for warning in record.get("warnings", ())]

    @property
    def own_size(self) -> int:
        """The bytes that it takes beside the store's files. Older records lack `size`, so their files are looked at."""
        record: dict[str, Any] = dict(self.record or ())
        if "size" not in record:
            return size_of([self.directory], with_shared=False)
        return int(record["size"]) + size_of([self._records])

    def finish(self, lock: Lock, identity: str, listed: manifest.Manifest, warnings: list[Problem], size: int) -> None:
        """Write the manifest, the lock and last the record, which marks the generation finished."""
        listed.write(self.directory)
        write_atomically(self.lock_file, json.dumps(lock.to_data(), indent=1))
        record = GenerationRecord(format=GENERATION_FORMAT, id=identity, parent=None, was_live=False, verified=None)
        if warnings:
            self.update_record(**record, size=size, warnings=[warning.worded(Words()) for warning in warnings])
        else:
            self.update_record(**record, size=size)

    def update_record(self, **changes: Any) -> None:
        """Set these keys in generation.json, and keep the others."""
        record: dict[str, Any] = dict(self.record or ())
        write_atomically(self._record_file, json.dumps({**record, **changes}, indent=1))

    def write_driver_path(self, on: VerifiedOn) -> None:
        """Tell the launcher where the probe found the driver's libraries."""
        if "driver_path" in on:
            write_atomically(self.directory / DRIVER_PATH, os.fsencode(on["driver_path"] + "\n"))
        else:
            remove(self.directory / DRIVER_PATH)

    def drift(self, store: Store, renew: bool = False) -> list[str]:
        """Return how its files differ from their manifests. With `renew`, its snapshot may be written anew."""
        lock = self.lock
        if self.record is None or lock is None:
            return [f"missing {self._records}"]
        return store.drift_since_snapshot(self.directory, *map(store.path, entries_of(lock)), renew=renew)

    def remove(self) -> bool:
        """Delete the generation. Return False if files that someone else put there have stayed."""
        remove(self._record_file)
        listed = manifest.Manifest.read(self.directory)
        present = list(manifest.walk(self.directory)) if self.directory.is_dir() else []
        for name, entry in present:
            if listed is None or name in listed.files or name in listed.links or manifest.is_bytecode(name):
                os.unlink(entry.path)
        for directory, __, __ in os.walk(self.directory, topdown=False):
            if directory != str(self._records) and not os.listdir(directory):
                os.rmdir(directory)
        if self._records.is_dir() and len(os.listdir(self.directory)) > 1:
            # The records go in one step, so that no later run takes the files that are left for ours.
            remove(self._records.rename(self.directory.with_name(f".{self.number}.{os.getpid()}.tmp")))
            return False
        remove(self.directory)
        return True
