"""`tfrig doctor`."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from ..parameters import SettingArgument
from ..record import CommandRecord

if TYPE_CHECKING:
    from ..job import Job
    from ..record import Result

HELP = """Say why a TensorFlow does not work, whoever installed it.

PYTHON is an interpreter or a venv. By default it is the project's .venv, or else python3.

It also looks at this directory, at PYTHONPATH and at the other packages there. With `-- COMMAND` it runs a command of
yours that fails, and explains the error.
"""


def _doctor(job: Job) -> Result:
    """Examine an interpreter. In a project that is the venv's, which has what the user has put there too."""
    from ...workflow import goals
    from ...workflow.doctor import examine_host

    session = job.session(goals.DOCTOR)
    settings = session.settings
    venv = settings.venvs.get(next(iter(settings.envs)), "")
    names_a_path = "/python" in next(iter(settings.doctor_command), "")
    if not (settings.doctor_python or names_a_path) and os.path.isdir(venv):
        session = replace(session, settings=replace(settings, doctor_python=venv))
    return examine_host(session)


DOCTOR = CommandRecord(
    name="doctor",
    help=HELP,
    parameters=(SettingArgument("doctor_python", "[PYTHON]", required=False),),
    run_locally=_doctor,
    playbook="doctor.yml",
    names_environment=False,
    setting_after_dashes="doctor_command",
)
