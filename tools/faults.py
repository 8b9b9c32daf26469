"""`./run faults`: the fault suite in full. docs/faults.md says what it does."""

from __future__ import annotations

import argparse
import os
import secrets

#: These two need Ansible's transport or a container, and live with their kind.
ELSEWHERE = ("tests/integration/test_site_mirror.py", "tests/containers/test_offline.py")


def main() -> None:
    """Run every test of the suite, with a random seed unless one is given."""
    parser = argparse.ArgumentParser(prog="./run faults", description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="repeat the moments of an earlier run"
    )
    arguments, others = parser.parse_known_args()
    print(f"seed {arguments.seed}", flush=True)
    command = ["pytest", "-m", "long or not long", "--capture=no", "tests/faults", *ELSEWHERE, *others]
    os.execvpe("pytest", command, {**os.environ, "TFRIG_FAULT_SEED": str(arguments.seed)})


if __name__ == "__main__":
    main()
