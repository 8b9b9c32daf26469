"""PyTorch and JAX compute in a process that has loaded TensorFlow, with one set of GPU libraries between them."""

import importlib
import os
from functools import partial

import loaded
from runner import Checks, Task, require


def checks(task: Task) -> Checks:
    """Yield a check for each framework that is installed."""
    for name in task["frameworks"]:
        yield name, partial(beside_tensorflow, name, task)


def beside_tensorflow(name: str, task: Task) -> str:
    """Check that a framework multiplies matrices after TensorFlow is loaded, with the generation's libraries."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    loaded.tensorflow(task)
    module = importlib.import_module(name)
    if name == "torch":
        ones = module.ones(4, 4, device="cuda" if task["gpu_count"] and module.cuda.is_available() else "cpu")
    else:
        ones = importlib.import_module("jax.numpy").ones((4, 4))
    require(float((ones @ ones).sum()) == 64, "a product of matrices came out wrong")
    foreign = loaded.foreign_libraries(task["generation"])
    require(not foreign, f"it loaded {', '.join(foreign)} in place of our own")
    return str(module.__version__)
