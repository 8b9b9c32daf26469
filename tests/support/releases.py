"""The newest TensorFlow, and the commits of tfrig that count as released, whose stored data every later one opens."""

import subprocess

import pytest

from plugins.plugin_utils.base.versions import shortened
from plugins.plugin_utils.catalog.loader import shipped_catalog
from tests.support.playbooks import CHECKOUT

#: What `latest` means where nothing holds it back, as a release and as its series.
NEWEST = next(iter(shipped_catalog().releases))
NEWEST_SERIES = shortened(NEWEST, 2)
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
