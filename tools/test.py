"""`./run test`: the linters, then pytest, which also runs the Molecule scenarios. With options, pytest alone."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import docker
from tools.bootstrap import VENV

LINTERS = (
    ["ansible-lint"],
    ["mypy"],
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["lint-imports", "--no-cache", "--no-logo"],
    ["mkdocs", "build", "--strict", f"--site-dir={VENV / 'site'}"],
)
#: Much of the time is one Ansible process at work, so two workers help. A class or module stays on one of them.
#: In the order of their directories the long container tests start first, and the others run beside them.
WHOLE_SUITE = ["--numprocesses=2", "--dist=loadscope", "--no-loadscope-reorder", "--durations=30"]
#: The tests install Python and TensorFlow dozens of times, which takes much longer on a disk.
MEMORY = Path("/dev/shm")  # noqa: S108  The tests get a directory of their own there.
MEMORY_NEEDED = 16 << 30


def has_room_in_memory() -> bool:
    """Return whether the tests' files fit in memory, and whether programs may run from there."""
    is_usable = os.access(MEMORY, os.W_OK) and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC
    return is_usable and shutil.disk_usage(MEMORY).free >= MEMORY_NEEDED


def passes_pytest(options: list[str]) -> bool:
    """Run pytest, and return whether it has passed."""
    return subprocess.run(["pytest", *options], stdin=subprocess.DEVNULL, check=False).returncode == 0


def passes_whole_suite() -> bool:
    """Run every test that is not long, and return whether all have passed."""
    if not has_room_in_memory():
        return passes_pytest(WHOLE_SUITE)
    with tempfile.TemporaryDirectory(prefix="tfrig-", dir=MEMORY) as directory:
        return passes_pytest([*WHOLE_SUITE, f"--basetemp={directory}"])


def lint(command: list[str]) -> bool:
    """Run one linter, print its output in one piece, and return whether it has passed."""
    if command[0] == "ansible-lint":
        docker.ensure_collections()  # It reads the scenarios' playbooks.
    result = subprocess.run(
        command,
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": docker.COLLECTIONS_PATH},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(f"== {' '.join(command)}\n{result.stdout}", end="", flush=True)
    return result.returncode == 0


def failed_linters() -> list[str]:
    """Run the linters side by side, and return the names of those that fail.

    The test image is built meanwhile. If that fails, the container tests say why.
    """
    build_image = [sys.executable, "-m", "tools.docker"]
    with subprocess.Popen(build_image, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        with ThreadPoolExecutor(len(LINTERS)) as pool:
            outcomes = list(pool.map(lint, LINTERS))
        return [" ".join(command) for command, passed in zip(LINTERS, outcomes, strict=True) if not passed]


def main(options: list[str]) -> None:
    """Run the linters and the whole suite, or only pytest if there are options for it."""
    # Many images set this. The tests start tfrig hundreds of times, and each start would compile it anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = [] if options else failed_linters()
    print("== pytest", flush=True)
    if not (passes_pytest(options) if options else passes_whole_suite()):
        failed.append("pytest")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
