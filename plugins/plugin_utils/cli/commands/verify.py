"""`tfrig verify`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import HARDWARE, SettingOption
from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Check that the live environment still works.

It compares the installed files with their manifests, and runs the checks of an install again. It repairs nothing.
"""


def _verify(job: Job) -> Result:
    from ...workflow import goals, pipeline

    return pipeline.verify_live(job.session(goals.VERIFY))


VERIFY = CommandRecord(
    name="verify",
    help=HELP,
    parameters=(SettingOption("check_hashes"), *HARDWARE),
    run_locally=_verify,
    playbook="verify.yml",
)
