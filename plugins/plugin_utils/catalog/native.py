"""What Python packages need of the host and cannot declare: catalog/native.yml and catalog/wheel_links.yml."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .wheel import frozen


@dataclass(frozen=True)
class Need:
    """A program that some packages run, by its conda package, or a library that they open, by its soname."""

    packages: tuple[str, ...]
    program: str = ""
    library: str = ""
    #: Whether a wheel for one platform holds the library itself.
    unless_compiled: bool = False


@dataclass(frozen=True)
class Native:
    """The content of the two files."""

    #: The conda package that has each soname.
    libraries: dict[str, str]
    needs: tuple[Need, ...]
    #: The shell commands that show that a conda package works.
    uses: dict[str, str]
    #: The conda package and the soname that go with each header.
    headers: dict[str, list[str]]
    #: The compiled packages whose wheels have been read before, and link none of the `libraries`.
    self_contained: frozenset[str]

    @classmethod
    def from_data(cls, data: dict[str, Any], links: dict[str, list[str]]) -> Native:
        """Return the content of the files as records."""
        needs = tuple(Need(**frozen(need)) for need in data["needs"])
        return cls(data["libraries"], needs, data["uses"], data["headers"], frozenset(links["self_contained"]))
