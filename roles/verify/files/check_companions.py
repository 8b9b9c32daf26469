"""Each companion does a small job on the CPU, in a process of its own. None needs the network."""

import contextlib
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from functools import partial
from importlib import import_module
from typing import Any, Callable, Dict, Iterator, List

from runner import IMPORTS, CheckError, Checks, NotCheckedError, Task, require, run_in_child

SECONDS = 600
#: This matches the line with which a traceback ends. Some errors add lines of general advice to that.
ERROR_LINE = re.compile(r"^[\w.]*Error: .*", re.MULTILINE)
#: This matches the names in TensorFlow Addons behind which some version has a compiled op.
COMPILED_IN_ADDONS = re.compile(r"[:.](image|text|seq2seq|activations|GELU|CorrelationCost|EmbeddingBag|register)")


def checks(task: Task) -> Checks:
    """Yield a check for each companion that the lock lists."""
    for name in task["checks"]:
        if name in JOBS:
            yield name, partial(run_job, name, task)


def run_job(name: str, task: Task) -> str:
    """Check that a companion's job passes, in a process of its own."""
    result = run_in_child(JOBS[name], SECONDS)
    if name == "tensorflow-addons" and "load_op_library" in result["detail"] and needs_no_ops_of_addons(task["names"]):
        raise NotCheckedError(f"the compiled ops of {name}, which do not load here, and which your code does not name")
    if result["status"] != "passed":
        raise CheckError(result["detail"], frames=result.get("frames", ()))
    return str(result["detail"])


def needs_no_ops_of_addons(names: List[str]) -> bool:
    """Return whether the user's code takes names from TensorFlow Addons, and only such as are plain Python."""
    own = [name for name in names if name.startswith("tensorflow_addons")]
    return any(":" in name for name in own) and not any(map(COMPILED_IN_ADDONS.search, own))


def with_tensorflow(job: Callable[[Any, Any], None], module: str) -> None:
    """Call a job with TensorFlow and the companion's module, in the order in which a program would load them."""
    tf = import_module("tensorflow")
    # Some companions switch tf.keras to Keras 2 on import, which is too late for a program that has used it.
    dir(getattr(getattr(tf, "keras", None), "layers", None))
    job(tf, import_module(module))


def is_version_1(tf: Any) -> bool:
    """Return whether this is TensorFlow 1, which computes in sessions."""
    return bool(tf.__version__.startswith("1."))


def evaluate(tf: Any, tensor: Any) -> Any:
    """Return the value of a tensor as an array, in TensorFlow 1 and 2 alike."""
    if not is_version_1(tf):
        return tensor.numpy()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(tensor)


def ones(*shape: int) -> Any:
    """Return an array of float32 that is filled with 1."""
    return import_module("numpy").ones(shape, "float32")


