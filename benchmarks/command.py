"""How fast the command starts and plans, as pip installs it."""

from __future__ import annotations

import time
from functools import partial
from pathlib import Path

from benchmarks.timing import in_turns, output, playbook, tfrig


def milliseconds(*command: object) -> float:
    """Run a command, and return how long it took."""
    started = time.perf_counter()
    output(list(map(str, command)))
    return 1000 * (time.perf_counter() - started)


def command(work: Path, _rounds: int) -> None:
    """Time `--help` and `run` beside the start of Python, and `plan` beside its playbook."""
    milliseconds(*tfrig(work, "install", "2.15", "--gpu=none"))
    nothing = partial(milliseconds, "python", "-c", "pass")
    in_turns("tfrig --help", 30, partial(milliseconds, "tfrig", "--help"), nothing, "ms")
    in_turns("tfrig run true", 30, partial(milliseconds, *tfrig(work, "run", "true")), nothing, "ms")
    plan = partial(milliseconds, *tfrig(work, "plan", project="empty"))
    in_turns("tfrig plan", 10, plan, partial(milliseconds, *playbook("plan.yml", work)), "ms")
