"""`./run test`: the linters, then pytest, which also runs the Molecule scenarios. With options, pytest alone."""

from __future__ import annotations

import os
import subprocess
import sys

from tools import docker

LINTERS = (
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports", "--no-cache", "--no-logo"],
    ["ansible-lint"],
)
#: Much of the time is one Ansible process at work, so two workers help. A class or module stays on one of them.
#: In the order of their directories the long container tests start first, and the others run beside them.
WHOLE_SUITE = ["--numprocesses=2", "--dist=loadscope", "--no-loadscope-reorder", "--durations=30"]


def passes(command: list[str], variables: dict[str, str] | None = None) -> bool:
    print(f"== {' '.join(command)}", flush=True)
    return not subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, check=False).returncode


def failed_linters() -> list[list[str]]:
    """They use one core, so the other builds the test image. If that fails, the container tests say why."""
    docker.ensure_collections()  # ansible-lint reads the scenarios' playbooks.
    variables = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": docker.COLLECTIONS_PATH}
    with subprocess.Popen([sys.executable, "-m", "tools.docker"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        return [command for command in LINTERS if not passes(command, variables)]


def main(options: list[str]) -> None:
    failed = [] if options else failed_linters()
    if not passes(tests := ["pytest", *(options or WHOLE_SUITE)]):
        failed.append(tests)
    if failed:
        sys.exit(f"Failed: {', '.join(map(' '.join, failed))}")


if __name__ == "__main__":
    main(sys.argv[1:])
