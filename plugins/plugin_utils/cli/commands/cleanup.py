"""`tfrig gc` and `tfrig uninstall`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from ..options import Options
from ..parameters import DRY_RUN, SettingOption, option
from ..record import CommandRecord, Variables

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

GC_HELP = """Remove old generations, and the files that only they need.

In a project it removes those of the project's environments. Outside a project, or with --all, it removes those of every
environment in ROOT.
"""
UNINSTALL_HELP = """Remove the project's environments.

tfrig.yml, the locks and what you have put into .venv stay. Outside a project, name an environment with --env, or remove
everything with --all.
"""


def _collect_garbage(job: Job) -> Result:
    from ...workflow import gc, goals

    session = job.session(goals.GC)
    if job.options.everything:
        session = replace(session, settings=replace(session.settings, project=None))
    return gc.collect_garbage(session)


def _gc_variables(job: Job, variables: Variables) -> Variables:
    """Leave the project out with --all, since it would limit the playbook to its own environments."""
    if job.options.everything:
        return {name: value for name, value in variables.items() if name != "tfrig_project"}
    return variables


def _prepare_uninstall(options: Options) -> None:
    if not (options.everything or options.env or options.find_project()):
        raise click.UsageError("This is no project. Name an environment with --env, or all of them with --all.")


def _uninstall(job: Job) -> Result:
    from ...workflow import gc, goals

    session = job.session(goals.UNINSTALL)
    only = () if job.options.everything else tuple(session.settings.envs)
    return gc.uninstall(replace(session, settings=replace(session.settings, only=only)))


def _uninstall_variables(job: Job, variables: Variables) -> Variables:
    """Name the project's environments, since the playbook removes everything where none is named."""
    if job.project and not (job.options.everything or job.options.env):
        return variables | {"tfrig_only": list(job.project.envs)}
    return variables


GC = CommandRecord(
    name="gc",
    help=GC_HELP,
    parameters=(
        SettingOption("keep"),
        option("--all", "everything", is_flag=True, help="Remove the old generations of every environment in ROOT."),
        SettingOption("force"),
        DRY_RUN,
    ),
    run_locally=_collect_garbage,
    playbook="gc.yml",
    synonyms=("clean",),
    playbook_variables=_gc_variables,
    takes_any_environment=True,
)
UNINSTALL = CommandRecord(
    name="uninstall",
    help=UNINSTALL_HELP,
    parameters=(
        option("--all", "everything", is_flag=True, help="Remove every environment, the store and the cache."),
        SettingOption("force"),
        DRY_RUN,
    ),
    run_locally=_uninstall,
    playbook="uninstall.yml",
    writes=True,
    prepare=_prepare_uninstall,
    playbook_variables=_uninstall_variables,
    takes_any_environment=True,
)
