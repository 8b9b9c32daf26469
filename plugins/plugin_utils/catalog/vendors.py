"""Where things come from, and on which terms: catalog/platform.yml, catalog/vendors.yml and catalog/sources.yml."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .wheel import frozen


@dataclass(frozen=True)
class Installer:
    """A program that fills a host's store."""

    source: str
    version: str


@dataclass(frozen=True)
class Platform:
    """The Pythons, programs and operating systems that tfrig knows."""

    #: The series of Python, best first.
    pythons: tuple[str, ...]
    installers: dict[str, Installer]
    #: The version of each program that the controller takes from conda-forge.
    programs: dict[str, str]
    #: The version of glibc in each OS.
    glibc: dict[str, str]
    #: The OS that each codename stands for.
    codenames: dict[str, str]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Platform:
        """Return the content of catalog/platform.yml as records."""
        installers = {name: Installer(**entry) for name, entry in data["installers"].items()}
        return cls(**frozen(data | {"installers": installers}))


@dataclass(frozen=True)
class Licence:
    """Terms that are not open source."""

    #: The component, or the package of TensorFlow, that comes under these terms.
    of: str
    name: str
    url: str


@dataclass(frozen=True)
class GithubDownload:
    """A file that a build of TensorFlow fetches from GitHub, in each of its known versions."""

    #: The file's path below GitHub's URL, with `{version}` in it.
    at: str
    #: The hash of each version.
    sha256: dict[str, str]
    #: The versions that are taken from conda-forge instead.
    conda: tuple[str, ...] = ()
