"""Names that cannot be installed as they stand: catalog/package_names.yml."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class OtherTensorFlow:
    """The names of TensorFlow's builds for another system, or of its nightly builds."""

    pattern: str
    #: The series that such a name stands for, whatever its version.
    series: str = ""
    is_nightly: bool = False


@dataclass(frozen=True)
class PackageNames:
    """The content of catalog/package_names.yml, which explains each part."""

    tensorflow: tuple[OtherTensorFlow, ...]
    with_a_nightly: str
    renamed: dict[str, str]
    other_systems: dict[str, str]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> PackageNames:
        """Return the content of the file as records."""
        return cls(**{**data, "tensorflow": tuple(OtherTensorFlow(**entry) for entry in data["tensorflow"])})

    def other_tensorflow(self, name: str) -> OtherTensorFlow | None:
        """Return the record for a name under which another build of TensorFlow is published."""
        return next((other for other in self.tensorflow if re.fullmatch(other.pattern, name)), None)
