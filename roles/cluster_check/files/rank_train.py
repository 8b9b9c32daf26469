"""One worker of MultiWorkerMirroredStrategy. Each pulls a weight to a target of its own."""

import json
import os
import signal
from typing import Any

from rank import COUNT, Journal, bytes_per_second

STEPS = 5
LEARNING_RATE = 0.25


def strategy_for(tf: Any, gpus: int) -> Any:
    """Return a strategy that uses this many GPUs through NCCL, or with none TensorFlow's own ring."""
    config = tf.config.experimental
    found = config.list_physical_devices("GPU")
    if len(found) < gpus:
        raise SystemExit(f"TensorFlow sees {len(found)} GPUs, and not {gpus}")
    config.set_visible_devices(found[:gpus], "GPU")
    for gpu in found:
        config.set_memory_growth(gpu, True)
    experimental = tf.distribute.experimental
    transport = "NCCL" if gpus else "RING"
    if not hasattr(experimental, "CommunicationOptions"):
        return experimental.MultiWorkerMirroredStrategy(getattr(experimental.CollectiveCommunication, transport))
    options = experimental.CommunicationOptions(
        implementation=getattr(experimental.CommunicationImplementation, transport)
    )
    return tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)


def main(journal: Journal) -> None:
    """Train one weight together with the other workers, time an all-reduce, and record both."""
    index = journal.task["index"]
    workers = journal.task["workers"]
    os.environ["TF_CONFIG"] = json.dumps({"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}})
    import tensorflow as tf  # noqa: PLC0415

    tf.compat.v1.enable_v2_behavior()
    journal.record("loaded")
    strategy = strategy_for(tf, journal.task["gpus"])
    run = getattr(strategy, "run", None) or strategy.experimental_run_v2
    replicas = strategy.num_replicas_in_sync
    with strategy.scope():
        weight = tf.Variable(100.0 * index)  # All must take the first one's.
    optimizer = tf.compat.v1.train.GradientDescentOptimizer(LEARNING_RATE)
    journal.record("joined")

    def step() -> None:
        with tf.GradientTape() as tape:
            loss = tf.square(weight - (index + 1)) / replicas
        optimizer.apply_gradients([(tape.gradient(loss, weight), weight)])

    def add_up() -> Any:
        return tf.reduce_min(tf.distribute.get_replica_context().all_reduce(tf.distribute.ReduceOp.SUM, tf.ones(COUNT)))

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def on_all(work: Any) -> Any:
        return run(work)

    for __ in range(STEPS):
        on_all(step)

    def all_reduce() -> None:
        strategy.experimental_local_results(on_all(add_up))[0].numpy()

    rate = bytes_per_second(all_reduce)
    weights = [float(each.numpy()) for each in strategy.experimental_local_results(weight)]
    mean_target = (len(workers) + 1) / 2
    expected = mean_target * (1 - (1 - 2 * LEARNING_RATE) ** STEPS)
    journal.record("done", results=weights, expected=expected, rate=rate)
    signal.pause()  # The others would take its end for a failure.


if __name__ == "__main__":
    main(Journal("train"))
