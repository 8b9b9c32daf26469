"""What people do with TensorFlow 2: train, save, load, and have it convert and compile their code."""

from typing import Any, List

import numpy as np
import tensorflow as tf
from runner import require
from workloads import collatz_steps, convnet, fit, images_and_labels, random_arrays, training_step

VERSION = tuple(map(int, tf.__version__.split(".")[:2]))


def save_load() -> str:
    """Check that a model predicts the same after it is saved and loaded, in each format of this release."""
    model = convnet()
    images = images_and_labels()[0]
    expected = model(images).numpy()
    results = {}
    files = ["model.h5", "model.keras"] if VERSION >= (2, 13) else ["model.h5"]
    for name in files:
        model.save(name)
        results[name] = tf.keras.models.load_model(name)(images)
    holder = tf.Module()
    holder.model = model
    holder.serve = tf.function(
        lambda batch: model(batch, training=False), input_signature=[tf.TensorSpec(images.shape)]
    )
    tf.saved_model.save(holder, "saved")
    restored = tf.saved_model.load("saved")
    results["SavedModel"] = restored.serve(images)
    for name, result in results.items():
        require(np.allclose(result, expected, atol=1e-4), f"the model predicts otherwise after loading from {name}")
    return ", ".join(results)


def autograph() -> str:
    """Check that a loop which AutoGraph has converted gives the right answer."""
    # `to_graph` raises where tf.function would only warn, and fall back to plain Python.
    converted = tf.function(tf.autograph.to_graph(collatz_steps), autograph=False)
    steps = int(converted(tf.constant(27)))
    require(steps == collatz_steps(27), f"a converted loop ran {steps} times, not {collatz_steps(27)}")
    return ""


def compiled(function: Any) -> Any:
    """Return the function as XLA compiles it, by the means of this release."""
    if VERSION < (2, 1):
        return tf.function(lambda *inputs: tf.xla.experimental.compile(function, list(inputs))[0], autograph=False)
    if VERSION < (2, 5):
        return tf.function(function, autograph=False, experimental_compile=True)
    return tf.function(function, autograph=False, jit_compile=True)


def gpus() -> List[str]:
    """Return the names of the GPUs that TensorFlow sees."""
    return [device.name for device in tf.config.experimental.list_logical_devices("GPU")]


def compute(operation: Any, arrays: List[Any], device: str, compile_it: bool = False) -> Any:
    """Return the result of `operation`, which must run on that device and on no other."""
    tf.config.set_soft_device_placement(False)
    with tf.device(device):
        function = compiled(operation) if compile_it else operation
        result = function(*map(tf.constant, arrays))
    require(result.device.endswith(device), f"it ran on {result.device}")
    return result.numpy()


def xla() -> str:
    """Check that a training step which XLA has compiled agrees with the plain one."""
    weights, inputs = map(tf.constant, random_arrays((16, 16), (32, 16)))
    difference = np.abs(compiled(training_step)(weights, inputs) - training_step(weights, inputs)).max()
    require(difference < 1e-3, f"a compiled step differs from the plain one by {difference}")
    return ""


def keras2() -> str:
    """Check that tf.keras is Keras 2."""
    package = tf.keras.Model.__module__.partition(".")[0]
    require(not hasattr(tf.keras, "ops"), f"tf.keras is Keras 3 ({package})")
    return str(package)


CHECKS = {"fit": fit, "save-load": save_load, "autograph": autograph, "xla": xla, "keras2": keras2}
