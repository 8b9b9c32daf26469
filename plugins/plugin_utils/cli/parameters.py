"""The options and arguments that commands share, and how each stores its value in the `Options`."""

from typing import Any

import click

from ..config.records.table import ENVIRONMENT_KEYS, SETTINGS
from .options import Options

PATH_TYPES = {"file": click.Path(dir_okay=False), "directory": click.Path(file_okay=False)}


def option(*names: str, **keywords: Any) -> click.Option:
    """Return an option whose value goes into the field of `Options` that has its name."""
    return click.Option(names, expose_value=False, callback=_store_field, **keywords)


def argument(name: str, **keywords: Any) -> click.Argument:
    """Return an argument whose value goes into the field of `Options` that has its name."""
    return click.Argument([name], expose_value=False, callback=_store_field, **keywords)


class SettingOption(click.Option):
    """The option that a setting's record describes. Its value goes into `Options.given`, or else into `field`."""

    def __init__(self, key: str, field: str = "") -> None:
        record = SETTINGS[key]
        flag = record.flag
        if flag is None:
            raise TypeError(f"the setting {key} has no flag")
        super().__init__(
            [*flag.names, field or key],
            metavar=flag.metavar or None,
            is_flag=True if flag.is_switch else None,
            multiple=flag.multiple,
            type=PATH_TYPES.get(flag.path),
            help=record.flag_help,
            expose_value=False,
            callback=_store_field if field else _store_setting,
        )
        self.key = key


class SettingArgument(click.Argument):
    """An argument that gives a setting. `noun` is what messages call it, where its metavar would not do."""

    def __init__(self, key: str, metavar: str, noun: str = "", **keywords: Any) -> None:
        super().__init__([key], metavar=metavar, expose_value=False, callback=_store_setting, **keywords)
        self.key = key
        self.noun = noun


def _store_field(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    _store(vars(context.ensure_object(Options)), parameter, value)


def _store_setting(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    # The settings take the words of an argument as a list.
    _store(context.ensure_object(Options).given, parameter, list(value) if parameter.nargs == -1 else value)


def _store(place: dict[str, Any], parameter: click.Parameter, value: Any) -> None:
    """Keep a value that was typed. A repeated option adds to what stood before the command's name."""
    name = parameter.name or ""
    if value:
        place[name] = (*place.get(name, ()), *value) if parameter.multiple else value


def _complete_gpu(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from ..catalog.loader import shipped_catalog  # noqa: PLC0415

    return [card.name for card in shipped_catalog().cards if card.name.lower().startswith(start.lower())]


def _complete_release(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from ..catalog.loader import shipped_catalog  # noqa: PLC0415

    series = [".".join(release.split(".")[:2]) for release in shipped_catalog().releases]
    return [version for version in dict.fromkeys(["latest", *series]) if version.startswith(start)]


VERSION = SettingArgument(
    "tensorflow", "[VERSION]", noun="the TensorFlow version", required=False, shell_complete=_complete_release
)
#: The options for an environment's own settings. The commands that make a project write them into tfrig.yml.
ENVIRONMENT = tuple(SettingOption(key) for key in ENVIRONMENT_KEYS if SETTINGS[key].flag)
HARDWARE = (
    option(
        "--gpu",
        "gpus",
        metavar="NAME",
        multiple=True,
        shell_complete=_complete_gpu,
        help='Declare a GPU by its name or architecture, such as "RTX 4090" or 8.9. With none, hide the real ones.',
    ),
    option("--driver", metavar="VERSION", help="Declare the version of the NVIDIA driver."),
)
#: The options that choose the groups of packages.
GROUPS = (SettingOption("install_groups"), option("--no-dev", is_flag=True, help="Leave the group dev out."))
YES = option("-y", "--yes", is_flag=True, help="Install a GPU driver without asking.")
NO_SWITCH = option("--no-switch", is_flag=True, help="Stage the new generation, and leave the live one live.")
DRY_RUN = option("--dry-run", "dry", is_flag=True, help="Say what would happen, and change nothing.")
#: The options that every command takes.
COMMON = (
    SettingOption("project", field="project"),
    SettingOption("only", field="env"),
    SettingOption("root"),
    SettingOption("cache_dir"),
    option("--set", "pairs", metavar="KEY=VALUE", multiple=True, help="Give any other setting. [env: TFRIG_SET]"),
    option("-i", "--inventory", metavar="INVENTORY", multiple=True, help="Run the command's playbook on these hosts."),
    option("--limit", metavar="HOSTS", help="With -i, run only on these hosts."),
    option("-b", "--become", is_flag=True, help="With -i, install as root."),
    option("-K", "--ask-become-pass", is_flag=True, help="With -i, ask for the password of sudo."),
    option("--json", "as_json", is_flag=True, help="Print the report as JSON, and nothing else."),
    option("-q", "--quiet", is_flag=True, help="Print only errors."),
    option("-v", "--verbose", is_flag=True, help="Print every step and check."),
)
