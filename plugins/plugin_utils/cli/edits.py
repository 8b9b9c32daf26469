"""What `install`, `add` and `remove` change in tfrig.yml. Nothing is saved here."""

import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ...module_utils.common.errors import TfrigError, start_of
from ..base.packaging_compat import canonicalize_name
from ..catalog.loader import shipped_catalog
from ..config import values
from ..config.packages import SEPARATOR, parse_packages
from ..config.project_file import ProjectFile
from ..config.request import EXTRAS
from . import yaml_edit

HEADER = "# What tfrig installs for this project. Commit it, and locks/ beside it.\n"
NAMED = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@])")
PASSWORD = re.compile(r"://[^/\s:@]*:(?!\$\{)[^/\s@]+@")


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
            value = self._from_the_project(value)
        elif key == "wheel" and os.path.isfile(value):
            value = os.path.join(".", self._from_the_project(value))
        elif isinstance(value, dict):
            value = values.mapping(key, self._settings.get(key) or {}) | value
        if self._settings.get(key) != value:
            self._change(key, value, yaml_edit.put(self.project.text, [*self._above, key], _without_password(value)))

    def add(self, line: str) -> None:
        """It takes the place of a line for the same package."""
        line = _without_password(line.strip())
        if re.match(r"\.|[^:@]*/|.*\.whl$", line) and os.path.exists(line.partition("[")[0]):
            line = os.path.join(".", self._from_the_project(line)).replace("./.", ".", 1)
        listed = self._listed("packages")
        same = [number for number, each in enumerate(listed) if _identity(each) == _identity(line)]
        if not same:
            self._append("packages", line)
        elif line not in listed and _identity(line) != canonicalize_name(line):  # A bare name loosens no bound.
            self._make_own("packages")
            listed[same[0]] = line
            self._change(
                "packages", listed, yaml_edit.put(self.project.text, [*self._above, "packages", same[0]], line)
            )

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
        own = (self.project.data["envs"][self._name] or {}) if self._above else self.project.data
        if (listed := self._listed(key)) and not isinstance(own.get(key), list):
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
        message, listed = f"{self.project.path} does not list {start_of(name)}.", self._listed("packages")
        file = self._settings.get("requirements")
        found = parse_packages({"requirements": str(self.project.directory / file)} if file else {}, shipped_catalog())
        for line, place in found.places.items():
            if _identity(line) == _identity(name):
                return TfrigError("bad-value", message, f"Remove it from {place}, and run `tfrig install`.")
        near = values.suggestion(_identity(name), map(_identity, listed))
        return TfrigError("bad-value", message, f"{near}It lists {', '.join(map(_identity, listed)) or 'no package'}.")


def _identity(line: str) -> str:
    """A package's name, or else its path or URL."""
    found = NAMED.match(line)
    return canonicalize_name(found[1]) if found else re.sub(r"^-e\s+|^\./|(?<=\w)@[^/@]*$|/$", "", line)


def _without_password(value: Any) -> Any:
    if PASSWORD.search(str(value)):
        fix = "Write ${TOKEN} in its place, in single quotes, and export TOKEN."
        raise TfrigError("bad-value", "That URL has a password, and tfrig.yml is meant to be committed.", fix)
    return value
