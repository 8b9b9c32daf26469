"""`tfrig install`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import ENVIRONMENT, GROUPS, HARDWARE, NO_SWITCH, VERSION, YES, SettingOption
from ..record import CommandRecord, Groups, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Lock, install and verify TensorFlow, and make it live.

VERSION is a release or a range of them, such as 2.15, ">=2.16,<2.19" or latest.

If there is no tfrig.yml yet, this command first does what `tfrig init` does. The version and the options that describe
the environment are written into tfrig.yml.

It also installs the group dev. The other commands keep to the groups of the last install.
"""


def install_project(job: Job) -> Result:
    """Install the project's environments on this machine."""
    from ..installing import Installation

    return Installation(job).run()


INSTALL = CommandRecord(
    name="install",
    help=HELP,
    parameters=(
        VERSION,
        *ENVIRONMENT,
        *GROUPS,
        SettingOption("frozen"),
        NO_SWITCH,
        *HARDWARE,
        YES,
        SettingOption("check_hashes"),
    ),
    run_locally=install_project,
    playbook="gpu_box.yml",
    project=ProjectUse.CREATES,
    writes=True,
    groups=Groups.DEV,
    synonyms=("sync",),
)
