"""Two ranks add up their numbers under the generation's own mpirun."""

import os
from functools import partial

from runner import Checks, Task, output_of, require

#: With a library that does not match mpirun, each rank believes that it is alone.
RANK = """
from mpi4py import MPI
world = MPI.COMM_WORLD
sums = world.gather(world.allreduce(world.rank + 1))
if world.rank == 0:
    print("sums", sums, "by", MPI.get_vendor())
"""
#: Open MPI would refuse root, and a host with one core.
ALLOWANCES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def checks(task: Task) -> Checks:
    """Yield the check `mpi`."""
    yield "mpi", partial(all_reduce, task)


def all_reduce(task: Task) -> str:
    """Check that two ranks under the generation's mpirun agree on the sum of their numbers."""
    os.environ.update(ALLOWANCES)
    with open("rank.py", "w") as program:
        program.write(RANK)
    output = output_of([os.path.join(task["generation"], "bin", "mpirun"), "-n", "2", "python", "rank.py"])
    __, found, vendor = output.partition("sums [3, 3] by ")
    require(found, f"two ranks did not agree on their sum: {output[-300:]}")
    return f"2 ranks under {vendor.splitlines()[0]}"
