"""The task that the checks of a generation are given, and their results."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from .code import CodeNeeds
from .data import Data, field
from .lock import Stack
from .redaction import redact
from .suites import IMPORT_PREFIX, RETRY_SUITE, SUITES, Gpus, spec_of, suites_with

#: Reports and generation records have no key for a waiver. Their format marks a waived check by this detail.
_WAIVED_DETAIL = "waived by tfrig_skip_checks"
#: The `fault` of a check whose suite has run past its time limit.
TIMEOUT = "timeout"
#: The `fault` of a model that loads, and predicts something else than in the live generation.
OTHER_PREDICTIONS = "other-predictions"


class Check(Data):
    """The result of one check."""

    name: str
    #: `passed`, `failed` or `skipped`.
    status: str
    #: What the check has found. It is a plain string, since it quotes programs and is stored.
    detail: str
    #: For a result that was carried over, the `environment` and `generation` in which the check ran.
    carried_from: dict[str, Any] | None = None
    #: Whether it was skipped at the user's wish.
    is_waived: bool = False
    #: A code for why it has failed, where advice depends on that: TIMEOUT, or one of its script's. It is not stored.
    fault: str = ""
    #: The top-level modules in the traceback of its error, the innermost first. They are not stored.
    frames: tuple[str, ...] = ()
    #: What a script has found for a program to read. It is neither redacted nor stored.
    answer: dict[str, Any] = field(default_factory=dict)
    #: For the check `code`, what each file lacks that does not resolve whole.
    files: dict[str, list[str]] = field(default_factory=dict)
    #: For the check `code`, the error of each name that a repair should mend. They are not stored.
    unresolved: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        files = {path: list(map(redact, lacks)) for path, lacks in self.files.items()}
        vars(self).update(detail=redact(self.detail), files=files)

    @property
    def package(self) -> str:
        """The package of the user's that this check imports. It is empty for any other check."""
        return self.name[len(IMPORT_PREFIX) :] if self.name.startswith(IMPORT_PREFIX) else ""

    @property
    def leaves_no_whole_file(self) -> bool:
        """Whether it has found that each file with TensorFlow lacks something, and yet does not fail."""
        return self.status == "skipped" and bool(self.files)

    @property
    def not_checked(self) -> str:
        """What a summary lists as not checked because the host could not run this check. It is empty for most."""
        spec = spec_of(self.name)
        if self.status != "skipped" or self.is_waived:
            return ""
        if not spec:  # It is a companion's.
            return self.detail
        return spec.if_skipped.format(package=self.package, detail=self.detail)

    def to_data(self) -> dict[str, Any]:
        """Return the result as a report and a generation's record hold it."""
        data: dict[str, Any] = {"name": self.name, "status": self.status, "detail": self.detail}
        if self.carried_from is not None:
            data["carried_from"] = self.carried_from
        if self.files:
            data["files"] = self.files
        return data

    @classmethod
    def waived(cls, name: str) -> Check:
        """Return the result of a check that the user has asked to skip."""
        return cls(name, "skipped", _WAIVED_DETAIL, is_waived=True)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Check:
        """Return the result that a report, a generation's record or a suite's journal holds."""
        detail = data.get("detail", "")
        return cls(
            name=data["name"],
            status=data["status"],
            detail=detail,
            carried_from=data.get("carried_from"),
            is_waived=detail == _WAIVED_DETAIL,
            fault=data.get("fault", ""),
            frames=tuple(data.get("frames", ())),
            files=data.get("files", {}),
            answer=data.get("answer", {}),
        )


class Ran(Data):
    """How a command of the user's has ended, and the end of what it has printed."""

    #: Words such as `exited with status 1`. They are empty if it has succeeded.
    ending: str
    output: str
    has_timed_out: bool = False


class UserCommands(Data):
    """The user's own checks."""

    #: The words of each command, by the name of its check.
    commands: dict[str, list[str]] = field(repr=False)
    seconds: int
    #: The directory in which they run, or a tar file of it.
    place: str


class CheckTask(Data):
    """Which checks are to run, and what they need to know of the lock and the host."""

    #: The names of records in suites.py. Each suite gets a process of its own.
    suites: tuple[str, ...]
    #: The time limit of each suite.
    seconds: float = 900
    checks: tuple[str, ...] = ()
    stack: Stack | None = None
    #: The sonames that must load from the generation.
    libraries: tuple[str, ...] = ()
    #: The libraries that this ROCm is known to lack.
    lacks: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    #: The packages that the user has named.
    packages: tuple[str, ...] = ()
    #: If not empty, only these of the `packages` are checked.
    only_packages: tuple[str, ...] = ()
    #: For each conda package: the `libraries` that must load, whether its `programs` are on PATH, and its `use`.
    conda: dict[str, dict[str, Any]] = field(default_factory=dict)
    code: CodeNeeds | None = None
    #: The path on the host of each saved model, by the name of its check.
    models: dict[str, str] = field(default_factory=dict)
    #: For a model that has predicted in another generation, the size that its inputs' open dimensions had there.
    input_sizes: dict[str, int] = field(default_factory=dict)
    gpu_count: int = 0
    capabilities: tuple[str, ...] = ()
    #: Whether the checks need the group of /dev/kfd.
    needs_kfd: bool = False
    #: The user as whom root runs the checks that need that group.
    gpu_user: str | None = None
    #: The version and target of the preflight's PTX, by compute capability. The key `other` serves for the rest.
    ptx: dict[str, tuple[str, str]] = field(default_factory=dict)
    #: Patterns of the names of checks that do not run.
    waived: tuple[str, ...] = ()
    #: Whether the doctor may ask cuDNN for its version.
    ask_cudnn: bool = False
    #: For the doctor, the directory in which the user works.
    directory: str = ""
    #: The workloads that a benchmark times.
    workloads: tuple[str, ...] = ()

    def to_data(self) -> dict[str, Any]:
        """Return the task.json of roles/verify/files/runner.py, with what the scripts need of the suites' records."""
        return {
            **asdict(replace(self, code=None)),
            "names": self.code.names if self.code else (),
            "waiver": _WAIVED_DETAIL,
            "suites_without_gpus": suites_with(Gpus.HIDDEN),
            "suites_that_carry_over": [suite.name for suite in SUITES if suite.carries_over],
            "retry_suite": RETRY_SUITE,
        }
