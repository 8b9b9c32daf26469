"""What tfrig takes in place of a line that names a package: the user's override, another name, or nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Setting, text
from ..base.packaging_compat import Requirement, canonicalize_name
from ..catalog.loader import shipped_catalog
from ..catalog.wheel import PACKAGES
from ..project.conda_names import reason_among
from ..project.model import RENAMED, SAYS_WHICH_TENSORFLOW, Line, Project
from . import values
from .requirements import has_no_upper_bound, parse_git_line, parse_own_line, parse_requirement, requirement_applies

#: This matches the name in `NAME @ PLACE`, or in a URL's `#egg=NAME`.
NAME_OF_A_DIRECT_LINE = re.compile(r"^([\w.-]+)\s*(?:\[[^\]]*\])?\s*@|[#&]egg=([\w.-]+)")


class Taken(NamedTuple):
    """A requirement, the kind under which it is kept, and the line that gives its place and its hashes."""

    kind: str
    requirement: Requirement
    origin: Line


@dataclass(frozen=True)
class Changes:
    """The overrides and exclusions of one project. The catalog has the names that cannot be installed as they stand."""

    project: Project
    overrides: dict[str, list[Line]]
    excluded: frozenset[str]
    #: Whether a line names a nightly TensorFlow, whose place a release takes.
    has_nightly: bool

    @classmethod
    def of(cls, project: Project) -> Changes:
        """Collect a project's overrides and exclusions. One in the settings wins over a file's for the same package."""
        overrides: dict[str, list[Line]] = {}
        for line in project.lines:
            if line.kind == "override" and not (parse_git_line(line) or parse_own_line(line)):
                earlier = overrides.setdefault(_package_of(parse_requirement(line).name), [])
                if all(other.place == line.place for other in earlier):
                    earlier.append(line)
        excluded = frozenset(_excluded_name(line) for line in project.lines if line.kind == "exclude")
        has_nightly = any(re.match(r"(?i)tf[-_]nightly", line.text) for line in project.lines)
        return cls(project, overrides, excluded, has_nightly)

    def replaces_direct(self, line: Line) -> bool:
        """Return whether a line with a URL or a path is for a package that is excluded or overridden."""
        found = NAME_OF_A_DIRECT_LINE.search(line.text)
        if not found:
            return False
        name = canonicalize_name(found[1] or found[2])
        if name in self.overrides:
            self.project.add(replace(line, text=name, editable=False))
        return name in self.overrides or name in self.excluded

    def applied_to(self, line: Line) -> list[Taken]:
        """Return what stands for a line that names a package of an index."""
        requirement = parse_requirement(line)
        package = _package_of(requirement.name)
        if line.kind == "exclude":
            return [Taken(line.kind, requirement, line)]
        if line.kind == "override":
            if line not in self.overrides[package]:
                return []
            kinds = ["override", "tensorflow"] if package == "tensorflow" else ["override"]
            return [Taken(kind, requirement, line) for kind in kinds]
        if requirement.name in self.excluded:
            return []
        if package in self.overrides:
            if line.kind == "constraint" or package == "tensorflow":
                return []
            return [_overridden(requirement, override) for override in self.overrides[package]]
        if requirement.name in PACKAGES:
            return [Taken("tensorflow", requirement, line)]
        return self._installable(requirement, line)

    def _installable(self, requirement: Requirement, line: Line) -> list[Taken]:
        """Return a requirement under the name by which a Linux host can have it, or nothing if it cannot."""
        names = shipped_catalog().package_names
        name = requirement.name
        as_it_stands = [Taken(line.kind, requirement, line)]
        if line.kind == "constraint":
            return as_it_stands
        if other := names.other_tensorflow(name):
            if other.is_nightly and has_no_upper_bound(requirement):
                raise _unpinned_nightly(name, line)
            if not any(requirement_applies(requirement, python, "x86_64") for python in shipped_catalog().pythons):
                return [*as_it_stands, Taken("other tensorflow", requirement, line)]
            self.project.note(SAYS_WHICH_TENSORFLOW, name)
            return [Taken("other tensorflow", requirement, line)]
        if self.has_nightly and re.fullmatch(names.with_a_nightly, name):
            self.project.note("These belong to a nightly TensorFlow, and are left out", name)
            return []
        if name in names.renamed:
            self.project.note(RENAMED, f"{name} as {names.renamed[name]}")
            marker = f"; {requirement.marker}" if requirement.marker else ""
            return self.applied_to(replace(line, text=names.renamed[name] + marker, hashes=()))
        reason = reason_among(names.other_systems, name)
        if reason and line.kind == "requirement" and not requirement.marker:
            self.project.note(f"These packages are left out, since {reason}", name)
            return []
        return as_it_stands


def _package_of(name: str) -> str:
    """Return `tensorflow` for each of its names, and any other name as it is."""
    return "tensorflow" if name in PACKAGES or shipped_catalog().package_names.other_tensorflow(name) else name


def _overridden(requirement: Requirement, override: Line) -> Taken:
    """Return a requirement with the versions of its override. It keeps its extras, and both markers hold."""
    changed = parse_requirement(override)
    changed.extras |= requirement.extras
    if requirement.marker and changed.marker:
        changed.marker = requirement.marker & changed.marker
    else:
        changed.marker = requirement.marker or changed.marker
    return Taken("requirement", changed, override)


def _excluded_name(line: Line) -> str:
    requirement = parse_requirement(line)
    if str(requirement) != requirement.name:
        fix = text("Give only the package's name. To change its version, use ", Setting("overrides"), ".")
        raise values.bad_value(line.subject, line.text, fix)
    if requirement.name in PACKAGES:
        raise values.bad_value(line.subject, line.text, "Every environment has TensorFlow. Remove that entry.")
    return requirement.name


def _unpinned_nightly(name: str, line: Line) -> TfrigError:
    message = text(f"{name} (", line.place, ") is a second TensorFlow, with other code in the same package.")
    fix = text(
        "Remove it, and choose a release with ",
        Setting("tensorflow"),
        ". For a nightly build, give its wheel to ",
        Setting("wheel"),
        ".",
    )
    return TfrigError("packages-overlap", message, fix)
