"""What the resolver gives: a plan, or a refusal with its causes."""

from dataclasses import dataclass, field
from typing import Any

from ...module_utils.common.lock import Needs, Runtime, Stack
from ..catalog.loader import Build, Rule
from ..catalog.wheel import Wheel

#: In `Stack.components`: the wheel holds this itself.
BUILT_IN = "built-in"


@dataclass(frozen=True)
class Cause:
    """A reason to refuse or to warn. `explain/messages.py` has the sentence for each `kind`."""

    kind: str
    facts: dict[str, Any] = field(default_factory=dict)


def cause(kind: str, **facts: Any) -> Cause:
    return Cause(kind, facts)


@dataclass(frozen=True)
class Plan:
    wheel: Wheel
    stack: Stack
    needs: Needs
    runtime: Runtime
    builds: tuple[Build, ...]
    requirements: tuple[str, ...]
    #: A bound on a Python package -> its reason.
    bounds: dict[str, str]
    #: Those of them that give way to the user's packages.
    yielding: tuple[str, ...]
    #: Rules whose bounds hold only beside some versions of another package.
    conditional: tuple[Rule, ...]
    #: These hold for the whole hardware class, and go into the lock.
    warnings: tuple[Cause, ...]
    #: For each of NVIDIA's wheels, the versions that would do as well, should the user's packages need another.
    leeway: dict[str, str]
    #: The GPU and the version of PTX that have raised the driver's floor, if any have.
    floor_for: tuple[str, str] | None = None
    #: What was chosen for speed, each with its reason.
    optimizations: tuple[str, ...] = ()
    #: Why `latest` is not the newest release.
    held_back: Cause | None = None
    #: The bounds that companions need, with their reasons. All give way to the user's packages.
    companion_bounds: dict[str, str] = field(default_factory=dict)
    #: With those, they give the very versions that were run. Older ones are taken only where these do not resolve.
    companion_floors: tuple[str, ...] = ()
    #: A source package -> the variables for its build.
    build_variables: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Refusal:
    """`cause` is the first thing that stood in the way of the best candidate."""

    cause: Cause


class RefusedError(Exception):
    """Leaves one candidate. It never leaves the resolver."""

    def __init__(self, reason: Cause) -> None:
        super().__init__(reason.kind)
        self.cause = reason
