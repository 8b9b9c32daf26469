"""tfrig-verify: runs the environment's checks where its image has landed. It runs on Python 3.6 or later."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Dict, List

HERE = os.path.dirname(os.path.realpath(__file__))
REPORTED_KEYS = ("name", "status", "detail")
PRINT_GPU_COUNT = (
    "from tensorflow.python.client import device_lib as it; "
    "print(sum(each.device_type == 'GPU' for each in it.list_local_devices()))"
)


def gpu_count() -> int:
    """Return how many GPUs TensorFlow sees, but at least one, so that the checks say why there is none."""
    variables = {**os.environ, "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    command = [sys.executable, "-B", "-c", PRINT_GPU_COUNT]
    result = subprocess.run(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    return max(1, int(result.stdout.split()[-1])) if result.returncode == 0 else 1


def run_suite(suite: str, seconds: float) -> List[Dict[str, Any]]:
    """Run one suite, and return its results. If its process ends badly, the check that was running has failed."""
    with open(f"{suite}.log", "w+", errors="replace") as log, open(f"{suite}.jsonl", "w+") as journal:
        try:
            command = [sys.executable, "-B", os.path.join(HERE, "runner.py"), suite]
            status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=seconds)
            ending = f"Python ended with status {status}" if status else ""
        except subprocess.TimeoutExpired:
            ending = f"It did not finish in {seconds:.0f} s"
        checks = {each["name"]: each for each in map(json.loads, journal)}
        name = next((name for name, each in checks.items() if each["status"] == "running"), suite)
        if ending or not checks or checks.get(name, {}).get("status") == "running":
            log.seek(0)
            checks[name] = {"name": name, "status": "failed", "detail": f"{ending}: {log.read()[-400:].strip()}"}
    return list(checks.values())


def run_all(task: Dict[str, Any]) -> List[Dict[str, Any]]:
    """Run the task's suites one after another, in a temporary directory, and return all results."""
    by_name: Dict[str, Dict[str, Any]] = {}
    with tempfile.TemporaryDirectory(prefix="tfrig-verify-") as directory:
        os.chdir(directory)
        with open("task.json", "w") as stream:
            json.dump({**task, "generation": os.path.realpath(os.path.join(HERE, "../../.."))}, stream)
        for suite in task["suites"]:
            failed = [name for name, check in by_name.items() if check["status"] == "failed"]
            if suite != task["retry_suite"] or any(name.startswith("import-") for name in failed):
                by_name.update({check["name"]: check for check in run_suite(suite, task["seconds"])})
    return list(by_name.values())


def main() -> None:
    """Print the result of each check, and exit with an error if one has failed."""
    parser = argparse.ArgumentParser("tfrig-verify", description="Prove that this image's TensorFlow works here.")
    parser.add_argument("--without-gpu", action="store_true", help="leave out the checks that need a GPU")
    parser.add_argument("--json", action="store_true", help="print the checks as a report has them")
    options = parser.parse_args()
    with open(os.path.join(HERE, "tasks.json")) as stream:
        tasks = json.load(stream)
    uses_gpu = "gpu" in tasks and not options.without_gpu
    task = {**tasks["gpu"], "gpu_count": gpu_count()} if uses_gpu else tasks["cpu"]
    checks = run_all(task)
    if options.json:
        reported = [{key: check[key] for key in REPORTED_KEYS} for check in checks]
        print(json.dumps({"checks": reported}))
    else:
        for check in checks:
            print("{status:8}{name}: {detail}".format(**check).rstrip(": "))
    failed = [check["name"] for check in checks if check["status"] == "failed"]
    if failed and task["gpu_count"]:
        print("A container gets a GPU only by an option: --gpus all, --nv, or --device for ROCm.", file=sys.stderr)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
