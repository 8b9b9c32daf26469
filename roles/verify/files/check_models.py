"""What people do with TensorFlow: train, save, load, and have it convert and compile their code."""

from typing import Any, Tuple

import numpy as np
import tensorflow as tf
from runner import require


def images_and_labels() -> Tuple[Any, Any]:
    """Dark and bright images, which any working network learns to tell apart."""
    labels = np.arange(64, dtype="int32") % 2
    noise = np.random.RandomState(0).normal(0, 0.1, (64, 8, 8, 1))
    return (noise + labels.reshape(-1, 1, 1, 1) - 0.5).astype("float32"), labels


def convnet() -> Any:
    layers = tf.keras.layers
    tf.keras.utils.set_random_seed(0)
    images = layers.Input((8, 8, 1))
    features = layers.Flatten()(layers.Conv2D(4, 3, activation="tanh")(images))
    return tf.keras.models.Model(images, layers.Dense(2, activation="softmax")(features))


def fit() -> str:
    model = convnet()
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy")
    losses = model.fit(*images_and_labels(), batch_size=8, epochs=4, verbose=0).history["loss"]
    require(losses[-1] < 0.8 * losses[0], f"the loss went from {losses[0]:.3f} to {losses[-1]:.3f}")
    return f"the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}"


def save_load() -> str:
    model, images = convnet(), images_and_labels()[0]
    expected = model(images).numpy()
    results = {}
    for name in ("model.h5", "model.keras"):
        model.save(name)
        results[name] = tf.keras.models.load_model(name)(images)
    holder = tf.Module()
    holder.model = model
    holder.serve = tf.function(lambda batch: model(batch), input_signature=[tf.TensorSpec(images.shape)])  # noqa: PLW0108
    tf.saved_model.save(holder, "saved")
    restored = tf.saved_model.load("saved")
    results["SavedModel"] = restored.serve(images)
    for name, result in results.items():
        require(np.allclose(result, expected, atol=1e-4), f"the model predicts otherwise after loading from {name}")
    return ", ".join(results)


def collatz_steps(number):  # type: ignore[no-untyped-def]
    steps = 0
    while number > 1:
        if number % 2 > 0:  # noqa: SIM108
            number = 3 * number + 1
        else:
            number = number // 2
        steps += 1
    return steps


def autograph() -> str:
    """`to_graph` raises where tf.function would only warn, and fall back to plain Python."""
    converted = tf.function(tf.autograph.to_graph(collatz_steps), autograph=False)
    steps = int(converted(tf.constant(27)))
    require(steps == collatz_steps(27), f"a converted loop ran {steps} times, not {collatz_steps(27)}")  # type: ignore[no-untyped-call]
    return ""


def training_step(weights: Any, inputs: Any) -> Any:
    """On a GPU its sine and exponential come from libdevice."""
    with tf.GradientTape() as tape:
        tape.watch(weights)
        loss = tf.reduce_mean(tf.exp(tf.sin(tf.matmul(inputs, weights))))
    return weights - 10 * tape.gradient(loss, weights)


def compiled(function: Any) -> Any:
    return tf.function(function, jit_compile=True, autograph=False)


def random_arrays(*shapes: Tuple[int, ...]) -> Any:
    generator = np.random.RandomState(0)
    return [generator.uniform(-1, 1, shape).astype("float32") for shape in shapes]


def xla() -> str:
    weights, inputs = map(tf.constant, random_arrays((16, 16), (32, 16)))
    difference = np.abs(compiled(training_step)(weights, inputs) - training_step(weights, inputs)).max()
    require(difference < 1e-3, f"a compiled step differs from the plain one by {difference}")
    return ""


def keras2() -> str:
    package = tf.keras.Model.__module__.partition(".")[0]
    require(not hasattr(tf.keras, "ops"), f"tf.keras is Keras 3 ({package})")
    return str(package)


CHECKS = {"fit": fit, "save-load": save_load, "autograph": autograph, "xla": xla, "keras2": keras2}
