"""Builds the command line from the commands' records.

`tfrig --help` and completion must be quick, so nothing that this module imports may import the workflow.
"""

import difflib
from functools import partial

import click

from .commands import COMMANDS
from .options import Options
from .parameters import COMMON
from .record import CommandRecord

HELP = """Install a locked, verified TensorFlow, with the Python, CUDA or ROCm, and libraries that match it.

Start with `tfrig install` in your project's directory, and then use `tfrig run python train.py`.
"""


class CommandGroup(click.Group):
    """Lists the commands in the order of their table, and answers a mistyped one with the nearest."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in self.commands and not ctx.resilient_parsing:
            meant = [command.name for command in COMMANDS.values() if name in command.synonyms]
            meant += difflib.get_close_matches(name, self.commands, 1)
            suggestion = f" Did you mean {meant[0]}?" if meant else ""
            ctx.fail(f"There is no command {name!r}.{suggestion}")
        return super().resolve_command(ctx, args)


class CommandWithDashes(click.Command):
    """A command that gives the words after `--` to a setting, and not to its own arguments."""

    setting = ""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            dashes = args.index("--")
            ctx.ensure_object(Options).given[self.setting] = args[dashes + 1 :]
            args = args[:dashes]
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


def _show_version(context: click.Context, _parameter: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        from ..base.collection import COLLECTION, load_yaml  # noqa: PLC0415

        galaxy = load_yaml((COLLECTION / "galaxy.yml").read_bytes())
        click.echo(f"tfrig {galaxy['version']}")
        context.exit()


def _start(command: CommandRecord) -> None:
    """Refuse options that do not go together, and hand over to the command."""
    options = click.get_current_context().ensure_object(Options)
    if (options.limit or options.become or options.ask_become_pass) and not options.inventory:
        raise click.UsageError("--limit, -b and -K go with -i.")
    if options.inventory and command.playbook is None:
        raise click.UsageError(f"{command.name} works only on this machine, so it does not take -i.")
    if options.everything and options.env:
        raise click.UsageError("Give either --env or --all.")
    if command.prepare:
        command.prepare(options)
    command.main(command, options)


def click_command(command: CommandRecord) -> click.Command:
    """Return the command that click parses and runs for a record."""
    kind = CommandWithDashes if command.setting_after_dashes else click.Command
    made = kind(
        name=command.name,
        help=command.help,
        params=[*command.parameters, *COMMON],
        context_settings=dict(command.parsing),
        callback=partial(_start, command),
    )
    if isinstance(made, CommandWithDashes):
        made.setting = command.setting_after_dashes
    return made


SHOW_VERSION = click.Option(
    ["-V", "--version"], is_flag=True, expose_value=False, callback=_show_version, help="Show the version of tfrig."
)
tfrig = CommandGroup(
    name="tfrig",
    help=HELP,
    params=[SHOW_VERSION, *COMMON],
    commands=[click_command(command) for command in COMMANDS.values()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
