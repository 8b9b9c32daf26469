"""Collects the settings of one command line: those of TFRIG_SET, --set, and the options that stand for settings."""

import os
import re
import shlex
from typing import Any

import click

from ...module_utils.common.formatting import truncate
from ..config import values
from ..config.records.model import PREFIX
from ..config.records.table import SETTINGS
from .options import Options

#: What --gpu takes for an architecture. Anything else is the name of a card.
ARCHITECTURE = re.compile(r"(?i)gfx[0-9a-f]+|(sm_?|compute_?)\d+[af]?|\d\d?\.\d")


def given_settings(options: Options) -> dict[str, Any]:
    """Return the settings by their keys. A setting's own option wins over --set, which wins over TFRIG_SET."""
    given: dict[str, Any] = {}
    for pair in (*_standing_pairs(), *options.pairs):
        key, entry, value = _parse_pair(pair)
        if entry:
            given[key] = values.mapping(key, given.get(key, {})) | {entry: value}
        else:
            given[key] = value
    merged = given | options.given
    for key, value in options.given.items():
        if isinstance(value, tuple) and key != "with":  # The settings take a repeated option as a list.
            merged[key] = list(value)
    if "with" in given:  # The components of --with join those of --set.
        merged["with"] = [given["with"], *options.given.get("with", ())]
    if options.no_switch:
        merged["switch"] = "false"
    return merged


def declared_hardware(options: Options) -> dict[str, Any]:
    """Return the entries of the setting `hardware` that --gpu and --driver give."""
    declared: dict[str, Any] = {}
    if options.driver:
        declared["nvidia_driver"] = options.driver
    if options.gpus:
        declared["gpus"] = [_gpu(name) for name in options.gpus if name.lower() != "none"]
    return declared


def _standing_pairs() -> list[str]:
    try:
        return shlex.split(os.environ.get("TFRIG_SET", ""))
    except ValueError as error:
        raise click.UsageError(f"TFRIG_SET cannot be read: {error}.") from None


def _parse_pair(pair: str) -> tuple[str, str, str]:
    """Return the key, the entry and the value of `KEY=VALUE` or `KEY.ENTRY=VALUE`."""
    path, equals, value = pair.partition("=")
    if not equals:  # It is not quoted, since it may be a password.
        raise click.UsageError("--set cannot take it. Write KEY=VALUE.")
    key, __, entry = path.strip().removeprefix(PREFIX).replace("-", "_").partition(".")
    settable = [record.key for record in SETTINGS.values() if record.in_set_option]
    if key not in settable:
        raise click.UsageError(f"--set cannot take {truncate(key)}. {values.suggestion(key, settable)}".strip())
    return key, entry, value


def _gpu(name: str) -> dict[str, str]:
    if not ARCHITECTURE.fullmatch(name.strip()):
        return {"name": name}
    return {"vendor": "amd" if "gfx" in name.lower() else "nvidia", "arch": name}
