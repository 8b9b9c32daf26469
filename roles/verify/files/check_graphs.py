"""What people do with TensorFlow 1: train in a session, save and restore, and have it convert and compile."""

from typing import Any, List, Tuple

import numpy as np
import tensorflow as tf
from runner import require
from workloads import collatz_steps, convnet, fit, images_and_labels, random_arrays, training_step


def classifier() -> Tuple[Any, Any]:
    """Build a small convnet in the current graph. Return its loss, and the step that lowers it."""
    images, labels = images_and_labels()
    filters, weights = map(tf.Variable, random_arrays((3, 3, 1, 4), (4, 2)))
    features = tf.reduce_mean(tf.tanh(tf.nn.conv2d(images, filters, [1, 1, 1, 1], "VALID")), [1, 2])
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=tf.matmul(features, weights))
    loss = tf.reduce_mean(losses)
    return loss, tf.train.GradientDescentOptimizer(0.5).minimize(loss)


def new_session() -> Any:
    """Return a session that takes GPU memory on demand. Older releases ignore TF_FORCE_GPU_ALLOW_GROWTH."""
    return tf.Session(graph=tf.Graph(), config=tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True)))


def session() -> str:
    """Check that a convnet lowers its loss in a session."""
    with new_session() as running:
        loss, step = classifier()
        running.run(tf.global_variables_initializer())
        losses = [running.run([loss, step])[0] for __ in range(30)]
    require(losses[-1] < 0.5 * losses[0], f"the loss went from {losses[0]:.3f} to {losses[-1]:.3f}")
    return f"the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}"


def save_load() -> str:
    """Check that a model gives the same result after a checkpoint and, where there is tf.keras, after an .h5 file."""
    with new_session() as running:
        loss, step = classifier()
        running.run(tf.global_variables_initializer())
        running.run(step)
        expected = running.run(loss)
        tf.train.Saver().save(running, "./checkpoint-1")
    with new_session() as running:
        tf.train.import_meta_graph("./checkpoint-1.meta").restore(running, "./checkpoint-1")
        require(np.allclose(running.run(loss.name), expected), "the loss differs after restoring a checkpoint")
    if not hasattr(tf, "keras"):
        return "checkpoint"
    model = convnet()
    images = images_and_labels()[0]
    model.compile("sgd", "mse")  # 1.7 to 1.9 save only a compiled model.
    model.save("model.h5")
    same = np.allclose(tf.keras.models.load_model("model.h5").predict(images), model.predict(images), atol=1e-4)
    require(same, "the model predicts otherwise after loading from model.h5")
    return "checkpoint, model.h5"


def autograph() -> str:
    """Check that a loop which AutoGraph has converted gives the right answer."""
    with new_session() as running:
        steps = running.run(tf.autograph.to_graph(collatz_steps)(tf.constant(27)))
    require(steps == collatz_steps(27), f"a converted loop ran {steps} times, not {collatz_steps(27)}")
    return ""


def gpus() -> List[str]:
    """Return the names of the GPUs that TensorFlow sees."""
    from tensorflow.python.client import device_lib  # noqa: PLC0415

    new_session().close()  # The first session decides how the process takes GPU memory.
    return [device.name for device in device_lib.list_local_devices() if device.device_type == "GPU"]


def compute(operation: Any, arrays: List[Any], device: str, compile_it: bool = False) -> Any:
    """Return the result of `operation` on that device. The inputs are fed, since the CPU would fold constants."""
    with new_session() as running, tf.device(device):
        inputs = [tf.placeholder(tf.float32, array.shape) for array in arrays]
        result = tf.xla.experimental.compile(operation, inputs)[0] if compile_it else operation(*inputs)
        return running.run(result, dict(zip(inputs, arrays)))


def xla() -> str:
    """Check that a training step which XLA has compiled agrees with the plain one."""
    arrays = random_arrays((16, 16), (32, 16))
    difference = np.abs(compute(training_step, arrays, "CPU:0", True) - compute(training_step, arrays, "CPU:0")).max()
    require(difference < 1e-3, f"a compiled step differs from the plain one by {difference}")
    return ""


CHECKS = {"session": session, "fit": fit, "save-load": save_load, "autograph": autograph, "xla": xla}
