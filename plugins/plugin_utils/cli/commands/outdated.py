"""`tfrig outdated`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import HARDWARE
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Show what could be newer, and what holds it back.

Beside the locked version it shows the one that `tfrig update` would take, and the newest. It writes nothing.
"""


def _compare(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.outdated import outdated_all

    return outdated_all(job.session(goals.OUTDATED))


OUTDATED = CommandRecord(
    name="outdated", help=HELP, parameters=HARDWARE, run_locally=_compare, project=ProjectUse.REQUIRED
)
