"""Tries again, with the GPUs visible, each package that did not import while they were hidden. It runs last."""

import json
import os
from typing import Any, Callable, Dict, Iterator, Tuple

import check_packages


def checks(task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    os.environ.update(TF_FORCE_GPU_ALLOW_GROWTH="true", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    with open("packages.jsonl") as journal:
        statuses = {result["name"]: result["status"] for result in map(json.loads, journal)}
    return ((name, check) for name, check in check_packages.checks(task) if statuses.get(name) == "failed")
