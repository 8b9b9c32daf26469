"""Writes the generated pages of docs/, and the roles' argument specs.

.venv/bin/python -m tools.docs
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import jinja2

from plugins.module_utils.common.suites import SUITES
from plugins.module_utils.common.text import yaml_value
from plugins.plugin_utils.base.collection import COLLECTION, load_yaml
from plugins.plugin_utils.cli.commands import COMMANDS
from plugins.plugin_utils.cli.parameters import COMMON
from plugins.plugin_utils.cli.parser import click_command
from plugins.plugin_utils.cli.record import CommandRecord
from plugins.plugin_utils.config.hardware import DEFAULTS
from plugins.plugin_utils.config.records.model import Group
from plugins.plugin_utils.config.records.table import PROJECT_KEYS, SETTINGS
from tools import argument_specs, support

#: It holds one template for each page.
TEMPLATES = COLLECTION / "tools/pages"


def problem_codes() -> dict[str, dict[str, str]]:
    """Return the meaning of each problem code, by subject."""
    return dict(load_yaml((TEMPLATES / "problem_codes.yml").read_bytes()))


def usage(command: CommandRecord) -> str:
    """Return a command's line of usage, as its `--help` shows it."""
    parsed = click_command(command)
    return " ".join(["tfrig", command.name, *parsed.collect_usage_pieces(click.Context(parsed))])


def option_help(parameters: tuple[click.Parameter, ...]) -> Iterator[tuple[str, str]]:
    """Yield the spelling and the help of each option among the parameters, as `--help` shows them."""
    context = click.Context(click.Command("tfrig"))
    for parameter in parameters:
        if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
            yield record


def files() -> dict[Path, str]:
    """Return the text that each generated file must have."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(usage=usage, option_help=option_help, yaml_value=yaml_value)
    records: dict[str, Any] = {
        "commands": COMMANDS.values(),
        "common_options": COMMON,
        "groups": Group,
        "settings": SETTINGS.values(),
        "project_keys": PROJECT_KEYS,
        "hardware_defaults": DEFAULTS,
        "suites": SUITES,
        "problem_codes": problem_codes(),
    }
    pages = {
        COLLECTION / "docs" / template.stem: environment.get_template(template.name).render(records)
        for template in TEMPLATES.glob("*.md.j2")
    }
    return {**pages, support.PAGE: support.page(), **argument_specs.files()}


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
