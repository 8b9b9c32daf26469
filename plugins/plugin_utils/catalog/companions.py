"""What was found by running each companion with each series of TensorFlow."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from ..base.versions import parts, shortened
from .wheel import frozen

#: Companions follow a release of TensorFlow within about this time.
LAG = timedelta(days=60)


@dataclass(frozen=True)
class Run:
    #: The newest that passes its check. None where none does.
    version: str | None = None
    #: On what it needs.
    bounds: tuple[str, ...] = ()
    keras2: bool = False
    #: Whether its ops need `tensorflow` in place of `tensorflow-cpu`.
    full_wheel: bool = False
    #: What it needs and does not declare.
    requires: tuple[str, ...] = ()


class Companions:
    def __init__(self, facts: dict[str, Any], runs: dict[str, dict[str, Any]]) -> None:
        self.names: list[str] = facts["packages"]
        self.tensorflows_own: list[str] = facts["tensorflows_own"]
        self.with_ops: list[str] = facts["with_ops"]
        self.by_name: list[str] = facts["by_name"]
        self.undeclared: list[str] = facts["undeclared"]
        self.fragile: list[str] = facts["fragile"]
        #: For every release: a bound -> its reason.
        self.bounds: dict[str, str] = facts["bounds"]
        #: A package -> the one whose version it must not pass.
        self.never_newer: dict[str, str] = facts["never_newer"]
        self._runs = runs

    @property
    def series(self) -> list[str]:
        """Those that have been run, oldest first."""
        return sorted(self._runs, key=parts)

    def run(self, name: str, release: str) -> Run | None:
        """None where they have not been run together."""
        found = self._runs.get(shortened(release, 2), {}).get(name)
        return None if found is None else Run(**frozen(found))

    def expected(self, name: str, release: str) -> Run:
        """Its run, or else what the nearest runs on both sides suggest. The version is then only a ceiling."""
        if run := self.run(name, release):
            return run
        before, after = self._neighbours(name, release)
        return replace(after, bounds=tuple(dict.fromkeys((*before.bounds, *after.bounds))))

    def is_in_doubt(self, name: str, release: str) -> bool:
        """Whether neither a run nor two neighbours that agree tell its version."""
        before, after = self._neighbours(name, release)
        return self.run(name, release) is None and not (after.version and after.version == before.version)

    def _neighbours(self, name: str, release: str) -> tuple[Run, Run]:
        runs = {parts(series): run for series in self.series if (run := self.run(name, series))}
        before, after = ([x for key, x in runs.items() if (key > parts(release)[:2]) == side] for side in (False, True))
        return before[-1] if before else Run(), after[0] if after else Run()

    def working(self, name: str) -> dict[str, str]:
        """A series of TensorFlow -> the version for it."""
        runs = {series: self.run(name, series) for series in self.series}
        return {series: run.version for series, run in runs.items() if run and run.version}

    def bounds_of(self, name: str, release: str, with_its_own: bool = True) -> dict[str, str]:
        """A bound -> its reason."""
        if not (run := self.expected(name, release)).version:
            return {}
        reason = f"{name} fails beyond that with TensorFlow {shortened(release, 2)}, or has not been run"
        return dict.fromkeys((*[f"{name}<={run.version}"] * with_its_own, *run.bounds), reason)
