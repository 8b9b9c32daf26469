"""One worker of MultiWorkerMirroredStrategy. Each pulls a weight to a target of its own."""

import json
import os
import signal
from typing import Any

from rank import COUNT, Journal, bytes_per_second

STEPS, RATE = 5, 0.25


def strategy_for(tf: Any, gpus: int) -> Any:
    """With GPUs it asks for NCCL, and else for TensorFlow's own ring."""
    found, config = tf.config.experimental.list_physical_devices("GPU"), tf.config.experimental
    if len(found) < gpus:
        raise SystemExit(f"TensorFlow sees {len(found)} GPUs, and not {gpus}")
    config.set_visible_devices(found[:gpus], "GPU")
    for gpu in found:
        config.set_memory_growth(gpu, True)
    early, way = tf.distribute.experimental, "NCCL" if gpus else "RING"
    if not hasattr(early, "CommunicationOptions"):
        return early.MultiWorkerMirroredStrategy(getattr(early.CollectiveCommunication, way))
    options = early.CommunicationOptions(implementation=getattr(early.CommunicationImplementation, way))
    return tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)


def main(journal: Journal) -> None:
    index, workers = journal.task["index"], journal.task["workers"]
    os.environ["TF_CONFIG"] = json.dumps({"cluster": {"worker": workers}, "task": {"type": "worker", "index": index}})
    import tensorflow as tf  # noqa: PLC0415

    tf.compat.v1.enable_v2_behavior()
    journal.note("loaded")
    strategy = strategy_for(tf, journal.task["gpus"])
    run, replicas = getattr(strategy, "run", None) or strategy.experimental_run_v2, strategy.num_replicas_in_sync
    with strategy.scope():
        weight = tf.Variable(100.0 * index)  # All must take the first one's.
    optimizer = tf.compat.v1.train.GradientDescentOptimizer(RATE)
    journal.note("joined")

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
    journal.note("done", results=weights, expected=(len(workers) + 1) / 2 * (1 - (1 - 2 * RATE) ** STEPS), rate=rate)
    signal.pause()  # The others would take its end for a failure.


if __name__ == "__main__":
    main(Journal("train"))
