"""What was found by running each companion with each series of TensorFlow."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from ..base.versions import parts, shortened
from .wheel import frozen

#: Companions follow a release of TensorFlow within about this time.
LAG = timedelta(days=60)


@dataclass(frozen=True)
class Run:
    """What one companion needs in order to pass its check with one series of TensorFlow."""

    #: The newest version that passes, or None if none does.
    version: str | None = None
    #: Bounds on the companion's own dependencies.
    bounds: tuple[str, ...] = ()
    keras2: bool = False
    #: Whether its ops need `tensorflow` in place of `tensorflow-cpu`.
    full_wheel: bool = False
    #: The packages that it needs and does not declare.
    requires: tuple[str, ...] = ()


@dataclass(frozen=True)
class Companions:
    """The content of catalog/companions.yml, which explains the lists, and of catalog/companion_runs.yml."""

    names: list[str]
    tensorflows_own: list[str]
    with_ops: list[str]
    by_name: list[str]
    undeclared: list[str]
    fragile: list[str]
    #: The bounds that hold for every release, each with its reason.
    bounds: dict[str, str]
    #: Maps a package to the one whose version it must not pass.
    never_newer: dict[str, str]
    #: The runs, by series of TensorFlow and then by companion.
    runs: dict[str, dict[str, Run]]

    @classmethod
    def from_data(cls, facts: dict[str, Any], runs: dict[str, dict[str, Any]]) -> Companions:
        """Return the content of the two files as records."""
        return cls(
            names=facts["packages"],
            tensorflows_own=facts["tensorflows_own"],
            with_ops=facts["with_ops"],
            by_name=facts["by_name"],
            undeclared=facts["undeclared"],
            fragile=facts["fragile"],
            bounds=facts["bounds"],
            never_newer=facts["never_newer"],
            runs={series: {name: Run(**frozen(run)) for name, run in row.items()} for series, row in runs.items()},
        )

    @property
    def series(self) -> list[str]:
        """The series of TensorFlow that have been run, oldest first."""
        return sorted(self.runs, key=parts)

    def run(self, name: str, release: str) -> Run | None:
        """Return the run of a companion with a release's series, or None if they have not been run together."""
        return self.runs.get(shortened(release, 2), {}).get(name)

    def expected(self, name: str, release: str) -> Run:
        """Return the companion's run, or else what the nearest runs suggest, whose version is only a ceiling."""
        if run := self.run(name, release):
            return run
        before, after = self._neighbours(name, release)
        return replace(after, bounds=tuple(dict.fromkeys((*before.bounds, *after.bounds))))

    def is_in_doubt(self, name: str, release: str) -> bool:
        """Return whether neither a run nor two neighbouring runs that agree give the companion's version."""
        before, after = self._neighbours(name, release)
        neighbours_agree = after.version and after.version == before.version
        return self.run(name, release) is None and not neighbours_agree

    def _neighbours(self, name: str, release: str) -> tuple[Run, Run]:
        """Return the companion's last run up to this release, and its first after it. A missing one is empty."""
        before = Run()
        for series in self.series:
            run = self.run(name, series)
            if run is None:
                continue
            if parts(series) > parts(release)[:2]:
                return before, run
            before = run
        return before, Run()

    def working(self, name: str) -> dict[str, str]:
        """Return the companion's version for each series of TensorFlow with which one works."""
        runs = {series: self.run(name, series) for series in self.series}
        return {series: run.version for series, run in runs.items() if run and run.version}

    def bounds_of(self, name: str, release: str, with_its_own: bool = True) -> dict[str, str]:
        """Return the bounds that a companion needs with a release, each with its reason."""
        run = self.expected(name, release)
        if not run.version:
            return {}
        bounds = [f"{name}<={run.version}", *run.bounds] if with_its_own else run.bounds
        reason = f"{name} fails beyond that with TensorFlow {shortened(release, 2)}, or has not been run"
        return dict.fromkeys(bounds, reason)
