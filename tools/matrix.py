"""Provisions, verifies and removes each release in a clean container, and records the results.

It carries on where it stopped: a release that has passed with today's plan is not run again.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from plugins.module_utils.common.fs import write_atomically
from tools import debian, docker, support
from tools.bootstrap import CHECKOUT, VENV

ROOT = "/opt/tfrig"


def provision(cell: support.Cell, environment: dict[str, str]) -> dict[str, Any]:
    """Install one release in a new container, remove the container, and return the report of the environment."""
    start = ["docker", "run", "--detach", "--rm", "--network=host", f"--volume={ROOT}"]
    if cell.links_driver:
        start.append(f"--volume={debian.driver_library()}:/usr/lib/x86_64-linux-gnu/libcuda.so.1:ro")
    container = subprocess.check_output([*start, environment[docker.IMAGE_VARIABLE], "sleep", "7200"], text=True)[:12]
    try:
        with tempfile.TemporaryDirectory() as directory:
            variables = {
                "ansible_connection": "community.docker.docker",
                "ansible_python_interpreter": "/usr/bin/python3",
                "tfrig_tensorflow": cell.series,
                "tfrig_accelerator": cell.accelerator,
                "tfrig_lock_dir": directory,
                "tfrig_report_dir": directory,
            }
            command = [str(VENV / "bin/ansible-playbook"), str(CHECKOUT / "gpu_box.yml"), "-i", f"{container},"]
            command += ["-e", json.dumps(variables)]
            output = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
            )
            path = Path(directory, f"{container}.json")
            if not path.exists():
                return {"status": "failed", "checks": [], "problems": [{"message": output.stdout + output.stderr}]}
            report = json.loads(path.read_text())
            env = report["envs"].get("default", {"checks": [], "problems": []})
            return {**env, "status": report["status"], "problems": report["problems"] + env["problems"]}
    finally:
        subprocess.run(["docker", "rm", "--force", "--volumes", container], capture_output=True, check=False)


def main() -> None:
    """Prove the releases that the arguments select, and renew tests/matrix.yml and the support table."""
    parser = argparse.ArgumentParser(prog="./run matrix", description=__doc__)
    parser.add_argument("series", nargs="*", help="such as 2.15; all by default")
    parser.add_argument("--accelerator", choices=support.ACCELERATORS)
    parser.add_argument("--again", action="store_true", help="also run what has passed")
    parser.add_argument("--vendor", action="store_true", help="also run what needs NVIDIA's own repositories")
    parser.add_argument("--jobs", type=int, default=1, help="containers at once; each takes up to 12 GB of disk")
    arguments = parser.parse_args()
    if reason := docker.obstacle():
        sys.exit(f"The matrix cannot run: {reason}.")
    if unknown := set(arguments.series) - {cell.series for cell in support.cells()}:
        parser.error(f"the catalog has no series {', '.join(sorted(unknown))}")
    environment = docker.environment()
    recording = threading.Lock()
    cells = [
        cell
        for cell in support.cells()
        if cell.provable
        and (arguments.vendor or not cell.needs_vendor)
        and (not arguments.series or cell.series in arguments.series)
        and arguments.accelerator in (None, cell.accelerator)
        and (arguments.again or not cell.is_proven(support.read_results()))
    ]

    def run(cell: support.Cell) -> bool:
        started = time.monotonic()
        report = provision(cell, environment)
        checks = [check["name"] for check in report["checks"] if check["status"] == "passed"]
        passed = report["status"] == "ok" and "import" in checks
        print(f"{cell.key}: {report['status']} in {time.monotonic() - started:.0f} s", flush=True)
        for problem in report["problems"]:
            print(f"  {problem['message']}", flush=True)
        with recording:
            results = {key: result for key, result in support.read_results().items() if key != cell.key}
            if passed:
                results[cell.key] = {"plan": cell.fingerprint, "checks": checks}
            write_atomically(support.RESULTS, support.results_text(results))
            write_atomically(support.PAGE, support.page())
        return passed

    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(run, cells))
    print(f"{sum(outcomes)} passed, {len(outcomes) - sum(outcomes)} failed")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
