"""How each era of TensorFlow is built from source: catalog/builds.yml."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..base.versions import within
from .wheel import frozen


@dataclass(frozen=True)
class BuilderNeeds:
    """What a host needs in order to build TensorFlow, in GB."""

    memory: int
    memory_for_a_job: int
    disk: int


@dataclass(frozen=True)
class NewestCuda:
    """The newest CUDA that the source of TensorFlow knows before a certain release."""

    before: str
    cuda: str


@dataclass(frozen=True)
class Toolchain:
    """The Bazel and the compiler that build a range of releases."""

    releases: str
    bazel: str
    #: The compiler's conda packages. A name may hold `{platform}`.
    compiler: dict[str, str]


@dataclass(frozen=True)
class BuildStep:
    """A part of the recipe for a range of releases. catalog/builds.yml explains the fields."""

    releases: str
    when: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    tools: dict[str, str] = field(default_factory=dict)
    of_the_builder: tuple[str, ...] = ()
    edits: tuple[dict[str, str], ...] = ()
    rehearsal: dict[str, str] = field(default_factory=dict)
    target: str | None = None
    packager: tuple[str, ...] = ()
    wheels_in: str | None = None


@dataclass(frozen=True)
class Building:
    """The content of catalog/builds.yml."""

    needs: BuilderNeeds
    #: Maps each option of a build to the releases that have it.
    options: dict[str, str]
    #: Maps a flag of the CPU to the flags that a build for that CPU uses.
    cpu_flags: dict[str, list[str]]
    newest_cuda: NewestCuda
    toolchains: tuple[Toolchain, ...]
    #: The conda packages that every build needs beside its compiler.
    helpers: dict[str, str]
    steps: tuple[BuildStep, ...]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Building:
        """Return the content of the file as records."""
        return cls(
            needs=BuilderNeeds(**data["needs"]),
            options=data["options"],
            cpu_flags=data["cpu_flags"],
            newest_cuda=NewestCuda(**data["newest_cuda"]),
            toolchains=tuple(Toolchain(**entry) for entry in data["tools"]),
            helpers=data["helpers"],
            steps=tuple(BuildStep(**frozen(entry)) for entry in data["steps"]),
        )

    def toolchain_for(self, release: str) -> Toolchain:
        """Return the first toolchain whose range has this release."""
        return next(toolchain for toolchain in self.toolchains if within(release, toolchain.releases))
