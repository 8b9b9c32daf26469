"""What compiles users' code, and what source packages need: catalog/compiling.yml."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .wheel import frozen


@dataclass(frozen=True)
class Compiler:
    """The GCC that the extra `compiler` installs."""

    version: str
    #: Its conda packages. A name may hold `{platform}`.
    packages: dict[str, str]
    #: The versions of glibc that it can build for, oldest first.
    sysroots: tuple[str, ...]
    #: The releases of TensorFlow for which it can make a custom op.
    releases: str
    #: Maps a range of releases to the C++ standard that their ops need, where their own flags do not say it.
    op_standards: dict[str, str]


@dataclass(frozen=True)
class CMake:
    """The CMake that comes with the compiler."""

    version: str
    packages: dict[str, str]


@dataclass(frozen=True)
class Horovod:
    """The version of Horovod, the releases of TensorFlow that it builds for, and the variables of that build."""

    version: str
    releases: str
    variables: dict[str, str]
    cuda_variables: dict[str, str]


@dataclass(frozen=True)
class SourcePackage:
    """The dependencies of a package that has no wheel, so that its setup.py need not run on the controller."""

    name: str
    version: str
    requires_dist: tuple[str, ...]
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class PreferredTool:
    """The last version of a build tool before a change that broke older packages."""

    name: str
    version: str
    #: The day of that change. Only older packages prefer this version.
    before: str = "9999-12-31"
    pythons: str = ">=0"


@dataclass(frozen=True)
class Compiling:
    """The content of catalog/compiling.yml."""

    compiler: Compiler
    cmake: CMake
    horovod: Horovod
    source_packages: tuple[SourcePackage, ...]
    #: Maps a requirement to what its source packages need, on every Python that tfrig installs.
    dependencies: dict[str, list[str]]
    #: Some releases of TensorFlow ask for versions of these that have no wheel.
    tensorflows_source_packages: tuple[str, ...]
    #: Packages of which only early versions have wheels.
    always_source: tuple[str, ...]
    #: Packages that have compiled wheels, and yet build from source with no compiler.
    optional_extensions: tuple[str, ...]
    #: Maps a requirement for a source package to a bound on a build tool that it does not declare.
    build_bounds: dict[str, str]
    preferred_tools: tuple[PreferredTool, ...]
    #: Maps a pattern in setup.py to what the package then needs for its build.
    undeclared: dict[str, str]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Compiling:
        """Return the content of the file as records."""
        return cls(
            compiler=Compiler(**frozen(data["compiler"])),
            cmake=CMake(**data["cmake"]),
            horovod=Horovod(**data["horovod"]),
            source_packages=tuple(
                SourcePackage(entry["name"], entry["version"], tuple(entry["requires-dist"]))
                for entry in data["source_packages"]
            ),
            dependencies=data["dependencies"],
            tensorflows_source_packages=tuple(data["tensorflows_source_packages"]),
            always_source=tuple(data["always_source"]),
            optional_extensions=tuple(data["optional_extensions"]),
            build_bounds=data["build_bounds"],
            preferred_tools=tuple(PreferredTool(**entry) for entry in data["preferred_tools"]),
            undeclared=data["undeclared"],
        )
