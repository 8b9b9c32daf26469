"""The options that the commands share. They count before and after a command's name."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
DIRECTORY = click.Path(file_okay=False)
#: tfrig's variables, without their prefix, for which the environment may stand in.
FROM_THE_ENVIRONMENT = {"root": "TFRIG_ROOT", "cache_dir": "TFRIG_CACHE_DIR"}


@dataclass
class Options:
    command: str = ""
    project: str = ""
    env: str = ""
    inventory: tuple[str, ...] = ()
    limit: str = ""
    become: bool = False
    ask_become_pass: bool = False
    as_json: bool = False
    quiet: bool = False
    verbose: bool = False
    yes: bool = False
    dry: bool = False
    everything: bool = False
    gpus: tuple[str, ...] = ()
    driver: str = ""
    settings: tuple[str, ...] = ()
    #: tfrig's variables without their prefix, as far as an option or an argument has given them.
    given: dict[str, Any] = field(default_factory=dict)

    def directory(self, name: str) -> str:
        """`root` or `cache_dir`, where the user has chosen it."""
        typed = self.given.get(name) or os.environ.get(FROM_THE_ENVIRONMENT[name], "")
        return typed and os.path.abspath(os.path.expanduser(typed))

    def find_project(self) -> Path | None:
        """The nearest directory, upwards, that has a tfrig.yml."""
        start = Path(self.project or ".").resolve()
        return next((x for x in (start, *([] if self.project else start.parents)) if (x / "tfrig.yml").exists()), None)


def current(**given: Any) -> Options:
    context = click.get_current_context()
    options = context.ensure_object(Options)
    options.command = context.info_name or ""
    options.given |= {name: value for name, value in given.items() if value}
    if (options.limit or options.become or options.ask_become_pass) and not options.inventory:
        raise click.UsageError("--limit, -b and -K go with -i.")
    return options


def option(*names: str, **keywords: Any) -> Callable[[F], F]:
    """Its value goes into the `Options`: a field of its name, or else `given`."""

    def keep(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        options, name = context.ensure_object(Options), parameter.name or ""
        if value:
            place = vars(options) if hasattr(options, name) else options.given
            place[name] = (*place.get(name, ()), *value) if parameter.multiple else value

    return click.option(*names, expose_value=False, callback=keep, **keywords)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _complete_gpu(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from ..catalog.loader import shipped_catalog  # noqa: PLC0415

    makers = shipped_catalog().read("cards")["cards"].values()
    return [x for archs in makers for names in archs.values() for x in names if x.lower().startswith(start.lower())]


def complete_release(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from ..catalog.loader import shipped_catalog  # noqa: PLC0415

    series = (".".join(release.split(".")[:2]) for release in shipped_catalog().releases)
    return [each for each in dict.fromkeys(("latest", *series)) if each.startswith(start)]


environment = _together(
    option("-r", "--requirements", metavar="FILE", type=click.Path(dir_okay=False), help="Your dependency file."),
    option("--python", metavar="VERSION", help="Such as 3.11. By default the newest that fits."),
    option("--accelerator", metavar="KIND", help="cuda, rocm or cpu. By default that of this machine's GPUs."),
    option("--with", metavar="NAME", multiple=True, help="A component, such as jupyter, tensorrt or nccl."),
    option("--as-of", metavar="DATE", help="Take the packages of that day, such as 2019-12-31."),
)
hardware = _together(
    option(
        *("--gpu", "gpus"),
        metavar="NAME",
        multiple=True,
        shell_complete=_complete_gpu,
        help='Declare a GPU, such as "RTX 4090", or none.',
    ),
    option("--driver", metavar="VERSION", help="Declare the NVIDIA driver's version."),
)
frozen = option("--frozen", is_flag=True, help="Fail where the lock is missing or stale.")
check_hashes = option("--check-hashes", is_flag=True, help="Compare every file's content, not only its size and time.")
consent = option("-y", "--yes", is_flag=True, help="Install a GPU driver without asking.")
dry = option("--dry-run", "dry", is_flag=True, help="Say what would happen, and change nothing.")
force = option("--force", is_flag=True, help="Go on although it is in use, or other nodes share ROOT.")
common = _together(
    option("--project", metavar="DIR", type=DIRECTORY, help="By default the nearest, upwards, with a tfrig.yml."),
    option("--env", metavar="NAME", help="One of several environments."),
    option("--root", metavar="DIR", type=DIRECTORY, help="Where environments are kept. [env: TFRIG_ROOT]"),
    option("--cache-dir", metavar="DIR", type=DIRECTORY, help="Where downloads are kept. [env: TFRIG_CACHE_DIR]"),
    option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="Any other setting. [env: TFRIG_SET]"),
    option("-i", "--inventory", metavar="INVENTORY", multiple=True, help="Run the playbook on these hosts."),
    option("--limit", metavar="HOSTS", help="With -i: only these."),
    option("-b", "--become", is_flag=True, help="With -i: install as root."),
    option("-K", "--ask-become-pass", is_flag=True, help="With -i: ask for the password of sudo."),
    option("--json", "as_json", is_flag=True, help="Print the report, and nothing else."),
    option("-q", "--quiet", is_flag=True, help="Print only errors."),
    option("-v", "--verbose", is_flag=True, help="Print every step and check."),
)
