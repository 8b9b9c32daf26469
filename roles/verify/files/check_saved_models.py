"""Each saved model of the user's loads, with the Keras that has saved it, and predicts on made-up input."""

import importlib.util
import inspect
import os
import tarfile
from functools import partial
from typing import Any, Dict, Optional

from predicting import Predictor, predictions
from runner import Checks, Task


def checks(task: Task) -> Checks:
    """Yield `model-NAME` for each model."""
    for name, path in task["models"].items():
        yield name, partial(examine, name, path, task["input_sizes"].get(name, 0))


def examine(name: str, path: str, size: int) -> Dict[str, Any]:
    """Load a model, and return what it predicts. A directory comes from another machine as a tar file."""
    tf = importlib.import_module("tensorflow")
    if path.endswith(".tar"):
        with tarfile.open(path) as archive:
            archive.extractall(name)
        path = name
    predictor = load_saved_model(tf, path) if os.path.isdir(path) else load_file(tf, path)
    return predictions(predictor, size) if predictor else {"size": 0}


def load_file(tf: Any, path: str) -> Optional[Predictor]:
    """Load a file of Keras's. One that has only weights gives nothing to predict with."""
    if path.lower().endswith(".keras"):
        return load_with(tf.keras, path)
    with importlib.import_module("h5py").File(path, "r") as file:
        if "model_config" not in file.attrs:
            return None
        version = str(file.attrs.get("keras_version", ""))
    is_of_standalone_keras = "-tf" not in version and importlib.util.find_spec("keras")
    if is_of_standalone_keras and not os.environ.get("TF_USE_LEGACY_KERAS"):
        keras = importlib.import_module("keras")
        if not keras.__version__.startswith("2.4."):  # That one only leads to tf.keras.
            return load_with(keras, path)
    return load_with(tf.keras, path)


def load_saved_model(tf: Any, path: str) -> Optional[Predictor]:
    """Load a SavedModel as its users would: through Keras, if Keras has written it. It predicts as a server would."""
    if tf.__version__.startswith("1."):
        return load_into_session(tf, path)
    if os.path.exists(os.path.join(path, "keras_metadata.pb")):
        through_keras = load_with(tf.keras, path)
        if through_keras:
            return through_keras
    loaded = tf.saved_model.load(path)
    if not loaded.signatures:
        return None
    key = chosen_signature(loaded.signatures)
    specs = sorted(loaded.signatures[key].structured_input_signature[1].items())

    def predict(arrays: Any) -> Any:
        return loaded.signatures[key](**{name: tf.constant(array) for (name, __), array in zip(specs, arrays)})

    return Predictor([spec for __, spec in specs], predict)


def load_into_session(tf: Any, path: str) -> Optional[Predictor]:
    """Load a SavedModel in TensorFlow 1."""
    session = tf.Session(graph=tf.Graph())
    with session.graph.as_default():
        signatures = tf.saved_model.loader.load(session, ["serve"], path).signature_def
    served = [name for name in signatures if not name.startswith("__")]
    if not served:
        return None
    signature = signatures[chosen_signature(served)]
    inputs = [session.graph.get_tensor_by_name(info.name) for __, info in sorted(signature.inputs.items())]
    outputs = {name: info.name for name, info in signature.outputs.items()}
    return Predictor(inputs, lambda arrays: session.run(outputs, dict(zip(inputs, arrays))))


def chosen_signature(names: Any) -> str:
    """Return the name of the signature that a server would take, or else the first."""
    return "serving_default" if "serving_default" in names else str(min(names))


def load_with(keras: Any, path: str) -> Optional[Predictor]:
    """Load a model of Keras's, without compiling it. Its Lambda layers are allowed, since the user has named it."""
    load_model = keras.models.load_model
    options = {"safe_mode": False} if "safe_mode" in inspect.signature(load_model).parameters else {}
    model = load_model(path, compile=False, **options)
    inputs = getattr(model, "inputs", None)
    if not inputs:
        return None
    structure = getattr(model, "input", None)

    def predict(arrays: Any) -> Any:
        if isinstance(structure, dict):
            return model.predict(dict(zip(sorted(structure), arrays)), verbose=0)
        return model.predict(arrays if len(arrays) > 1 else arrays[0], verbose=0)

    return Predictor([structure[key] for key in sorted(structure)] if isinstance(structure, dict) else inputs, predict)
