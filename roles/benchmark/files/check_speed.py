"""Four kinds of work, each timed after it has warmed up. Each result is items a second."""

import os
import timeit
from functools import partial
from typing import Any, Callable, Tuple

import numpy as np
from runner import Checks, NotCheckedError, Task, require

#: Each runs in passes until this many seconds are over. Whatever else the host does only slows, so the best counts.
SECONDS = 1.5
#: A function that makes one pass, and the number of items in a pass.
Work = Tuple[Callable[[], Any], int]


def checks(task: Task) -> Checks:
    """Yield a check for each workload that the task lists."""
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
    for name in task["workloads"]:
        yield name, partial(timed, WORKLOADS[name], task)


def timed(prepare: Callable[[Any, int], Work], task: Task) -> str:
    """Prepare a workload, larger on a GPU, and return the items a second of its fastest pass."""
    import tensorflow as tf  # noqa: PLC0415

    if not hasattr(tf, "keras"):
        raise NotCheckedError("the workloads need tf.keras, which came with 1.4")
    require(not task["gpu_count"] or tf.test.gpu_device_name(), "TensorFlow sees no GPU")
    one_pass, items = prepare(tf, 16 if task["gpu_count"] else 1)
    one_pass()
    passes = [timeit.timeit(one_pass, number=1) for __ in range(2)]
    while sum(passes) < SECONDS:
        passes.append(timeit.timeit(one_pass, number=1))
    return str(items / min(passes))


def training(tf: Any, shape: Tuple[int, ...], layers: Any, batch: int, steps: int) -> Work:
    """Return the work of training these layers, with a classifier on top, on random inputs of this shape."""
    inputs = tf.keras.layers.Input(shape)
    outputs = inputs
    for layer in (*layers, tf.keras.layers.Dense(10, activation="softmax")):
        outputs = layer(outputs)
    model = tf.keras.models.Model(inputs, outputs)
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy")
    data = np.random.RandomState(0).uniform(size=(batch * steps, *shape)).astype("float32")
    return partial(model.fit, data, np.arange(len(data)) % 10, batch_size=batch, verbose=0), len(data)


def convnet(tf: Any, scale: int) -> Work:
    """Return the work of training a convnet on small images."""
    layers = tf.keras.layers
    features = []
    for __ in range(2):
        features += [layers.Conv2D(32, 5, activation="relu", padding="same"), layers.MaxPooling2D()]
    head = [layers.Flatten(), layers.Dense(1024, activation="relu"), layers.Dropout(0.4)]
    return training(tf, (28, 28, 1), features + head, batch=256, steps=8 * scale)


def dense(tf: Any, scale: int) -> Work:
    """Return the work of training three dense layers."""
    layers = [tf.keras.layers.Dense(1024, activation="relu") for __ in range(3)]
    return training(tf, (784,), layers, batch=256, steps=8 * scale)


def lstm(tf: Any, scale: int) -> Work:
    """Return the work of training an LSTM on short sequences."""
    return training(tf, (50, 32), [tf.keras.layers.LSTM(128)], batch=128, steps=6 * scale)


def input_pipeline(tf: Any, _scale: int) -> Work:
    """Return the work of decoding, cropping and scaling JPEG images, which runs on the CPU of any host."""

    def prepared(image: Any) -> Any:
        pixels = tf.cast(tf.image.decode_jpeg(image, 3), tf.float32)[16:240, 16:240]
        return tf.image.random_flip_left_right(tf.reshape(pixels, (224, 224, 3))) / 127.5 - 1

    count = 256
    pixels = np.random.RandomState(0).randint(0, 255, (256, 256, 3)).astype("uint8")
    encoded = tf.image.encode_jpeg(pixels)
    session = tf.Session() if tf.__version__.startswith("1.") else None
    images = tf.data.Dataset.from_tensors(session.run(encoded) if session else encoded).repeat()
    batches = images.map(prepared, num_parallel_calls=len(os.sched_getaffinity(0))).batch(32).prefetch(2)
    if session:
        step = partial(session.run, batches.make_one_shot_iterator().get_next().op)
    else:
        step = partial(next, iter(batches))
    return lambda: [step() for __ in range(count // 32)], count


WORKLOADS = {"convnet": convnet, "dense": dense, "lstm": lstm, "input-pipeline": input_pipeline}
