"""`tfrig plan`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import ENVIRONMENT, HARDWARE, VERSION
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Say what would be installed, or why nothing can be.

It takes the VERSION and the options of `tfrig install`. It writes nothing, and needs no network. To plan for another
machine, declare its hardware with --gpu and --driver.
"""


def _plan(job: Job) -> Result:
    from ...workflow import goals, pipeline

    return pipeline.plan_all(job.session(goals.PLAN))


PLAN = CommandRecord(
    name="plan",
    help=HELP,
    parameters=(VERSION, *ENVIRONMENT, *HARDWARE),
    run_locally=_plan,
    playbook="plan.yml",
    project=ProjectUse.DRAFTS,
    is_quick=True,
    names_environment=False,
)
