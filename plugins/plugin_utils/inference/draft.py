"""The settings that are proposed for a new project, each with its reason, and their text in tfrig.yml."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...module_utils.common.text import Text
from ..base.packaging_compat import Requirement
from ..config.yaml_edit import as_yaml

#: The order of the settings in the file.
ORDER = (
    *("requirements", "tensorflow", "python", "wheel", "versions", "as_of", "with", "extras"),
    *("packages", "overrides", "conda_packages", "code", "models"),
)
LONGEST_REASON = 200


@dataclass
class Draft:
    """A tfrig.yml in the making. A reason may quote the repository, and only ever becomes a comment."""

    #: The value and the reason of each setting that is no list.
    values: dict[str, tuple[Any, str]] = field(default_factory=dict)
    #: The items of each list, with their reasons.
    lists: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The lines of `packages` that only the code's imports have led to, by their packages. They may be given up.
    inferred: dict[str, str] = field(default_factory=dict)
    #: Those of them that the main code does not load when it starts.
    dispensable: list[str] = field(default_factory=list)
    #: The packages that the project pins, where a bot has last changed those pins. Nobody may have run them together.
    untried_pins: tuple[str, ...] = ()
    #: What the user is told beside the file.
    notes: list[Text] = field(default_factory=list)

    def set(self, key: str, value: Any, reason: str) -> None:
        self.values[key] = value, reason

    def get(self, key: str) -> Any:
        """Return the value of a setting that is no list, or None if it is not set."""
        return self.values[key][0] if key in self.values else None

    def add(self, key: str, item: str, reason: str) -> None:
        self.lists.setdefault(key, {}).setdefault(item, reason)

    def infer(self, line: str, reason: str) -> None:
        """Add a package that the project does not declare."""
        self.inferred[Requirement(line).name] = line
        self.add("packages", line, reason)

    def give_up(self, name: str) -> str:
        """Take out a package that was inferred, and return the reason for which it was there."""
        return self.lists["packages"].pop(self.inferred.pop(name))

    def unpin(self, name: str, reason: str) -> None:
        """Override one of the `untried_pins`, so that any version of its package will do."""
        self.untried_pins = tuple(other for other in self.untried_pins if other != name)
        self.add("overrides", name, reason)

    def copy(self) -> Draft:
        lists = {key: dict(items) for key, items in self.lists.items()}
        return Draft(
            dict(self.values), lists, dict(self.inferred), list(self.dispensable), self.untried_pins, list(self.notes)
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The settings as tfrig.yml would give them."""
        lists = {key: list(items) for key, items in self.lists.items() if items}
        return {key: value for key, (value, __) in self.values.items()} | lists

    @property
    def text(self) -> str:
        """The lines for tfrig.yml."""
        lines = []
        for key in sorted(self.settings, key=ORDER.index):
            if key in self.values:
                value, reason = self.values[key]
                lines.append(f"{key}: {as_yaml(value)}{_comment(reason)}")
            else:
                lines.append(f"{key}:")
                lines += [f"  - {as_yaml(item)}{_comment(reason)}" for item, reason in self.lists[key].items()]
        return "".join(f"{line}\n" for line in lines)


def printable(words: str) -> str:
    """Return words of the repository's with no character that could end a line or steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in words)


def _comment(reason: str) -> str:
    return f"  # {printable(reason[:LONGEST_REASON])}" if reason else ""
