"""What the resolver is told beside the request, and what it gives: a plan, or a refusal with its cause."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils.common.lock import Needs, Patch, Runtime, Stack
from ..catalog.loader import Build
from ..catalog.rules import Rule
from ..catalog.wheel import Wheel
from ..config.request import Request

#: The version, in `Stack.components`, of a component that is inside the wheel.
BUILT_IN = "built-in"


@dataclass(frozen=True)
class Discovered:
    """What planning and locking have learnt about a request, by reading its files and resolving its packages."""

    #: For each component in the request's `files`, the build that its file holds.
    supplied: dict[str, Build] = field(default_factory=dict)
    #: The wheel of TensorFlow itself, once it has been read.
    inspected: Wheel | None = None
    #: The value of the request's `wheel` that led to `inspected`. It may hold a password.
    inspected_for: str = field(default="", repr=False)
    #: The versions of NVIDIA's wheels on which the user's packages insist.
    forced: dict[str, str] = field(default_factory=dict)

    def with_inspected(self, wheel: Wheel, request: Request) -> Discovered:
        """Return a copy that knows the wheel to which this request has led."""
        return replace(self, inspected=wheel, inspected_for=request.wheel)


NOTHING_DISCOVERED = Discovered()


@dataclass(frozen=True)
class Cause:
    """A reason to refuse or to warn. `explain/messages.py` has a record for each `kind`."""

    kind: str
    facts: dict[str, Any] = field(default_factory=dict)


def cause(kind: str, **facts: Any) -> Cause:
    """Return a cause of this kind, with the facts that its message names."""
    return Cause(kind, facts)


@dataclass(frozen=True)
class Plan:
    """The versions to install for one environment on one class of hardware."""

    wheel: Wheel
    stack: Stack
    needs: Needs
    runtime: Runtime
    builds: tuple[Build, ...]
    requirements: tuple[str, ...]
    #: The bounds on Python packages, each with its reason.
    bounds: dict[str, str]
    #: The bounds that give way to the user's packages.
    yielding: tuple[str, ...]
    #: Rules whose bounds hold only beside some versions of another package.
    conditional: tuple[Rule, ...]
    #: The warnings that hold for the whole hardware class. They go into the lock.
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
    #: Lower bounds at the tested versions of companions. Older versions are taken only where these do not resolve.
    companion_floors: tuple[str, ...] = ()
    #: The variables for the build of each source package that needs any.
    build_variables: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The changes to the wheel's files. `wheel` has the facts as they are after them.
    patches: tuple[Patch, ...] = ()


@dataclass(frozen=True)
class Refusal:
    """Says that nothing can be planned. `cause` is the first thing that stood in the way of the best candidate."""

    cause: Cause


class RefusedError(Exception):
    """Gives up one candidate wheel. It never leaves the resolver."""

    def __init__(self, reason: Cause) -> None:
        super().__init__(reason.kind)
        self.cause = reason
