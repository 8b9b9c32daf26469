"""`tfrig bundle`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import GROUPS, HARDWARE, SettingOption
from ..record import CommandRecord, Groups, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Pack the lock and its files for a site with no network.

At that site, run `tfrig install --set bundle=FILE` in a copy of the project.
"""


def _bundle(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.bundle import make_bundle

    return make_bundle(job.session(goals.BUNDLE))


BUNDLE = CommandRecord(
    name="bundle",
    help=HELP,
    parameters=(SettingOption("bundle"), SettingOption("frozen"), *GROUPS, *HARDWARE),
    run_locally=_bundle,
    playbook="bundle.yml",
    project=ProjectUse.REQUIRED,
    writes=True,
    groups=Groups.DEV,
)
