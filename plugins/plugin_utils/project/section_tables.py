"""The extras and the groups that a pyproject.toml lists as requirements, with those that one takes from another."""

from __future__ import annotations

from typing import Any

from ...module_utils.common.sections import DEV, EXTRA, GROUP
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from .model import bad_file

#: The kind of a section, and its normalized name.
Key = tuple[str, str]


class SectionTables:
    """`[project.optional-dependencies]`, `[dependency-groups]`, and the older lists of uv and PDM."""

    def __init__(self, data: dict[str, Any]) -> None:
        project = data.get("project", {})
        tool = data.get("tool", {})
        self._own_name = canonicalize_name(project.get("name", ""))
        tables = [
            (EXTRA, project.get("optional-dependencies", {})),
            (GROUP, data.get("dependency-groups", {})),
            (GROUP, tool.get("pdm", {}).get("dev-dependencies", {})),
        ]
        if "dev-dependencies" in tool.get("uv", {}):
            tables.append((GROUP, {DEV: tool["uv"]["dev-dependencies"]}))
        self._entries: dict[Key, list[Any]] = {}
        for kind, table in tables:
            for name, entries in table.items():
                if not isinstance(entries, list):
                    raise TypeError(f"the {kind} {name} is not a list")
                self._entries.setdefault((kind, canonicalize_name(name)), []).extend(entries)

    @property
    def names(self) -> list[Key]:
        """The kind and the name of each section."""
        return list(self._entries)

    def lines(self, kind: str, name: str, place: str) -> list[str]:
        """Return the requirements of a section, and of each section that it includes."""
        lines = []
        reached = [(kind, name)]
        for key in reached:
            if key not in self._entries:
                raise bad_file(f"{place} includes the {key[0]} {key[1]}, which is not there.", "Correct its name.")
            for entry in self._entries[key]:
                included = self._included_by(entry)
                if included is None:
                    lines.append(entry)
                else:
                    reached += [other for other in included if other not in reached]
        return lines

    def _included_by(self, entry: Any) -> list[Key] | None:
        """Return the sections for which an entry stands, or None if it is a package.

        A line that names the project itself stands for its extras. An index may have a stranger's package of that name.
        """
        if isinstance(entry, dict):
            return [(GROUP, canonicalize_name(entry["include-group"]))]
        try:
            requirement = Requirement(entry)
        except InvalidRequirement:
            return None
        if canonicalize_name(requirement.name) != self._own_name:
            return None
        return [(EXTRA, canonicalize_name(extra)) for extra in sorted(requirement.extras)]
