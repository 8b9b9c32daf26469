"""How fast the command starts and plans, as pip installs it."""

from __future__ import annotations

import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.timing import in_turns, output
from plugins.plugin_utils.base.collection import find_uv
from tools.bootstrap import CHECKOUT, PINS


def milliseconds(*command: object) -> float:
    started = time.perf_counter()
    output(list(map(str, command)))
    return 1000 * (time.perf_counter() - started)


def command(work: Path, _rounds: int) -> None:
    programs, uv = work / "venv/bin", [find_uv(), "--system-certs"]
    output([*uv, "venv", "--python", sys.executable, str(work / "venv")])
    install = [*uv, "pip", "install", "--compile-bytecode", f"--python={programs}/python"]
    output([*install, "-r", str(PINS / "run.txt")])
    output([*install, "--no-deps", "--reinstall", str(CHECKOUT)])
    tfrig = [programs / "tfrig", f"--project={work / 'project'}", f"--root={work / 'root'}", f"--cache-dir={work}"]
    milliseconds(*tfrig, "install", "2.15", "--gpu=none")
    nothing = partial(milliseconds, programs / "python", "-c", "pass")
    in_turns("tfrig --help", 30, partial(milliseconds, programs / "tfrig", "--help"), nothing, "ms")
    in_turns("tfrig run true", 30, partial(milliseconds, *tfrig, "run", "true"), nothing, "ms")
    playbook = [programs / "ansible-playbook", CHECKOUT / "plan.yml", "-e", f"tfrig_lock_dir={work / 'empty'}"]
    plan = partial(milliseconds, programs / "tfrig", f"--project={work / 'empty'}", "plan")
    in_turns("tfrig plan", 10, plan, partial(milliseconds, *playbook), "ms")
