"""`tfrig run`. With nothing to install, it starts the program without importing the workflow."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .. import venv
from ..options import Options
from ..parameters import HARDWARE, YES, SettingOption, argument, option
from ..record import CommandRecord, ProjectUse, execute

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Run a program in the project's .venv.

COMMAND is the program and its arguments, or a Python script. Signals, input and the exit status are the program's.

If tfrig.yml, a dependency file, a local package or the lock has changed since the last install, it installs first.
While a generation is staged it never switches, and the program runs in the live one.
"""


def _main(command: CommandRecord, options: Options) -> None:
    if options.as_json:
        raise click.UsageError("run leaves the output to your program, so it does not take --json.")
    if options.staged or not venv.is_up_to_date(options):
        execute(command, options)
    if options.staged:
        venv.exec_in_generation(Path(options.generation), options.program)
    venv.exec_in_venv(venv.path_of(options), options.program)


def _install_first(job: Job) -> Result | None:
    from ..installing import Installation, staged_generation

    if job.options.staged:
        job.options.generation = staged_generation(job)
        return None
    return Installation(job).run_before_a_program()


RUN = CommandRecord(
    name="run",
    help=HELP,
    parameters=(
        argument("program", metavar="COMMAND...", nargs=-1, required=True),
        option("--staged", is_flag=True, help="Run it in the staged generation, as that is."),
        SettingOption("frozen"),
        *HARDWARE,
        YES,
    ),
    run_locally=_install_first,
    project=ProjectUse.REQUIRED,
    writes=True,
    main=_main,
    parsing={"allow_interspersed_args": False},
    starts_program=True,
)
