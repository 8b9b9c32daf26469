"""What every measurement shares."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from plugins.plugin_utils.base.collection import find_uv
from tools.bootstrap import CHECKOUT, PINS

RELEASE = "2.22.0"
UV = [find_uv(), "--system-certs", "--no-python-downloads"]


def set_up_controller(directory: Path) -> None:
    """Install the command and Ansible as a user has them, with bytecode and no test tools, and put them on PATH."""
    output([*UV, "venv", "--python", sys.executable, str(directory)])
    install = [*UV, "pip", "install", "--compile-bytecode", f"--python={directory}"]
    output([*install, "-r", str(PINS / "run.txt")])
    output([*install, "--no-deps", "--reinstall", str(CHECKOUT)])
    os.environ["PATH"] = f"{directory / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def tfrig(work: Path, *words: str, project: str = "project") -> list[str]:
    """Return a command line of tfrig whose project, ROOT and cache are in `work`."""
    return ["tfrig", f"--project={work / project}", f"--root={work / 'root'}", f"--cache-dir={work / 'cache'}", *words]


def seconds(*commands: list[str]) -> float:
    """Run the commands one after another, and return how long they took."""
    os.sync()  # The writes of one side must not be flushed on the other's time.
    started = time.perf_counter()
    for command in commands:
        output(command)
    return time.perf_counter() - started


def output(command: list[str]) -> str:
    """Run a command, and return what it has printed. If it fails, end the benchmark."""
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


def playbook(name: str, work: Path, hosts: dict[str, Any] | None = None, **settings: Any) -> list[str]:
    """Return the command line of one of our playbooks, or of one at an absolute path, with its files in `work`."""
    settings = {"lock_dir": work / "locks", "cache_dir": work / "cache", **settings}
    variables = json.dumps({f"tfrig_{key}": value for key, value in settings.items()}, default=str)
    path = CHECKOUT / name if (CHECKOUT / name).exists() else CHECKOUT / "playbooks" / name
    command = ["ansible-playbook", str(path), "-e", variables]
    if hosts is None:
        return command
    work.mkdir(parents=True, exist_ok=True)
    inventory = work / f"hosts-{len(hosts)}.json"
    inventory.write_text(json.dumps({"all": {"hosts": hosts}}))
    return [*command, "-i", str(inventory)]


def in_turns(work: str, rounds: int, ours: Callable[[], float], theirs: Callable[[], float], unit: str = "s") -> None:
    """Measure two sides in each round, with another side first each time, and print the result."""
    our_results = []
    their_results = []
    for number in range(rounds):
        if number % 2:
            our_results.append(ours())
            their_results.append(theirs())
        else:
            their_results.append(theirs())
            our_results.append(ours())
    show(work, our_results, their_results, unit)


def show(work: str, ours: list[float], theirs: list[float], unit: str) -> None:
    """Print the median of each side, their ratio, and the range of the ratios of the rounds."""
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f} in {len(ratios)} rounds)" if len(ratios) > 1 else ""
    sides = f"{statistics.median(ours):.2f} {unit} beside {statistics.median(theirs):.2f} {unit}"
    print(f"{work}: {sides}, {statistics.median(ours) / statistics.median(theirs):.2f}x{spread}", flush=True)
