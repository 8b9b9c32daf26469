"""Fixtures for the scenarios' testinfra tests."""

import os
from functools import partial
from pathlib import Path

import pytest

from tests.support.playbooks import run_playbook


@pytest.fixture
def playbook(tmp_path):
    """Runs one of our playbooks with the scenario's inventory."""
    inventory = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "inventory.yml")
    return partial(run_playbook, tmp_path, inventory=inventory)
