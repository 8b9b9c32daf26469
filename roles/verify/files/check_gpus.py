"""cuBLAS, cuDNN and XLA on each GPU, against the CPU's results."""

import importlib
from functools import partial
from typing import Any, Dict, List

import loaded
import numpy as np
import tensorflow as tf
from runner import Checks, NotCheckedError, Task, require
from workloads import random_arrays, training_step

#: The module that computes with this major version of TensorFlow.
api = importlib.import_module("check_graphs" if tf.__version__.startswith("1.") else "check_models")

TOLERANCE = 1e-2


def convolution(images: Any, filters: Any) -> Any:
    """Return a convolution, for which a GPU needs cuDNN or MIOpen."""
    return tf.nn.conv2d(images, filters, [1, 1, 1, 1], "SAME")


def batch_norm(images: Any, scale: Any, offset: Any) -> Any:
    """Return a batch normalization. MIOpen has no kernel ready for it, and must compile one."""
    fused = getattr(tf.nn, "fused_batch_norm", None) or tf.compat.v1.nn.fused_batch_norm
    return fused(images, scale, offset, is_training=True)[0]


#: For each check on a GPU: the operation, whether XLA compiles it, and the shapes of its inputs.
OPERATIONS: Dict[str, Any] = {
    "matmul": (tf.matmul, False, [(256, 256), (256, 256)]),
    "convolution": (convolution, False, [(4, 32, 32, 8), (3, 3, 8, 16)]),
    "batch-norm": (batch_norm, False, [(4, 8, 8, 16), (16,), (16,)]),
    "xla": (training_step, True, [(16, 16), (32, 16)]),
}


def checks(task: Task) -> Checks:
    """Yield `gpus`, and then each operation for each GPU which that check has found."""
    devices: List[str] = []
    yield "gpus", partial(visible, task, devices)
    is_wanted = {"xla": "xla" in task["checks"], "batch-norm": "rocm" in task["checks"]}
    for number, device in enumerate(devices):
        for name in OPERATIONS:
            if is_wanted.get(name, True):
                yield f"gpu{number}-{name}", partial(compare, name, device, task["generation"])


def visible(task: Task, devices: List[str]) -> str:
    """Check that TensorFlow sees every GPU, and has not fallen back to the CPU. Add their names to `devices`."""
    if not task["gpu_count"]:
        raise NotCheckedError("this host has no GPU")
    devices += api.gpus()
    require(len(devices) >= task["gpu_count"], f"TensorFlow sees {len(devices)} of {task['gpu_count']} GPUs")
    return ", ".join(devices)


def compare(name: str, device: str, generation: str) -> str:
    """Check that an operation gives the CPU's result on this GPU, with the generation's own libraries."""
    operation, compile_it, shapes = OPERATIONS[name]
    arrays = random_arrays(*shapes)
    on_gpu = api.compute(operation, arrays, device, compile_it)
    on_cpu = api.compute(operation, arrays, "CPU:0")
    difference = np.abs(on_gpu - on_cpu).max()
    require(difference < TOLERANCE, f"the result differs from the CPU's by {difference}")
    foreign = loaded.foreign_libraries(generation)
    require(not foreign, f"it loaded {', '.join(foreign)} in place of our own")
    return f"within {difference:.1e} of the CPU"
