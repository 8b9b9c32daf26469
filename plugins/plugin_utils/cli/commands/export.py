"""`tfrig export`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ...config.records.table import SETTINGS
from ..parameters import HARDWARE, SettingArgument, SettingOption
from ..record import CommandRecord, Groups, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Write the lock in a form that other tools read.

FORMAT is cyclonedx for a bill of materials, pylock for a pylock.toml, or oci for a container image. It holds
no group of packages, unless --group names it.
"""


def _export(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.export import export_locks

    return export_locks(job.session(goals.EXPORT))


EXPORT = CommandRecord(
    name="export",
    help=HELP,
    parameters=(
        SettingArgument("export", "FORMAT", type=click.Choice(SETTINGS["export"].type.choices, case_sensitive=False)),
        SettingOption("export_path"),
        SettingOption("export_base"),
        SettingOption("export_live"),
        SettingOption("install_groups"),
        *HARDWARE,
    ),
    run_locally=_export,
    playbook="export.yml",
    project=ProjectUse.REQUIRED,
    groups=Groups.NONE,
)
