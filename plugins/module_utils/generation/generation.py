"""One generation's directory, and what is recorded of it."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, TypedDict, cast

from ..common.errors import Problem, newer_format
from ..common.fs import read_json, remove, write_atomically
from ..common.lock import Lock
from ..store import manifest
from ..store.entries import entries_of
from ..store.store import Store
from .launcher import DRIVER_PATH

GENERATION_FORMAT = 1
#: Records of tfrig 0.1 have a package that does not import as a skipped check, whose detail starts so.
ONCE_TOLERATED = "it does not import: "


class VerifiedOn(TypedDict, total=False):
    """What a verification vouches for. When it changes, the live generation is verified again."""

    gpus: list[str | None]
    driver: str | None
    #: These two are left out where they are empty.
    driver_path: str
    waived: list[str]


class Verification(TypedDict):
    on: VerifiedOn
    #: A digest of all that the probe found then.
    probed: str
    checks: list[dict[str, Any]]


class Checking(TypedDict):
    #: In seconds since 1970.
    at: int
    passed: bool


class GenerationRecord(TypedDict):
    """A generation's .tfrig/generation.json."""

    format: int
    id: str
    parent: int | None
    was_live: bool
    #: The last one that let it go live. Only imports that already failed in the live generation may have failed there.
    verified: Verification | None


class Generation:
    """Its .tfrig directory is made first, and marks it as ours. Its record is written last, and marks it finished."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.number = int(directory.name)
        self._records = directory / manifest.RECORDS
        self.lock_file = self._records / "lock.json"

    @property
    def is_ours(self) -> bool:
        is_dir = self.directory.is_dir() and not self.directory.is_symlink()
        return is_dir and (self._records.is_dir() or not os.listdir(self.directory))

    @property
    def record(self) -> GenerationRecord | None:
        record = read_json(self._records / "generation.json")
        if not isinstance(record, dict) or "format" not in record:
            return None
        if record["format"] != GENERATION_FORMAT:
            raise newer_format(f"The generation {self.directory}", record["format"], GENERATION_FORMAT)
        for check in (record.get("verified") or {}).get("checks", ()):
            if check["status"] == "skipped" and check["detail"].startswith(ONCE_TOLERATED):
                check["status"] = "failed"
                record["checked"] = Checking(at=record.get("checked", {}).get("at", self._written), passed=False)
        return cast("GenerationRecord", record)

    @property
    def _written(self) -> int:
        return int((self._records / "generation.json").stat().st_mtime)

    @property
    def checked(self) -> Checking | None:
        """Its last verification. A record that does not tell was last written at one."""
        if not (record := self.record) or not record["verified"]:
            return None
        return cast(Checking, record.get("checked", Checking(at=self._written, passed=True)))

    @property
    def lock(self) -> Lock | None:
        """None where it is missing or damaged."""
        try:
            return Lock.from_data(read_json(self.lock_file))
        except (KeyError, TypeError):
            return None

    @property
    def warnings(self) -> list[Problem]:
        """What its assembly had to tell."""
        record: dict[str, Any] = dict(self.record or ())
        return [Problem(**warning) for warning in record.get("warnings", ())]

    def finish(self, lock: Lock, identity: str, listed: manifest.Manifest, warnings: list[Problem]) -> None:
        listed.write(self.directory)
        write_atomically(self.lock_file, json.dumps(lock.to_data(), indent=1))
        told = {"warnings": list(map(vars, warnings))} if warnings else {}
        self.update_record(format=GENERATION_FORMAT, id=identity, parent=None, was_live=False, verified=None, **told)

    def update_record(self, **changes: Any) -> None:
        record: dict[str, Any] = dict(self.record or ())
        write_atomically(self._records / "generation.json", json.dumps({**record, **changes}, indent=1))

    def write_driver_path(self, on: VerifiedOn) -> None:
        """For the launcher."""
        if "driver_path" in on:
            write_atomically(self.directory / DRIVER_PATH, os.fsencode(on["driver_path"] + "\n"))
        else:
            remove(self.directory / DRIVER_PATH)

    def drift(self, store: Store, renew: bool = False) -> list[str]:
        """`renew` is for a run that may write."""
        lock = self.lock
        if self.record is None or lock is None:
            return [f"missing {self._records}"]
        return store.drift_since_snapshot(self.directory, *map(store.path, entries_of(lock)), renew=renew)

    def remove(self) -> bool:
        """False where files that someone else put there have stayed."""
        remove(self._records / "generation.json")
        listed = manifest.Manifest.read(self.directory)
        for name, entry in list(manifest.walk(self.directory)) if self.directory.is_dir() else ():
            if listed is None or name in listed.files or name in listed.links or manifest.is_bytecode(name):
                os.unlink(entry.path)
        for directory, __, __ in os.walk(self.directory, topdown=False):
            if directory != str(self._records) and not os.listdir(directory):
                os.rmdir(directory)
        if (
            self._records.is_dir() and len(os.listdir(self.directory)) > 1
        ):  # In one step, so no later run takes the rest.
            remove(self._records.rename(self.directory.with_name(f".{self.number}.{os.getpid()}.tmp")))
            return False
        remove(self.directory)
        return True
