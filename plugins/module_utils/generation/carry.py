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
from ..common.suites import CHECKS
from ..store.entries import Entry, Kind, entries_of
from ..store.manifest import RECORDS, Manifest
from ..store.store import Store
from ..store.unpack import is_script
from .generation import Generation

INPUTS = f"{RECORDS}/inputs.json"
#: The checks that show that the new generation itself starts and has its GPUs.
ALWAYS_RUN = [check.name for check in CHECKS.values() if check.always_runs]
#: These act on a process that never imports them: at Python's start, through a run path, or as TensorFlow's plugin.
ACTS_WITHOUT_IMPORT = re.compile(r".*\.pth|(site|user)customize.*|nvidia|tensorflow.plugins")
PLUGIN_GROUP = re.compile(r"^\[(?!console_scripts|gui_scripts)", re.MULTILINE)


class CarryOver:
    """The results that one verification takes from an earlier one, and the modules on which each result depends.

    `host` is all that the verification depends on outside the generation, in JSON's types.
    """

    def __init__(self, lock: Lock, task: CheckTask, programs: dict[str, str], host: object) -> None:
        shared = asdict(replace(task, suites=(), checks=(), packages=(), frameworks=(), code=None, models={}))
        self._lock = lock
        self._conditions = digest_of([shared, programs, lock.runtime.variables, lock.runtime.linked, host])
        #: The results that are carried over, by the name of their check.
        self.carried: dict[str, Check] = {}
        #: The top-level modules that each check looks for, by its name.
        self.modules: dict[str, list[str]] = {}

    def take_from(self, earlier: Generation, to: Generation, store: Store) -> None:
        """Carry over each check that passed in `earlier` under the same conditions, if its modules are the same."""
        inputs = read_json(earlier.directory / INPUTS)
        lock = earlier.lock
        record = earlier.record
        if not (lock and record and record["verified"] and not_none(earlier.checked)["passed"]):
            return
        if not isinstance(inputs, dict) or inputs.get("conditions") != self._conditions:
            return
        differing = set(entries_of(lock)) ^ set(entries_of(self._lock))
        changed_modules = _modules_in(differing, store)
        if changed_modules is None:
            return
        origin = {"environment": earlier.directory.parent.name, "generation": earlier.number}
        for check in map(Check.from_data, record["verified"]["checks"]):
            modules = inputs["modules"].get(check.name)
            may_carry_over = check.status == "passed" and check.name not in ALWAYS_RUN
            if may_carry_over and modules and changed_modules.isdisjoint(modules):
                detail = check.detail.replace(f"{earlier.directory}/", f"{to.directory}/")
                self.carried[check.name] = replace(check, detail=detail, carried_from=check.carried_from or origin)
                self.modules[check.name] = modules

    def write(self, generation: Generation) -> None:
        """Record in the generation what its results depend on, so that later generations can take them."""
        inputs = {"conditions": self._conditions, "modules": self.modules}
        write_atomically(generation.directory / INPUTS, json.dumps(inputs, sort_keys=True), durable=False)


def _modules_in(entries: Iterable[Entry], store: Store) -> set[str] | None:
    """Return the entries' top-level modules, or None if an entry could matter to a check that does not import it."""
    found = set()
    for entry in entries:
        listed = Manifest.read(store.path(entry))
        is_python_package = entry.kind is Kind.WHEEL and entry.main.component == "tf_wheel"
        if listed is None or not is_python_package or store.lacks(entry):
            return None
        names = {*listed.files, *listed.links}
        if any(_acts_without_import(store.path(entry), name) for name in names):
            return None
        tops = {name.split("/")[1] for name in names if name.startswith("site-packages/")}
        found |= {re.split(r"[.-]", top)[0] for top in tops if top != "__pycache__"}
    return found


def _acts_without_import(entry: Path, name: str) -> bool:
    """Return whether this file of a wheel can change a process that never imports the wheel's modules."""
    top, __, rest = name.partition("/")
    if top != "site-packages":
        if name.startswith(("share/man/", "share/doc/")):
            return False
        return not (top == "bin" and is_script(entry / name))
    if name.endswith(".dist-info/entry_points.txt"):
        return bool(PLUGIN_GROUP.search(read_text(entry / name)))
    return bool(ACTS_WITHOUT_IMPORT.fullmatch(rest.partition("/")[0]))
