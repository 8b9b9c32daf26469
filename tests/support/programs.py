"""Programs of the system that some tests need."""

import os
import shutil

import pytest


def needs(program):
    """Return the program's name. Without it the test is skipped, unless CI is set: `.ci/run` installs them all."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}")
    return program
