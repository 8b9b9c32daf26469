"""Where uv's settings send a project's packages: `[tool.uv.sources]`, its indexes and its workspace."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from ...module_utils.common.formatting import truncate
from ...module_utils.common.redaction import hide
from ...module_utils.common.sections import GROUP, section
from ..base.collection import read_toml
from ..base.packaging_compat import InvalidRequirement, Requirement, canonicalize_name
from .entries import all_of, entry_line
from .model import Index, Line, Project, bad_file, index_at

#: These keys of a source name a place other than an index.
DIRECT_KINDS = ("git", "url", "path", "workspace")
#: These settings of uv's are options of pip's, and each names a kind of index.
PIP_SETTINGS = {"index-url": "first", "extra-index-url": "extra", "find-links": "links"}


class UvSources:
    """The sources of one pyproject.toml. Those of its workspace's root count too, unless it has its own.

    Making one adds the indexes and the pins to `project`. `extras` are those of the project that are installed.
    """

    def __init__(self, path: Path, data: dict[str, Any], project: Project, extras: Collection[str] = ()) -> None:
        self._path = path
        self._project = project
        self._named_indexes: dict[str, Index] = {}
        #: The extras that are not installed, and that have sources of their own.
        self._other_extras: set[str] = set()
        #: This has each package's sources, and the directory from which their paths start.
        self._sources: dict[str, tuple[list[dict[str, Any]], Path]] = {}
        own = _uv_table(data)
        self._workspace = (path.parent, own) if "workspace" in own else self._workspace_above()
        tables = {path.parent: own}
        if self._workspace:
            tables.setdefault(*self._workspace)
        for directory, table in tables.items():
            self._add_indexes(directory, table)
            if (directory / "uv.toml").is_file():
                self._add_indexes(directory, read_toml(project.text_of(directory / "uv.toml")))
            for name, given in table.get("sources", {}).items():
                listed = given if isinstance(given, list) else [given]
                applying = [source for source in listed if _applies(source, extras)]
                self._other_extras |= {canonicalize_name(each["extra"]) for each in listed if each not in applying}
                self._sources.setdefault(canonicalize_name(name), (applying, directory))
        self._add_pins()

    @property
    def names(self) -> list[str]:
        """The names of the packages that have a source."""
        return list(self._sources)

    def is_for_its_own_sources(self, extra: str) -> bool:
        """Return whether an extra that is not installed has sources of its own. It is read only once it is chosen."""
        return extra in self._other_extras

    def lines_for(self, line: Line) -> list[Line]:
        """Return the lines that stand for one requirement. It stays a plain name only where an index may serve it."""
        try:
            requirement = Requirement(line.text)
        except InvalidRequirement:
            return [line]  # Its reader says what is wrong with it.
        sources, directory = self._sources.get(canonicalize_name(requirement.name), ([], line.directory))
        direct = [source for source in sources if "index" not in source and _is_for(source, line)]
        lines = [self._direct_line(line, requirement, source, directory) for source in direct]
        is_replaced = any(not source.get("marker") for source in direct)
        return lines if is_replaced else [*lines, line]

    def _direct_line(self, line: Line, requirement: Requirement, source: dict[str, Any], directory: Path) -> Line:
        marker = str(requirement.marker or "")
        if source.get("marker"):
            marker = all_of(marker, source["marker"])
        entry = {**source, "extras": sorted(requirement.extras), "markers": marker}
        if source.get("workspace"):
            entry["path"] = os.path.relpath(self._member(requirement.name), directory)
        editable = source.get("editable", bool(source.get("workspace")))
        return replace(line, text=entry_line(requirement.name, entry), directory=directory, editable=editable)

    def _add_indexes(self, directory: Path, table: dict[str, Any]) -> None:
        for settings in (table, table.get("pip", {})):
            for entry in settings.get("index", ()):
                url = with_login_of(entry.get("name", ""), entry["url"])
                index = index_at(url, directory, _kind_of(entry), is_flat=entry.get("format") == "flat")
                self._project.indexes.append(index)
                self._named_indexes.setdefault(entry.get("name", ""), index)
                if entry.get("explicit") and entry.get("default"):
                    self._project.indexes.append(replace(index, kind="first"))  # It switches the usual index off.
            for key, kind in PIP_SETTINGS.items():
                given = settings.get(key, [])
                places = [given] if isinstance(given, str) else given
                self._project.indexes += [index_at(place, directory, kind) for place in places]
            if settings.get("no-index"):
                self._project.no_index = True

    def _add_pins(self) -> None:
        for name, (sources, __) in self._sources.items():
            for source in sources:
                if "index" in source:
                    self._project.pin(name, self._index_named(source["index"], name), source.get("marker", ""))
                elif not any(source.get(kind) for kind in DIRECT_KINDS):
                    message = f"The source of {name} in {self._path} is of no kind that tfrig knows."
                    raise bad_file(message, f"Give it one of the keys index, {', '.join(DIRECT_KINDS)}.")

    def _index_named(self, index: str, package: str) -> Index:
        if index not in self._named_indexes:
            message = f"{self._path} takes {package} from the index {truncate(index)}, which it does not define."
            raise bad_file(message, "Add a [[tool.uv.index]] table with that name and its url.")
        return self._named_indexes[index]

    def _workspace_above(self) -> tuple[Path, dict[str, Any]] | None:
        """Return the directory and the uv table of the nearest project above, if this one is among its members."""
        for directory in self._path.parent.parents:
            if (directory / "pyproject.toml").is_file():
                table = _uv_table(self._read(directory))
                return (directory, table) if self._path.parent in _members(directory, table) else None
        return None

    def _member(self, name: str) -> Path:
        """Return the directory of the workspace's project that has this name."""
        candidates = [self._workspace[0], *_members(*self._workspace)] if self._workspace else []
        for directory in candidates:
            if canonicalize_name(self._read(directory).get("project", {}).get("name", "")) == canonicalize_name(name):
                return directory
        message = f"{self._path} takes {name} from its workspace, and no member has that name."
        raise bad_file(message, "Add its directory to the members of [tool.uv.workspace].")

    def _read(self, directory: Path) -> dict[str, Any]:
        return read_toml(self._project.text_of(directory / "pyproject.toml"))


