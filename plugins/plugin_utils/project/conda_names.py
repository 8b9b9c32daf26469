"""catalog/conda_names.yml as typed data."""

import re
from functools import cache
from typing import NamedTuple

from ..base.collection import COLLECTION, load_yaml
from ..base.packaging_compat import canonicalize_name

FILE = COLLECTION / "catalog/conda_names.yml"
WELL_KNOWN = COLLECTION / "catalog/conda_python_packages.txt"


class CondaNames(NamedTuple):
    """What tfrig knows of conda's packages without asking conda-forge."""

    #: This has the name on PyPI of each package, by its name in conda.
    on_pypi: dict[str, str]
    #: Each key is a reason to leave packages out, with a regular expression for their names.
    left_out: dict[str, str]
    #: This is like `left_out`, for a dependency file alone: a user may name these in the setting `conda_packages`.
    not_from_files: dict[str, str]
    #: The well-known Python packages that have one name in conda and on PyPI.
    same_on_pypi: frozenset[str]
    #: These depend on Python and are no packages of PyPI's, whatever that has by their names.
    programs: frozenset[str]

    def name_on_pypi(self, name: str) -> str | None:
        """Return the name on PyPI of a conda package that is known to be a Python package."""
        normalized = canonicalize_name(name)
        return self.on_pypi.get(name) or (normalized if normalized in self.same_on_pypi else None)


@cache
def conda_names() -> CondaNames:
    """Read the file, once for each process. A name that is written by hand wins over a generated one."""
    data = load_yaml(FILE.read_bytes())
    return CondaNames(
        on_pypi=data["published"] | data["on_pypi"],
        left_out=data["left_out"],
        not_from_files=data["not_from_files"],
        same_on_pypi=frozenset(WELL_KNOWN.read_text("utf-8").partition("\n\n")[2].split()),
        programs=frozenset(data["programs"]),
    )


def reason_among(reasons: dict[str, str], name: str) -> str | None:
    """Return the first reason whose regular expression matches a package's name."""
    return next((reason for reason, pattern in reasons.items() if re.fullmatch(pattern, name, re.VERBOSE)), None)
