"""`tfrig lock`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import ENVIRONMENT, HARDWARE, SettingOption
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Write the project's locks, and install nothing.

With --gpu it adds a lock for that kind of machine. The locks that the project has for other machines are kept in step.
With --frozen it writes nothing, and fails if a lock is missing or stale.
"""


def _lock(job: Job) -> Result:
    from ...workflow import goals, transaction

    hooks = job.hooks()
    return transaction.lock_all_classes(job.session(goals.LOCK), hooks)


LOCK = CommandRecord(
    name="lock",
    help=HELP,
    parameters=(*ENVIRONMENT, SettingOption("frozen"), *HARDWARE),
    run_locally=_lock,
    playbook="lock.yml",
    project=ProjectUse.CREATES,
    writes=True,
)