def with_login_of(name: str, url: str) -> str:
    """Return the URL of a named index with the login that uv's variables have for that name, if they have one."""
    stem = "UV_INDEX_" + re.sub(r"\W", "_", name).upper()
    user, password = (os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD"))
    parts = urlsplit(url)
    if not (name and (user or password) and parts.netloc):
        return url
    login = quote(user, safe="") or parts.username or ""
    if password:
        login += ":" + quote(hide(password), safe="")
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


def _uv_table(data: dict[str, Any]) -> dict[str, Any]:
    return dict(data.get("tool", {}).get("uv", {}))


def _kind_of(index: dict[str, Any]) -> str:
    if index.get("explicit"):
        return "explicit"
    return "first" if index.get("default") else "extra"


def _applies(source: dict[str, Any], extras: Collection[str]) -> bool:
    """Return whether a source counts, which one for an extra does only if that is installed."""
    return "extra" not in source or canonicalize_name(source["extra"]) in extras


def _is_for(source: dict[str, Any], line: Line) -> bool:
    """Return whether a source is for every line of its package, or for those of this line's group."""
    return "group" not in source or line.section == section(GROUP, canonicalize_name(source["group"]))


def _members(root: Path, table: dict[str, Any]) -> list[Path]:
    """Return the directories of a workspace's members, apart from its root."""

    def matching(key: str) -> set[Path]:
        patterns = (os.path.normpath(pattern) for pattern in table.get("workspace", {}).get(key, ()))
        return {path for pattern in patterns if pattern != "." for path in root.glob(pattern)}

    return sorted(path for path in matching("members") - matching("exclude") if (path / "pyproject.toml").is_file())
