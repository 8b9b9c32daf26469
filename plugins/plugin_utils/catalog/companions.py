"""What was found by running each companion with each series of TensorFlow."""

from dataclasses import dataclass
from typing import Any

from ..base.versions import parts, shortened
from .wheel import frozen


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
        self.undeclared: list[str] = facts["undeclared"]
        self.fragile: list[str] = facts["fragile"]
        #: For every release: a bound -> its reason.
        self.bounds: dict[str, str] = facts["bounds"]
        self._runs = runs

    @property
    def series(self) -> list[str]:
        """Those that have been run, oldest first."""
        return sorted(self._runs, key=parts)

    def run(self, name: str, release: str) -> Run | None:
        """None where they have not been run together."""
        found = self._runs.get(shortened(release, 2), {}).get(name)
        return None if found is None else Run(**frozen(found))

    def working(self, name: str) -> dict[str, str]:
        """A series of TensorFlow -> the version for it."""
        runs = {series: self.run(name, series) for series in self.series}
        return {series: run.version for series, run in runs.items() if run and run.version}

    def bounds_of(self, name: str, release: str, with_its_own: bool = True) -> dict[str, str]:
        """A bound -> its reason."""
        if not (run := self.run(name, release)) or not run.version:
            return {}
        reason = f"{name} fails beyond that with TensorFlow {shortened(release, 2)}, or has not been run"
        return dict.fromkeys((*[f"{name}<={run.version}"] * with_its_own, *run.bounds), reason)
