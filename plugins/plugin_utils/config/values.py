"""Reads values as people type them, in YAML or on a command line.

Each reader takes its `subject` first: the words by which an error names the value, such as `Setting("keep")`.
`tfrig --help` imports this module, so what is slow to import is imported late.
"""

import difflib
import os
import re
from collections.abc import Collection, Iterable
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.text import PerAdapter, Setting, Text, text
from ..base.phrases import ON_THE_CONTROLLER
from ..base.versions import agree, is_version

TRUE = ("true", "yes", "on", "y", "1")
FALSE = ("false", "no", "off", "n", "0")
URL_OR_LOGIN = re.compile(r"://|:[^\s@]{1,500}@")


class BadValueError(TfrigError):
    """A value that its subject cannot have. `quoted` is how the message shows the value, or None to leave it out."""

    def __init__(self, subject: Text, quoted: str | None, fix: Text) -> None:
        complaint = " cannot have this value." if quoted is None else f" cannot be {quoted}."
        super().__init__("bad-value", text(subject, complaint), fix)
        self.subject = subject

    def without_value(self) -> "BadValueError":
        """Return the same error, with a message that does not show the value."""
        return BadValueError(self.subject, None, self.problem.fix)


def bad_value(subject: Text, value: object, fix: Text) -> BadValueError:
    """Return the error for a value that `subject` cannot have.

    A list or mapping with a URL in it is not shown, since it may have a password where redaction does not look.
    """
    if not isinstance(value, str) and URL_OR_LOGIN.search(str(value)[:10_000]):
        return BadValueError(subject, None, fix)
    return BadValueError(subject, truncate(repr(value)), fix)


def entry_of(setting: Setting, name: str) -> Setting:
    """Return the subject for one key of a setting that is a mapping, such as `versions.cuda`."""
    return Setting(f"{setting.key}.{name}")


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return "Did you mean ...? " for the known word that is nearest to `word`, or "" if none is near."""
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f"Did you mean {close[0]}? " if close else ""


def string(subject: Text, value: object) -> str:
    """Return a string or a number as a string, with no space around it."""
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        raise bad_value(subject, value, "Give it one value, in quotes.")
    return str(value).strip()


def environment_name(subject: Text, value: object) -> str:
    """Return a name that is safe as part of a path on a host."""
    from ...module_utils.common.lock import ENVIRONMENT_NAME  # noqa: PLC0415

    name = string(subject, value)
    if not ENVIRONMENT_NAME.fullmatch(name):
        fix = "Use up to 40 letters, digits, dots, dashes and underscores, starting with a letter or digit."
        raise bad_value(subject, value, fix)
    return name


def choice(subject: Text, value: object, known: Collection[str], aliases: dict[str, str] | None = None) -> str:
    """Return the one of the `known` words that the value spells, in any case, or for which it is an alias."""
    word = string(subject, value).lower().replace("-", "_")
    word = (aliases or {}).get(word, word)
    if word not in known:
        raise bad_value(subject, value, f"{suggestion(word, known)}Use one of: {', '.join(known)}.")
    return word


def as_word(value: object) -> str:
    """Return any value as a word in lower case, so that it can be compared with one such as `auto`."""
    return str(value).strip().lower()


def is_flag(value: object) -> bool:
    """Return whether a value is a spelling of true or of false."""
    return as_word(value) in TRUE + FALSE


def flag(subject: Text, value: object) -> bool:
    """Return the truth that a word such as `yes` or `off` spells."""
    if not is_flag(value):
        raise bad_value(subject, value, "Use true or false.")
    return as_word(value) in TRUE


def count(subject: Text, value: object, least: int) -> int:
    """Return a whole number that is `least` or more."""
    word = as_word(value)
    if not re.fullmatch(r"[0-9]{1,9}", word) or int(word) < least:
        raise bad_value(subject, value, f"Give a whole number, {least} or more.")
    return int(word)


def day(subject: Text, value: object) -> str:
    """Return a date as `YEAR-MONTH-DAY`. Midnight may follow it, since Ansible makes a time of a date in places."""
    typed = re.sub(r"[T ]00:00:00$", "", str(value).strip())
    try:
        return date.fromisoformat(typed).isoformat()
    except ValueError:
        raise bad_value(subject, value, "Give a date as YEAR-MONTH-DAY, such as 2019-12-31.") from None


def sha256(subject: Text, value: object) -> str:
    """Return a hash in lower case and without the prefix `sha256:`. It may be empty."""
    digest = string(subject, value).lower().removeprefix("sha256:")
    if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise bad_value(subject, value, "Give the 64 characters that sha256sum prints, in quotes.")
    return digest


def version_text(subject: Text, value: object, known: Iterable[str]) -> str:
    """Return a version without a prefix such as `v`.

    YAML reads an unquoted 2.10 as the number 2.1. Take the one reading that is `known`, and refuse where both are.
    """
    typed = string(subject, value)
    if not isinstance(value, float) or not is_version(typed) or typed.endswith(".0"):
        return re.sub(r"^(v|tf|tensorflow)[ -]?(?=\d)", "", typed.lower())
    versions = list(known)
    readings = [reading for reading in (typed, typed + "0") if any(agree(reading, each) for each in versions)]
    if len(readings) > 1:
        message = text(subject, f" is the number {typed}, which YAML makes of both {typed} and {typed}0.")
        raise TfrigError("ambiguous-version", message, f'Quote the one that you mean: "{typed}" or "{typed}0".')
    return readings[0] if readings else typed


def is_file(typed: str) -> bool:
    """Return whether the user has typed a path or a URL, and not a name or a version."""
    return "/" in typed or typed.endswith((".whl", ".tar.gz"))


def file_name(place: str) -> str:
    """Return the last part of a path or URL. The rest is this machine's own, or may be a secret."""
    if "://" not in place:
        return place.rpartition("/")[2]
    without_query = re.split(r"[?#]", place)[0]
    return unquote(without_query.rpartition("/")[2])


