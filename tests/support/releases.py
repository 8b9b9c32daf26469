"""The commits that count as released. What they have stored must open in every later one."""

import subprocess

import pytest

from tests.support.playbooks import CHECKOUT

#: It has format 1 of the lock, store, generation, bundle and report.
FIRST = "ae30d86"
#: It has format 1 of a project.
WITH_PROJECTS = "e89636d"


def checkout_of(commit, directory):
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"needs commit {commit}, which a shallow clone lacks")
    directory.mkdir()
    subprocess.run(["tar", "-xC", directory], input=archive.stdout, check=True)
    return directory
