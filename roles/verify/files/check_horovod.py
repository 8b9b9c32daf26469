"""Under horovodrun, two ranks with different data average their gradients, and end with equal weights."""

import glob
import os
from functools import partial

from check_mpi import ALLOWANCES
from runner import Checks, Task, output_of, require

#: The gradients are -2 and -6 at first. NCCL needs a GPU for each rank, so with fewer they stay on the CPU.
RANK = """
import sys
import horovod.tensorflow as hvd
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
hvd.init()
on_gpu = sys.argv[1] == "gpu"
config = tf.ConfigProto(device_count={"GPU": int(on_gpu)})
config.gpu_options.allow_growth = True
config.gpu_options.visible_device_list = str(hvd.local_rank()) if on_gpu else ""
weight = tf.Variable(100.0 * hvd.rank())
loss = tf.square(weight - (1 + 2 * hvd.rank()))
step = hvd.DistributedOptimizer(tf.train.GradientDescentOptimizer(0.25)).minimize(loss)
with tf.Session(config=config) as session:
    session.run(tf.global_variables_initializer())
    session.run(hvd.broadcast_global_variables(0))
    for _ in range(2):
        session.run(step)
    with open("weight.%d" % hvd.rank(), "w") as result:
        result.write("%.3f" % session.run(weight))
"""


def checks(task: Task) -> Checks:
    """Yield the check `horovod`."""
    yield "horovod", partial(trains, task)


def trains(task: Task) -> str:
    """Check that two ranks under horovodrun end with the weight that their averaged gradients give."""
    os.environ.update(ALLOWANCES)
    with open("horovod_rank.py", "w") as program:
        program.write(RANK)
    device = "gpu" if task["gpu_count"] > 1 else "cpu"
    output_of([os.path.join(task["generation"], "bin/horovodrun"), "-np", "2", "python", "horovod_rank.py", device])
    weights = []
    for name in sorted(glob.glob("weight.*")):
        with open(name) as result:
            weights.append(result.read())
    require(weights == ["1.500", "1.500"], f"the ranks ended with the weights {weights}, and not both with 1.5")
    return f"2 ranks on the {device.upper()}"
