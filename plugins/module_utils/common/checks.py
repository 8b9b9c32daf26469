"""What the checks of a generation are told, and what they answer."""

from __future__ import annotations

from typing import Any

from .data import Data, field
from .lock import Stack
from .redaction import redact

#: The detail of a check that was skipped at the user's wish.
WAIVED = "waived by tfrig_skip_checks"


class Check(Data):
    name: str
    #: `passed`, `failed` or `skipped`.
    status: str
    detail: str
    #: Where it has not run again: the `environment` and `generation` in which it passed.
    carried_from: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        vars(self).update(detail=redact(self.detail))

    def to_data(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


class CheckTask(Data):
    """The task.json that roles/verify/files/runner.py reads. Each suite gets a process of its own."""

    suites: tuple[str, ...]
    seconds: float = 900
    checks: tuple[str, ...] = ()
    stack: Stack | None = None
    libraries: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    #: Those that the user has named.
    packages: tuple[str, ...] = ()
    #: If not empty, only these of the `packages` are checked.
    only_packages: tuple[str, ...] = ()
    gpu_count: int = 0
    capabilities: tuple[str, ...] = ()
    #: Whether the checks need the group of /dev/kfd, and as whom root runs them.
    needs_kfd: bool = False
    gpu_user: str | None = None
    #: For the preflight: a compute capability, or `other` -> a version of PTX and its target.
    ptx: dict[str, tuple[str, str]] = field(default_factory=dict)
    #: Patterns of the names of checks that do not run.
    waived: tuple[str, ...] = ()
    ask_cudnn: bool = False
    workloads: tuple[str, ...] = ()
