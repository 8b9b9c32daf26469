"""Planning many declared hosts, beside the least that Ansible can do with them."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

from benchmarks.timing import in_turns, playbook, seconds

HOSTS = 1000
ROUNDS = 3
CAPABILITIES = ("5.2", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0")
DEBUG = [{"hosts": "all", "gather_facts": False, "tasks": [{"ansible.builtin.debug": None}]}]


def planning(work: Path, _rounds: int) -> None:
    """Time plan.yml on many hosts of 10 hardware classes, beside a play of one debug task."""
    gpus = [{"vendor": "nvidia", "arch": arch} for arch in CAPABILITIES]
    hosts = {f"gpu{number}": {"tfrig_hardware": {"gpus": [gpus[number % len(gpus)]]}} for number in range(HOSTS)}
    plan = playbook("plan.yml", work, hosts, probe=False, report_dir=work / "reports")
    (work / "debug.yml").write_text(json.dumps(DEBUG))
    debug = partial(seconds, playbook(str(work / "debug.yml"), work, hosts))
    in_turns(f"Planning {HOSTS:,} hosts beside one debug task", ROUNDS, partial(seconds, plan), debug)
