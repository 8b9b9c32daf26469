"""What `install`, `add` and `remove` change in tfrig.yml. Nothing is saved here."""

import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ..catalog.loader import shipped_catalog
from ..config import values, yaml_edit
from ..config.packages import SEPARATOR, parse_packages
from ..config.project_file import ProjectFile
from ..config.request import EXTRAS
from ..config.secrets import has_secret
from .package_lines import PackageLine

HEADER = "# What tfrig installs for this project. Commit it, and locks/ beside it.\n"


def new_project(directory: Path, name: str) -> ProjectFile:
    plain = unicodedata.normalize("NFKD", directory.name).encode("ascii", "ignore").decode()
    name = name or re.sub(r"[^\w.-]+", "-", plain).strip("._-")[:40] or "project"
    return ProjectFile(directory, yaml_edit.put(HEADER, ["name"], values.environment_name("--env", name)))


class Editor:
    """For one environment, whose own entry wins over what the file's environments share."""

    def __init__(self, project: ProjectFile, environment: str) -> None:
        if not environment and len(project.envs) > 1:
            raise click.UsageError(f"{project.path} has {', '.join(project.envs)}. Name one with --env.")
        self.project, self._name = project, environment or next(iter(project.envs))
        self._above = ["envs", self._name] if project.has_several else []

    def tell(self, key: str, value: Any) -> None:
        if key == "with":
            for item in (x for each in value for x in values.items("--with", each)):
                if (name := values.choice("--with", item, EXTRAS)) not in self._listed("with"):
                    self._append("with", name)
            return
        if key == "requirements":
            value = self._from_the_project(_without_secret(value))
        elif key == "wheel" and os.path.isfile(value):
            value = os.path.join(".", self._from_the_project(value))
        elif isinstance(value, dict):
            value = values.mapping(key, self._settings.get(key) or {}) | value
        if self._settings.get(key) != value:
            self._change(key, value, yaml_edit.put(self.project.text, [*self._above, key], _without_secret(value)))

    def add(self, text: str) -> None:
        """Add a line, or merge it into the one for the same package."""
        text = _without_secret(text.strip())
        new = PackageLine.of(text)
        if new.place and "://" not in new.place and os.path.exists(os.path.expanduser(new.place)):
            relative = self._from_the_project(new.place)
            new = replace(new, place=relative if relative == "." or relative.startswith("..") else f"./{relative}")
            text = str(new)
        listed = self._listed("packages")
        position = self._line_for(new, listed)
        if position is None:
            self._append("packages", text)
            return
        old = PackageLine.of(listed[position])
        merged = old.merged_with(new)
        if merged != old:
            self._make_own("packages")
            listed[position] = text if merged == replace(new, name=old.name) else str(merged)
            place: yaml_edit.Place = [*self._above, "packages", position]
            self._change("packages", listed, yaml_edit.put(self.project.text, place, listed[position]))

    def add_file(self, path: str) -> None:
        """Add a dependency file beside those that the environment has."""
        file, now = self._from_the_project(_without_secret(path)), self._settings.get("requirements")
        files = values.paths("tfrig_requirements", now) if now else []
        if file in map(os.path.normpath, files):
            return
        place = [*self._above, "requirements"]
        if isinstance(self._own.get("requirements"), list):
            self._change("requirements", [*files, file], yaml_edit.append(self.project.text, place, file))
        else:
            value = [*files, file] if files else file
            self._change("requirements", value, yaml_edit.put(self.project.text, place, value))

    def _line_for(self, new: PackageLine, listed: list[str]) -> int | None:
        """Return the position of the line that `new` changes. Lines with different markers are different lines."""
        same = {
            number: line for number, line in enumerate(map(PackageLine.of, listed)) if line.identity == new.identity
        }
        exact = [number for number, line in same.items() if line.marker == new.marker]
        if exact or not same or (new.marker and all(line.marker for line in same.values())):
            return next(iter(exact), None)
        if len(same) > 1:
            message = f"{self.project.path} has {len(same)} lines for {new.identity}, each with another marker."
            raise TfrigError("bad-value", message, "Give the marker of the one that you mean, or edit the file.")
        return next(iter(same))

    @property
    def _own(self) -> dict[str, Any]:
        """The settings that stand in the environment's own entry."""
        return (self.project.data["envs"][self._name] or {}) if self._above else self.project.data

    def remove(self, name: str) -> None:
        key = next((key for key in ("packages", "with") if _identity(name) in map(_identity, self._listed(key))), None)
        if key is None:
            raise self._not_listed(name)
        self._make_own(key)
        for position, line in reversed(list(enumerate(self._listed(key)))):
            if _identity(line) == _identity(name):
                rest = [each for number, each in enumerate(self._listed(key)) if number != position]
                self._change(key, rest, yaml_edit.delete(self.project.text, [*self._above, key], position))

    @property
    def _settings(self) -> dict[str, Any]:
        return self.project.envs[self._name]

    def _listed(self, key: str) -> list[str]:
        found = values.items(f"tfrig_{key}", self._settings.get(key) or [], SEPARATOR)
        return [values.text(f"An entry of tfrig_{key}", each) for each in found]

    def _make_own(self, key: str) -> None:
        """A list of its own, where it has one text or shares the list."""
        if (listed := self._listed(key)) and not isinstance(self._own.get(key), list):
            self._change(key, listed, yaml_edit.put(self.project.text, [*self._above, key], listed))

    def _append(self, key: str, item: str) -> None:
        self._make_own(key)
        self._change(key, [*self._listed(key), item], yaml_edit.append(self.project.text, [*self._above, key], item))

    def _change(self, key: str, value: Any, text: str) -> None:
        """YAML has forms that the edit does not know, so the result is read back."""
        changed = replace(self.project, text=text)
        try:
            is_right = changed.envs == self.project.envs | {self._name: self._settings | {key: value}}
        except TfrigError:
            is_right = False
        if not is_right:
            message = f"tfrig cannot edit {key} as {self.project.path} has it."
            raise TfrigError("bad-value", message, "Edit it yourself, and run `tfrig install`.")
        self.project = changed

    def _from_the_project(self, path: str) -> str:
        return os.path.relpath(os.path.expanduser(path), self.project.directory)

    def _not_listed(self, name: str) -> TfrigError:
        message, listed = f"{self.project.path} does not list {truncate(name)}.", self._listed("packages")
        files = values.paths("tfrig_requirements", self._settings.get("requirements") or [])
        found = parse_packages({"requirements": [str(self.project.directory / x) for x in files]}, shipped_catalog())
        for line, place in found.places.items():
            if _identity(line) == _identity(name):
                return TfrigError("bad-value", message, f"Remove it from {place}, and run `tfrig install`.")
        near = values.suggestion(_identity(name), map(_identity, listed))
        return TfrigError("bad-value", message, f"{near}It lists {', '.join(map(_identity, listed)) or 'no package'}.")


def _identity(line: str) -> str:
    return PackageLine.of(line).identity


def _without_secret(value: Any) -> Any:
    if any(has_secret(str(each)) for each in (value.values() if isinstance(value, dict) else [value])):
        message = "That URL has a password, a token or a query that may be one, and tfrig.yml is meant to be committed."
        raise TfrigError("bad-value", message, "Write ${TOKEN} in its place, in single quotes, and export TOKEN.")
    return value
