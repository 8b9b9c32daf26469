"""Poetry's table of dependencies, and the sources that it names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils.common.formatting import truncate
from ...module_utils.common.sections import DEV, EXTRA, GROUP
from ..base.collection import importing
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from .entries import all_of, entry_line
from .model import USUAL_INDEX, Index, Line, Project, PythonRange, bad_file, index_at
from .poetry_ranges import pip_bounds

if TYPE_CHECKING:
    from poetry.core.packages.dependency import Dependency

#: These keys of an entry name a place other than an index.
DIRECT_KINDS = ("git", "url", "path", "file")
#: These keys of an entry say where it applies.
CONDITIONS = ("python", "platform", "markers")
#: Each priority of a source is a kind of index. `secondary` is what Poetry 1 called a supplemental one.
KINDS = {"default": "extra", "primary": "extra", "secondary": "last", "supplemental": "last", "explicit": "explicit"}


class PoetrySources:
    """The `[tool.poetry]` table of one pyproject.toml. Making one adds its indexes and pins to `project`."""

    def __init__(self, path: Path, poetry: dict[str, Any], project: Project) -> None:
        self._path = path
        self._project = project
        self._entries = _entries_of(poetry.get("dependencies", {}))
        self._extras: dict[str, list[str]] = poetry.get("extras", {})
        groups = {name: group.get("dependencies", {}) for name, group in poetry.get("group", {}).items()}
        if "dev-dependencies" in poetry:
            groups[DEV] = poetry["dev-dependencies"] | groups.get(DEV, {})
        self._groups = {name: _entries_of(table) for name, table in groups.items()}
        self._included = {name: group.get("include-groups", []) for name, group in poetry.get("group", {}).items()}
        indexes = self._add_indexes(poetry.get("source", []))
        for name, entry in _tables(self._entries, *self._groups.values()):
            if "source" not in entry:
                continue
            if entry["source"].lower() not in indexes:
                message = f"{path} takes {name} from the source {truncate(entry['source'])}, which it does not define."
                raise bad_file(message, "Add a [[tool.poetry.source]] table with that name and its url.")
            project.pin(name, indexes[entry["source"].lower()], self._marker(name, entry))

    def add_dependencies(self) -> None:
        """Add the table itself to the project, for a file that has no `[project]` dependencies."""
        place = f"tool.poetry.dependencies in {self._path.name}"
        for name, entries in self._entries.items():
            for entry in entries:
                if name == "python":
                    self._project.pythons = PythonRange(self._pythons(entry), place)
                elif not (isinstance(entry, dict) and entry.get("optional")):
                    self._add(name, entry, place)

    def _pythons(self, constraint: str) -> str:
        if "|" in constraint:
            return pip_bounds(constraint)
        return self._dependency("python", constraint).base_pep_508_name.partition("(")[2].rstrip(")")

    def add_sections(self) -> None:
        """Add Poetry's own tables of extras and of groups to the project."""
        by_name = {canonicalize_name(name): entries for name, entries in self._entries.items()}
        for extra, names in self._extras.items():
            with self._project.in_section(EXTRA, extra):
                chosen = {name: by_name.get(canonicalize_name(name), []) for name in names}
                self._add_all(chosen, f"the extra {extra} in {self._path.name}")
        for group in self._groups:
            with self._project.in_section(GROUP, group):
                reached = [group]
                for name in reached:
                    self._add_all(self._groups[name], f"the group {name} in {self._path.name}")
                    reached += [other for other in self._included.get(name, ()) if other not in reached]

    def _add_all(self, table: dict[str, list[Any]], place: str) -> None:
        for name, entries in table.items():
            for entry in entries:
                self._add(name, entry, place)

    def _add(self, name: str, entry: Any, place: str) -> None:
        """Add one entry of a table of dependencies as pip's line."""
        table = entry if isinstance(entry, dict) else {"version": entry}
        if "|" in table.get("version", ""):
            extras = table.get("extras", ())
            bounds = pip_bounds(table["version"]) or "*"
            typed = entry_line(name, {"version": bounds, "extras": extras, "markers": self._marker(name, table)})
        else:
            typed = self._dependency(name, entry).to_pep_508()
        self._project.add(Line(typed, place, self._path.parent, editable=bool(table.get("develop"))))

    def lines_for(self, line: Line) -> list[Line]:
        """Return the lines that stand for one requirement of `[project]`, to which Poetry 2's table adds a source."""
        try:
            requirement = Requirement(line.text)
        except InvalidRequirement:
            return [line]  # Its reader says what is wrong with it.
        package = canonicalize_name(requirement.name)
        entries = [entry for name, entry in _tables(self._entries) if canonicalize_name(name) == package]
        direct = [entry for entry in entries if any(kind in entry for kind in DIRECT_KINDS)]
        lines = []
        is_replaced = False
        for entry in direct:
            condition = self._marker(requirement.name, entry)
            place = {key: value for key, value in entry.items() if key not in CONDITIONS}
            extras = sorted({*requirement.extras, *entry.get("extras", ())})
            marker = all_of(str(requirement.marker or ""), condition)
            text = entry_line(requirement.name, {**place, "extras": extras, "markers": marker})
            lines.append(replace(line, text=text, directory=self._path.parent, editable=bool(entry.get("develop"))))
            if not condition:
                is_replaced = True
        if is_replaced:
            return lines
        if any(entry.get("develop") for entry in entries):
            line = replace(line, editable=True)
        return [*lines, line]

    def _add_indexes(self, sources: list[dict[str, Any]]) -> dict[str, Index]:
        """Add the sources to the project as indexes, and return those by name.

        Once there is a primary source, Poetry asks the usual index only if it is listed.
        """
        named = {"pypi": USUAL_INDEX}
        indexes = []
        for source in sources:
            kind = KINDS[source.get("priority", "secondary" if source.get("secondary") else "primary")]
            index = index_at(source["url"], self._path.parent, kind) if "url" in source else Index("", kind)
            named[source["name"].lower()] = index
            indexes.append(index)
        primary = [index for index in indexes if index.kind == "extra"]
        if primary:
            indexes[indexes.index(primary[-1])] = replace(primary[-1], kind="first")
        self._project.indexes += indexes
        return named

    def _marker(self, name: str, entry: dict[str, Any]) -> str:
        """Return the conditions of an entry as one marker, which is empty if it always applies."""
        conditions = {key: entry[key] for key in CONDITIONS if key in entry}
        marker = self._dependency(name, {"version": "*", **conditions}).marker
        return "" if marker.is_any() else str(marker)

    def _dependency(self, name: str, entry: Any) -> Dependency:
        with importing("poetry-core"):
            from poetry.core.factory import Factory  # noqa: PLC0415

        return Factory.create_dependency(name, entry, root_dir=self._path.parent)


def _entries_of(table: dict[str, Any]) -> dict[str, list[Any]]:
    """Return the entries of each package in a table. A package may have several, each for its own conditions."""
    return {name: given if isinstance(given, list) else [given] for name, given in table.items()}


def _tables(*all_entries: dict[str, list[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each entry that is a table, and not only a version, with its package's name."""
    for by_name in all_entries:
        for name, entries in by_name.items():
            for entry in entries:
                if isinstance(entry, dict):
                    yield name, entry
