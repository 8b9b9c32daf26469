"""A project's tfrig.yml."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import human_size, truncate
from ...module_utils.common.text import Command, Setting, Text, text
from ...module_utils.generation.checkouts import PROJECT_FILE
from ..base.collection import is_plain_yaml
from . import values
from .records.table import ENVIRONMENT_KEYS, PROJECT_KEYS
from .waivers import parse_waivers

#: Real files have a few hundred bytes, and four levels.
LARGEST = 200_000
DEEPEST = 10
NULL = "tag:yaml.org,2002:null"
#: UTF-32's mark for little-endian starts with that of UTF-16, so it comes first.
OTHER_ENCODINGS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}


@dataclass(frozen=True)
class ProjectFile:
    """The text of a tfrig.yml, which need not have been saved, and the settings that it holds."""

    directory: Path
    text: str
    #: Whether the user's editor has put a byte order mark before the text. An edit keeps it.
    has_bom: bool = False

    @classmethod
    def read(cls, directory: Path) -> ProjectFile:
        """Read the file in a project's directory. It must be UTF-8, and its line ends stay as they are."""
        path = directory / PROJECT_FILE
        try:
            with path.open("rb") as stream:
                content = stream.read(LARGEST + 1)
        except OSError as error:
            fix = text("Give ", Setting("project"), " the directory that holds it.")
            raise _bad_file(f"{path} cannot be read: {error.strerror}.", fix) from error
        if len(content) > LARGEST:
            raise _bad_file(f"{path} is larger than {human_size(LARGEST)}.", "List packages in a requirements file.")
        return cls(directory, _decoded(content, path), has_bom=content.startswith(codecs.BOM_UTF8))

    @property
    def path(self) -> Path:
        return self.directory / PROJECT_FILE

    @property
    def content(self) -> bytes:
        """The bytes to save."""
        return self.text.encode("utf-8-sig" if self.has_bom else "utf-8")

    @cached_property
    def data(self) -> dict[str, Any]:
        """The file's top level. Every scalar stays a string, so that 2.10 keeps its zero."""
        if re.search(r"^<{7} ", self.text, re.MULTILINE):
            fix = text("Keep the lines that you want of each side, delete the markers, and run ", Command("lock"), ".")
            raise _bad_file(f"{self.path} holds the markers of an unfinished merge.", fix)
        try:
            if not is_plain_yaml(self.text, DEEPEST):
                message = f"{self.path} has YAML aliases, or more than {DEEPEST} levels."
                raise _bad_file(message, "Write each value out.")
            found = self._value_of(yaml.compose(self.text, yaml.SafeLoader))
        except yaml.YAMLError as error:
            raise self._not_yaml(error) from error
        return values.mapping(str(self.path), {} if found is None else found, ("name", "envs", *PROJECT_KEYS))

    @property
    def has_several(self) -> bool:
        """Whether the file has `envs`, even with one entry."""
        return bool(self.data.get("envs"))

    @cached_property
    def envs(self) -> dict[str, dict[str, Any]]:
        """The settings of each environment, by its name. Its own win over those at the top level."""
        shared = {key: value for key, value in self.data.items() if key in ENVIRONMENT_KEYS and value is not None}
        if not self.has_several:
            return {values.environment_name(f"name in {self.path}", self.data.get("name") or "default"): shared}
        if self.data.get("name"):
            raise _bad_file(f"{self.path} has both name and envs.", "Remove name: each entry of envs has its own.")
        envs = {}
        for key, entry in values.mapping(f"envs in {self.path}", self.data["envs"]).items():
            name = values.environment_name(f"A name in envs of {self.path}", key)
            envs[name] = shared | values.mapping(f"envs.{key} in {self.path}", entry or {}, ENVIRONMENT_KEYS)
        return envs

    @property
    def waivers(self) -> tuple[str, ...]:
        """The patterns of the checks that the file waives."""
        return parse_waivers(self.data.get("skip_checks") or [])

    @property
    def venvs(self) -> dict[str, str]:
        """The path of each environment's venv: `.venv` for the first, and `.venv-NAME` for the others."""
        first, *others = self.envs
        names = {first: ".venv"} | {name: f".venv-{name}" for name in others}
        return {name: str(self.directory / venv) for name, venv in names.items()}

    def _value_of(self, node: yaml.Node | None) -> Any:
        """Return a node as lists, mappings and strings. Refuse a mapping that has one key twice."""
        if isinstance(node, yaml.SequenceNode):
            return [self._value_of(item) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return None if node is None or node.tag == NULL else node.value
        found = {}
        for key, value in node.value:
            name = str(self._value_of(key))
            if name in found:
                message = f"{self.path} has {truncate(name)} again, on line {key.start_mark.line + 1}."
                raise _bad_file(message, "Make one of the two.")
            found[name] = self._value_of(value)
        return found

    def _not_yaml(self, error: yaml.YAMLError) -> TfrigError:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", "it has a control character")
        place = f"{self.path} line {mark.line + 1}" if mark else self.path
        fix = 'Indent with spaces, and put a value that starts with a sign in quotes, as in ">=2.15".'
        return _bad_file(f"{place} is not YAML: {truncate(cause)}.", fix)


def _decoded(content: bytes, path: Path) -> str:
    fix = "Save it as UTF-8."
    for mark, encoding in OTHER_ENCODINGS.items():
        if content.startswith(mark):
            raise _bad_file(f"{path} is {encoding}, and not UTF-8.", fix)
    if b"\0" in content:
        raise _bad_file(f"{path} is not UTF-8: it has zero bytes, as UTF-16 does.", fix)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _bad_file(f"{path} is not UTF-8.", fix) from error


def _bad_file(message: Text, fix: Text) -> TfrigError:
    return TfrigError("bad-value", message, fix)
