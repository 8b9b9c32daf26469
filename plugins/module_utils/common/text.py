"""Messages as data. A message names settings and commands by typed parts, and each adapter words those in its own way.

    text("Either ", Set("driver", "upgrade"), ", or run ", Command("lock"), ".")

    playbooks:    Either set tfrig_driver: upgrade, or run lock.yml.
    the command:  Either use --set driver=upgrade, or run `tfrig lock`.

A `str` is opaque: it is shown as it is, so what a message quotes of a user or a program is never altered.
"""

from __future__ import annotations

import json
from typing import Any, Iterable, Iterator, Union

from .data import Data, field
from .redaction import redact


class Phrase(Data):
    """Text that an adapter must word. Join it with `text`: mypy refuses it in an f-string."""

    def __str__(self) -> str:
        return Words().render(self)


Text = Union[str, Phrase]


class Setting(Phrase):
    """The name of a setting. `key` has no prefix, and may name an entry, as `hardware.gpus` does."""

    key: str


class Set(Phrase):
    """An instruction, with its verb, to give a setting a value. It is capitalized where it starts a sentence."""

    key: str
    value: Any


class Command(Phrase):
    """The name of a command or of its playbook, with the settings that this one run of it needs."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)


class PerAdapter(Phrase):
    """Words that differ between the playbooks and the command in a way that no other part expresses."""

    playbook: Text
    command: Text


class Joined(Phrase):
    """Several parts in a row. `text` makes it."""

    parts: tuple[Text, ...]


#: The machine on which tfrig itself runs.
CONTROLLER = PerAdapter("the controller", "this machine")


def text(*pieces: Text) -> Text:
    """Return the pieces in a row. If none of them needs wording, the result is a plain string."""
    parts: list[Text] = []
    for part in (part for piece in pieces for part in parts_of(piece)):
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        elif part != "":
            parts.append(part)
    if len(parts) > 1:
        return Joined(tuple(parts))
    return parts[0] if parts else ""


def join(separator: str, pieces: Iterable[Text]) -> Text:
    """Return the pieces with the separator between them, as `str.join` does for strings."""
    separated = [part for piece in pieces for part in (separator, piece)]
    return text(*separated[1:])


def parts_of(message: Text) -> tuple[Text, ...]:
    """Return the strings and typed parts of which a message is made."""
    return message.parts if isinstance(message, Joined) else (message,)


def without_secrets(message: Text) -> Text:
    """Return the message with its strings redacted. The typed parts are redacted when they are worded."""
    return text(*(redact(part) if isinstance(part, str) else part for part in parts_of(message)))


def yaml_value(value: Any) -> str:
    """Return a setting's value as a user would type it in YAML. A version is quoted, and a plain word is not."""
    if isinstance(value, str):
        return value if value.replace("_", "").isalpha() else json.dumps(value, ensure_ascii=False)
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(yaml_value, value))}]"
    if isinstance(value, dict):
        entries = [f"{key}: {yaml_value(item)}" for key, item in value.items()]
        return f"{{{', '.join(entries)}}}"
    return json.dumps(value)


class Words:
    """Turns a message into a string. Each adapter has a subclass.

    This class itself gives words that suit both adapters. They are for what is stored, such as a lock's warnings.
    """

    def render(self, message: Text) -> str:
        """Return the message as a string."""
        rendered = ""
        for part in self._own_parts(message):
            if isinstance(part, str):
                rendered += part
                continue
            words = redact(self._phrase(part))
            starts_sentence = not rendered or rendered.endswith((". ", "? ", "\n"))
            if isinstance(part, Set) and starts_sentence:
                words = words[0].upper() + words[1:]
            rendered += words
        return rendered

    def setting(self, part: Setting) -> str:
        """Return the name by which the user knows a setting."""
        return f"the setting {part.key}"

    def set(self, part: Set) -> str:
        """Return an instruction that starts with a verb in lower case."""
        return f"set {part.key}: {yaml_value(part.value)}"

    def command(self, part: Command) -> str:
        """Return what the user runs."""
        settings = [f"{key}: {yaml_value(value)}" for key, value in part.settings.items()]
        return f"`tfrig {part.name}`" + (f" with {' and '.join(settings)}" if settings else "")

    def per_adapter(self, part: PerAdapter) -> Text:
        """Return the side that is meant for this adapter."""
        return part.command

    def _own_parts(self, message: Text) -> Iterator[Text]:
        """Yield the parts of a message, with this adapter's side in the place of each `PerAdapter`."""
        for part in parts_of(message):
            if isinstance(part, PerAdapter):
                yield from self._own_parts(without_secrets(self.per_adapter(part)))
            else:
                yield part

    def _phrase(self, part: Phrase) -> str:
        if isinstance(part, Setting):
            return self.setting(part)
        if isinstance(part, Set):
            return self.set(part)
        if isinstance(part, Command):
            return self.command(part)
        raise TypeError(f"{type(part).__name__} has no words")
