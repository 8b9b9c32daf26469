"""What `install`, `add` and `remove` change in tfrig.yml. Nothing is saved here."""

import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from ...module_utils.common.components import EXTRAS
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.text import Setting, text
from ..config import values, yaml_edit
from ..config.packages import parse_packages
from ..config.project_file import ProjectFile
from ..config.records.environment_types import PACKAGE_SEPARATOR
from ..config.records.table import SETTINGS
from ..config.secrets import has_secret
from .package_lines import PackageLine

T = TypeVar("T")
#: The keys that lead to a list of an environment: that of a setting, or `groups` and the name of a group.
Keys = tuple[str, ...]
HEADER = "# What tfrig installs for this project. Commit it, and locks/ beside it.\n"
LONGEST_NAME = 40


def new_project(directory: Path, name: str) -> ProjectFile:
    """Return a project that has only the name of its environment. By default that comes from the directory's."""
    if not name:
        in_ascii = unicodedata.normalize("NFKD", directory.name).encode("ascii", "ignore").decode()
        name = re.sub(r"[^\w.-]+", "-", in_ascii).strip("._-")[:LONGEST_NAME] or "project"
    return ProjectFile(directory, yaml_edit.put(HEADER, ["name"], values.environment_name("--env", name)))


class Editor:
    """Edits the settings of one environment. Of several, it gets its own entries, which win over the shared ones."""

    def __init__(self, project: ProjectFile, environment: str) -> None:
        if not environment and len(project.envs) > 1:
            raise click.UsageError(f"{project.path} has {', '.join(project.envs)}. Name one with --env.")
        #: The project with the edits so far.
        self.project = project
        self._name = environment or next(iter(project.envs))
        #: The keys that lead to the environment's own entries.
        self._above = ["envs", self._name] if project.has_several else []

    def set(self, key: str, value: Any) -> None:
        """Give a setting a value. Items join those that are listed, and so do the entries of a mapping."""
        if key == "with":
            for typed in value:
                self._add_extras(typed)
            return
        flag = SETTINGS[key].flag
        if flag and flag.spells_list:
            for item in values.items(
                Setting(key), list(value) if isinstance(value, tuple) else value, PACKAGE_SEPARATOR
            ):
                self.add(item, (key,))
            return
        if key == "requirements":
            value = self._relative_path(_without_secret(value))
        elif key == "wheel" and os.path.isfile(value):
            value = os.path.join(".", self._relative_path(value))
        elif isinstance(value, dict):
            value = values.mapping(key, self._settings.get(key) or {}) | value
        if self._settings.get(key) != value:
            self._change((key,), value, yaml_edit.put(self.project.text, [*self._above, key], _without_secret(value)))

    def add(self, line: str, keys: Keys = ("packages",)) -> None:
        """Add a line to a list, or merge it into the one for the same package."""
        line = _without_secret(line.strip())
        listed = self._listed(keys)
        if keys == ("conda_packages",):
            position = next(
                (number for number, other in enumerate(listed) if _conda_name(other) == _conda_name(line)), None
            )
            is_bare_name = line == _conda_name(line)
            self._put_item(keys, position, listed[position] if position is not None and is_bare_name else line)
            return
        if line.startswith("-r "):
            line = f"-r {self._relative_path(line.removeprefix('-r '))}"
        new = PackageLine.of(line)
        if new.place and "://" not in new.place and os.path.exists(os.path.expanduser(new.place)):
            relative = self._relative_path(new.place)
            new = replace(new, place=relative if relative == "." or relative.startswith("..") else f"./{relative}")
            line = str(new)
        position = self._line_for(new, listed)
        if position is not None:
            old = PackageLine.of(listed[position])
            merged = old.merged_with(new)
            if merged == old:
                return
            line = line if merged == replace(new, name=old.name) else str(merged)
        self._put_item(keys, position, line)

    def _put_item(self, keys: Keys, position: int | None, item: str) -> None:
        """Replace an item of a list, or with no position add one to its end."""
        listed = self._listed(keys)
        if position is not None and listed[position] == item:
            return
        self._make_own(keys)
        place: yaml_edit.Place = [*self._above, *keys]
        if position is None:
            self._change(keys, [*listed, item], yaml_edit.append(self.project.text, place, item))
        else:
            listed[position] = item
            self._change(keys, listed, yaml_edit.put(self.project.text, [*place, position], item))

    def add_file(self, path: str) -> None:
        """Add a dependency file beside those that the environment has."""
        file = self._relative_path(_without_secret(path))
        files = self._dependency_files()
        if file in map(os.path.normpath, files):
            return
        place = [*self._above, "requirements"]
        if isinstance(self._own.get("requirements"), list):
            self._change(("requirements",), [*files, file], yaml_edit.append(self.project.text, place, file))
        else:
            value = [*files, file] if files else file
            self._change(("requirements",), value, yaml_edit.put(self.project.text, place, value))

    def remove(self, name: str, keys: Keys | None = None) -> None:
        """Remove every line for a package from one list, or else from the first list that has it."""
        groups = [("groups", group) for group in self._groups]
        candidates = [keys] if keys else [("packages",), ("with",), *groups, ("conda_packages",), ("overrides",)]
        for candidate in candidates:
            identity = _conda_name if candidate == ("conda_packages",) else _identity
            positions = [
                number for number, line in enumerate(self._listed(candidate)) if identity(line) == identity(name)
            ]
            if positions:
                self._delete_items(candidate, positions)
                return
        raise self._not_listed(name)

    def _delete_items(self, keys: Keys, positions: list[int]) -> None:
        self._make_own(keys)
        for position in reversed(positions):
            rest = self._listed(keys)
            del rest[position]
            self._change(keys, rest, yaml_edit.delete(self.project.text, [*self._above, *keys], position))

    @property
    def _groups(self) -> dict[str, Any]:
        return values.mapping(Setting("groups"), self._settings.get("groups") or {})

    @property
    def _settings(self) -> dict[str, Any]:
        """The environment's settings, with those that it shares."""
        return self.project.envs[self._name]

    @property
    def _own(self) -> dict[str, Any]:
        """The settings that stand in the environment's own entry."""
        if self._above:
            return self.project.data["envs"][self._name] or {}
        return self.project.data

    def _listed(self, keys: Keys) -> list[str]:
        """Return the items of a list."""
        subject = Setting(".".join(keys))
        given = self._groups.get(keys[1]) if len(keys) > 1 else self._settings.get(keys[0])
        items = values.items(subject, given or [], PACKAGE_SEPARATOR)
        return [values.string(text("An entry of ", subject), item) for item in items]

    def _dependency_files(self) -> list[str]:
        named = self._settings.get("requirements")
        return values.paths(Setting("requirements"), named) if named else []

    def _add_extras(self, typed: str) -> None:
        for item in values.items("--with", typed):
            name = values.choice("--with", item, EXTRAS)
            if name not in self._listed(("with",)):
                self._put_item(("with",), None, name)

    def _line_for(self, new: PackageLine, listed: list[str]) -> int | None:
        """Return the position of the line that `new` changes. Lines with different markers are different lines."""
        lines = enumerate(map(PackageLine.of, listed))
        markers = {position: line.marker for position, line in lines if line.identity == new.identity}
        for position, marker in markers.items():
            if marker == new.marker:
                return position
        if not markers or (new.marker and all(markers.values())):
            return None
        if len(markers) > 1:
            message = f"{self.project.path} has {len(markers)} lines for {new.identity}, each with another marker."
            raise TfrigError("bad-value", message, "Give the marker of the one that you mean, or edit the file.")
        return next(iter(markers))

    def _make_own(self, keys: Keys) -> None:
        """Give the environment a list of its own, where it shares one or has its items in one string."""
        own = self._own.get(keys[0])
        if len(keys) > 1:
            if self._groups and not isinstance(own, dict):
                self._change(
                    keys[:1], self._groups, yaml_edit.put(self.project.text, [*self._above, keys[0]], self._groups)
                )
            own = self._groups.get(keys[1])
        listed = self._listed(keys)
        if listed and not isinstance(own, list):
            self._change(keys, listed, yaml_edit.put(self.project.text, [*self._above, *keys], listed))

    def _change(self, keys: Keys, value: Any, new_text: str) -> None:
        """Take the new text if it says what was meant. YAML has forms that the edit does not know."""
        key = keys[0]
        if len(keys) > 1:
            value = self._groups | {keys[1]: value}
        changed = replace(self.project, text=new_text)
        try:
            is_right = changed.envs == self.project.envs | {self._name: self._settings | {key: value}}
        except TfrigError:
            is_right = False
        if not is_right:
            message = f"tfrig cannot edit {key} as {self.project.path} has it."
            raise TfrigError("bad-value", message, "Edit it yourself, and run `tfrig install`.")
        self.project = changed

    def _relative_path(self, path: str) -> str:
        """Return a typed path as tfrig.yml has it, which is from the project's directory."""
        return os.path.relpath(os.path.expanduser(path), self.project.directory)

    def _not_listed(self, name: str) -> TfrigError:
        """Return the error for a package that cannot be removed. It names the dependency file that has it, if any."""
        message = f"{self.project.path} does not list {truncate(name)}."
        listed = [_identity(line) for line in self._listed(("packages",))]
        files = [str(self.project.directory / file) for file in self._dependency_files()]
        for line, place in parse_packages({"requirements": files}).places.items():
            if _identity(line) == _identity(name):
                return TfrigError("bad-value", message, text("Remove it from ", place, ", and run `tfrig install`."))
        suggestion = values.suggestion(_identity(name), listed)
        return TfrigError("bad-value", message, f"{suggestion}It lists {', '.join(listed) or 'no package'}.")


def _conda_name(line: str) -> str:
    return re.split(r"[^\w.+-]", line.rpartition("::")[2])[0].lower()


def _identity(line: str) -> str:
    return PackageLine.of(line).identity


def _without_secret(value: T) -> T:
    """Return a value that may be written into tfrig.yml, and refuse one that holds a secret."""
    entries = list(value.values()) if isinstance(value, dict) else [value]
    if any(has_secret(str(entry)) for entry in entries):
        message = "That URL has a password, a token or a query that may be one, and tfrig.yml is meant to be committed."
        raise TfrigError("bad-value", message, "Write ${TOKEN} in its place, in single quotes, and export TOKEN.")
    return value
