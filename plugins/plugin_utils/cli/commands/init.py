"""`tfrig init`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..options import Options
from ..parameters import ENVIRONMENT, HARDWARE, argument, option
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job

HELP = """Read the project, and write its tfrig.yml.

It finds TensorFlow, Python and the packages from what the project declares, and from its code, its history and its
README. It runs none of that code, and installs nothing. Each line of tfrig.yml gets its reason.

With PATHs it reads only those source files, notebooks, directories and saved models. With --from it takes the versions
of an environment that you have.
"""


def _prepare(options: Options) -> None:
    if options.paths and options.source_python:
        raise click.UsageError("Give either PATHs or --from.")
    options.project = options.project or "."  # A project above this directory is another one.


def _init(job: Job) -> None:
    from ....module_utils.common.errors import TfrigError, not_none
    from ....module_utils.common.fs import explained_os_errors
    from ....module_utils.common.text import Setting
    from ...workflow import goals

    if job.saved:
        fix = "Edit it, or move it away to have the project read again."
        raise TfrigError("name-taken", f"{job.saved.path} exists already, and is left as it is.", fix)
    project = not_none(job.project)
    session = job.session(goals.LOCK)
    session.request(next(iter(project.envs)))  # A mistake in an option is refused before it is written.
    with explained_os_errors(Setting("project")):
        job.save(session.journal)
    job.console.result(project.text.rstrip())
    job.console.report({"path": str(project.path), "settings": project.data})
    job.console.note("Wrote tfrig.yml. `tfrig install` installs it.")


INIT = CommandRecord(
    name="init",
    help=HELP,
    parameters=(
        argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True)),
        option(
            "--from", "source_python", metavar="PYTHON", help="Take the versions of this Python, venv or conda prefix."
        ),
        *ENVIRONMENT,
        *HARDWARE,
    ),
    run_locally=_init,
    project=ProjectUse.CREATES,
    writes=True,
    prepare=_prepare,
)
