"""What the checks of a generation are told, and what they answer."""

from __future__ import annotations

from .data import Data
from .lock import Stack


class Check(Data):
    name: str
    #: `passed`, `failed` or `skipped`.
    status: str
    detail: str


class CheckTask(Data):
    """The task.json that roles/verify/files/runner.py reads. Each suite gets a process of its own."""

    suites: tuple[str, ...]
    seconds: float
    checks: tuple[str, ...] = ()
    stack: Stack | None = None
    libraries: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    gpu_count: int = 0
    capabilities: tuple[str, ...] = ()
    #: Whether the checks need the group of /dev/kfd, and as whom root runs them.
    needs_kfd: bool = False
    gpu_user: str | None = None
    ask_cudnn: bool = False
    workloads: tuple[str, ...] = ()
