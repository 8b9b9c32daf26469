"""Measures tfrig beside the plain way of doing the same, in one run, and prints the ratios.

    ./run benchmark [--rounds N]

It takes about 8 minutes for each round, and 10 GB in the temporary folder.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tools.bootstrap import CHECKOUT

RELEASE = "2.22.0"
CONVERGED_ROUNDS = 9
PING = [{"hosts": "all", "gather_facts": False, "tasks": [{"ansible.builtin.ping": None}]}]


def seconds(*commands: list[str]) -> float:
    os.sync()  # The writes of one side must not be flushed on the other's time.
    started = time.perf_counter()
    for command in commands:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if result.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - started


def show(work: str, ours: list[float], theirs: list[float]) -> None:
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    print(
        f"{work}: {statistics.median(ours):.1f} s beside {statistics.median(theirs):.1f} s, "
        f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f} in {len(ratios)} rounds)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=1, help="of the cold install")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name:
        work, ping = Path(name, "work"), Path(name, "ping.yml")
        ping.write_text(json.dumps(PING))
        places = {f"tfrig_{key}": str(work / key) for key in ("root", "lock_dir", "cache_dir")}
        settings = json.dumps({"tfrig_tensorflow": RELEASE, "tfrig_accelerator": "cuda", **places})
        gpu_box = ["ansible-playbook", str(CHECKOUT / "gpu_box.yml"), "-e", settings]
        venv = [sys.executable, "-m", "venv", "--without-pip", str(work)]
        pip = [sys.executable, "-m", "pip", "--python", str(work / "bin/python"), "install", "--no-cache-dir"]
        ours, theirs = [], []
        for _ in range(rounds):
            shutil.rmtree(work, ignore_errors=True)
            theirs.append(seconds(venv, [*pip, f"tensorflow[and-cuda]=={RELEASE}"]))
            shutil.rmtree(work)
            ours.append(seconds(gpu_box))
        show("Cold install beside pip", ours, theirs)
        pairs = [(seconds(gpu_box), seconds(["ansible-playbook", str(ping)])) for _ in range(CONVERGED_ROUNDS)]
        show("Converged run beside one ping", [pair[0] for pair in pairs], [pair[1] for pair in pairs])


if __name__ == "__main__":
    main()
