"""One rank of an MPI all-reduce."""

import array
import importlib
import os

from rank import COUNT, Journal, bytes_per_second


def main(journal: Journal) -> None:
    os.environ.update(journal.task["variables"])  # mpirun gives every rank those of its own host.
    journal.note("loaded")
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    journal.note("joined")
    own, total = (array.array("f", [number]) * COUNT for number in (journal.task["index"] + 1, 0))
    rate, size = bytes_per_second(lambda: world.Allreduce(own, total)), journal.task["size"]
    journal.note("done", results=[total[0], total[-1]], expected=size * (size + 1) / 2, rate=rate)


if __name__ == "__main__":
    main(Journal("mpi"))
