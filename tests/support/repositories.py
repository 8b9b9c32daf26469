"""Small repositories of the shapes that people bring, with a history."""

import os
import subprocess

SESSION = """
import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 2])
y = tf.contrib.slim.fully_connected(x, 3)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print(session.run(y, {x: np.ones((1, 2))}).shape)
"""
MODERN = """
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1)])
with tf.GradientTape() as tape:
    loss = tf.math.reduce_mean(model(tf.random.normal((4, 2))))
print(len(tape.gradient(loss, model.trainable_variables)))
"""


def write(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def commit(directory, day, files, author="The authors"):
    """Write these files, and commit them on that day."""
    write(directory, files)
    moment = f"{day}T12:00:00Z"
    identity = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in {"NAME": author, "EMAIL": "nobody@example.org", "DATE": moment}.items()
    }
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change"]):
        subprocess.run(["git", *words], cwd=directory, env={**os.environ, **identity}, check=True)
    return directory
