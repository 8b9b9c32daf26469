"""What the companions that a request names ask of a plan."""

from dataclasses import dataclass

from ..base.packaging_compat import Requirement
from ..catalog.companions import Run
from ..catalog.loader import Catalog
from ..config.request import Request
from ..config.requirements import holds, is_open
from .model import Cause, RefusedError, cause

#: Every environment that has it must be able to start it.
TENSORBOARD = "tensorboard"


@dataclass(frozen=True)
class Companion:
    name: str
    #: Whether the user has left its version to tfrig.
    is_free: bool


def named_companions(request: Request, arch: str, catalog: Catalog) -> list[Companion]:
    pythons = catalog.pythons if request.python == "auto" else [request.python]

    def holding(lines: tuple[str, ...]) -> list[Requirement]:
        found = (line for line in map(Requirement, lines) if line.name in catalog.companions.names)
        return [line for line in found if any(holds(line, python, arch) for python in pythons)]

    named = holding((*request.packages, *request.conda))
    pinned = {line.name for line in (*named, *holding(request.constraints)) if not is_open(line)}
    return [Companion(name, name not in pinned and not request.as_of) for name in sorted({x.name for x in named})]


class CompanionNeeds:
    """With one release."""

    def __init__(self, named: list[Companion], release: str, catalog: Catalog) -> None:
        self._named, self._release, self._table = named, release, catalog.companions
        self._runs = {each.name: self._table.run(each.name, release) for each in named}
        self._expected = [self._table.expected(each.name, release) for each in named]

    @property
    def is_untried(self) -> bool:
        return any(each.is_free and self._runs[each.name] is None for each in self._named)

    @property
    def keras2(self) -> bool:
        return any(run.keras2 for run in self._expected)

    @property
    def official_wheel(self) -> bool:
        return any(name in (*self._table.with_ops, *self._table.by_name) for name in self._runs)

    @property
    def full_wheel(self) -> bool:
        """Also where no run tells, since all ops load on that wheel that load on any."""
        runs = (run or Run() for name, run in self._runs.items() if name in self._table.with_ops)
        return any(run.full_wheel or not run.version for run in runs)

    @property
    def bounds(self) -> dict[str, str]:
        found = dict(self._table.bounds)
        if self._table.run(TENSORBOARD, self._release):
            found |= self._table.bounds_of(TENSORBOARD, self._release, with_its_own=False)
        return found | {x: why for name in self._runs for x, why in self._table.bounds_of(name, self._release).items()}

    @property
    def requirements(self) -> list[str]:
        return sorted({name for run in self._expected for name in run.requires})

    @property
    def floors(self) -> tuple[str, ...]:
        runs = ((each.name, self._runs[each.name]) for each in self._named if each.is_free)
        return tuple(f"{name}>={run.version}" for name, run in runs if run and run.version)

    @property
    def checks(self) -> list[str]:
        starts = (self._table.run(TENSORBOARD, self._release) or Run()).version
        return sorted({*self._runs, *[TENSORBOARD] * bool(starts)})

    def warnings(self) -> list[Cause]:
        """A companion of which no version works refuses the release, unless the user has chosen its version."""
        found = []
        for each in self._named:
            run, works = self._runs[each.name], list(self._table.working(each.name))
            about = {"tensorflow": self._release, "name": each.name, "works": works}
            if run is None and each.is_free:
                found.append(cause("companion-untried", **about))
            elif run and not run.version and each.is_free:
                raise RefusedError(cause("companion-fails", **about))
            elif run and not run.version:
                found.append(cause("companion-pinned", **about))
        return found
