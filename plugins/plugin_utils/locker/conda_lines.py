"""Where each package of a conda file comes from: PyPI for a Python package, and conda-forge for any other.

PyPI may have a stranger's package by the name of a program or a library, so those are never looked up there.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils.common.errors import Problem
from ...module_utils.common.formatting import first_few
from ...module_utils.common.text import Setting, Text, text
from ..base.packaging_compat import Requirement
from ..config.hardware import Hardware
from ..config.request import Request
from ..project.conda_lines import LEFT_OUT_SINCE
from ..project.conda_names import conda_names, reason_among
from ..sources.clients import Sources
from ..sources.conda import python_packages_among

NAMES_SHOWN = 20


@dataclass(frozen=True)
class CondaLines:
    """The lines of a conda file, by where they go."""

    from_pypi: tuple[str, ...]
    #: The versions of each program and library, by its name on conda-forge. They are empty where any will do.
    from_conda: dict[str, str]
    warnings: tuple[Problem, ...]


def sort_conda_lines(request: Request, hardware: Hardware, sources: Sources) -> CondaLines:
    """Sort the lines by the catalog, and ask conda-forge about the rest."""
    names = conda_names()
    from_pypi = []
    left_out: dict[str, list[str]] = {}
    unsorted = {}
    for line in request.conda:
        requirement = Requirement(line)
        reasons = (reason_among(names.not_from_files, spelling) for spelling in _spellings(requirement.name))
        if reason := next(filter(None, reasons), None):
            left_out.setdefault(reason, []).append(requirement.name)
        elif names.name_on_pypi(requirement.name):
            from_pypi.append(line)
        else:
            unsorted[line] = requirement
    asked = [spelling for requirement in unsorted.values() for spelling in _spellings(requirement.name)]
    is_python = python_packages_among(asked, hardware, sources) if asked else {}
    from_conda = {}
    unknown = []
    for line, requirement in unsorted.items():
        name = next((spelling for spelling in _spellings(requirement.name) if spelling in is_python), None)
        if name is None:
            unknown.append(requirement.name)
        elif is_python[name] and name not in names.programs:
            from_pypi.append(line)
        else:
            from_conda[name] = _conda_versions(requirement)
    if_needed = text("If your code needs one, add it to ", Setting("conda_packages"), ".")
    warnings = [_left_out(left, reason, if_needed) for reason, left in left_out.items()]
    if unknown:
        reason = "they are not on conda-forge for Linux, and no well-known Python packages"
        warnings.append(_left_out(unknown, reason, "If PyPI has the one that you mean, name it below pip:."))
    return CondaLines(tuple(from_pypi), from_conda, tuple(warnings))


def _conda_versions(requirement: Requirement) -> str:
    """Return a line's bounds as conda takes them. It has no operator before a version that ends in a star."""
    bounds = sorted(map(str, requirement.specifier))
    return ",".join(bound.removeprefix("==") if bound.endswith("*") else bound for bound in bounds)


def _spellings(name: str) -> list[str]:
    """Return the ways in which conda may spell a name that has been normalized for PyPI."""
    return list(dict.fromkeys([name, name.replace("-", "_"), name.replace("-", "."), name.replace("-", "_", 1)]))


def _left_out(names: Iterable[str], reason: str, fix: Text) -> Problem:
    return Problem("requirements-note", f"{LEFT_OUT_SINCE} {reason}: {first_few(sorted(names), NAMES_SHOWN)}.", fix)