def path_or_url(subject: Text, typed: str) -> str:
    """Return an HTTP URL as it is, and a path or a `file://` URL as an absolute path."""
    if re.match(r"https?://[^/\s]+/\S+$", typed):
        return typed
    if typed.startswith("file://"):
        typed = unquote(typed.removeprefix("file://"))
    elif "://" in typed:
        fix = text("Give an http:// or https:// URL, or a path", ON_THE_CONTROLLER, ".")
        raise bad_value(subject, file_name(typed), fix)
    return os.path.abspath(os.path.expanduser(typed))


def local_path(subject: Text, value: object) -> str:
    """Return a path as it was typed, and refuse a URL."""
    path = string(subject, value)
    if "://" in path:
        fix = text("Download the file, and give its path", ON_THE_CONTROLLER, ".")
        raise TfrigError("bad-value", text(subject, " is a URL."), fix)
    return path


def controller_path(subject: Text, value: object) -> Path:
    """Return an absolute path. A relative one starts at the current directory."""
    return Path(os.path.abspath(os.path.expanduser(string(subject, value))))


def input_file(subject: Text, value: object, inventory_dir: str | None) -> Path:
    """Return a file's absolute path. A relative one starts at `inventory_dir` if the file is there."""
    beside_inventory = Path(inventory_dir or ".", local_path(subject, value))
    if os.path.exists(beside_inventory):
        return beside_inventory.absolute()
    return controller_path(subject, value)


def paths(subject: Text, value: object) -> list[str]:
    """Return the paths of a setting that takes one or a list of them. A single path may hold spaces and commas."""
    listed = value if isinstance(value, list) else [value]
    return [string(subject, path) for path in listed]


def items(subject: Text, value: object, separator: str = r"[,\s]+") -> list[Any]:
    """Return a list as it is, or the parts of a string between the matches of `separator`."""
    value = _structured(subject, value)
    if isinstance(value, str):
        return [item for item in re.split(separator, value.strip()) if item]
    if not isinstance(value, list):
        raise bad_value(subject, value, "Give it a list.")
    return value


def mapping(subject: Text, value: object, known: Collection[str] | None = None) -> dict[str, Any]:
    """Return a mapping with strings as its keys. With `known`, they are put in lower case, and any other is refused."""
    value = _structured(subject, value)
    if not isinstance(value, dict):
        # The value is not shown: it may hold a password.
        raise TfrigError("bad-value", text(subject, " is not a mapping."), "Write it as {key: value, ...}.")
    if known is None:
        return {str(key): item for key, item in value.items()}
    result = {str(key).lower(): item for key, item in value.items()}
    for key in result:
        if key not in known:
            raise _unknown_key(subject, key, known)
    return result


def _unknown_key(subject: Text, key: str, known: Collection[str]) -> TfrigError:
    """Return the error for a key. YAML reads `{pypi:URL}` as one key, so what follows a colon is not shown."""
    name, colon, __ = key.partition(":")
    if colon and name in known:
        fix = f"Put a space after the colon of {name}."
    else:
        fix = f"{suggestion(key, known)}Its keys are: {', '.join(known)}."
    return TfrigError("unknown-variable", text(subject, f" has no key {truncate(repr(name + colon))}."), fix)


def _structured(subject: Text, value: object) -> object:
    """Parse a string such as `[a,b]`, which a command line gives. Its scalars stay strings, so 2.10 keeps its zero."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    import yaml  # noqa: PLC0415

    try:
        return yaml.load(value, Loader=yaml.BaseLoader)  # noqa: S506
    except yaml.YAMLError as error:
        fix = PerAdapter(playbook="Write it in the inventory, or as JSON after -e.", command="Write it as YAML.")
        raise bad_value(subject, value, fix) from error
