"""`tfrig switch`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import DRY_RUN, HARDWARE, SettingOption
from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Make the staged generation live.

`tfrig install --no-switch` stages one. This command compares its files with their manifests, runs your own checks in it
again, and switches. It locks, downloads and assembles nothing. With -i, no host is switched unless all of them can be.
"""


def _switch(job: Job) -> Result:
    from ..installing import switch_project

    return switch_project(job)


SWITCH = CommandRecord(
    name="switch",
    help=HELP,
    parameters=(DRY_RUN, SettingOption("check_hashes"), *HARDWARE),
    run_locally=_switch,
    playbook="switch.yml",
    writes=True,
    synonyms=("promote",),
)
