"""Which results of an earlier verification hold for a new generation, since nothing that those checks use differs.

The two locks tell which packages differ. Each check has noted the modules that its process looked for, found or not.
"""

from __future__ import annotations

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Iterable

from ..common.checks import Check, CheckTask
from ..common.errors import not_none
from ..common.fs import digest_of, read_json, read_text, write_atomically
from ..common.lock import Lock
from ..store.entries import Entry, Kind, entries_of
from ..store.manifest import RECORDS, Manifest
from ..store.store import Store
from ..store.unpack import is_script
from .generation import Generation

INPUTS = f"{RECORDS}/inputs.json"
#: These show that the new generation itself starts and has its GPUs.
ALWAYS = ("import", "gpus")
#: What acts on a process that never imports it: at Python's start, through a run path, or as TensorFlow's plugin.
PERVASIVE = re.compile(r".*\.pth|(site|user)customize.*|nvidia|tensorflow.plugins")
PLUGIN_GROUP = re.compile(r"^\[(?!console_scripts|gui_scripts)", re.MULTILINE)


class CarryOver:
    """One verification. `host` is all that it depends on outside the generation."""

    def __init__(self, lock: Lock, task: CheckTask, programs: dict[str, str], host: object) -> None:
        shared = asdict(replace(task, suites=(), checks=(), packages=(), frameworks=()))
        self._lock = lock
        self._conditions = digest_of([shared, programs, lock.runtime.variables, lock.runtime.linked, host])
        #: By the name of a check: the result that is carried over, and the top-level modules that it looks for.
        self.carried: dict[str, Check] = {}
        self.modules: dict[str, list[str]] = {}

    def take_from(self, earlier: Generation, to: Generation, store: Store) -> None:
        inputs, lock, record = read_json(earlier.directory / INPUTS), earlier.lock, earlier.record
        if not (lock and record and record["verified"] and not_none(earlier.checked)["passed"]):
            return
        if not isinstance(inputs, dict) or inputs.get("conditions") != self._conditions:
            return
        differing = set(entries_of(lock)) ^ set(entries_of(self._lock))
        if (touched := modules_in(differing, store)) is None:
            return
        origin = {"environment": earlier.directory.parent.name, "generation": earlier.number}
        for check in (Check(**each) for each in record["verified"]["checks"]):
            modules = inputs["modules"].get(check.name)
            if modules and check.status == "passed" and check.name not in ALWAYS and touched.isdisjoint(modules):
                detail = check.detail.replace(f"{earlier.directory}/", f"{to.directory}/")
                self.carried[check.name] = replace(check, detail=detail, carried_from=check.carried_from or origin)
                self.modules[check.name] = modules

    def write(self, generation: Generation) -> None:
        inputs = {"conditions": self._conditions, "modules": self.modules}
        write_atomically(generation.directory / INPUTS, json.dumps(inputs, sort_keys=True), durable=False)


def modules_in(entries: Iterable[Entry], store: Store) -> set[str] | None:
    """Their top-level names. None where one could matter to a check that does not import it."""
    found = set()
    for entry in entries:
        listed = Manifest.read(store.path(entry))
        if listed is None or (entry.kind, entry.main.component) != (Kind.WHEEL, "tf_wheel") or store.lacks(entry):
            return None
        names = {*listed.files, *listed.links}
        if any(_reaches_further(store.path(entry), name) for name in names):
            return None
        tops = {name.split("/")[1] for name in names if name.startswith("site-packages/")}
        found |= {re.split(r"[.-]", top)[0] for top in tops if top != "__pycache__"}
    return found


def _reaches_further(entry: Path, name: str) -> bool:
    top, __, rest = name.partition("/")
    if top != "site-packages":
        return not (name.startswith(("share/man/", "share/doc/")) or (top == "bin" and is_script(entry / name)))
    if name.endswith(".dist-info/entry_points.txt"):
        return bool(PLUGIN_GROUP.search(read_text(entry / name)))
    return bool(PERVASIVE.fullmatch(rest.partition("/")[0]))


Ledger = CarryOver
