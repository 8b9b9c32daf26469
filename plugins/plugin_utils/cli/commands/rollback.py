"""`tfrig rollback`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..parameters import DRY_RUN, SettingArgument, SettingOption
from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Make an earlier generation live again.

GENERATION is a number that `tfrig list` shows. By default it is the generation from which the live one was made.

tfrig.yml and the locks go back with it. A dependency file is never edited.
"""


def _roll_back(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.rollback import roll_back_all
    from .. import interrupts

    with interrupts.ignored():
        return roll_back_all(job.session(goals.ROLLBACK))


ROLLBACK = CommandRecord(
    name="rollback",
    help=HELP,
    parameters=(
        SettingArgument(
            "generation", "[GENERATION]", noun="`tfrig rollback GENERATION`", required=False, type=click.IntRange(1)
        ),
        SettingOption("restore_lock"),
        DRY_RUN,
    ),
    run_locally=_roll_back,
    playbook="rollback.yml",
    writes=True,
)
