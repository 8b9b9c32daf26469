"""`tfrig build`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import HARDWARE
from ..record import CommandRecord, ProjectUse

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Build TensorFlow from source for this CPU and these GPUs.

The wheel goes into the cache. An install takes it from there if tfrig.yml says `wheel: build`.
"""


def _build(job: Job) -> Result:
    from ...workflow import goals
    from ...workflow.build import build_wheels

    return build_wheels(job.session(goals.BUILD))


BUILD = CommandRecord(
    name="build",
    help=HELP,
    parameters=HARDWARE,
    run_locally=_build,
    playbook="build_wheel.yml",
    project=ProjectUse.REQUIRED,
)