@contextlib.contextmanager
def running_tensorboard(logs: str) -> Iterator[Callable[[str], bytes]]:
    """Start TensorBoard as a user does, and yield a function that asks it for a page."""
    command = [os.path.join(sys.prefix, "bin/tensorboard"), f"--logdir={logs}", "--host=127.0.0.1", "--port=0"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    IMPORTS.give_up()
    with open(logs + ".txt", "wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            url = wait_for_url(server, log.name)
            yield lambda page: body_of(opener.open(url + page))
        finally:
            server.terminate()


def body_of(response: Any) -> bytes:
    """Return the body of an HTTP response, unpacked, since the profiler compresses its answers unasked."""
    return bytes((gzip.open(response) if response.headers["Content-Encoding"] == "gzip" else response).read())


def wait_for_url(server: Any, log: str) -> str:
    """Return the URL that TensorBoard prints when it has started. Fail the check if it ends first."""
    while True:
        has_ended = server.poll() is not None
        with open(log, encoding="utf-8", errors="replace") as stream:
            output = stream.read()
        found = re.search(r"at (http://127.0.0.1:\d+)\D", output)
        if found:
            return found[1]
        if has_ended:
            reasons = ERROR_LINE.findall(output) or output.strip().splitlines()
            raise CheckError("tensorboard did not start: " + " ".join(reasons[-1:])[-400:])
        time.sleep(0.1)


def tensorboard() -> None:
    """Check that TensorBoard serves its page, and has the dashboard for scalars."""
    with running_tensorboard(tempfile.mkdtemp()) as page:
        require("scalars" in json.loads(page("/data/plugins_listing")), "it has no dashboard for scalars")
        require(b"TensorBoard" in page("/"), "it serves no page")


def profiler() -> None:
    """Check that TensorBoard's profiler finds a profile that TensorFlow has written."""
    tf = import_module("tensorflow")
    logs = tempfile.mkdtemp()
    tf.profiler.experimental.start(logs)
    tf.matmul(ones(8, 8), ones(8, 8))
    tf.profiler.experimental.stop()
    run = os.listdir(os.path.join(logs, "plugins/profile"))[0]
    with running_tensorboard(logs) as page:
        require("profile" in json.loads(page("/data/plugins_listing")), "TensorBoard cannot load it")
        try:
            runs = page("/data/plugin/profile/runs")
        except OSError:  # Its early versions list runs and tools together.
            runs = page("/data/plugin/profile/tools")
        require(run.encode() in runs, "it does not find a profile that TensorFlow has written")


def keras(_tf: Any, keras: Any) -> None:
    """Check that a model learns, and can be saved and loaded."""
    model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(2,))])
    model.compile("sgd", "mse")
    losses = model.fit(ones(4, 2), 5 * ones(4, 1), epochs=3, verbose=0).history["loss"]
    require(losses[-1] < losses[0], "a model does not learn")
    path = os.path.join(tempfile.mkdtemp(), "model.keras" if keras.__version__.startswith("3.") else "model.h5")
    model.save(path)
    keras.models.load_model(path)


def hub(tf: Any, hub: Any) -> None:
    """Check that a module of TensorFlow Hub doubles its input."""
    if is_version_1(tf):

        def doubling() -> None:
            given = tf.placeholder(tf.float32, [None, 2])
            hub.add_signature(inputs=given, outputs=2 * given)

        result = hub.Module(hub.create_module_spec(doubling))(ones(1, 2))
    else:
        module = tf.Module()
        path = tempfile.mkdtemp()
        module.__call__ = tf.function(lambda x: 2 * x, [tf.TensorSpec([None, 2])], autograph=False)
        tf.saved_model.save(module, path)
        result = tf.keras.Sequential([hub.KerasLayer(path)])(tf.ones([1, 2]))
    require(evaluate(tf, result).sum() == 4, "a saved module gives a wrong result")


def text(tf: Any, text: Any) -> None:
    """Check that a tokenizer splits a sentence."""
    words = evaluate(tf, text.WhitespaceTokenizer().tokenize(["one two"]).values)
    require(list(words) == [b"one", b"two"], "its tokenizer gives a wrong result")


def probability(tf: Any, tfp: Any) -> None:
    """Check that a normal distribution has the right median, and gives samples."""
    normal = tfp.distributions.Normal(0.0, 1.0)
    require(abs(evaluate(tf, normal.cdf(0.0)) - 0.5) < 1e-6, "a distribution gives a wrong result")
    require(evaluate(tf, normal.sample(3, seed=1)).shape == (3,), "a distribution gives no samples")


def io(tf: Any, tfio: Any) -> None:
    """Check that a compiled op of TensorFlow I/O decodes a line of LIBSVM."""
    formats = tfio.experimental.text if hasattr(tfio, "experimental") else import_module("tensorflow_io.libsvm")
    labels = formats.decode_libsvm(["7 1:0.5"], 2)[1]
    require(list(evaluate(tf, labels)) == [7], "its op for LIBSVM gives a wrong result")


def addons(tf: Any, tfa: Any) -> None:
    """Check that a compiled op of TensorFlow Addons resamples an image."""
    pixel = tfa.image.resampler(ones(1, 2, 2, 1), 0.5 * ones(1, 1, 2))
    require(evaluate(tf, pixel).sum() == 1, "its resampler gives a wrong result")


