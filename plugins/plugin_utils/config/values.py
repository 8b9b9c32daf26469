"""Reads values as people type them, in YAML or after `-e`."""

import difflib
import os
import re
from collections.abc import Collection, Iterable
from datetime import date
from typing import Any
from urllib.parse import unquote

import yaml

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import truncate
from ...module_utils.common.lock import ENVIRONMENT_NAME
from ..base.versions import agree, is_version

TRUE, FALSE = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0")
WITH_PASSWORDS = re.compile(r"tfrig_(mirrors|proxy|build_cache)")


def bad_value(variable: str, value: Any, fix: str) -> TfrigError:
    """A value of the wrong shape has its password where no pattern looks, so some are never shown."""
    if WITH_PASSWORDS.match(variable) or (
        re.search(r"://|:[^\s@]{1,500}@", str(value)[:10_000]) and not isinstance(value, str)
    ):
        return TfrigError("bad-value", f"{variable} cannot have this value.", fix)
    return TfrigError("bad-value", f"{re.sub('^an ', 'An ', variable)} cannot be {truncate(repr(value))}.", fix)


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f"Did you mean {close[0]}? " if close else ""


def text(variable: str, value: Any) -> str:
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        raise bad_value(variable, value, "Give it one value, in quotes.")
    return str(value).strip()


def environment_name(variable: str, value: Any) -> str:
    name = text(variable, value)
    if not ENVIRONMENT_NAME.fullmatch(name):
        fix = "Use up to 40 letters, digits, dots, dashes and underscores, starting with a letter or digit."
        raise bad_value(variable, value, fix)
    return name


def choice(variable: str, value: Any, known: Collection[str], aliases: dict[str, str] | None = None) -> str:
    word = text(variable, value).lower().replace("-", "_")
    word = (aliases or {}).get(word, word)
    if word not in known:
        raise bad_value(variable, value, f"{suggestion(word, known)}Use one of: {', '.join(known)}.")
    return word


def flag(variable: str, value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in TRUE + FALSE:
        raise bad_value(variable, value, "Use true or false.")
    return word in TRUE


def count(variable: str, value: Any, least: int) -> int:
    word = str(value).strip()
    if not re.fullmatch(r"[0-9]{1,9}", word) or int(word) < least:
        raise bad_value(variable, value, f"Give a whole number, {least} or more.")
    return int(word)


def day(variable: str, value: Any) -> str:
    """Ansible makes a time of a date in some places."""
    try:
        return date.fromisoformat(re.sub(r"[T ]00:00:00$", "", str(value).strip())).isoformat()
    except ValueError:
        raise bad_value(variable, value, "Give a date as YEAR-MONTH-DAY, such as 2019-12-31.") from None


def sha256(variable: str, value: Any) -> str:
    digest = text(variable, value).lower().removeprefix("sha256:")
    if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise bad_value(variable, value, "Give the 64 characters that sha256sum prints, in quotes.")
    return digest


def is_file(typed: str) -> bool:
    """As against a name or a version."""
    return "/" in typed or typed.endswith((".whl", ".tar.gz"))


def path_or_url(variable: str, typed: str) -> str:
    if re.match(r"https?://[^/\s]+/\S+$", typed):
        return typed
    if "://" in typed and not typed.startswith("file://"):
        raise bad_value(variable, file_name(typed), "Give an http:// or https:// URL, or a path on the controller.")
    return os.path.abspath(os.path.expanduser(unquote(typed[len("file://") :]) if "://" in typed else typed))


def file_name(place: str) -> str:
    """The last part of a path or URL. The rest is this machine's own, or may be a secret."""
    return unquote(re.split(r"[?#]", place)[0].rpartition("/")[2]) if "://" in place else place.rpartition("/")[2]


def _structured(variable: str, value: Any) -> Any:
    """`-e name=[a,b]` gives a string. Its scalars stay strings, so 2.10 keeps its zero."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return yaml.load(value, Loader=yaml.BaseLoader)  # noqa: S506
    except yaml.YAMLError as error:
        raise bad_value(variable, value, "Write it in the inventory, or as JSON after -e.") from error


def items(variable: str, value: Any, separator: str = r"[,\s]+") -> list[Any]:
    value = _structured(variable, value)
    if isinstance(value, str):
        return [item for item in re.split(separator, value.strip()) if item]
    if not isinstance(value, list):
        raise bad_value(variable, value, "Give it a list.")
    return value


def paths(variable: str, value: Any) -> list[str]:
    """Return the paths of a setting that takes one or a list of them. A single path may hold spaces and commas."""
    return [text(variable, each) for each in (value if isinstance(value, list) else [value])]


def mapping(variable: str, value: Any, known: Collection[str] | None = None) -> dict[str, Any]:
    """Keys without a value are kept. With `known`, any other key is refused."""
    value = _structured(variable, value)
    if not isinstance(value, dict):
        # The value is not shown: it may hold a password.
        raise TfrigError("bad-value", f"{variable} is not a mapping.", "Write it as {key: value, ...}.")
    if known is None:
        return {str(key): item for key, item in value.items()}
    result = {str(key).lower(): item for key, item in value.items()}
    for key in result.keys() - set(known):
        fix = f"{suggestion(key, known)}Its keys are: {', '.join(known)}."
        name, colon, __ = key.partition(":")
        fix = f"Put a space after the colon of {name}." if colon and name in known else fix
        raise TfrigError("unknown-variable", f"{variable} has no key {truncate(repr(name + colon))}.", fix)
    return result


def version_text(variable: str, value: Any, known: Iterable[str]) -> str:
    """YAML reads an unquoted 2.10 as the number 2.1. Take the one reading that exists, and refuse where two do."""
    typed = text(variable, value)
    if not isinstance(value, float) or not is_version(typed) or typed.endswith(".0"):
        return re.sub(r"^(v|tf|tensorflow)[ -]?(?=\d)", "", typed.lower())
    versions = list(known)
    readings = [reading for reading in (typed, typed + "0") if any(agree(reading, each) for each in versions)]
    if len(readings) > 1:
        message = f"{variable} is the number {typed}, which YAML makes of both {typed} and {typed}0."
        raise TfrigError("ambiguous-version", message, f'Quote the one that you mean: "{typed}" or "{typed}0".')
    return readings[0] if readings else typed
