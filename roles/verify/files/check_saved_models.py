"""Each saved model of the user's loads, with the Keras that has saved it. It is not compiled."""

import importlib.util
import inspect
import os
import tarfile
from functools import partial
from typing import Any

from runner import Checks, Task


def checks(task: Task) -> Checks:
    """Yield `model-NAME` for each model."""
    for name, path in task["models"].items():
        yield name, partial(load, name, path)


def load(name: str, path: str) -> str:
    """Load a model, and say what it is. A directory comes from another machine as a tar file."""
    tf = importlib.import_module("tensorflow")
    if path.endswith(".tar"):
        with tarfile.open(path) as archive:
            archive.extractall(name)
        path = name
    if os.path.isdir(path):
        return load_saved_model(tf, path)
    if path.lower().endswith(".keras"):
        return load_with(tf.keras, path)
    with importlib.import_module("h5py").File(path, "r") as file:
        if "model_config" not in file.attrs:
            return "it has only weights"
        version = str(file.attrs.get("keras_version", ""))
    is_of_standalone_keras = "-tf" not in version and importlib.util.find_spec("keras")
    if is_of_standalone_keras and not os.environ.get("TF_USE_LEGACY_KERAS"):
        keras = importlib.import_module("keras")
        if not keras.__version__.startswith("2.4."):  # That one only leads to tf.keras.
            return load_with(keras, path)
    return load_with(tf.keras, path)


def load_saved_model(tf: Any, path: str) -> str:
    """Load a SavedModel as its users would: through Keras, if Keras has written it."""
    if tf.__version__.startswith("1."):
        with tf.Session(graph=tf.Graph()) as session:
            tf.saved_model.loader.load(session, ["serve"], path)
    elif os.path.exists(os.path.join(path, "keras_metadata.pb")):
        return load_with(tf.keras, path)
    else:
        tf.saved_model.load(path)
    return "a SavedModel"


def load_with(keras: Any, path: str) -> str:
    """Load a model of Keras's. Its Lambda layers are allowed, since the user has named the file."""
    load_model = keras.models.load_model
    options = {"safe_mode": False} if "safe_mode" in inspect.signature(load_model).parameters else {}
    return f"{len(load_model(path, compile=False, **options).layers)} layers"
