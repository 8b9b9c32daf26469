"""An upgrade of a project with real releases: its models and checks, staging, and what is outdated."""

import json

import pytest

from tests.support.command import Command
from tests.support.releases import NEWEST
from tests.support.repositories import write

pytestmark = pytest.mark.long
VERSION = "import tensorflow as tf; print(tf.__version__)"
SAVE = """
import tensorflow as tf
layers = tf.keras.layers
words, image = tf.keras.Input((None,), dtype="int32"), tf.keras.Input((None, None, 3))
parts = [layers.LSTM(4)(layers.Embedding(9, 4)(words)), layers.GlobalMaxPool2D()(layers.Conv2D(4, 3)(image))]
net = tf.keras.Model({"words": words, "image": image}, layers.Dense(2)(layers.concatenate(parts)))
net.save("net")
tf.keras.Sequential([layers.Dense(2, input_shape=(3,))]).save("plain.h5")
module = tf.Module()
module.noise = tf.function(lambda x: x + tf.random.normal(tf.shape(x)), input_signature=[tf.TensorSpec([None, 2])])
tf.saved_model.save(module, "noise", signatures=module.noise)
"""
DRIFTING = """
import tensorflow as tf
shift = tf.keras.layers.Lambda(lambda x: x + float(__import__("importlib.metadata").metadata.version("tqdm")[2:4]))
tf.keras.Sequential([tf.keras.Input((1,)), shift]).save("drifting.h5")
"""


@pytest.fixture
def tfrig(tmp_path, cache_dir, x86_64):
    return Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "my project")


def append(tfrig, lines):
    with (tfrig.directory / "tfrig.yml").open("a") as file:
        file.write(lines)


def test_an_upgrade_is_stopped_by_a_model_then_staged_tried_and_switched(tfrig):
    tfrig("install", "2.15", "--python=3.11")
    tfrig.python(SAVE)
    write(tfrig.directory, {"smoke.py": "import tensorflow as tf; tf.keras.models.load_model('net')"})
    append(tfrig, "models: [net, plain.h5, noise]\nchecks: {smoke: python smoke.py}\n")
    assert "keras-changes" in [warning["code"] for warning in tfrig.env("plan", NEWEST)["warnings"]]
    before = tfrig.files()
    problem = tfrig.problem("install", NEWEST)
    assert "model-net" in problem["message"] and "keras2" in problem["fix"] and tfrig.files() == before

    staged = tfrig.env("install", NEWEST, "--with=keras2", "--no-switch")
    details = {check["name"]: check["detail"] for check in staged["checks"] if check["status"] == "passed"}
    assert staged["status"] == "staged" and "check-smoke" in details and "random" in details["model-noise"]
    assert "predicts as in" in details["model-net"] and "predicts as in" in details["model-plain"]
    append(tfrig, "# A comment must not end the staging.\n")
    assert tfrig.python(VERSION).startswith("2.15")
    assert tfrig("run", "--staged", "python", "-c", VERSION).stdout.startswith(NEWEST)

    bill = tfrig.directory / "bill.json"
    assert tfrig.env("export", "cyclonedx", "-o", bill)["warnings"][0]["code"] == "lock-differs"
    tfrig("export", "cyclonedx", "--live", "-o", bill)
    described = json.loads(bill.read_text())
    licences = {component["name"]: component.get("licenses") for component in described["components"]}
    assert described["metadata"]["component"]["version"].startswith("2.15")
    assert licences["keras"][0]["license"]["id"] == "Apache-2.0"

    assert tfrig.env("switch")["generation"] == staged["generation"] and tfrig.python(VERSION).startswith(NEWEST)
    tfrig("rollback")
    assert tfrig.files()[tfrig.directory / "tfrig.yml"].count(b"keras2") == 0
    assert tfrig.python(VERSION).startswith("2.15")


def test_a_model_that_predicts_otherwise_stops_a_change(tfrig):
    write(tfrig.directory, {"tfrig.yml": "tensorflow: '2.15'\npackages: [tqdm==4.64.0]\n"})
    tfrig("install", "--no-switch")
    assert "switch" in tfrig("run", "true", status=1).stderr
    tfrig("switch")
    tfrig.python(DRIFTING)
    append(tfrig, "models: [drifting.h5]\n")
    assert "model_tolerance" in tfrig.problem("add", "tqdm==4.65.0")["fix"]
    append(tfrig, "model_tolerance: 0.1\n")
    tfrig("add", "tqdm==4.65.0")


def test_outdated_and_a_dry_update_write_nothing_and_say_what_holds_each_package(tfrig):
    write(tfrig.directory, {"tfrig.yml": "tensorflow: '2.15'\npackages: [tqdm==4.64.0, six==1.15.0]\n"})
    tfrig("lock")
    write(tfrig.directory, {"tfrig.yml": "tensorflow: '2.15'\npackages: [tqdm, six==1.15.0]\n"})
    tfrig("lock")
    before = tfrig.files()
    behind = {package["name"]: package for package in tfrig.env("outdated")["outdated"]}
    assert behind["tqdm"]["update"] == behind["tqdm"]["newest"] and not behind["tqdm"]["held_by"]
    assert behind["six"]["held_by"] == [{"by": "you", "bound": "six==1.15.0"}]
    assert behind["tensorflow"]["held_by"][0]["by"] == "you"
    assert "tensorflow-cpu" in [hold["by"] for hold in behind["ml-dtypes"]["held_by"]]
    move = {"name": "tqdm", "before": "4.64.0", "after": behind["tqdm"]["newest"]}
    assert tfrig.env("update", "--dry-run")["moves"] == [move]
    assert "- tqdm 4.64.0" in tfrig("update", "--dry-run").stdout
    assert tfrig.files() == before and not (tfrig.directory / ".venv").exists()
