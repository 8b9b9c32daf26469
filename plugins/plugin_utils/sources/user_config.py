"""What the user has told pip, uv and conda about their network, by variables and in those tools' own files."""

from __future__ import annotations

import configparser
import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import read_bytes
from ..base.collection import load_yaml, read_toml
from ..project.model import Index, index_at
from ..project.uv_sources import with_login_of

CHANNEL = "conda-forge"
#: Each of these sections of a pip.conf wins over those before it.
PIP_SECTIONS = ("global", "install")


@dataclass(frozen=True)
class UserConfig:
    """The settings of those tools that tfrig follows. Each is empty where none of them has it."""

    #: The URLs that stand for PyPI and for conda-forge.
    index: str = field(repr=False)
    channel: str = field(repr=False)
    extra_indexes: tuple[Index, ...] = field(repr=False)
    proxy: str = field(repr=False)
    ca_bundle: str
    client_certificate: str
    #: The servers whose certificates are not checked.
    unchecked: tuple[str, ...]
    timeout: float
    uses_keyring: bool


def read_user_config(project: Path | None) -> UserConfig:
    """Read the settings. A variable wins over a file, and uv's word over pip's."""
    pip = _pip_files() | _variables("PIP_")
    uv = _uv_files(project)
    uv_variables = _variables("UV_")
    conda = _conda_files() | _variables("MAMBA_") | _variables("CONDA_")
    tables = [table for table in uv.get("index", ()) if not table.get("explicit")]
    defaults = [_url_of(table) for table in tables if table.get("default")]
    extras = [*uv_variables.get("index", "").split(), *uv_variables.get("extra-index-url", "").split()]
    extras = [*map(_named_url, extras), *(_url_of(table) for table in tables if not table.get("default"))]
    extras += uv.get("extra-index-url", ())
    hosts = [*uv_variables.get("insecure-host", "").split(), *uv.get("allow-insecure-host", ())]
    index = _first(
        _named_url(uv_variables.get("default-index", "")),
        uv_variables.get("index-url"),
        os.environ.get("PIP_INDEX_URL"),
        *defaults,
        uv.get("index-url"),
        pip.get("index-url"),
    )
    return UserConfig(
        index=index,
        channel=_channel(conda),
        extra_indexes=tuple(
            index_at(url, Path.cwd(), "extra") for url in extras or pip.get("extra-index-url", "").split()
        ),
        proxy=_first(pip.get("proxy"), (conda.get("proxy-servers") or {}).get("https")),
        ca_bundle=_first(*(path for path in (pip.get("cert"), conda.get("ssl-verify")) if _is_a_file(path))),
        client_certificate=os.path.expanduser(_first(os.environ.get("SSL_CLIENT_CERT"), pip.get("client-cert"))),
        unchecked=tuple(re.sub(r"^\w+://|/.*", "", host) for host in (*hosts, *pip.get("trusted-host", "").split())),
        timeout=_seconds(_first(uv_variables.get("http-timeout"), pip.get("timeout"), pip.get("default-timeout"))),
        uses_keyring=any(each.get("keyring-provider") in ("subprocess", "import") for each in (uv_variables, uv, pip)),
    )


def _first(*values: object) -> str:
    return next((str(value).strip() for value in values if value), "")


def _is_a_file(path: object) -> bool:
    return isinstance(path, str) and os.path.isfile(os.path.expanduser(path))


def _seconds(typed: str) -> float:
    with contextlib.suppress(ValueError):
        return min(float(typed), 3600)
    return 0


def _variables(prefix: str) -> dict[str, Any]:
    """Return the variables with a prefix, by the names that their settings have in files."""
    found = {name.removeprefix(prefix): value for name, value in os.environ.items() if name.startswith(prefix)}
    return _with_dashes({name.lower(): value for name, value in found.items() if value})


def _with_dashes(settings: dict[str, Any]) -> dict[str, Any]:
    return {str(key).replace("_", "-"): value for key, value in settings.items()}


