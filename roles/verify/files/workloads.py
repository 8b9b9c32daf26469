"""The data, models and functions that the checks use, on TensorFlow 1 and 2 alike."""

from typing import Any, Tuple

import numpy as np
import tensorflow as tf
from runner import require


def images_and_labels() -> Tuple[Any, Any]:
    """Return dark and bright images with their labels. Any working network learns to tell them apart."""
    labels = np.arange(64, dtype="int32") % 2
    noise = np.random.RandomState(0).normal(0, 0.1, (64, 8, 8, 1))
    return (noise + labels.reshape(-1, 1, 1, 1) - 0.5).astype("float32"), labels


def convnet() -> Any:
    """Return a small Keras convnet with seeded weights."""
    layers = tf.keras.layers
    getattr(tf.keras.utils, "set_random_seed", np.random.seed)(0)
    images = layers.Input((8, 8, 1))
    features = layers.Flatten()(layers.Conv2D(4, 3, activation="tanh")(images))
    return tf.keras.models.Model(images, layers.Dense(2, activation="softmax")(features))


def fit() -> str:
    """Check that a Keras convnet lowers its loss."""
    model = convnet()
    model.compile(optimizer="adam", loss="sparse_categorical_crossentropy")
    losses = model.fit(*images_and_labels(), batch_size=8, epochs=12, verbose=0).history["loss"]
    require(losses[-1] < 0.8 * losses[0], f"the loss went from {losses[0]:.3f} to {losses[-1]:.3f}")
    return f"the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}"


def collatz_steps(number: Any) -> Any:
    """Return how many steps the Collatz sequence takes from this number to 1."""
    steps = 0
    while number > 1:
        if number % 2 > 0:  # noqa: SIM108
            number = 3 * number + 1
        else:
            number = number // 2
        steps += 1
    return steps


def training_step(weights: Any, inputs: Any) -> Any:
    """Return the weights after one step of descent. On a GPU its sine and exponential come from libdevice."""
    with tf.GradientTape() as tape:
        tape.watch(weights)
        outputs = tf.matmul(inputs, weights)
        # Not one inside the other: 1.14 would fuse them into an operation that its XLA lacks.
        loss = tf.reduce_mean(tf.exp(0.2 * outputs) + tf.sin(outputs))
    return weights - 10 * tape.gradient(loss, weights)


def random_arrays(*shapes: Tuple[int, ...]) -> Any:
    """Return an array of float32 for each shape, with the same numbers at every call."""
    generator = np.random.RandomState(0)
    return [generator.uniform(-1, 1, shape).astype("float32") for shape in shapes]
