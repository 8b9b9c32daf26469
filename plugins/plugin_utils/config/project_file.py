"""A project's tfrig.yml."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import human_size, truncate
from ...module_utils.generation.checkouts import PROJECT_FILE
from ..base.collection import is_plain_yaml
from . import request, values
from .waivers import parse_waivers

#: Real ones have a few hundred bytes, and four levels.
LARGEST, DEEPEST = 200_000, 10
NULL = "tag:yaml.org,2002:null"


@dataclass(frozen=True)
class ProjectFile:
    directory: Path
    text: str
    #: As the user's editor has saved it.
    encoding: str = "utf-8"

    @classmethod
    def read(cls, directory: Path) -> ProjectFile:
        path = directory / PROJECT_FILE
        try:
            with path.open("rb") as stream:
                content = stream.read(LARGEST + 1)
            if len(content) > LARGEST:
                raise refused(f"{path} is larger than {human_size(LARGEST)}.", "List packages in a requirements file.")
            encoding = json.detect_encoding(content)
            return cls(directory, content.decode(encoding), encoding)
        except OSError as error:
            fix = "Give tfrig_project the directory that holds it."
            raise refused(f"{path} cannot be read: {error.strerror}.", fix) from error
        except UnicodeDecodeError as error:
            raise refused(f"{path} is not UTF-8.", "Save it as that.") from error

    @property
    def path(self) -> Path:
        return self.directory / PROJECT_FILE

    @cached_property
    def data(self) -> dict[str, Any]:
        """Every scalar stays text, so that 2.10 keeps its zero."""
        if re.search(r"^<{7} ", self.text, re.MULTILINE):
            fix = "Keep the lines that you want of each side, delete the markers, and run lock.yml."
            raise refused(f"{self.path} holds the markers of an unfinished merge.", fix)
        try:
            if not is_plain_yaml(self.text, DEEPEST):
                raise refused(f"{self.path} has YAML aliases, or more than {DEEPEST} levels.", "Write each value out.")
            found = self._plain(yaml.compose(self.text, yaml.SafeLoader))
        except yaml.YAMLError as error:
            mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "it has a control character")
            fix = 'Indent with spaces, and put a value that starts with a sign in quotes, as in ">=2.15".'
            place = f"{self.path} line {mark.line + 1}" if mark else self.path
            raise refused(f"{place} is not YAML: {truncate(cause)}.", fix) from error
        return values.mapping(
            str(self.path), {} if found is None else found, ("name", "envs", "skip_checks", *request.KEYS)
        )

    @property
    def has_several(self) -> bool:
        """Whether it has `envs`, even with one entry."""
        return bool(self.data.get("envs"))

    @cached_property
    def envs(self) -> dict[str, dict[str, Any]]:
        """Each environment's settings, over the shared ones."""
        shared = {key: value for key, value in self.data.items() if key in request.KEYS and value is not None}
        if not self.has_several:
            return {values.environment_name(f"name in {self.path}", self.data.get("name") or "default"): shared}
        if self.data.get("name"):
            raise refused(f"{self.path} has both name and envs.", "Remove name: each entry of envs has its own.")
        return {
            values.environment_name(f"A name in envs of {self.path}", name): shared
            | values.mapping(f"envs.{name} in {self.path}", own or {}, request.KEYS)
            for name, own in values.mapping(f"envs in {self.path}", self.data["envs"]).items()
        }

    @property
    def waivers(self) -> tuple[str, ...]:
        return parse_waivers(self.data.get("skip_checks") or [])

    @property
    def content(self) -> bytes:
        return self.text.encode(self.encoding)

    @property
    def venvs(self) -> dict[str, str]:
        """The first environment has `.venv`."""
        return {x: str(self.directory / (f".venv-{x}" if number else ".venv")) for number, x in enumerate(self.envs)}

    def _plain(self, node: yaml.Node | None) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return list(map(self._plain, node.value))
        if not isinstance(node, yaml.MappingNode):
            return None if node is None or node.tag == NULL else node.value
        found = {}
        for key, value in node.value:
            if (name := str(self._plain(key))) in found:
                message = f"{self.path} has {truncate(name)} again, on line {key.start_mark.line + 1}."
                raise refused(message, "Make one of the two.")
            found[name] = self._plain(value)
        return found


def refused(message: str, fix: str) -> TfrigError:
    return TfrigError("bad-value", message, fix)
