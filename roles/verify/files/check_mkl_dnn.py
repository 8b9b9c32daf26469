"""MKL-DNN's own trace must show that its kernel computed a convolution."""

import ctypes
import os
import re
from functools import partial

import loaded
from runner import Checks, Task, require

#: These turn the trace on, one for each name that the library has had.
SWITCHES = ("MKLDNN_VERBOSE", "DNNL_VERBOSE", "ONEDNN_VERBOSE")
KERNEL_RAN = re.compile(r"^\w+_verbose,(?:\w+,)*?exec,(?:cpu,)?convolution,([^,]+)", re.MULTILINE)


def checks(task: Task) -> Checks:
    """Yield the check `mkl_dnn`."""
    yield "mkl_dnn", partial(trace, task)


def trace(task: Task) -> str:
    """Check that a convolution on the CPU shows in MKL-DNN's trace, which goes to standard output."""
    os.environ.update(dict.fromkeys(SWITCHES, "1"))
    with open("trace.txt", "w") as output:
        os.dup2(output.fileno(), 1)
    tf = loaded.tensorflow(task)
    from check_gpus import OPERATIONS, api  # noqa: PLC0415
    from workloads import random_arrays  # noqa: PLC0415

    convolution, __, shapes = OPERATIONS["convolution"]
    # Older releases put its kernels only into graphs.
    operation = convolution if tf.__version__.startswith("1.") else tf.function(convolution)
    api.compute(operation, random_arrays(*shapes), "CPU:0")
    ctypes.CDLL(None).fflush(None)
    with open("trace.txt") as output:
        kernels = KERNEL_RAN.findall(output.read())
    require(kernels, "a convolution left no trace of MKL-DNN")
    return f"convolution by {kernels[0]}"
