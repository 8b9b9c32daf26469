"""`tfrig status`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import HARDWARE
from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Compare what is live with what the project asks for.

It also says when each environment was last verified, whether a reboot is pending, and how much gc would free. It
changes nothing.
"""


def _status(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.status import status_all

    return status_all(job.session(goals.STATUS))


STATUS = CommandRecord(
    name="status",
    help=HELP,
    parameters=HARDWARE,
    run_locally=_status,
    playbook="status.yml",
    is_quick=True,
)
