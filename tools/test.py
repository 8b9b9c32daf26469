"""`./run test`: the linters, then pytest, which also runs the Molecule scenarios. With options, pytest alone."""

from __future__ import annotations

import os
import subprocess
import sys

from tools import docker

LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["ansible-lint"])
#: Much of the time is one Ansible process at work, so two workers help. A class or module stays on one of them.
#: In the order of their folders the long container tests start first, and the others run beside them.
WHOLE_SUITE = ["--numprocesses=2", "--dist=loadscope", "--no-loadscope-reorder", "--durations=5"]


def main(options: list[str]) -> None:
    failed = []
    if not options:
        docker.ensure_collections()  # ansible-lint reads the scenarios' playbooks.
    for command in [*([] if options else LINTERS), ["pytest", *(options or WHOLE_SUITE)]]:
        print(f"== {' '.join(command)}", flush=True)
        variables = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": docker.COLLECTIONS_PATH} if command in LINTERS else None
        if subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, check=False).returncode:
            failed.append(" ".join(command))
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
