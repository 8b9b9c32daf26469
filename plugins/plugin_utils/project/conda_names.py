"""catalog/conda_names.yml as typed data."""

from functools import cache
from typing import NamedTuple

from ..base.collection import COLLECTION, load_yaml

FILE = COLLECTION / "catalog/conda_names.yml"


class CondaNames(NamedTuple):
    """What tfrig knows of conda's packages without asking conda-forge."""

    #: This has the name on PyPI of each package, by its name in conda.
    on_pypi: dict[str, str]
    #: Each key is a reason to leave packages out, with a regular expression for their names.
    left_out: dict[str, str]


@cache
def conda_names() -> CondaNames:
    """Read the file, once for each process. A name that is written by hand wins over a generated one."""
    data = load_yaml(FILE.read_bytes())
    return CondaNames(on_pypi=data["published"] | data["on_pypi"], left_out=data["left_out"])
