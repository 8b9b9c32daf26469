"""What the companions that a request names ask of a plan."""

from dataclasses import dataclass

from ..base.packaging_compat import Requirement
from ..catalog.companions import Run
from ..catalog.loader import Catalog
from ..config.request import Request
from ..config.requirements import has_no_upper_bound, requirement_applies
from .model import Cause, RefusedError, cause

#: The one companion that is checked in every environment that has it, whether or not the user has named it.
TENSORBOARD = "tensorboard"


@dataclass(frozen=True)
class Companion:
    """A companion that the user has named."""

    name: str
    #: Whether the user has left its version to tfrig.
    is_free: bool


def named_companions(request: Request, arch: str, catalog: Catalog) -> list[Companion]:
    """Return the companions among the user's packages, in the order of their names."""
    pythons = catalog.pythons if request.python == "auto" else [request.python]

    def applying(lines: tuple[str, ...]) -> list[Requirement]:
        found = (line for line in map(Requirement, lines) if line.name in catalog.companions.names)
        return [line for line in found if any(requirement_applies(line, python, arch) for python in pythons)]

    named = applying((*request.packages, *request.conda))
    pinned = {line.name for line in (*named, *applying(request.constraints)) if not has_no_upper_bound(line)}
    names = sorted({line.name for line in named})
    return [Companion(name, is_free=name not in pinned and not request.as_of) for name in names]


class CompanionNeeds:
    """What the named companions need of a plan for one release."""

    def __init__(self, named: list[Companion], release: str, catalog: Catalog) -> None:
        self._named = named
        self._release = release
        self._table = catalog.companions
        self._runs = {companion.name: self._table.run(companion.name, release) for companion in named}
        self._adds_tensorboard = any(TENSORBOARD in rule.requires for rule in catalog.rules_for(release))
        self._expected = [self._table.expected(companion.name, release) for companion in named]

    @property
    def is_untried(self) -> bool:
        """Whether a companion whose version is left to tfrig has not been run with this release."""
        return any(companion.is_free and self._runs[companion.name] is None for companion in self._named)

    @property
    def keras2(self) -> bool:
        return any(run.keras2 for run in self._expected)

    @property
    def official_wheel(self) -> bool:
        """Whether a companion would not work with another maker's wheel."""
        return any(name in (*self._table.with_ops, *self._table.by_name) for name in self._runs)

    @property
    def full_wheel(self) -> bool:
        """Whether `tensorflow-cpu` will not do. Where no run says, that is assumed: the full wheel loads all ops."""
        runs = (run or Run() for name, run in self._runs.items() if name in self._table.with_ops)
        return any(run.full_wheel or not run.version for run in runs)

    @property
    def bounds(self) -> dict[str, str]:
        """The bounds that the companions need, each with its reason."""
        found = dict(self._table.bounds)
        if self._table.run(TENSORBOARD, self._release):
            found |= self._table.bounds_of(TENSORBOARD, self._release, with_its_own=False)
        for name in self._runs:
            found |= self._table.bounds_of(name, self._release)
        return found

    @property
    def requirements(self) -> list[str]:
        """The packages that the companions need and do not declare."""
        return sorted({name for run in self._expected for name in run.requires})

    @property
    def floors(self) -> tuple[str, ...]:
        """A lower bound at the tested version of each companion whose version is left to tfrig."""
        runs = ((companion.name, self._runs[companion.name]) for companion in self._named if companion.is_free)
        return tuple(f"{name}>={run.version}" for name, run in runs if run and run.version)

    @property
    def checks(self) -> list[str]:
        """The companions that get a check. A TensorBoard that tfrig adds only for `tf.summary` need not serve pages."""
        names = set(self._runs)
        tensorboard = self._table.run(TENSORBOARD, self._release)
        if tensorboard and tensorboard.version and not self._adds_tensorboard:
            names.add(TENSORBOARD)
        return sorted(names)

    def warnings(self) -> list[Cause]:
        """Return the doubts about the companions.

        A companion of which no version works refuses the release, unless the user has chosen its version.
        """
        found = []
        for companion in self._named:
            run = self._runs[companion.name]
            works = list(self._table.working(companion.name))
            about = {"tensorflow": self._release, "name": companion.name, "works": works}
            if run is None and companion.is_free:
                found.append(cause("companion-untried", **about))
            elif run and not run.version and companion.is_free:
                raise RefusedError(cause("companion-fails", **about))
            elif run and not run.version:
                found.append(cause("companion-pinned", **about))
        return found
