"""Tries again, with the GPUs visible, each package that did not import while they were hidden. It runs last."""

import json
import os

import check_packages
from runner import Checks, Task


def checks(task: Task) -> Checks:
    """Yield each check that has failed in the suite `packages`."""
    os.environ.update(TF_FORCE_GPU_ALLOW_GROWTH="true", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    with open("packages.jsonl") as journal:
        statuses = {result["name"]: result["status"] for result in map(json.loads, journal)}
    for name, check in check_packages.checks(task):
        if statuses.get(name) == "failed":
            yield name, check
