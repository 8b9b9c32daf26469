"""The commands and their arguments. `--help` and `run` must start fast, so the rest of tfrig is imported late."""

import difflib
import signal
import sys
from collections.abc import Callable
from typing import Any

import click

from . import options, venv
from .options import Options, check_hashes, common, consent, current, dry, environment, force, frozen, hardware, option

version = click.argument("version", required=False, shell_complete=options.complete_release)
#: What people type for a command, from other tools.
SYNONYMS = {"sync": "install", "init": "install", "upgrade": "update", "rm": "remove", "ls": "list", "clean": "gc"}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            near = SYNONYMS.get(args[0]) or next(iter(difflib.get_close_matches(args[0], self.commands, 1)), None)
            ctx.fail(f"There is no command {args[0]!r}." + (f" Did you mean {near}?" if near else ""))
        return super().resolve_command(ctx, args)


def _show_version(context: click.Context, _parameter: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        from ..base.collection import COLLECTION, load_yaml  # noqa: PLC0415

        click.echo(f"tfrig {load_yaml((COLLECTION / 'galaxy.yml').read_bytes())['version']}")
        context.exit()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("-V", "--version", is_flag=True, expose_value=False, callback=_show_version, help="Show the version.")
@common
def tfrig() -> None:
    """A locked, verified TensorFlow, with the Python, CUDA or ROCm, and libraries that match it.

    Start with `tfrig install` in your project's directory, and then `tfrig run python train.py`.
    """


def command(*decorators: Any, name: str | None = None, **keywords: Any) -> Callable[[Any], click.Command]:
    def register(function: Any) -> click.Command:
        for decorator in reversed((*decorators, common)):
            function = decorator(function)
        return tfrig.command(name, **keywords)(function)

    return register


def carry_out(chosen: Options, *packages: str) -> None:
    from .commands import carry_out  # noqa: PLC0415

    if not carry_out(chosen, packages):
        sys.exit(1)


@command(version, environment, frozen, hardware, consent, check_hashes)
def install(version: str | None) -> None:
    """Lock, install, verify and switch.

    VERSION is such as 2.15, ">=2.16,<2.19" or latest. With no tfrig.yml yet, it makes one, and takes this directory's
    dependency file.
    """
    carry_out(current(tensorflow=version))


@command(
    click.argument("packages", metavar="PACKAGE...", nargs=-1),
    click.option("-e", "--editable", metavar="PATH", multiple=True, help="A project whose edits count at once."),
    environment,
    hardware,
    consent,
)
def add(packages: tuple[str, ...], editable: tuple[str, ...]) -> None:
    """Add packages to tfrig.yml, and install.

    Write each as pip takes it: pandas, "scipy<1.12", a path or git+https://HOST/PATH@TAG. A file that -r names joins
    those that the project has.
    """
    chosen = current()
    if not (packages or editable or "requirements" in chosen.given):
        raise click.UsageError("Name a package, a directory with -e, or a file with -r.")
    carry_out(chosen, *packages, *(f"-e {path}" for path in editable))


@command(click.argument("packages", metavar="PACKAGE...", nargs=-1, required=True), hardware, consent)
def remove(packages: tuple[str, ...]) -> None:
    """Remove packages from tfrig.yml, and install."""
    carry_out(current(), *packages)


@command(click.argument("packages", metavar="[PACKAGE]...", nargs=-1), hardware, consent)
def update(packages: tuple[str, ...]) -> None:
    """Renew the lock, and install.

    With names, only those packages move, and what they force.
    """
    carry_out(current(update=list(packages) or True))


@command(
    *(click.argument("words", metavar="COMMAND...", nargs=-1, required=True), frozen, hardware, consent),
    context_settings={"allow_interspersed_args": False},
)
def run(words: tuple[str, ...]) -> None:
    """Run a program in the project's .venv.

    It installs first if tfrig.yml, its dependency file or the lock has changed.
    """
    chosen = current()
    if chosen.inventory or chosen.as_json:
        raise click.UsageError("run starts a program on this machine, so it takes neither -i nor --json.")
    if (found := venv.current(chosen)) is None:
        carry_out(chosen)
        found = venv.of(chosen)
    venv.become(found, words)


@command(version, environment, hardware)
def plan(version: str | None) -> None:
    """Say what would be installed, or why not.

    It writes nothing, and needs no network.
    """
    carry_out(current(tensorflow=version))


@command(environment, frozen, hardware)
def lock() -> None:
    """Write the locks, and install nothing.

    --gpu adds a lock for that kind of machine. Those that are there already are kept in step.
    """
    carry_out(current())


@command(name="list")
def list_environments() -> None:
    """List environments and generations, with their sizes."""
    carry_out(current())


@command(hardware)
def status() -> None:
    """Say what is live beside what is wanted."""
    carry_out(current())


@command(check_hashes, hardware)
def verify() -> None:
    """Prove that the live environment still works."""
    carry_out(current())


@command(click.argument("python", required=False))
def doctor(python: str | None) -> None:
    """Say why a TensorFlow does not work, whoever installed it.

    PYTHON is an interpreter or a venv. By default it is the project's, or else python3.
    """
    carry_out(current(doctor_python=python))


@command(
    click.argument("generation", required=False, type=click.IntRange(1)),
    option("--restore-lock", is_flag=True, help="With -i: write that generation's lock too."),
    dry,
)
def rollback(generation: int | None) -> None:
    """Go back to the generation before, or to GENERATION.

    tfrig.yml and the locks go back with it. A dependency file is never edited.
    """
    carry_out(current(generation=generation))


@command(
    option("--keep", metavar="N", help="How many older generations stay. By default 2."),
    option("--all", "everything", is_flag=True, help="Those of every environment in ROOT."),
    force,
    dry,
)
def gc() -> None:
    """Remove the project's old generations, and what only they need.

    Outside a project, it takes those of every environment.
    """
    carry_out(current())


@command(option("--all", "everything", is_flag=True, help="Every environment, the store and the cache."), force, dry)
def uninstall() -> None:
    """Remove the project's environments.

    tfrig.yml, the locks and what you have put in .venv stay.
    """
    carry_out(current())


@command(option("-o", "--output", "bundle", metavar="FILE", help="By default tfrig-bundle.tar."), frozen, hardware)
def bundle() -> None:
    """Pack the lock and its files, for a site with no network.

    There, run `tfrig install --set bundle=FILE`.
    """
    carry_out(current())


@command(
    click.argument("kind", metavar="FORMAT", type=click.Choice(["cyclonedx", "pylock", "oci"], case_sensitive=False)),
    option("-o", "--output", "export_path", metavar="PATH", help="A file or a directory. By default the current one."),
    option("--base", "export_base", metavar="IMAGE", help="For oci: an image in Docker, or an archive of one."),
    hardware,
)
def export(kind: str) -> None:
    """Write the lock as a bill of materials, a pylock.toml or an image.

    FORMAT is cyclonedx, pylock or oci.
    """
    carry_out(current(export=kind))


@command(hardware)
def build() -> None:
    """Build TensorFlow for this CPU and these GPUs."""
    carry_out(current())


@command(
    click.argument("script", required=False, type=click.Path(dir_okay=False)),
    click.argument("words", metavar="[ARGUMENTS]...", nargs=-1, type=click.UNPROCESSED),
    option("--rounds", "benchmark_rounds", metavar="N", help="How often each side runs. By default 5."),
    context_settings={"ignore_unknown_options": True},
)
def benchmark(script: str | None, words: tuple[str, ...]) -> None:
    """Measure the environment beside the official wheel.

    With SCRIPT, time that on both, and say which to keep. After --, every word is the script's.
    """
    if script and script.startswith("-"):
        raise click.NoSuchOption(script)
    carry_out(current(benchmark_script=script, benchmark_args=list(words)))


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Until there is something to clean up.
    tfrig(prog_name="tfrig")
