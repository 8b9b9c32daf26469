"""How much of a project's code each series of TensorFlow can run, by the names that the series has."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from operator import and_

from ...module_utils.common.code import dotted, is_tensorflows
from ..catalog.loader import Catalog
from ..catalog.public_names import LIBRARIES, Era, Eras
from ..codebase.git import History
from ..codebase.reading import Codebase, Module

#: This matches the files that are not the heart of a project.
ASIDE = re.compile(
    r"(?i)(^|/)(legacy|old|deprecated|archived?|attic|contrib|examples?|demos?|docs?|tests?|benchmarks?|third_?party)"
    r"[^/]*/|(^|/)test_[^/]*$|_test\.py$"
)
#: Such a file counts this much. So does one that nobody has changed for years, where others have been.
LESS = 0.25
HALF_LIFE_IN_DAYS = 730
#: A file counts this much for a series that has its names of TensorFlow, and whose time has lost others.
WITHOUT_ITS_LIBRARIES = 0.6
#: The first release for each Python whose syntax a file may have.
FIRST_FOR_PYTHON = {"3.8": "tensorflow>=2.2", "3.10": "tensorflow>=2.8"}


@dataclass(frozen=True)
class FileSupport:
    """The eras in which one file has its names, together with the project's files that it imports."""

    weight: float
    #: Those that have its names of TensorFlow and Keras, and those that also have its names of the libraries.
    eras: Eras
    with_libraries: Eras


class Support:
    """Weighs the files that use TensorFlow. No one file decides: a living project keeps dead ones."""

    def __init__(self, codebase: Codebase, history: History, catalog: Catalog) -> None:
        self._codebase = codebase
        self._history = history
        self._catalog = catalog
        self._table = catalog.public_names
        self.share = {era.series: self._share(era) for era in self._table.eras} if self.files else {}

    @cached_property
    def files(self) -> dict[str, FileSupport]:
        """Each file that uses TensorFlow, itself or through another, and that some series can run."""
        modules = self._codebase.modules
        own = {path: self._own_eras(module) for path, module in modules.items()}
        eras = self._through_imports({path: pair[0] for path, pair in own.items()})
        with_libraries = self._through_imports({path: pair[1] for path, pair in own.items()})
        is_plain = self._through_imports({path: int(not module.uses_tensorflow) for path, module in modules.items()})
        return {
            path: FileSupport(self._weight(path, module), eras[path], with_libraries[path])
            for path, module in modules.items()
            if eras[path] and not is_plain[path]
        }

    def count_for(self, era: Era) -> int:
        """Return how many of the files have their names of TensorFlow in an era."""
        return sum(bool(file.eras & era.bit) for file in self.files.values())

    def telling_name(self, era: Era, other: Era) -> str:
        """Return the most used name that one era has and another lacks, or an empty string."""
        names = Counter(
            name
            for path in self.files
            for name, eras in self._evidence(self._codebase.modules[path]).items()
            if eras & era.bit and not eras & other.bit
        )
        return max(sorted(names), key=names.__getitem__, default="")

    def share_changed_since(self, day: str) -> float:
        """Return how much of the code has been changed on a day or later."""
        changed = sum(file.weight for path, file in self.files.items() if self._history.days.get(path, "") >= day)
        return changed / sum(file.weight for file in self.files.values())

    def _share(self, era: Era) -> float:
        def part(file: FileSupport) -> float:
            if file.with_libraries & era.bit:
                return 1
            return WITHOUT_ITS_LIBRARIES if file.eras & era.bit else 0

        files = self.files.values()
        return sum(file.weight * part(file) for file in files) / sum(file.weight for file in files)

    def _evidence(self, module: Module) -> dict[str, Eras]:
        """Return the eras of each name, call and syntax of a file. A name that no era has tells nothing."""
        table = self._table
        facts = self._catalog.code
        names = list(map(dotted, self._codebase.needed_by(module)))
        evidence = {name: table.eras_with(name) for name in names}
        if any("keras" in name for name in names):
            calls = module.source.calls
            evidence |= {call: table.eras_within(bound) for call, bound in facts.keras_calls.items() if call in calls}
        if not self._enables_eager:
            evidence |= {name: table.eras_within("tensorflow>=2") for name in facts.eager if name in evidence}
        if module.source.python:
            evidence[f"the syntax of Python {module.source.python}"] = table.eras_within(
                FIRST_FOR_PYTHON[module.source.python]
            )
        return {name: eras for name, eras in evidence.items() if eras not in (0, table.everywhere)}

    @cached_property
    def _enables_eager(self) -> bool:
        return self._codebase.names_any("enable_eager_execution", "enable_v2_behavior")

    def _own_eras(self, module: Module) -> tuple[Eras, Eras]:
        evidence = self._evidence(module)
        eras = self._in_most([eras for name, eras in evidence.items() if name.partition(".")[0] not in LIBRARIES])
        of_libraries = (each for name, each in evidence.items() if name.partition(".")[0] in LIBRARIES)
        return eras, reduce(and_, of_libraries, eras)

    def _in_most(self, evidence: list[Eras]) -> Eras:
        """Return the eras that have all of a file's names, or else those that lack the fewest: some code never runs."""
        if everywhere := reduce(and_, evidence, self._table.everywhere):
            return everywhere
        counts = {era.bit: sum(bool(eras & era.bit) for eras in evidence) for era in self._table.eras}
        most = max(counts.values())
        return sum(bit for bit, count in counts.items() if count == most)

    def _through_imports(self, own: dict[str, int]) -> dict[str, int]:
        """Return for each file the bits that it shares with all files that it imports, directly or not."""
        found = dict(own)
        waiting = list(found)
        while waiting:
            path = waiting.pop()
            for importer in self._importers.get(path, ()):
                if found[importer] & ~found[path]:
                    found[importer] &= found[path]
                    waiting.append(importer)
        return found

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers: dict[str, list[str]] = {}
        for path, module in self._codebase.modules.items():
            for imported in module.own_imports:
                importers.setdefault(imported, []).append(path)
        return importers

    def _weight(self, path: str, module: Module) -> float:
        weight = math.log2(2 + sum(map(is_tensorflows, module.names)))
        if self._last_day:
            day = self._history.days.get(path, "1970-01-01")
            age = (date.fromisoformat(self._last_day) - date.fromisoformat(day)).days
            weight *= max(LESS, 0.5 ** (age / HALF_LIFE_IN_DAYS))
        return weight * LESS if ASIDE.search(path) else weight

    @cached_property
    def _last_day(self) -> str:
        return self._history.day
