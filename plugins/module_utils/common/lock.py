"""A file as a lock names it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Iterable


@dataclass(frozen=True)
class LockedFile:
    """`file` is its path at its source, `COMMIT/NAME` for `git`. `component` is the role that installs it."""

    name: str
    version: str
    component: str
    source: str
    file: str
    size: int
    sha256: str
    #: For `git`, the user's line that it came from.
    origin: str = ""

    @property
    def basename(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def dist_info(self) -> str:
        """The directory of a wheel's metadata."""
        return "-".join(self.basename.split("-")[:2]) + ".dist-info"

    def metadata_in(self, names: Iterable[str]) -> str:
        """Of a wheel's members. Its file's name may spell the version in another way."""
        found = [name for name in names if name.endswith(".dist-info/METADATA") and name.count("/") == 1]
        return found[0] if len(found) == 1 else f"{self.dist_info}/METADATA"

    @property
    def is_python(self) -> bool:
        """A `linked` wheel is only a container of libraries."""
        return (self.source in ("pypi", "git") or self.file.endswith(".whl")) and self.component != "linked"

    @property
    def is_source(self) -> bool:
        """A Python package that has no wheel. The host builds one, with the lock's build tools."""
        return self.is_python and not self.file.endswith(".whl")


def files_of(lock: dict[str, Any]) -> list[LockedFile]:
    return [LockedFile(**file) for file in lock["files"]]