def _named_url(typed: str) -> str:
    """Return the URL of uv's `NAME=URL`, with the login that uv's variables have for that name."""
    named = re.fullmatch(r"([\w.-]+)=(.*)", typed)
    return with_login_of(named[1], named[2]) if named else typed


def _url_of(table: dict[str, Any]) -> str:
    return with_login_of(table.get("name", ""), table["url"])


def _config_dirs() -> list[Path]:
    """Return the system's directories for configuration, and last the user's."""
    system = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    return [*map(Path, reversed(system)), Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()]


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[str]:
    """Yield the text of a file, which is empty if it is missing. Name a file that turns out to be malformed."""
    try:
        yield read_bytes(path).decode("utf-8-sig")
    except (ValueError, configparser.Error, yaml.YAMLError, TypeError, AttributeError, KeyError) as error:
        # The parser's own words would quote a line, which may hold a password.
        message = f"{path} is malformed, and it may name the index that your packages must come from."
        raise TfrigError("bad-value", message, "Correct it, or move it away.") from error


def _pip_files() -> dict[str, Any]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return {}
    *system, own = (directory / "pip/pip.conf" for directory in _config_dirs())
    of_the_user = [Path.home() / ".pip/pip.conf", own]
    if sys.platform == "darwin":
        of_the_user.append(Path.home() / "Library/Application Support/pip/pip.conf")
    paths = [*system, Path("/etc/pip.conf"), *([] if os.path.isfile(named) else of_the_user)]
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes="#")
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-")  # type: ignore[method-assign]
    for path in (*paths, Path(named)):
        with _reading(path) as content:
            parser.read_file(content.splitlines())
    sections = [parser[name] for name in PIP_SECTIONS if name in parser]
    return {key: value.strip("\"'") for section in sections for key, value in section.items() if value}


def _uv_files(project: Path | None) -> dict[str, Any]:
    """Return uv's settings. A nearer file wins, and its lists come before those of the others."""
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true"):
        return {}
    paths = [Path("/etc/uv/uv.toml"), *(directory / "uv/uv.toml" for directory in _config_dirs())]
    if project:
        paths.append(project / "uv.toml")
    if named := os.environ.get("UV_CONFIG_FILE"):
        paths = [Path(named)]
    settings: dict[str, Any] = {}
    for path in paths:
        with _reading(path) as content:
            top = read_toml(content) if content else {}
            for table in top.get("index", ()):
                table["url"] = table["url"] if "://" in table["url"] else str(path.parent / table["url"])
            for key, value in (*top.items(), *top.get("pip", {}).items()):
                settings[key] = [*value, *settings.get(key, ())] if isinstance(value, list) else value
    return settings


def _conda_files() -> dict[str, Any]:
    home = Path.home()
    places = [Path("/etc/conda"), _config_dirs()[-1] / "conda", home / ".conda", home]
    paths = [place / name for place in places for name in (".condarc", "condarc", ".mambarc")]
    settings: dict[str, Any] = {}
    for path in (*paths, Path(os.environ.get("CONDARC", ""))):
        with _reading(path) as content:
            settings |= _with_dashes(load_yaml(os.path.expandvars(content)) or {}) if content else {}
    return settings


def _channel(conda: dict[str, Any]) -> str:
    """Return the URL that stands for conda-forge: that of a mirror of it, or the one below a server of channels."""
    listed: Iterable[str] = conda.get("channels") or ()
    if isinstance(listed, str):
        listed = listed.split(",")
    mirrors = [*(conda.get("mirrored-channels") or {}).get(CHANNEL, ()), *(url for url in listed if CHANNEL in url)]
    servers = ((conda.get("custom-channels") or {}).get(CHANNEL), conda.get("channel-alias"))
    urls = [*mirrors, *(f"{server.rstrip('/')}/{CHANNEL}" for server in servers if server)]
    return _first(*(url for url in urls if "://" in url and "/label/" not in url))
