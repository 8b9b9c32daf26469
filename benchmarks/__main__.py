"""Measures tfrig beside the plain way of doing the same, in one run, and prints the ratios.

All of it takes about an hour, 12 GB in the temporary directory, Docker and root.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks import command, fleet, install, locking, planning, reading, scaling, timing

MEASUREMENTS = {
    "install": install.cold_install,
    "playbook": install.cold_playbook,
    "changes": install.changes,
    "import": install.importing,
    "round-trips": fleet.round_trips,
    "upstream": fleet.upstream,
    "command": command.command,
    "planning": planning.planning,
    "reading": reading.reading,
    "lock": locking.locking,
    "large-lock": locking.large_lock,
    "environments": scaling.environments,
    "generations": scaling.generations,
}


def main() -> None:
    """Run the measurements that the arguments name, each in a directory of its own."""
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(MEASUREMENTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=3, help="of the cold install")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - MEASUREMENTS.keys():
        parser.error(f"there is no measurement {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as controller:
        timing.set_up_controller(Path(controller))
        for name in arguments.names or MEASUREMENTS:
            with tempfile.TemporaryDirectory() as directory:
                MEASUREMENTS[name](Path(directory, "work"), arguments.rounds)


main()
