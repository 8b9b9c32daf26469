"""One rank of an MPI all-reduce."""

import array
import importlib
import os

from rank import COUNT, Journal, bytes_per_second


def main(journal: Journal) -> None:
    """Add up the numbers of all ranks, and record the sum and the rate."""
    os.environ.update(journal.task["variables"])  # mpirun gives every rank those of its own host.
    journal.record("loaded")
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    journal.record("joined")
    own = array.array("f", [journal.task["index"] + 1]) * COUNT
    total = array.array("f", [0]) * COUNT
    rate = bytes_per_second(lambda: world.Allreduce(own, total))
    size = journal.task["size"]
    journal.record("done", results=[total[0], total[-1]], expected=size * (size + 1) / 2, rate=rate)


if __name__ == "__main__":
    main(Journal("mpi"))