def datasets(tf: Any, tfds: Any) -> None:
    """Check that TensorFlow Datasets encodes a label, and reads a dataset."""
    require(hasattr(tfds, "load"), "it has no tfds.load, since one of its own imports fails")
    features = tfds.features.FeaturesDict({"label": tfds.features.ClassLabel(names=["no", "yes"])})
    require(features.encode_example({"label": "yes"}) == {"label": 1}, "it encodes a label wrongly")
    require(list(tfds.as_numpy(tf.data.Dataset.range(2))) == [0, 1], "it reads a dataset wrongly")


def decision_forests(tf: Any, tfdf: Any) -> None:
    """Check that a small random forest learns."""
    examples = tf.data.Dataset.from_tensor_slices(({"x": [0.0, 1.0] * 50}, [0, 1] * 50)).batch(100)
    model = tfdf.keras.RandomForestModel(num_trees=3)
    model.fit(examples)
    low, high = model.predict(examples)[:2, 0]
    require(low < high, "a forest does not learn")


def model_optimization(tf: Any, tfmot: Any) -> None:
    """Check that a pruned model predicts."""
    model = tfmot.sparsity.keras.prune_low_magnitude(tf.keras.Sequential([tf.keras.layers.Dense(4, input_shape=(2,))]))
    require(model.predict(ones(1, 2)).shape == (1, 4), "a pruned model gives a wrong result")


def models(tf: Any, _official: Any) -> None:
    """Check that a layer of the Model Garden embeds two tokens."""
    if [int(part) for part in tf.__version__.split(".")[:2]] >= [2, 8]:  # The name by which its guides import it.
        import_module("tensorflow_models")
    embedding = import_module("official.nlp.modeling.layers").OnDeviceEmbedding(vocab_size=4, embedding_width=3)
    require(evaluate(tf, embedding(tf.constant([[1, 2]]))).shape == (1, 2, 3), "a layer gives a wrong result")


def tf2onnx(tf: Any, tf2onnx: Any) -> None:
    """Check that a model keeps its activation when it is converted to ONNX."""
    if is_version_1(tf):
        result = tf.nn.relu(tf.placeholder(tf.float32, [1, 2]))
        model = tf2onnx.tfonnx.process_tf_graph(result.graph, output_names=[result.name]).make_model("relu")
    else:
        layers = tf.keras.Sequential([tf.keras.layers.Dense(1, "relu", input_shape=(2,))])
        model = import_module("tf2onnx.convert").from_keras(layers, [tf.TensorSpec([1, 2])])[0]
    require("Relu" in [node.op_type for node in model.graph.node], "the converted model lacks an op")


def transformers(tf: Any, transformers: Any) -> None:
    """Check that a tiny BERT with random weights runs."""
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    states = transformers.TFBertModel(transformers.BertConfig(**sizes))(tf.constant([[1, 2]]))[0]
    require(evaluate(tf, states).shape == (1, 2, 4), "a model gives a wrong result")


#: The job of each package that is a library, and the module that the job is given.
LIBRARIES = {
    "keras": (keras, "keras"),
    "tf-keras": (keras, "tf_keras"),
    "tensorflow-hub": (hub, "tensorflow_hub"),
    "tensorflow-text": (text, "tensorflow_text"),
    "tensorflow-probability": (probability, "tensorflow_probability"),
    "tensorflow-io": (io, "tensorflow_io"),
    "tensorflow-addons": (addons, "tensorflow_addons"),
    "tensorflow-datasets": (datasets, "tensorflow_datasets"),
    "tensorflow-decision-forests": (decision_forests, "tensorflow_decision_forests"),
    "tensorflow-model-optimization": (model_optimization, "tensorflow_model_optimization"),
    "tf-models-official": (models, "official"),
    "tf2onnx": (tf2onnx, "tf2onnx"),
    "transformers": (transformers, "transformers"),
}
JOBS: Dict[str, Callable[[], None]] = {
    **{name: partial(with_tensorflow, job, module) for name, (job, module) in LIBRARIES.items()},
    "tensorboard": tensorboard,
    "tensorboard-plugin-profile": profiler,
}
