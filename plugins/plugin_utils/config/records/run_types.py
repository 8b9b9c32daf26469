"""The parsers of the settings that belong to a run."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ....module_utils.common.errors import TfrigError
from ....module_utils.common.file_sources import MIRRORED_SOURCES
from ....module_utils.common.text import Setting, text
from .. import values
from ..secrets import hide_tokens_in
from .common_types import from_reader, value_type
from .model import Context, ValueType

#: A version that a modulefile has: `2.15`, `main/2.15.1` or `tfrig/main/2.15.1`.
MODULE_VERSION = re.compile(r"((tfrig/)?[\w.-]+/)?\d+(\.[\w+]+)*")
HIGHEST_PORT = 65535
SECONDS_OF_A_DAY = 86400


@value_type("mapping")
def environment_entries(subject: Setting, value: object, _context: Context) -> dict[str, Any]:
    """Return the entries by their names. Each one's settings are parsed later, when its environment is planned."""
    name_subject = text("A name in ", subject)
    entries = values.mapping(subject, value or {})
    return {values.environment_name(name_subject, name): entry for name, entry in entries.items()}


@value_type("list")
def environment_names(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the names in their order, each once."""
    names = [values.environment_name(subject, name) for name in values.items(subject, value)]
    return tuple(dict.fromkeys(names))


@value_type("path")
def host_directory(subject: Setting, value: object, context: Context) -> str:
    """Return a path on the host. It may be relative only where the host is the controller."""
    path = values.string(subject, value)
    if path.startswith(("/", "~")):
        return path
    if not context.is_local:
        raise values.bad_value(subject, path, "On a remote host, give an absolute path or one that starts with ~.")
    return os.path.abspath(path)


@value_type("path")
def lock_directory(subject: Setting, value: object, context: Context) -> Path:
    """Return the given directory, or else `locks` in the project, beside the inventory or in the current directory."""
    if value is None:
        value = os.path.join(context.project_dir or context.inventory_dir or ".", "locks")
    return values.controller_path(subject, value)


@value_type("path")
def report_directory(subject: Setting, value: object, _context: Context) -> Path | None:
    """Return a directory, or None where the value is missing or false."""
    return values.controller_path(subject, value) if value else None


def unchecked(name: str) -> ValueType[str]:
    """Return the type of a string that is checked where it is used. It is empty where the value is missing or false."""
    return from_reader(name, lambda _subject, value: str(value or ""))


@value_type("path")
def input_file(subject: Setting, value: object, context: Context) -> Path:
    """Return the path of a file that may be beside the inventory."""
    return values.input_file(subject, value, context.inventory_dir)


@value_type("boolean or list")
def packages_to_update(subject: Setting, value: object, _context: Context) -> bool | tuple[str, ...]:
    """Return True to renew everything, False to renew nothing, or the normalized names of the packages to renew."""
    if values.is_flag(value):
        return values.flag(subject, value)
    from packaging.utils import canonicalize_name  # noqa: PLC0415

    return tuple(canonicalize_name(values.string(subject, name)) for name in values.items(subject, value))


@value_type("mapping")
def mirror_urls(subject: Setting, value: object, _context: Context) -> dict[str, str]:
    """Return the URL of the mirror of each source that has one."""
    mirrors = values.mapping(subject, value, MIRRORED_SOURCES)
    return {source: _http_url(values.entry_of(subject, source), url) for source, url in mirrors.items() if url}


@value_type("URL")
def proxy_url(subject: Setting, value: object, _context: Context) -> str:
    """Return a proxy's URL, which may be typed with no scheme."""
    url = values.string(subject, value)
    return _http_url(subject, url if "://" in url else f"http://{url}")


def _http_url(subject: Setting, value: object) -> str:
    url = values.string(subject, value)
    if not _is_http_url(url):
        fix = "Give an http:// or https:// URL, with special characters of a password percent-encoded."
        raise values.bad_value(subject, url, fix)
    return hide_tokens_in(url).rstrip("/")


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and port != 0 and not re.search(r"\s", url)


@value_type("list")
def user_names(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return names that are safe as arguments of the host's programs."""
    names = []
    for item in values.items(subject, value):
        name = values.string(subject, item)
        if not re.fullmatch(r"\w[\w.@-]*", name):
            raise values.bad_value(subject, item, "Give the names of users of the host.")
        names.append(name)
    return tuple(names)


@value_type("list")
def check_patterns(_subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the patterns of the names of the checks that are waived."""
    from ..waivers import parse_waivers  # noqa: PLC0415

    return parse_waivers(value)


@value_type("boolean or list")
def module_versions(subject: Setting, value: object, _context: Context) -> bool | list[str]:
    """Return whether all modules stay, or the versions that do, as `2.15` or `NAME/2.15.1`."""
    if values.is_flag(value):
        return values.flag(subject, value)
    items = values.items(subject, value)
    if not all(isinstance(item, str) and MODULE_VERSION.fullmatch(item.strip()) for item in items):
        fix = 'Use auto, true or false, or versions in quotes: ["2.10", main/2.15.1].'
        raise values.bad_value(subject, value, fix)
    return [item.strip().removeprefix("tfrig/") for item in items]


@value_type("path or URL")
def bazel_cache(subject: Setting, value: object, _context: Context) -> str:
    """Return a directory on the builder or a URL, with no character that a bazelrc would take for syntax."""
    place = values.string(subject, value)
    if not re.fullmatch(r"(/|(https?|grpcs?)://)[^\s'\"\\#]+", place):
        fix = "Give an absolute path on the builder, or an http or grpc URL, with no space or quote."
        raise values.bad_value(subject, place, fix)
    return place


@value_type("list or string")
def script_arguments(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the items of a list, or the words of a line as a shell would split it."""
    if isinstance(value, str):
        try:
            return tuple(shlex.split(value))
        except ValueError as error:
            raise TfrigError("bad-value", text(subject, f" cannot be read: {error}."), "Close each quote.") from error
    words = value if isinstance(value, list) else [value]
    return tuple(word if isinstance(word, str) else values.string(subject, word) for word in words)


@value_type("integer")
def canary_count(subject: Setting, value: object, _context: Context) -> int:
    """Return a number of hosts, for which true stands for one and false for none."""
    if values.is_flag(value):
        return int(values.flag(subject, value))
    return values.count(subject, value, least=0)


@value_type("integer or share")
def batch_size(subject: Setting, value: object, _context: Context) -> str:
    """Return a number of hosts, or a share such as `25%`, as Ansible's `serial` takes it."""
    size = values.string(subject, value).replace(" ", "")
    if not re.fullmatch(r"[1-9][0-9]{0,5}%?", size):
        raise values.bad_value(subject, value, "Give a number of hosts, or a share such as 25%.")
    return size


@value_type("share")
def percentage(subject: Setting, value: object, _context: Context) -> int:
    """Return a number from 0 to 100, which may be typed with a percent sign."""
    share = str(value).strip().removesuffix("%").strip()
    if not share.isdecimal() or int(share) > 100:
        raise values.bad_value(subject, value, "Give a share from 0% to 100%.")
    return int(share)


@value_type("string")
def network_interface(subject: Setting, value: object, _context: Context) -> str:
    """Return the name of one interface, which may be empty."""
    name = values.string(subject, value)
    if not re.fullmatch(r"[\w.-]{0,15}", name):
        raise values.bad_value(subject, name, "Give one name, such as eth0 or ib0.")
    return name


@value_type("integer")
def port_number(subject: Setting, value: object, _context: Context) -> int:
    """Return the number of a TCP port."""
    port = values.count(subject, value, least=1)
    if port > HIGHEST_PORT:
        raise values.bad_value(subject, port, f"Give a port up to {HIGHEST_PORT}.")
    return port


@value_type("integer")
def seconds_up_to_a_day(subject: Setting, value: object, _context: Context) -> int:
    """Return a number of seconds from one to those of a day."""
    seconds = values.count(subject, value, least=1)
    if seconds > SECONDS_OF_A_DAY:
        raise values.bad_value(subject, seconds, f"Give up to {SECONDS_OF_A_DAY} seconds.")
    return seconds


class Destination(NamedTuple):
    """Where an export is written."""

    #: None stands for the current directory.
    path: Path | None
    is_directory: bool


@value_type("path")
def destination(subject: Setting, value: object, _context: Context) -> Destination:
    """Return a file or a directory. A directory that does not exist yet is typed with a slash at its end."""
    typed = values.string(subject, value)
    if not typed:
        return Destination(None, is_directory=True)
    path = values.controller_path(subject, typed)
    return Destination(path, is_directory=typed.endswith("/") or os.path.isdir(path))


@value_type("string or list")
def command_words(subject: Setting, value: object, _context: Context) -> tuple[str, ...]:
    """Return the words of a command. A string is split as a shell would split it."""
    if isinstance(value, list):
        return tuple(map(str, value))
    try:
        return tuple(shlex.split(values.string(subject, value or "")))
    except ValueError as error:
        raise values.bad_value(subject, value, "Close its quotes.") from error
