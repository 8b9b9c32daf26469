"""`tfrig lock`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import ENVIRONMENT, GROUPS, HARDWARE, VERSION, SettingOption
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Write the project's locks, and install nothing.

It takes the VERSION and the options of `tfrig install`. With --gpu it adds a lock for that kind of machine. The locks
that the project has for other machines are kept in step, and on a Mac it writes only those. With --frozen it writes
nothing, and fails if a lock is missing or stale.
"""


def lock_project(job: Job) -> Result:
    """Write the project's locks."""
    from ...workflow import goals, transaction

    hooks = job.hooks()
    return transaction.lock_all_classes(job.session(goals.LOCK), hooks)


LOCK = CommandRecord(
    name="lock",
    help=HELP,
    parameters=(VERSION, *ENVIRONMENT, *GROUPS, SettingOption("frozen"), SettingOption("relock"), *HARDWARE),
    run_locally=lock_project,
    playbook="lock.yml",
    project=ProjectUse.CREATES,
    writes=True,
)
